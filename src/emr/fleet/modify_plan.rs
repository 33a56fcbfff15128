//! The part of a plan that depends on the live fleet.

use super::scaling::LeftToScaler;
use crate::emr::capacity::role::{CORE, MASTER, TASK};
use crate::emr::capacity::spec::{Fleet, TARGETS};
use crate::emr::capacity::{RESTART_EFFECT, checks, ebs_optimized};
use crate::engine::{Disruption, PlanDraft};
use crate::model::{Cost, Diagnostic, Diagnostics, Node, Value, from_value};

pub const SHRINK_EFFECT: &str = "Shrinking a CORE fleet removes nodes that hold HDFS.";
const REPLACE_EFFECT: &str = "If it is a TASK fleet, it is scaled to zero on the old cluster, and work on its nodes is lost.";

const RESIZE_BLOCKS: [&str; 2] = [
    "resize_specifications.on_demand_resize_specification",
    "resize_specifications.spot_resize_specification",
];
const BLOCK_DURATION: &str = "launch_specifications.spot_specification.block_duration_minutes";

pub fn create(plan: &mut PlanDraft, provider_region: Option<&str>) {
    plan.plan_value("instance_fleet_type", TASK);
    if let Some(region) = provider_region {
        plan.plan_value("region", region);
    }
    plan.plan_value(BLOCK_DURATION, Value::Null);
    let fleet_type = plan.config.at("instance_fleet_type");
    if fleet_type.is_unset() || fleet_type.as_str() == Some(TASK) {
        addition(plan);
    }
}

fn addition(plan: &mut PlanDraft) {
    let types = plan.config.at("instance_type_configs");
    if types.is_unset() {
        // An error would also stop the destroy of an imported fleet whose cluster has ended.
        plan.diagnostics.warn_at(
            &types,
            "A new TASK fleet needs instance types, so the apply fails unless the cluster has an \
             emptied one to adopt. Add an instance_type_configs block for each type.",
        );
    }
    let (on_demand, spot) = (
        plan.config.at("target_on_demand_capacity"),
        plan.config.at("target_spot_capacity"),
    );
    if on_demand.as_i64() == Some(0) && spot.as_i64() == Some(0) {
        plan.diagnostics.warn_at(&spot, "Both targets are 0. EMR asks for one above 0 when a fleet is added, and may refuse this one.");
    }
}

pub fn update(plan: &mut PlanDraft) {
    plan.disruptions
        .explain(Disruption::Restart, RESTART_EFFECT);
    plan.disruptions
        .explain(Disruption::Replace, REPLACE_EFFECT);
    // On another cluster it is another fleet, and nothing is fixed.
    if plan.changes.cost() == Cost::Replace {
        return;
    }
    ebs_optimized::modify_plan(plan, "");
    fleet_type(plan);
    fixed_field(plan, "name", "");
    fixed_field(
        plan,
        "launch_specifications",
        " A new allocation strategy can go in resize_specifications instead.",
    );
    // Only the 0 that a takeover leaves there outlasts its removal from the config.
    if plan.prior.at(BLOCK_DURATION).is_set() {
        plan.plan_value(BLOCK_DURATION, Value::Null);
    }
    targets(plan);
    if plan.follows_takeover() {
        // Official state cannot tell a written default from one that it filled in.
        plan.keep_set_as_stored("instance_type_configs");
    }
    kept_block(plan, "instance_type_configs");
    for block in RESIZE_BLOCKS {
        kept_block(plan, block);
        first_strategy(plan, &format!("{block}.allocation_strategy"));
    }
}

/// The plan shows the block going away, and the fleet keeps it.
fn kept_block(plan: &mut PlanDraft, block: &str) {
    if !plan.follows_takeover() && plan.prior.at(block).is_set() && plan.config.at(block).is_unset()
    {
        let detail = "EMR has no way to remove these settings, so only state changes. To undo them, write the values that you want.";
        plan.diagnostics.push(Diagnostic::warning(
            format!("Fleet {} keeps its {block}", id(&plan.live)),
            detail,
        ));
    }
}

/// What a fleet does without a strategy depends on its release, so even the usual default is sent.
fn first_strategy(plan: &mut PlanDraft, field: &str) {
    let is_new = plan.config.at(field).is_set() && plan.prior.at(field).is_unset();
    if is_new && plan.effective.at(field).is_unset() {
        plan.changes.add(field, Cost::InPlace);
    }
}

fn targets(plan: &mut PlanDraft) {
    let is_scaled = matches!(plan.notes.get::<LeftToScaler>(), Ok(Some(_)));
    for target in TARGETS.into_iter().filter(|_| is_scaled) {
        plan.take_on_trust(
            target,
            "Adopting the fleet leaves its targets to managed scaling, so this is recorded and not sent.",
        );
    }
    for target in TARGETS {
        if plan.changes.affects(target) {
            let (present, wanted) = (plan.live.at(target).as_i64(), plan.config.at(target).value);
            plan.disruptions.resizes(target, present, wanted);
        }
    }
    let Some(edited) = TARGETS.iter().find(|name| is_certain_change(plan, name)) else {
        return;
    };
    let live: Fleet = from_value(plan.live.value).unwrap_or_default();
    if live.fleet_type() == MASTER {
        return plan
            .diagnostics
            .error_at(&plan.config.at(edited), master_is_fixed(&live));
    }
    checks::targets(&plan.config, live.fleet_type(), &mut plan.diagnostics);
    if is_scaled {
        let effect = format!(
            "This overrides managed scaling. The plan shows the targets that were last written, and the fleet has {}. {SHRINK_EFFECT}",
            live.targets()
        );
        match plan.disruptions.worst() {
            Some(_) => plan.disruptions.explain(Disruption::Shrink, effect),
            None => plan.diagnostics.warn_at(&plan.config.at(edited), effect),
        }
    }
}

/// Why a MASTER fleet cannot be given other targets.
pub fn master_is_fixed(live: &Fleet) -> String {
    format!(
        "This MASTER fleet has {}. Its nodes cannot move between On-Demand and Spot, and their \
         number is fixed for the life of the cluster. Write those targets, or replace the cluster.",
        live.targets()
    )
}

pub fn destroy(state: &Node, diagnostics: &mut Diagnostics) {
    if let Some(fleet_type @ (MASTER | CORE)) = state.at("instance_fleet_type").as_str() {
        diagnostics.push(Diagnostic::warning(
            format!("Fleet {} will keep running", id(state)),
            format!("A {fleet_type} fleet lives as long as its cluster, so destroy only removes it from state."),
        ));
    }
}

fn fleet_type(plan: &mut PlanDraft) {
    let (written, live) = (
        plan.config.at("instance_fleet_type"),
        plan.live.at("instance_fleet_type"),
    );
    if written.is_unset() {
        // Validation could not know the role.
        if plan.changes.affects("instance_type_configs") {
            let types = plan.config.at("instance_type_configs");
            checks::types_for_role(&types, live.as_str(), &mut plan.diagnostics);
        }
    } else if is_certain_change(plan, "instance_fleet_type") {
        let detail = format!(
            "Fleet {} is a {} fleet for the life of its cluster. Put the value back, and give the {} fleet a resource of its own.",
            id(&plan.live),
            live.value,
            written.value
        );
        plan.diagnostics.error_at(&written, detail);
    }
    plan.changes
        .set_cost("instance_fleet_type", Cost::StateOnly);
}

/// Replacing the fleet would drain it and get the same one back, so that is never planned.
fn fixed_field(plan: &mut PlanDraft, field: &str, advice: &str) {
    if is_certain_change(plan, field) {
        let (id, written) = (id(&plan.live), plan.config.at(field));
        let kept = format!(
            "The config differs, and the fleet keeps its own {field}, which EMR cannot change. Only state changes.{advice}"
        );
        if written.is_unset() {
            let summary = format!("Fleet {id} keeps its own {field}");
            plan.diagnostics
                .push(Diagnostic::warning(summary, kept).at(field));
        } else if !plan.take_on_trust(field, &kept) {
            let detail = format!(
                "It is fixed for the life of the cluster, and EMR cannot delete a fleet to make another. \
                 Put the value back, add {field} to ignore_changes, or replace the cluster.{advice}"
            );
            let summary = format!("EMR cannot change the {field} of fleet {id}");
            plan.diagnostics
                .push(Diagnostic::error(summary, detail).at(field));
        }
    }
    plan.changes.set_cost(field, Cost::StateOnly);
}

fn is_certain_change(plan: &PlanDraft, field: &str) -> bool {
    plan.changes
        .needing_requests()
        .any(|change| change.certain && change.path.is_within(field))
}

fn id<'a>(fleet: &Node<'a>) -> &'a str {
    fleet.at("id").as_str().unwrap_or_default()
}
