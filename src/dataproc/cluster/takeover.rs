//! Clusters that come in the official provider's state.
//!
//! That state holds what was written for all that Dataproc does not show: the shape of an empty
//! group, node pools, the tier and the engine. It also holds every block of a reply, written or not.

use serde::{Deserialize, Serialize};

use super::entries::{
    is_dataprocs_gke_property, is_dataprocs_label, is_dataprocs_metadata, is_googles_label,
};
use super::paths::{GKE_PROPERTIES, METADATA, SECURE_TAGS, remove_if, rewrite};
use super::spec::Cluster;
use super::written_blocks;
use crate::engine::{Note, Op, Result, Review};
use crate::model::{Block, Cost, Diagnostic, Path, Step, Value};

/// The blocks and maps that stay in the official resource's state when a body leaves them out.
const KEPT_WHEN_LEFT_OUT: [&str; 20] = [
    "auxiliary_node_groups",
    "cluster_config",
    "confidential_instance_config",
    "dataproc_metric_config",
    "disk_config",
    "endpoint_config",
    "gce_cluster_config",
    "instance_flexibility_policy",
    "instance_selection_list",
    "master_config",
    "metadata",
    "node_group_affinity",
    "node_group_config",
    "preemptible_worker_config",
    "properties",
    "reservation_affinity",
    "shielded_instance_config",
    "software_config",
    "virtual_cluster_config",
    "worker_config",
];

/// The blocks whose values the official resource gives to a body that lacks them.
const ALWAYS_READABLE: [&str; 6] = [
    "endpoint_config",
    "gce_cluster_config",
    "master_config",
    "preemptible_worker_config",
    "software_config",
    "worker_config",
];

/// Marks the run that moves the cluster. The next refresh drops it, so trust ends even if the move
/// changed nothing.
#[derive(Serialize, Deserialize)]
struct Moving {}

impl Note for Moving {
    const KEY: &'static str = "moving";
}

pub fn note_read(op: &Op) {
    if op.is_unread_takeover() {
        op.remember(&Moving {});
    } else if op.is_refresh() {
        op.forget::<Moving>();
    }
}

/// Whether this is the plan that moves the cluster.
pub fn is_move(plan: &Review) -> bool {
    plan.follows_takeover() && matches!(plan.notes.get::<Moving>(), Ok(Some(_)))
}

pub fn applies_move(op: &Op) -> Result<bool> {
    Ok(op.recall::<Moving>()?.is_some())
}

/// Like [`Review::take_on_trust`], but after a takeover only in the plan of the move.
pub fn trust(plan: &mut Review, dotted: &str, why: &str) {
    if !plan.follows_takeover() || is_move(plan) {
        plan.take_on_trust(dotted, why);
    }
}

pub fn take_over(state: &mut Value) {
    // Before its schema version 1, the official resource had every label in `labels`.
    let labels = state
        .get("effective_labels")
        .or(state.get("labels"))
        .clone();
    state.set(
        "cluster_uuid",
        labels.get("goog-dataproc-cluster-uuid").clone(),
    );
    drop_entries(state, "labels", &is_dataprocs_label);
    let written = state.get("labels").clone();
    drop_entries(state, "terraform_labels", &|key| {
        is_googles_label(key) && written.get(key).is_null()
    });
    drop_entries(state, METADATA, &is_dataprocs_metadata);
    drop_entries(state, GKE_PROPERTIES, &is_dataprocs_gke_property);
    remove_if(state, SECURE_TAGS, &|_| true);
    *state = Block::of::<Cluster>().without(state, |field, value| {
        field.nested().is_some_and(|nested| !nested.repeats()) && value.first().is_empty()
    });
    written_blocks::keep_only(state, labels.get("goog-dataproc-autozone").is_null());
}

/// Left in state, entries that nobody wrote would count as removed from the config.
fn drop_entries(state: &mut Value, dotted: &str, is_added: &dyn Fn(&str) -> bool) {
    rewrite(state, dotted, &|map| {
        let written = map.entries().filter(|(key, _)| !is_added(key));
        let written: Value = written.map(|(key, value)| (key, value.clone())).collect();
        (!written.is_empty()).then_some(written).into()
    });
}

/// Runs once all other costs are known.
pub fn review(plan: &mut Review) {
    if !plan.follows_takeover() {
        return plan.notes.remove::<Moving>();
    }
    plan.rely_on_state();
    keep_what_was_left_out(plan);
    if is_move(plan) {
        warn_of_empty_reads(plan);
    }
}

/// Until our first apply, leaving a block out means what it meant to the official resource.
fn keep_what_was_left_out(plan: &mut Review) {
    let is_kept =
        |path: &Path| is_left_out(plan.config.value, path) || only_lacks_entries(plan, path);
    let keeps_the_cluster = plan
        .changes
        .real()
        .all(|change| change.cost < Cost::Replace || is_kept(&change.path));
    if !keeps_the_cluster || plan.changes.cost() != Cost::Replace {
        return;
    }
    let fields = plan.changes.blame(Cost::Replace);
    for change in plan
        .changes
        .iter_mut()
        .filter(|change| change.cost == Cost::Replace)
    {
        change.cost = Cost::StateOnly;
    }
    plan.problems.push(Diagnostic::warning(
        format!(
            "Cluster {} keeps settings that its config lacks",
            plan.prior.at("name").value
        ),
        format!(
            "The official resource kept these after they left the config: {fields}. They only \
             leave state. To keep them through a replacement, write them. To be rid of them, apply \
             with -replace."
        ),
    ));
}

/// Whether the config ends, on the way to `path`, at something that the official resource keeps.
fn is_left_out(config: &Value, path: &Path) -> bool {
    let mut value = config;
    for step in &path.0 {
        value = match step {
            Step::Index(index) => value.items().get(*index).unwrap_or(Value::NULL),
            Step::Name(name) | Step::Key(name) if value.get(name).is_null() => {
                return KEPT_WHEN_LEFT_OUT.contains(&name.as_str());
            }
            Step::Name(name) | Step::Key(name) => value.get(name),
        };
    }
    false
}

/// The official resource stores these maps as Dataproc returns them, with whatever it added.
fn only_lacks_entries(plan: &Review, path: &Path) -> bool {
    let mut maps = [METADATA, GKE_PROPERTIES]
        .into_iter()
        .filter(|map| path.is(map));
    is_move(plan)
        && maps.any(|map| {
            let (written, live) = (plan.config.at(map).value, plan.live.at(map).value);
            let added = plan.effective.at(map).value;
            !written.has_unknown()
                && written
                    .entries()
                    .all(|(key, value)| live.get(key).or(added.get(key)) == value)
        })
}

/// Inside `try`, `one` or a splat, such a read gives nothing and raises no error.
fn warn_of_empty_reads(plan: &mut Review) {
    let config = plan.config.at("cluster_config");
    let unwritten = ALWAYS_READABLE
        .into_iter()
        .filter(|block| config.at(block).is_unset());
    let unwritten: Vec<_> = unwritten.collect();
    if !unwritten.is_empty() && plan.live.at("cluster_config").is_set() {
        plan.problems.push(Diagnostic::warning(
            format!(
                "Unwritten blocks of cluster {} leave state",
                plan.prior.at("name").value
            ),
            format!(
                "These blocks of cluster_config become empty lists: {}. If an expression reads \
                 one, write the block empty, as in `{} {{}}`. That changes nothing in the cluster.",
                unwritten.join(", "),
                unwritten[0]
            ),
        ));
    }
}
