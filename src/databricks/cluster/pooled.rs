//! A cluster on a pool reads back the pool's node type, disks and placement, and Databricks
//! refuses a request that names them.

use crate::databricks::tree::take_at;
use crate::model::{Node, Problems, Value};

/// Beside a pool, these are refused at plan.
pub const NODE_TYPES: [&str; 2] = ["node_type_id", "driver_node_type_id"];

/// Beside a pool, these are accepted with a warning and not sent: every cloud attribute but the
/// identity that the nodes run as.
pub const PLACEMENT: [&str; 22] = [
    "enable_elastic_disk",
    "aws_attributes.availability",
    "aws_attributes.first_on_demand",
    "aws_attributes.spot_bid_price_percent",
    "aws_attributes.zone_id",
    "aws_attributes.ebs_volume_type",
    "aws_attributes.ebs_volume_count",
    "aws_attributes.ebs_volume_size",
    "aws_attributes.ebs_volume_iops",
    "aws_attributes.ebs_volume_throughput",
    "azure_attributes.availability",
    "azure_attributes.first_on_demand",
    "azure_attributes.spot_bid_max_price",
    "azure_attributes.capacity_reservation_group",
    "azure_attributes.log_analytics_info",
    "gcp_attributes.availability",
    "gcp_attributes.first_on_demand",
    "gcp_attributes.use_preemptible_executors",
    "gcp_attributes.zone_id",
    "gcp_attributes.boot_disk_size",
    "gcp_attributes.local_ssd_count",
    "gcp_attributes.confidential_compute_type",
];

pub fn warn_of_unsent(cluster: &Node, problems: &mut Problems) {
    if !cluster.at("instance_pool_id").is_set() {
        return;
    }
    for setting in PLACEMENT.map(|path| cluster.at(path)) {
        if setting.is_set() {
            let detail = "It is not sent, because the cluster's pool decides it. Remove it, or set it on the pool.";
            problems.doubt(&setting, detail);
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
    for path in NODE_TYPES.into_iter().chain(PLACEMENT) {
        take_at(cluster, path);
    }
}
