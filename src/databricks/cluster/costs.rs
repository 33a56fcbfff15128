//! The costs that depend on the live cluster, and the values that a change recomputes.

use super::api::State;
use super::libraries::Difference;
use super::spec::{Cluster, DEFAULT_AUTOTERMINATION};
use super::{access_mode, kept, mounts, policy, pooled};
use crate::databricks::{docker, scope};
use crate::engine::{Changes, Disruption, PlanDraft, RunState, run_state};
use crate::model::{Cost, Node, Value, from_value};

pub const SIZE: [&str; 2] = ["num_workers", "autoscale"];
const POLICY: [&str; 2] = ["policy_id", "apply_policy_default_values"];
const POOLS: [&str; 2] = ["instance_pool_id", "driver_instance_pool_id"];

pub fn canonicalize(cluster: &mut Value) {
    if !cluster.get("autoscale").is_null() {
        cluster.take("num_workers");
    }
    pooled::strip(cluster);
}

pub fn modify_plan(plan: &mut PlanDraft) {
    let state = State::named(plan.live.at("state").as_str());
    let loss = "It ends the jobs on the cluster and clears its notebooks' variables.";
    run_state::modify_plan(plan, Some(state.run_state()), loss);
    if run_state::wanted(plan) != Some(RunState::Stopped) {
        plan.disruptions.explain(
            Disruption::Restart,
            "The cluster is running. A restart ends the jobs on it and clears its notebooks' variables.",
        );
    }
    plan.disruptions.explain(
        Disruption::Replace,
        "The work on the cluster ends, and the new one has another id and none of its permissions.",
    );
    scope::modify_plan(plan);
    let desired = with_known_libraries(plan.config.value);
    let [desired, prior, live] = [&desired, plan.prior.value, plan.live.value]
        .map(|cluster| from_value::<Cluster>(cluster).unwrap_or_default());

    if !plan.is_create() {
        kept::modify_plan(plan);
        mounts::modify_plan(plan);
        policy::unread::modify_plan(plan);
        access_mode::modify_plan(plan);
        review_engine(plan);
        let [image, before] = [&plan.config, &plan.prior].map(|it| it.at("docker_image"));
        docker::price_moved_password(&image, &before, &mut plan.changes);
        price_token(plan);
        price_libraries(plan, &Difference::between(&desired, &prior, &live));
        if desired.leaves_size_to_policy() {
            price_size_of_policy(plan);
        }
        recompute_followers(plan);
    }
    warn_of_no_workers(plan, &desired);
    // A resize becomes an edit if the cluster has stopped by then.
    if plan.is_create() || needs_edit(&plan.changes, &desired) || touch_any(&plan.changes, &SIZE) {
        require_secrets(plan);
        policy::plan_supplied_values(plan);
        if desired.takes_policy_defaults() {
            // The policy's default takes the place of whatever an earlier request sent.
            plan.plan_unknown("autotermination_minutes");
        }
    }
    if plan.config.at("policy_id").is_unset() {
        plan.plan_value("autotermination_minutes", DEFAULT_AUTOTERMINATION);
    }
    if state.is_down() {
        let restarts = plan
            .changes
            .iter_mut()
            .filter(|change| change.cost == Cost::Restart);
        restarts.for_each(|change| change.cost = Cost::InPlace);
    } else if touch_any(&plan.changes, &SIZE) && !desired.leaves_size_to_policy() {
        note_shrink(plan);
    }
}

/// Only an edit lets the policy supply a size. An unknown size may turn out to be none.
fn price_size_of_policy(plan: &mut PlanDraft) {
    let is_certain = !SIZE.iter().any(|field| plan.config.at(field).is_unknown());
    for change in plan.changes.iter_mut() {
        if SIZE.iter().any(|field| change.path.is_within(field)) {
            change.cost = Cost::Restart;
            change.certain &= is_certain;
        }
    }
}

/// A cluster's size is the most workers that it may have.
fn note_shrink(plan: &mut PlanDraft) {
    let size_field = |cluster: &Node| match cluster.at("autoscale").is_unset() {
        true => "num_workers",
        false => "autoscale.max_workers",
    };
    let present = plan.effective.at(size_field(&plan.effective)).as_i64();
    let field = size_field(&plan.config);
    let wanted = match plan.config.at(field).value {
        // The policy supplies it.
        Value::Null if field != "num_workers" => &Value::Unknown,
        written => written,
    };
    plan.disruptions.resizes(field, present, wanted);
}

/// Whether some change has no route of its own, and so takes an edit of the whole cluster.
pub fn needs_edit(changes: &Changes, desired: &Cluster) -> bool {
    changes.needing_requests().any(|change| {
        let is_within = |fields: &[&str]| fields.iter().any(|field| change.path.is_within(field));
        let is_resize = is_within(&SIZE) && !desired.leaves_size_to_policy();
        !is_resize && !is_within(&["library", "is_pinned", run_state::DESIRED])
    })
}

pub fn touch_any(changes: &Changes, fields: &[&str]) -> bool {
    fields.iter().any(|field| changes.affects(field))
}

/// On a Photon runtime, leaving the engine out does not mean `STANDARD`.
fn review_engine(plan: &mut PlanDraft) {
    const ENGINE: &str = "runtime_engine";
    let runtime = plan.config.at("spark_version").as_str();
    let is_standard = |cluster: &Node| cluster.at(ENGINE).as_str() == Some("STANDARD");
    if runtime.is_some_and(|key| key.contains("-photon-"))
        && plan.config.at(ENGINE).is_unset()
        && is_standard(&plan.prior)
        && is_standard(&plan.live)
    {
        plan.changes.add(ENGINE, Cost::Restart);
    }
}

fn warn_of_no_workers(plan: &mut PlanDraft, desired: &Cluster) {
    let (workers, conf) = (plan.config.at("num_workers"), plan.config.at("spark_conf"));
    let runs_on_driver = desired.is_single_node == Some(true)
        || !conf.value.get("spark.master").is_null()
        || !plan
            .effective
            .at("spark_conf")
            .value
            .get("spark.master")
            .is_null();
    let is_new = plan.is_create() || touch_any(&plan.changes, &SIZE);
    if is_new && workers.as_i64() == Some(0) && !runs_on_driver {
        let detail = "With no workers Spark has no executors, and the driver still bills. To run Spark \
                      on the driver, set is_single_node. To pay nothing, stop the cluster.";
        plan.diagnostics.warn_at(&workers, detail);
    }
}

/// A token matters only to a create, so only a different one asks for a different cluster.
fn price_token(plan: &mut PlanDraft) {
    const TOKEN: &str = "idempotency_token";
    if plan.prior.at(TOKEN).is_unset() || plan.config.at(TOKEN).is_unset() {
        plan.changes.set_cost(TOKEN, Cost::StateOnly);
    }
}

/// Less its unknown repository, a library would pass for one that the cluster already has.
fn with_known_libraries(config: &Value) -> Value {
    let libraries = config.get("library").items().iter();
    let known = libraries.filter(|library| !library.has_unknown());
    let mut config = config.clone();
    config.set("library", Value::blocks(known.cloned()));
    config
}

fn price_libraries(plan: &mut PlanDraft, difference: &Difference) {
    let is_unknown = plan.config.at("library").value.has_unknown();
    if difference.swaps_a_version() || (is_unknown && difference.has_outgoing()) {
        plan.changes.set_cost("library", Cost::Restart);
    }
    let may_boot = plan.changes.cost() >= Cost::Restart || plan.changes.affects(run_state::DESIRED);
    if plan.changes.affects("library") || (difference.has_outgoing() && may_boot) {
        plan.plan_unknown("lingering_libraries");
    }
}

/// Marks the values that Databricks works out from the changed ones.
fn recompute_followers(plan: &mut PlanDraft) {
    let policy_changes = touch_any(&plan.changes, &POLICY);
    let pool_changes = policy_changes || touch_any(&plan.changes, &POOLS);
    let followers = [
        ("autotermination_minutes", policy_changes),
        ("enable_local_disk_encryption", policy_changes),
        (
            "single_user_name",
            policy_changes || access_mode::may_move_user(plan),
        ),
        ("node_type_id", pool_changes),
        ("driver_instance_pool_id", pool_changes),
        ("enable_elastic_disk", pool_changes),
        (
            "driver_node_type_id",
            pool_changes || plan.changes.affects("node_type_id"),
        ),
        (
            "default_tags",
            pool_changes || plan.changes.affects("cluster_name"),
        ),
    ];
    for (field, _) in followers.into_iter().filter(|(_, moves)| *moves) {
        plan.plan_unknown(field);
    }
}

/// An import cannot bring secrets into config, and an edit without them would drop them.
fn require_secrets(plan: &mut PlanDraft) {
    docker::require_password(&plan.config.at("docker_image"), &mut plan.diagnostics);
    let agent = plan.config.at("azure_attributes.log_analytics_info");
    let (id, key) = (
        agent.at("log_analytics_workspace_id"),
        agent.at("log_analytics_primary_key"),
    );
    if (id.is_set() && key.is_unset()) || (id.is_unset() && key.is_set()) {
        let detail = "The agent needs both log_analytics_workspace_id and log_analytics_primary_key. Set both.";
        plan.diagnostics.error_at(&agent, detail);
    }
}
