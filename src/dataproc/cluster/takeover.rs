//! Clusters that come in the official provider's state.
//!
//! That state holds what was written for all that Dataproc does not show: the shape of an empty
//! group, node pools, the tier and the engine. It also holds every block of a reply, written or not.

use serde::{Deserialize, Serialize};

use super::entries::{
    is_dataprocs_gke_property, is_dataprocs_label, is_dataprocs_metadata, is_googles_label,
};
use super::paths::{GKE_PROPERTIES, GROUPS, METADATA, SECURE_TAGS, remove_if, rewrite};
use super::spec::{Cluster, TextMap};
use super::workers::POLICY;
use super::{image_names, written_blocks};
use crate::dataproc::Settings;
use crate::engine::{Note, Op, PlanDraft, Result};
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

/// The settings that a body may write or may have dropped, and that a usual body lacks.
const FEATURES: [&str; 6] = [
    "cluster_config.auxiliary_node_groups",
    "cluster_config.dataproc_metric_config",
    "cluster_config.endpoint_config.enable_http_port_access",
    "cluster_config.gce_cluster_config.confidential_instance_config",
    "cluster_config.gce_cluster_config.node_group_affinity",
    "cluster_config.gce_cluster_config.reservation_affinity",
];
const FEATURES_OF_GROUPS: [&str; 2] = [
    "accelerators",
    "instance_flexibility_policy.instance_selection_list",
];

/// Marks the run that moves the cluster. The next refresh drops it, so trust ends even if the move
/// changed nothing.
#[derive(Serialize, Deserialize)]
struct Moving {}

impl Note for Moving {
    const KEY: &'static str = "moving";
}

/// The keys that the official provider's `default_labels` set, and ours have never had.
#[derive(Default, Serialize, Deserialize)]
struct InheritedLabels(Vec<String>);

impl Note for InheritedLabels {
    const KEY: &'static str = "inherited_labels";
}

/// After a plan with `-refresh=false`, the reads of the apply also see an unread takeover.
pub fn is_first_read(op: &Op) -> bool {
    op.is_unread_takeover() && op.is_refresh()
}

pub fn note_read(op: &Op, prior: &Cluster, settings: &Settings) -> Result<()> {
    if !op.is_refresh() {
        return Ok(());
    }
    let has = |labels: &Option<TextMap>, key: &str| labels.iter().any(|it| it.contains_key(key));
    let mut inherited = inherited_labels(op)?;
    if is_first_read(op) {
        op.remember(&Moving {});
        let managed = prior.terraform_labels.iter().flat_map(TextMap::keys);
        inherited = managed.cloned().collect();
    } else {
        op.forget::<Moving>();
    }
    inherited.retain(|key| !has(&prior.labels, key) && !has(&settings.default_labels, key));
    match inherited.is_empty() {
        true => op.forget::<InheritedLabels>(),
        false => op.remember(&InheritedLabels(inherited)),
    }
    Ok(())
}

/// The keys in state's `terraform_labels` that are not ours to remove.
pub fn inherited_labels(op: &Op) -> Result<Vec<String>> {
    Ok(op.recall::<InheritedLabels>()?.unwrap_or_default().0)
}

/// The same for a plan. Our first apply takes those keys out of state.
pub fn inherited_labels_in(plan: &PlanDraft) -> Vec<String> {
    let noted = plan.notes.get::<InheritedLabels>().ok().flatten();
    let noted = noted.filter(|_| plan.follows_takeover());
    noted.unwrap_or_default().0
}

/// Whether no plan of ours can have been applied yet. An empty plan leaves only its refresh in
/// state, so a later run can be sure only where no plan is empty.
pub fn is_first_plan(plan: &PlanDraft) -> bool {
    let is_moving = matches!(plan.notes.get::<Moving>(), Ok(Some(_)));
    plan.follows_takeover() && (is_moving || needs_an_update(plan))
}

/// Whether state has something on which a settled body may differ from it, or that a later edit
/// may remove. Only an update tells the plans before it from those after it.
fn needs_an_update(plan: &PlanDraft) -> bool {
    let has = |field: &str| {
        let mut values = plan.prior.values_at(field).into_iter();
        values.any(|value| !value.is_empty() && value.as_bool() != Some(false))
    };
    let group_has = |group| {
        let mut features = FEATURES_OF_GROUPS.iter();
        features.any(|feature| has(&format!("{group}.{feature}")))
    };
    FEATURES.into_iter().any(has)
        || GROUPS.into_iter().any(group_has)
        || has(POLICY)
        || has(GKE_PROPERTIES)
        || image_names::may_have_other_names(&plan.prior)
}

/// Like [`PlanDraft::take_on_trust`], but never for an edit after a move that changed nothing.
pub fn trust(plan: &mut PlanDraft, dotted: &str, why: &str) {
    if !plan.follows_takeover() || is_first_plan(plan) {
        plan.take_on_trust(dotted, why);
    }
}

pub fn from_official_state(state: &mut Value) {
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
pub fn modify_plan(plan: &mut PlanDraft) {
    if !plan.follows_takeover() {
        plan.notes.remove::<Moving>();
        return plan.notes.remove::<InheritedLabels>();
    }
    if needs_an_update(plan) {
        plan.end_adoption();
    }
    plan.rely_on_state();
    keep_what_was_left_out(plan);
    if is_first_plan(plan) {
        warn_of_empty_reads(plan);
    }
}

/// Until our first apply, leaving a block out means what it meant to the official resource.
fn keep_what_was_left_out(plan: &mut PlanDraft) {
    let is_kept =
        |path: &Path| is_left_out(plan.config.value, path) || only_lacks_entries(plan, path);
    let keeps_the_cluster = plan
        .changes
        .needing_requests()
        .all(|change| change.cost < Cost::Replace || is_kept(&change.path));
    if !keeps_the_cluster || plan.changes.cost() != Cost::Replace {
        return;
    }
    let fields = plan.changes.fields_costing(Cost::Replace);
    for change in plan
        .changes
        .iter_mut()
        .filter(|change| change.cost == Cost::Replace)
    {
        change.cost = Cost::StateOnly;
    }
    plan.diagnostics.push(Diagnostic::warning(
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
fn only_lacks_entries(plan: &PlanDraft, path: &Path) -> bool {
    let mut maps = [METADATA, GKE_PROPERTIES]
        .into_iter()
        .filter(|map| path.is(map));
    is_first_plan(plan)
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
fn warn_of_empty_reads(plan: &mut PlanDraft) {
    let config = plan.config.at("cluster_config");
    let unwritten = ALWAYS_READABLE
        .into_iter()
        .filter(|block| config.at(block).is_unset());
    let unwritten: Vec<_> = unwritten.collect();
    if !unwritten.is_empty() && plan.live.at("cluster_config").is_set() {
        plan.diagnostics.push(Diagnostic::warning(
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
