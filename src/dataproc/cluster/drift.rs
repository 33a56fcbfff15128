//! What a reply may not overrule in state.
//!
//! A setting that no patch can change cannot drift either. Where a reply departs from state in
//! one, Dataproc has filled it in or respelled it, or shows a group that was empty before. To call
//! that drift would replace the cluster, and then its replacement.

use std::sync::LazyLock;

use super::images;
use super::sizes::{self, Group};
use super::spec::Cluster;
use crate::engine::{Result, describes};
use crate::model::{Block, Cost, Node, Origin, json};

/// Dataproc reads these once, at creation, and nothing promises that it returns them as given.
const READ_ONCE: [&str; 6] = [
    "cluster_config.software_config.override_properties",
    "cluster_config.gce_cluster_config.metadata",
    "cluster_config.gce_cluster_config.resource_manager_tags",
    "cluster_config.worker_config.min_num_instances",
    "virtual_cluster_config.kubernetes_cluster_config.kubernetes_software_config.properties",
    "virtual_cluster_config.kubernetes_cluster_config.kubernetes_software_config.component_version",
];

/// The settings that only a replacement changes, and that state leaves null while unwritten.
static FIXED: LazyLock<Vec<String>> =
    LazyLock::new(|| fixed_settings(Block::of::<Cluster>(), Cost::Replace));

fn fixed_settings(block: &Block, enclosing: Cost) -> Vec<String> {
    let mut paths = Vec::new();
    for field in &block.fields {
        let cost = field.cost(enclosing);
        if !matches!(field.rule.origin, Origin::Setting | Origin::Unreadable) {
            continue;
        }
        if let Some(nested) = field.nested().filter(|nested| !nested.repeats()) {
            let inner = fixed_settings(&nested.block, cost).into_iter();
            paths.extend(inner.map(|path| format!("{}.{path}", field.name)));
        } else if cost == Cost::Replace && !field.is_filled_in() && !field.rule.shared {
            paths.push(field.name.clone());
        }
    }
    paths
}

/// The fields in which `prior` stands. The first read of an import or a takeover still adds what
/// state lacks.
pub fn ignored(prior: &Cluster, live: &Cluster) -> Result<Vec<&'static str>> {
    let (prior, live) = (json::to_value(prior)?, json::to_value(live)?);
    let (prior, live) = (Node::root(&prior), Node::root(&live));
    let is_blank = |node: Node| node.is_unset() || node.as_str() == Some("");
    let fixed = FIXED.iter().map(String::as_str);
    let appeared = fixed.filter(|path| live.at(path).is_set() && is_blank(prior.at(path)));
    let given = READ_ONCE.into_iter().filter(|path| prior.at(path).is_set());
    let families = images::written_as_family(&prior);
    Ok(appeared.chain(given).chain(families).collect())
}

/// Whether `live` has every setting of `prior`, apart from the counts that are not the user's.
pub fn is_absent(prior: &Cluster, live: &Cluster) -> Result<bool> {
    let mut expected = prior.clone();
    if let Some(actual) = &live.cluster_config {
        let config = expected.cluster_config.get_or_insert_default();
        for group in Group::BOTH {
            let count = group.count_mut(config);
            if count.is_none() || sizes::is_autoscaled(actual) {
                *count = group.count(actual);
            }
        }
    }
    Ok(describes(&expected, live)?)
}
