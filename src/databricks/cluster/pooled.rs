//! A cluster on a pool reads back the pool's node type, disks and placement, and Databricks
//! refuses a request that names them.

use std::iter;
use std::sync::LazyLock;

use super::spec::Cluster;
use crate::databricks::CLOUD_BLOCKS;
use crate::databricks::tree::take_at;
use crate::model::{Block, Diagnostics, Node, Value};

/// Beside a pool, these are refused at plan.
pub const NODE_TYPES: [&str; 2] = ["node_type_id", "driver_node_type_id"];

/// Whom the nodes run as, which is the cluster's to say even beside a pool.
pub const IDENTITY: [&str; 2] = [
    "aws_attributes.instance_profile_arn",
    "gcp_attributes.google_service_account",
];

/// Beside a pool, these are accepted with a warning and not sent: elastic disks, and every cloud
/// attribute but the identity.
pub fn placement() -> impl Iterator<Item = &'static str> {
    static PATHS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let schema = Block::of::<Cluster>();
        let fields = CLOUD_BLOCKS
            .iter()
            .flat_map(|block| schema.fields_in(block));
        let paths = fields.map(|(path, _)| path);
        paths
            .filter(|path| !IDENTITY.contains(&path.as_str()))
            .collect()
    });
    iter::once("enable_elastic_disk").chain(PATHS.iter().map(String::as_str))
}

pub fn is_placement(dotted: &str) -> bool {
    placement().any(|path| path == dotted)
}

pub fn warn_of_unsent(cluster: &Node, diagnostics: &mut Diagnostics) {
    if !cluster.at("instance_pool_id").is_set() {
        return;
    }
    for setting in placement().map(|path| cluster.at(path)) {
        if setting.is_set() {
            let detail = "It is not sent, because the cluster's pool decides it. Remove it, or set it on the pool.";
            diagnostics.warn_at(&setting, detail);
        }
    }
}

/// Removes what the pool decides. A pool whose id is not yet known counts as one, unless a node
/// type is written too: then the id can only turn out blank.
pub fn strip(cluster: &mut Value) {
    let pool = cluster.get("instance_pool_id");
    if pool.is_null() || (pool.is_unknown() && !cluster.get("node_type_id").is_null()) {
        return;
    }
    for path in NODE_TYPES.into_iter().chain(placement()) {
        take_at(cluster, path);
    }
}
