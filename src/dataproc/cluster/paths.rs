//! Fields that several rules speak of, and edits of a field through repeated blocks.

use super::spec::Cluster;
use crate::model::{Block, Node, Value};

pub const GCE: &str = "cluster_config.gce_cluster_config";
pub const METADATA: &str = "cluster_config.gce_cluster_config.metadata";
pub const SECURE_TAGS: &str = "cluster_config.gce_cluster_config.resource_manager_tags";
pub const OVERRIDES: &str = "cluster_config.software_config.override_properties";
pub const GKE_PROPERTIES: &str =
    "virtual_cluster_config.kubernetes_cluster_config.kubernetes_software_config.properties";
pub const USER_MAPPING: &str =
    "cluster_config.security_config.identity_config.user_service_account_mapping";

pub const MASTERS: &str = "cluster_config.master_config";
pub const WORKERS: &str = "cluster_config.worker_config";
pub const SECONDARY_WORKERS: &str = "cluster_config.preemptible_worker_config";
pub const NODE_GROUPS: &str = "cluster_config.auxiliary_node_groups.node_group.node_group_config";
pub const GROUPS: [&str; 4] = [MASTERS, WORKERS, SECONDARY_WORKERS, NODE_GROUPS];

pub const FLEXIBLE_GROUPS: [&str; 3] = [
    "cluster_config.master_flexible_config",
    "cluster_config.worker_flexible_config",
    "cluster_config.secondary_worker_flexible_config",
];

/// Whether the user mapping of this live cluster can change.
pub fn has_dynamic_tenancy(live: &Node) -> bool {
    let overrides = live.at(OVERRIDES).value;
    overrides
        .get("dataproc:dataproc.dynamic.multi.tenancy.enabled")
        .as_str()
        == Some("true")
}

/// Gives a cluster's field a new value, in each element of the blocks around it.
pub fn rewrite(cluster: &mut Value, dotted: &str, change: &dyn Fn(Value) -> Value) {
    fn within(object: &mut Value, dotted: &str, change: &dyn Fn(Value) -> Value) {
        match dotted.split_once('.') {
            Some((block, rest)) => {
                let elements = object.get_mut(block).into_iter().flat_map(Value::items_mut);
                elements.for_each(|element| within(element, rest, change));
            }
            None => {
                let changed = change(object.take(dotted));
                object.set(dotted, changed);
            }
        }
    }
    Block::of::<Cluster>().assert_has(dotted);
    within(cluster, dotted, change);
}

pub fn remove_if(cluster: &mut Value, dotted: &str, unwanted: &dyn Fn(&Value) -> bool) {
    rewrite(cluster, dotted, &|value| match unwanted(&value) {
        true => Value::Null,
        false => value,
    });
}
