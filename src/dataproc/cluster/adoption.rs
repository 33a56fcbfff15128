//! Imports: what a plan takes on trust, and generated config.

use super::paths::{GCE, GROUPS, MASTERS, NODE_GROUPS, WORKERS, remove_if};
use super::sizes;
use super::spec::Cluster;
use super::spelling::is_stock_image;
use crate::engine::PlanDraft;
use crate::model::{Node, Path, Value};

const NOT_IN_THE_REPLY: &str = "Dataproc does not show this value for the cluster, so it is recorded \
    as written. If the cluster has another, apply with -replace.";
const MAYBE_CHOSEN: &str = "Dataproc may have chosen the cluster's value, so it stays. To get the \
    default, apply with -replace.";

pub fn modify_plan(plan: &mut PlanDraft) {
    if plan.follows_takeover() {
        return;
    }
    // No reply says whether an image came from a family or a preview, or how a node pool was made.
    plan.end_adoption();
    let (config, live) = (plan.config.value, plan.live.value);
    let choices = ["cluster_tier", "engine"].map(|name| format!("cluster_config.{name}"));
    let machines = [MASTERS, WORKERS, NODE_GROUPS].map(|group| format!("{group}.machine_type"));
    for field in choices.iter().chain(&machines) {
        trust_attribute(plan, field, NOT_IN_THE_REPLY, |path| {
            let has_block = |cluster| !path.parent().value_in(cluster).is_null();
            has_block(live) && has_block(config) && path.value_in(live).is_empty()
        });
    }
    let kind = "cluster_config.cluster_type";
    let is_zero_scale = plan.config.at(kind).as_str() == Some("ZERO_SCALE");
    if is_zero_scale && plan.live.at(kind).is_unset() && !sizes::has_workers(plan) {
        trust_attribute(plan, kind, NOT_IN_THE_REPLY, |_| true);
    }
    for group in GROUPS {
        // Some machine types take only NVMe.
        let interface = format!("{group}.disk_config.local_ssd_interface");
        trust_attribute(plan, &interface, MAYBE_CHOSEN, |path| {
            path.value_in(config).is_empty()
        });
    }
}

/// `deserves` must hold wherever the attribute changes, since a node group's repeats. A change to a
/// whole block around the attribute is no matter of trust.
fn trust_attribute(
    plan: &mut PlanDraft,
    dotted: &str,
    why: &str,
    deserves: impl Fn(&Path) -> bool,
) {
    let paths = plan.changes.needing_requests().map(|change| &change.path);
    let paths: Vec<_> = paths.filter(|path| path.is(dotted)).collect();
    if plan.changes.affects(dotted) && !paths.is_empty() && paths.into_iter().all(deserves) {
        plan.take_on_trust(dotted, why);
    }
}

/// Drops the values that nearly every cluster has. Buckets and images of the user's own stay, since
/// a replacement needs them.
pub fn shorten_config(config: &mut Value) {
    let mut drop_text = |field: &str, mark: &str| {
        remove_if(config, field, &|value| {
            value.as_str().is_some_and(|text| text.starts_with(mark))
        });
    };
    drop_text("cluster_config.cluster_type", "STANDARD");
    drop_text("cluster_config.cluster_tier", "CLUSTER_TIER_STANDARD");
    drop_text("cluster_config.engine", "DEFAULT");
    drop_text("cluster_config.staging_bucket", "dataproc-staging-");
    drop_text("cluster_config.temp_bucket", "dataproc-temp-");
    drop_text("virtual_cluster_config.staging_bucket", "dataproc-staging-");
    for group in GROUPS {
        drop_text(&format!("{group}.min_cpu_platform"), "AUTOMATIC");
    }
    for group in GROUPS {
        let ssds = format!("{group}.disk_config.num_local_ssds");
        remove_if(config, &ssds, &|count| count.as_i64() == Some(0));
        remove_if(config, &format!("{group}.image_uri"), &|image| {
            image.as_str().is_some_and(is_stock_image)
        });
    }
    let gce = Node::of::<Cluster>(config).at(GCE);
    if gce.at("auto_zone_exclude_zone_uris").is_set() || gce.at("multi_zone_config").is_set() {
        remove_if(config, &format!("{GCE}.zone"), &|_| true);
    }
}
