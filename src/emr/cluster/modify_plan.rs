//! The part of a plan that depends on the live cluster.

use super::launch::PROTECTED;
use super::paths::{
    CORE_FLEET, CORE_GROUP, CORE_SIZES, KEEP_ALIVE, MASTER_FLEET, MASTER_GROUP, has_three_masters,
};
use super::read::Scaled;
use super::spec::{AutoTermination, Group};
use super::{autoscaling, checks, overrides, steps, tags, unreadable};
use crate::emr::capacity::{ebs_optimized, volumes};
use crate::emr::client::Client;
use crate::engine::{Disruption, PlanDraft};
use crate::model::{Cost, Diagnostic, Diagnostics, Node, Value, from_value};

const REPLACE_EFFECT: &str = "The cluster ends, with its jobs and task nodes, and all data in HDFS is \
    lost. The new cluster runs every step again.";
const END_EFFECT: &str = "Without keep-alive the cluster ends as soon as it has no step to run, and the \
    next apply launches the new one. Termination protection does not prevent that.";
const SHRINK_EFFECT: &str = "Core nodes hold HDFS. EMR first moves their data and waits for their tasks, which can \
    take an hour, and it stops short if the other nodes could not hold the data.";

pub fn modify_plan(plan: &mut PlanDraft, client: &Client) {
    plan.plan_value(
        "auto_termination_policy.idle_timeout",
        AutoTermination::DEFAULT_SECONDS,
    );
    for block in [MASTER_FLEET, CORE_FLEET] {
        let field = "launch_specifications.spot_specification.block_duration_minutes";
        plan.plan_value(&format!("{block}.{field}"), Value::Null);
    }
    tags::modify_plan(plan, client.setup());
    steps::modify_plan(plan);
    if plan.is_create() {
        create(plan, client.written_region());
    } else {
        update(plan);
    }
}

fn create(plan: &mut PlanDraft, provider_region: Option<&str>) {
    if let Some(region) = provider_region {
        plan.plan_value("region", region);
    }
    checks::launch(&plan.config, &mut plan.diagnostics);
    overrides::check_launch(plan);
    let keep_alive = plan.config.at(KEEP_ALIVE);
    if keep_alive.as_bool() == Some(false) {
        let detail = match has_three_masters(&plan.config) {
            true => "EMR keeps a cluster of three masters alive, whatever this says. Remove it.",
            false => {
                "The cluster ends after its last step. Each later apply then launches another, and runs the steps again."
            }
        };
        plan.diagnostics.warn_at(&keep_alive, detail);
    }
}

fn update(plan: &mut PlanDraft) {
    // No read shows steps, so only an apply can tell those that were adopted from later ones.
    plan.end_adoption();
    plan.disruptions
        .explain(Disruption::Replace, REPLACE_EFFECT);
    overrides::modify_plan(plan);
    unreadable::modify_plan(plan);
    node_blocks(plan);
    if plan.changes.cost() == Cost::Replace {
        let effect = "No request changes these on a running cluster.";
        plan.disruptions.explain(Disruption::Replace, effect);
        return warn_of_protection(&plan.live, "replacement", &mut plan.diagnostics);
    }
    core_size(plan);
    keep_alive(plan);
}

pub fn warn_of_protection(cluster: &Node, action: &str, diagnostics: &mut Diagnostics) {
    if cluster.at("termination_protection").as_bool() == Some(true) {
        let summary = format!(
            "The {action} of cluster {} will fail",
            cluster.at("name").value
        );
        diagnostics.push(Diagnostic::warning(summary, PROTECTED));
    }
}

fn node_blocks(plan: &mut PlanDraft) {
    for block in [MASTER_GROUP, CORE_GROUP, MASTER_FLEET, CORE_FLEET] {
        let (written, live) = (plan.config.at(block).value, plan.live.at(block).value);
        if written.is_null() != live.is_null() {
            plan.changes.retain(|change| !change.path.is_within(block));
            plan.changes.add(block, Cost::Replace);
        }
    }
    for block in [MASTER_GROUP, CORE_GROUP] {
        let volumes = |cluster: &Node| {
            let group = cluster.at(block).value.first();
            let typed = from_value::<Group>(group).ok();
            let known = typed.filter(|_| !group.get("ebs_config").has_unknown());
            known.map(|group| volumes::of(&group.as_type()))
        };
        let wanted = volumes(&plan.config);
        if wanted.is_some() && wanted == volumes(&plan.effective) {
            plan.changes
                .set_own_cost(&format!("{block}.ebs_config"), Cost::StateOnly);
        }
    }
    ebs_optimized::modify_plan(plan, &format!("{CORE_FLEET}."));
    keep_unwritten(plan);
}

/// Spares a cluster a replacement for what EMR may have filled in.
fn keep_unwritten(plan: &mut PlanDraft) {
    // A master keeps the volumes that it has, as a group does.
    let mut blocks = vec!["master_instance_fleet.instance_type_configs.ebs_configuration"];
    if plan.follows_import() || plan.follows_takeover() {
        blocks.extend([
            "master_instance_fleet.launch_specifications",
            "core_instance_fleet.launch_specifications",
        ]);
    }
    let config = plan.config.value;
    for change in plan.changes.iter_mut() {
        let is_in_block = blocks.iter().any(|block| change.path.is_within(block));
        if is_in_block && change.path.value_in(config).is_null() {
            change.cost = Cost::StateOnly;
        }
    }
}

fn core_size(plan: &mut PlanDraft) {
    let is_scaled = matches!(plan.notes.get::<Scaled>(), Ok(Some(_)));
    let policy = plan.config.at(autoscaling::FIELD);
    let loses_policy = plan.changes.affects(autoscaling::FIELD) && policy.is_unset();
    for field in CORE_SIZES {
        let (present, wanted) = (plan.live.at(field), plan.config.at(field));
        if is_scaled && !wanted.is_unknown() {
            let why = "A scaler resizes the core nodes, so this is recorded and not sent.";
            plan.take_on_trust(field, why);
        }
        // A size under `ignore_changes` looks like a written one, so only a refresh can tell.
        if is_scaled
            && loses_policy
            && !plan.changes.affects(field)
            && wanted.value != present.value
        {
            let detail = format!(
                "The group keeps the {} nodes that the policy gave it. The next plan resizes it to \
                 instance_count, unless that is in ignore_changes.",
                present.value
            );
            plan.diagnostics.warn_at(&policy, detail);
        }
        if !plan.changes.affects(field) {
            continue;
        }
        plan.disruptions
            .resizes(field, present.as_i64(), wanted.value);
        plan.disruptions.explain(Disruption::Shrink, SHRINK_EFFECT);
        if is_scaled && !present.value.is_null() {
            let detail = format!(
                "This undoes the work of the cluster's scaling policy, which has made it {}. \
                 The plan shows the value that was last written.",
                present.value
            );
            plan.diagnostics.warn_at(&wanted, detail);
        }
    }
}

fn keep_alive(plan: &mut PlanDraft) {
    if !plan.changes.affects(KEEP_ALIVE) || plan.config.at(KEEP_ALIVE).as_bool() == Some(true) {
        return;
    }
    if has_three_masters(&plan.live) && plan.live.at(KEEP_ALIVE).as_bool() == Some(true) {
        plan.changes.set_cost(KEEP_ALIVE, Cost::StateOnly);
        let detail = "EMR keeps a cluster of three masters alive, so only state changes.";
        return plan
            .diagnostics
            .warn_at(&plan.config.at(KEEP_ALIVE), detail);
    }
    if !plan.config.at(KEEP_ALIVE).is_unknown() {
        plan.disruptions
            .will(Disruption::Replace, KEEP_ALIVE, END_EFFECT);
    } else if plan.live.at(KEEP_ALIVE).as_bool() != Some(false) {
        plan.disruptions
            .may(Disruption::Replace, KEEP_ALIVE, END_EFFECT);
    }
}
