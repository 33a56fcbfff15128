//! What a reply may not overrule in state.
//!
//! A setting that no request can change cannot drift either. Where a reply departs from state in
//! one, Dataproc has filled it in, left it out or renamed it, or shows a group that was empty
//! before. To call that drift would replace the cluster, and then its replacement.

use std::sync::LazyLock;

use super::sizes::{self, Group};
use super::spec::Cluster;
use super::{images, paths};
use crate::engine::{Result, describes};
use crate::model::{Block, Cost, Field, Node, Origin, Value, json};

/// Dataproc reads these once, at creation, and nothing promises that it returns them as given.
const READ_ONCE: [&str; 6] = [
    paths::OVERRIDES,
    paths::METADATA,
    paths::SECURE_TAGS,
    "cluster_config.worker_config.min_num_instances",
    paths::GKE_PROPERTIES,
    "virtual_cluster_config.kubernetes_cluster_config.kubernetes_software_config.component_version",
];

/// The settings that only a replacement changes.
static FIXED: LazyLock<Vec<Fixed>> = LazyLock::new(|| {
    let mut found = Vec::new();
    find_fixed(Block::of::<Cluster>(), "", Cost::Replace, None, &mut found);
    found
});

struct Fixed {
    path: String,
    field: &'static Field,
    /// What stands with it. Elements without an order are paired by their content, so all do.
    stands: String,
}

fn find_fixed(
    block: &'static Block,
    parent: &str,
    enclosing: Cost,
    unordered: Option<&str>,
    found: &mut Vec<Fixed>,
) {
    for field in &block.fields {
        let (cost, path) = (field.cost(enclosing), format!("{parent}{}", field.name));
        if !matches!(field.rule.origin, Origin::Setting | Origin::Unreadable) || field.rule.shared {
            continue;
        }
        if let Some(nested) = field.nested() {
            let unordered = unordered.or(field.rule.unordered.then_some(path.as_str()));
            find_fixed(&nested.block, &format!("{path}."), cost, unordered, found);
        }
        if cost == Cost::Replace && field.nested().is_none_or(|nested| nested.repeats()) {
            let stands = unordered.unwrap_or(&path).to_owned();
            found.push(Fixed {
                path,
                field,
                stands,
            });
        }
    }
}

impl Fixed {
    fn only_seems_to_drift(&self, prior: &Value, live: &Value) -> bool {
        let [had, has] = [prior, live].map(|cluster| self.values_in(cluster));
        let has_appeared = has.len() > had.len() && !self.field.is_filled_in();
        let has_new_choice = !had.is_empty() && has.iter().any(|value| self.is_new_choice(value));
        has_appeared || has.len() < had.len() || has_new_choice
    }

    /// One for each element of a repeated block, and one for each attribute that is set.
    fn values_in<'a>(&self, cluster: &'a Value) -> Vec<&'a Value> {
        let values = Node::of::<Cluster>(cluster)
            .values_at(&self.path)
            .into_iter();
        match self.field.nested() {
            Some(_) => values.flat_map(Value::items).collect(),
            None => values
                .filter(|value| !self.field.unless_blank(value).is_empty())
                .collect(),
        }
    }

    fn is_new_choice(&self, value: &Value) -> bool {
        let known = self.field.rule.limits.choices;
        let mut texts = value
            .items()
            .iter()
            .chain([value])
            .filter_map(Value::as_str);
        !known.is_empty()
            && texts.any(|text| !known.iter().any(|choice| choice.eq_ignore_ascii_case(text)))
    }
}

/// The fields in which `prior` stands.
pub fn ignored(prior: &Cluster, live: &Cluster) -> Result<Vec<&'static str>> {
    let (prior, live) = (json::to_value(prior)?, json::to_value(live)?);
    let fixed = FIXED
        .iter()
        .filter(|fixed| fixed.only_seems_to_drift(&prior, &live));
    let mut ignored: Vec<&'static str> = fixed.map(|fixed| fixed.stands.as_str()).collect();
    let (prior, live) = (Node::of::<Cluster>(&prior), Node::of::<Cluster>(&live));
    ignored.extend(READ_ONCE.into_iter().filter(|path| prior.at(path).is_set()));
    ignored.extend(images::written_as_family(&prior));
    if !paths::has_dynamic_tenancy(&live) {
        ignored.push(paths::USER_MAPPING);
    }
    Ok(ignored)
}

/// Whether `live` has every setting of `prior`, apart from the counts that are not the user's.
pub fn is_absent(prior: &Cluster, live: &Cluster) -> Result<bool> {
    let mut expected = prior.clone();
    if let Some(actual) = &live.cluster_config {
        let config = expected.cluster_config.get_or_insert_default();
        config
            .cluster_type
            .take_if(|_| actual.cluster_type.is_none());
        config
            .cluster_tier
            .take_if(|_| actual.cluster_tier.is_none());
        config.engine.take_if(|_| actual.engine.is_none());
        for group in Group::BOTH {
            let count = group.count_mut(config);
            if count.is_none() || sizes::is_autoscaled(actual) {
                *count = group.count(actual);
            }
        }
    }
    Ok(describes(&expected, live)?)
}
