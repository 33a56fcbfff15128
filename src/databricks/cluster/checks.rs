//! What Databricks is sure to refuse, or may ignore.

use crate::databricks::CLOUD_BLOCKS;
use crate::databricks::limits::check_disk_size;
use crate::model::{Diagnostics, Node};

pub const CLASSIC_PREVIEW: &str = "CLASSIC_PREVIEW";
pub const LOG_KINDS: [&str; 3] = ["dbfs", "s3", "volumes"];
pub const SCRIPT_KINDS: [&str; 7] = ["workspace", "volumes", "s3", "abfss", "gcs", "file", "dbfs"];

pub fn cluster(cluster: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.at_most_one(cluster, &CLOUD_BLOCKS);
    let runtime = cluster.at("spark_version");
    if runtime.is_unset() && cluster.at("policy_id").is_unset() {
        diagnostics.error_at(
            &runtime,
            "A cluster needs a runtime. Name one, such as 16.4.x-scala2.12, or set a policy_id whose policy gives one.",
        );
    }
    source_of_nodes(cluster, diagnostics);
    size(cluster, diagnostics);
    kind(cluster, diagnostics);
}

fn source_of_nodes(cluster: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.at_most_one(cluster, &["instance_pool_id", "node_type_id"]);
    let driver_pool = cluster.at("driver_instance_pool_id");
    let pool = if driver_pool.is_set() {
        "driver_instance_pool_id"
    } else {
        "instance_pool_id"
    };
    diagnostics.at_most_one(cluster, &[pool, "driver_node_type_id"]);

    // A policy may supply the node type or the pool.
    if !cluster.at("policy_id").is_unset() || !cluster.at("instance_pool_id").is_unset() {
        return;
    }
    let node_type = cluster.at("node_type_id");
    if driver_pool.is_set() {
        let detail =
            "A driver can come from a pool only if the workers do. Set instance_pool_id too.";
        diagnostics.error_at(&driver_pool, detail);
    } else if node_type.is_unset() {
        let detail = "A cluster needs nodes. Set node_type_id or instance_pool_id, or a policy_id whose policy gives one.";
        diagnostics.error_at(&node_type, detail);
    }
}

fn size(cluster: &Node, diagnostics: &mut Diagnostics) {
    let (workers, autoscale) = (cluster.at("num_workers"), cluster.at("autoscale"));
    let has_workers = workers.as_i64().is_some_and(|count| count > 0);
    let (least, most) = (autoscale.at("min_workers"), autoscale.at("max_workers"));
    // A policy may supply the upper bound.
    if least.as_i64() > Some(0) && most.is_unset() && cluster.at("policy_id").is_unset() {
        diagnostics.error_at(
            &least,
            "It is above max_workers, which is 0 when it is left out. Set max_workers.",
        );
    }
    if cluster.at("is_single_node").as_bool() == Some(true) {
        let detail = "A single node cluster has no workers. Remove this, or is_single_node.";
        if autoscale.is_set() {
            diagnostics.error_at(&autoscale, detail);
        } else if has_workers {
            diagnostics.error_at(&workers, detail);
        }
    } else if has_workers && autoscale.is_set() {
        diagnostics.warn_at(
            &workers,
            "It is not sent, because autoscale outranks it. Remove one of them.",
        );
    }
}

fn kind(cluster: &Node, diagnostics: &mut Diagnostics) {
    let kind = cluster.at("kind");
    if kind.is_unknown() || kind.as_str() == Some(CLASSIC_PREVIEW) {
        return;
    }
    for flag in ["is_single_node", "use_ml_runtime"].map(|name| cluster.at(name)) {
        if flag.as_bool() == Some(true) {
            diagnostics.error_at(
                &flag,
                format!("It works only with kind = \"{CLASSIC_PREVIEW}\". Add that."),
            );
        }
    }
}

pub fn autoscale(range: &Node, diagnostics: &mut Diagnostics) {
    let lower = range.at("min_workers");
    let (Some(least), Some(most)) = (lower.as_i64(), range.at("max_workers").as_i64()) else {
        return;
    };
    if least > most {
        let detail =
            format!("It is {least}, above max_workers ({most}). Lower it, or raise max_workers.");
        diagnostics.error_at(&lower, detail);
    } else if least == most {
        let detail = "It equals max_workers, which Databricks may refuse. For a fixed size, use num_workers.";
        diagnostics.warn_at(&lower, detail);
    }
}

pub fn autotermination(minutes: &Node, diagnostics: &mut Diagnostics) {
    if minutes
        .as_i64()
        .is_some_and(|minutes| minutes != 0 && !(10..=43_200).contains(&minutes))
    {
        let detail = format!(
            "It is {}. Use 10 to 43200 minutes, or 0 never to stop.",
            minutes.value
        );
        diagnostics.error_at(minutes, detail);
    }
}

pub fn ebs_volumes(aws: &Node, diagnostics: &mut Diagnostics) {
    check_disk_size(
        aws.at("ebs_volume_type").as_str(),
        &aws.at("ebs_volume_size"),
        diagnostics,
    );
}

pub fn log_delivery(block: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.exactly_one(block, &LOG_KINDS);
}

pub fn init_script(block: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.exactly_one(block, &SCRIPT_KINDS);
}

pub fn library(block: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.exactly_one(
        block,
        &["jar", "whl", "egg", "requirements", "pypi", "maven", "cran"],
    );
}

fn lacks_region(s3: &Node) -> bool {
    s3.at("region").is_unset() && s3.at("endpoint").is_unset()
}

pub fn s3_logs(block: &Node, diagnostics: &mut Diagnostics) {
    if lacks_region(block) {
        let detail = "Databricks cannot tell where the bucket is. Set region or endpoint.";
        diagnostics.error_at(block, detail);
    }
}

/// The API's text asks for a region, but clusters without one exist.
pub fn s3_script(block: &Node, diagnostics: &mut Diagnostics) {
    if lacks_region(block) {
        let detail = "Databricks may not find the bucket. If it does not, set region or endpoint.";
        diagnostics.warn_at(block, detail);
    }
}

pub fn mount(block: &Node, diagnostics: &mut Diagnostics) {
    let detail = "The current Databricks API does not document this block and may ignore it. \
                  An init script can mount the file system instead.";
    diagnostics.warn_at(block, detail);
}
