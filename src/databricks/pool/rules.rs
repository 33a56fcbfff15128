//! A pool's plan-time checks, and the costs that depend on the live pool.

use super::defaults::{self, AWS_ZONE, is_auto};
use crate::databricks::{CLOUD_BLOCKS, docker, limits, scope};
use crate::engine::{Disruption, PlanDraft};
use crate::model::{Cost, Diagnostic, Diagnostics, Node};

pub fn validate(pool: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.at_most_one(pool, &CLOUD_BLOCKS);

    let node_type = pool.at("node_type_id");
    if node_type.is_unset() && pool.at("instance_pool_fleet_attributes").is_unset() {
        diagnostics.error_at(
            &node_type,
            "A pool needs a node type. Set node_type_id, or write instance_pool_fleet_attributes.",
        );
    }

    let min_idle = pool.at("min_idle_instances");
    if let (Some(idle), Some(capacity)) = (min_idle.as_i64(), pool.at("max_capacity").as_i64())
        && idle > capacity
    {
        diagnostics.error_at(
            &min_idle,
            format!(
                "It is {idle}, above max_capacity ({capacity}). Lower it, or raise max_capacity."
            ),
        );
    }

    check_disks(&pool.at("disk_spec"), diagnostics);
}

fn check_disks(disks: &Node, diagnostics: &mut Diagnostics) {
    let (kinds, size) = (disks.at("disk_type"), disks.at("disk_size"));
    diagnostics.at_most_one(&kinds, &["ebs_volume_type", "azure_disk_volume_type"]);
    let kind = kinds
        .at("ebs_volume_type")
        .as_str()
        .or(kinds.at("azure_disk_volume_type").as_str());
    limits::check_disk_size(kind, &size, diagnostics);
}

pub fn modify_plan(plan: &mut PlanDraft) {
    scope::modify_plan(plan);
    review_last_tag(plan);
    review_fleet_zone(plan);
    defaults::modify_plan(plan);
    for bid in idle_bids(&plan.effective) {
        plan.changes.set_cost(bid, Cost::StateOnly);
    }
    keep_unwritten(plan);
    review_images(plan);
    review_unseen_fleet(plan);
    review_written_id(plan);
}

/// Generated config may hold the id, and the CLI lets no plan change a written value.
fn review_written_id(plan: &mut PlanDraft) {
    let written = plan.config.at("instance_pool_id");
    if written.is_unset() {
        return;
    }
    let detail = if written.value != plan.prior.at("id").value {
        "Databricks assigns a new pool's id. Delete the instance_pool_id line; to manage an existing pool, import it.".to_owned()
    } else if plan.changes.cost() == Cost::Replace {
        format!(
            "The change to {} replaces the pool, and the new one gets another id. Delete the \
             instance_pool_id line, which does nothing.",
            plan.changes.fields_costing(Cost::Replace)
        )
    } else {
        return;
    };
    plan.diagnostics.error_at(&written, detail);
}

/// Only a fleet has no node type. So its first block describes it, however long after the import.
fn review_unseen_fleet(plan: &mut PlanDraft) {
    const FLEET: &str = "instance_pool_fleet_attributes";
    let is_unseen = plan.live.at("node_type_id").is_unset()
        && plan.live.at(FLEET).is_unset()
        && plan.prior.at(FLEET).is_unset();
    if is_unseen && plan.changes.affects(FLEET) {
        plan.changes.set_cost(FLEET, Cost::StateOnly);
        let detail = "The pool has a fleet that Databricks does not show, so this one is recorded as \
                      written. If the pool's differs, apply with -replace.";
        let warning = Diagnostic::warning(format!("{FLEET} is taken on trust"), detail);
        plan.diagnostics.push(warning.at(FLEET));
    }
}

/// The bids that have no effect, because the pool buys on demand.
pub fn idle_bids(pool: &Node) -> Vec<&'static str> {
    let bids = [
        (
            "aws_attributes.availability",
            "ON_DEMAND",
            "aws_attributes.spot_bid_price_percent",
        ),
        (
            "azure_attributes.availability",
            "ON_DEMAND_AZURE",
            "azure_attributes.spot_bid_max_price",
        ),
    ];
    bids.into_iter()
        .filter(|(availability, on_demand, _)| pool.at(availability).as_str() == Some(on_demand))
        .map(|(.., bid)| bid)
        .collect()
}

/// Adopted state holds these whether or not a config ever wrote them.
fn keep_unwritten(plan: &mut PlanDraft) {
    let mut fields = vec![
        "azure_attributes.spot_bid_max_price",
        "gcp_attributes.gcp_availability",
    ];
    if plan.follows_takeover() {
        // The official provider's plans hide these too.
        fields.extend([
            "aws_attributes.instance_profile_arn",
            "disk_spec.disk_type",
            "disk_spec.disk_count",
            "disk_spec.disk_size",
        ]);
    }
    for field in fields {
        if plan.config.at(field).is_unset() {
            let why = "The config leaves it out, so the pool keeps its value. To change it, write the new one.";
            plan.take_on_trust(field, why);
        }
    }
}

fn review_images(plan: &mut PlanDraft) {
    const IMAGES: &str = "preloaded_docker_image";
    for image in plan.config.at(IMAGES).items() {
        if plan.is_create() {
            docker::require_password(&image, &mut plan.diagnostics);
        }
        let is_same = |prior: &Node| prior.at("url").value == image.at("url").value;
        if let Some(prior) = plan.prior.at(IMAGES).items().find(is_same) {
            docker::price_moved_password(&image, &prior, &mut plan.changes);
        }
    }
}

/// An edit without tags keeps the old ones.
fn review_last_tag(plan: &mut PlanDraft) {
    let tags = plan.config.at("custom_tags");
    // Planning for the worst would replace a pool whenever its tags come from a deferred read.
    if tags.is_unknown() && plan.live.at("custom_tags").is_set() {
        let detail = "These tags are not known yet, and Databricks cannot remove all of a pool's. If there \
                      turn out to be none, the apply stops before it touches the pool, and the next plan replaces it.";
        plan.diagnostics.warn_at(&tags, detail);
    }
    if !plan.changes.affects("custom_tags") || !tags.is_unset() {
        return;
    }
    plan.changes.set_cost("custom_tags", Cost::Replace);
    plan.disruptions.explain(
        Disruption::Replace,
        "Databricks cannot remove a pool's last tag. To keep the pool, leave at least one in custom_tags.",
    );
}

/// With a fleet node type `auto` is never resolved, so it differs from any one zone.
fn review_fleet_zone(plan: &mut PlanDraft) {
    let is_auto = |pool: &Node| {
        let zone = pool.at(AWS_ZONE);
        zone.is_set().then(|| is_auto(&zone))
    };
    let is_fleet = plan
        .live
        .at("node_type_id")
        .as_str()
        .is_some_and(|kind| kind.contains("-fleet."));
    let zones = (
        is_auto(&plan.config),
        is_auto(&plan.prior),
        is_auto(&plan.live),
    );
    if is_fleet && zones == (Some(true), Some(false), Some(false)) {
        plan.changes.add(AWS_ZONE, Cost::Replace);
    }
}
