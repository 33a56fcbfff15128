//! What a reply may not overrule in state.

use std::sync::LazyLock;

use super::spec::Cluster;
use super::workers::{Group, is_autoscaled};
use super::{image_names, paths};
use crate::engine::{FixedSettings, Result, describes};
use crate::model::{Block, Cost, Node, Value};

static FIXED: LazyLock<FixedSettings> =
    LazyLock::new(|| FixedSettings::of(Block::of::<Cluster>(), Cost::Replace));

/// The fields in which `prior` stands.
pub fn ignored(prior: &Value, live: &Value) -> Vec<&'static str> {
    let mut ignored = FIXED.standing(prior, live);
    let (prior, live) = (Node::of::<Cluster>(prior), Node::of::<Cluster>(live));
    ignored.extend(image_names::written_as_family(&prior));
    if !paths::has_dynamic_tenancy(&live) {
        ignored.push(paths::USER_MAPPING);
    }
    ignored
}

/// Whether `live` has every setting of `prior`, apart from the counts that are not the user's.
pub fn is_absent(prior: &Cluster, live: &Cluster) -> Result<bool> {
    let mut expected = prior.clone();
    // A list shows the state as well as a read does.
    expected.desired_state = None;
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
            if count.is_none() || is_autoscaled(actual) {
                *count = group.count(actual);
            }
        }
    }
    Ok(describes(&expected, live)?)
}
