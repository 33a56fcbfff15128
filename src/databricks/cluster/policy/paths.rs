//! What in a cluster the path of a rule names.

use crate::databricks::cluster::checks::LOG_KINDS;
use crate::databricks::cluster::spec::Cluster;
use crate::databricks::policy::definition::Rules;
use crate::model::json::{Case, api_name};
use crate::model::{Block, Field, Node, Shape, Type, Value};

pub const CLUSTER_TYPE: &str = "cluster_type";
pub const COST: &str = "dbus_per_hour";
pub const LOG_KIND: &str = "cluster_log_conf.type";

pub struct Settings<'a> {
    pub field: &'static Field,
    /// One, which may be unset. A `*` names any number.
    pub nodes: Vec<Node<'a>>,
}

pub fn is_known(path: &str) -> bool {
    [CLUSTER_TYPE, COST, LOG_KIND].contains(&path)
        || settings(&Node::of::<Cluster>(Value::NULL), path, &Rules::new()).is_some()
}

pub fn has_wildcard(path: &str) -> bool {
    path.split('.').any(|step| step == "*")
}

/// The kind of the cluster's log destination, or of one that is not yet known.
pub fn log_kind(cluster: &Node) -> Option<&'static str> {
    let block = cluster.at("cluster_log_conf");
    let mut kinds = LOG_KINDS.into_iter();
    kinds.find(|kind| !block.at(kind).is_unset())
}

/// `None` if no cluster has such a setting.
pub fn settings<'a>(cluster: &Node<'a>, path: &str, rules: &Rules) -> Option<Settings<'a>> {
    let path = match path {
        "cluster_log_conf.path" => {
            let kind = log_kind(cluster).unwrap_or(LOG_KINDS[0]);
            &format!("cluster_log_conf.{kind}.destination")
        }
        "cluster_log_conf.region" => "cluster_log_conf.s3.region",
        other => other,
    };
    let collection = path.split(".*").next().unwrap_or_default();
    let has_own_rule = |step: &str| {
        let own = format!("{collection}.{step}");
        let mut rests = rules.keys().filter_map(|other| other.strip_prefix(&own));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    within(
        Block::of::<Cluster>(),
        vec![cluster.clone()],
        path,
        &has_own_rule,
    )
}

fn within<'a>(
    block: &'static Block,
    parents: Vec<Node<'a>>,
    path: &str,
    has_own_rule: &dyn Fn(&str) -> bool,
) -> Option<Settings<'a>> {
    let (name, rest) = match path.split_once('.') {
        Some((name, rest)) => (name, Some(rest)),
        None => (path, None),
    };
    let mut fields = block.fields.iter();
    let field = fields.find(|field| api_name(field, Case::Snake) == Some(name))?;
    let nodes: Vec<_> = parents.iter().map(|it| it.lookup(&field.name)).collect();
    let nodes = match (&field.shape, rest) {
        (Shape::Attribute(Type::Map(_)), Some("*")) => {
            let entries = nodes.iter().flat_map(Node::entries);
            let open = entries.filter(|(key, _)| !has_own_rule(key));
            open.map(|(_, entry)| entry).collect()
        }
        // All the rest is one key, dots included.
        (Shape::Attribute(Type::Map(_)), key) => {
            let key = key?;
            nodes.iter().map(|map| map.entry(key)).collect()
        }
        (Shape::Attribute(Type::List(_)), Some(index)) => elements(&nodes, index, has_own_rule)?,
        (Shape::Attribute(_), None) => nodes,
        (Shape::Block(nested), Some(rest)) if nested.repeats() => {
            let (index, rest) = rest.split_once('.')?;
            let elements = elements(&nodes, index, has_own_rule)?;
            return within(&nested.block, elements, rest, has_own_rule);
        }
        (Shape::Block(nested), Some(rest)) => {
            return within(&nested.block, nodes, rest, has_own_rule);
        }
        _ => return None,
    };
    Some(Settings { field, nodes })
}

fn elements<'a>(
    lists: &[Node<'a>],
    index: &str,
    has_own_rule: &dyn Fn(&str) -> bool,
) -> Option<Vec<Node<'a>>> {
    if index == "*" {
        let each = lists.iter().flat_map(|list| list.items().enumerate());
        let open = each.filter(|(index, _)| !has_own_rule(&index.to_string()));
        return Some(open.map(|(_, element)| element).collect());
    }
    let index = index.parse().ok()?;
    let element = |list: &Node<'a>| {
        list.items().nth(index).unwrap_or_else(|| {
            let mut missing = list.clone();
            if !list.is_unknown() {
                missing.value = Value::NULL;
            }
            missing
        })
    };
    Some(lists.iter().map(element).collect())
}
