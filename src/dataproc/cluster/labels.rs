//! Labels: the resource's own, the provider's defaults, and those that others set.

use super::spec::{Cluster, MAX_LABELS, TextMap};
use super::takeover;
use crate::dataproc::Settings;
use crate::engine::default_labels::{self, Defaults, LabelFields};
use crate::engine::{Changes, PlanDraft, Setup};
use crate::model::{Diagnostic, Value};

const FIELDS: LabelFields = LabelFields {
    written: "labels",
    managed: "terraform_labels",
    live: "effective_labels",
};

/// The labels that a cluster with this config manages.
pub fn managed(settings: &Settings, written: &Option<TextMap>) -> TextMap {
    default_labels::managed(settings.default_labels.as_ref(), written.as_ref())
}

/// Moves the provider's defaults from `configured` to `added`, and notes which labels are still managed.
pub fn set_apart(
    configured: &mut Cluster,
    added: &mut Cluster,
    prior: Option<&Cluster>,
    settings: &Settings,
) {
    if let Some(labels) = &mut configured.labels {
        let written = prior.and_then(|prior| prior.labels.as_ref());
        let defaults =
            default_labels::take_defaults(labels, settings.default_labels.as_ref(), written);
        added.labels.get_or_insert_default().extend(defaults);
    }
    for labels in [&mut configured.labels, &mut added.labels] {
        labels.take_if(|labels| labels.is_empty());
    }
    configured.terraform_labels = prior.map(|prior| {
        default_labels::still_managed(
            prior.terraform_labels.as_ref(),
            configured.effective_labels.as_ref(),
        )
    });
}

/// The whole map for a patch, which replaces it. A move leaves the official provider's default
/// labels on the cluster.
pub fn patched(live: TextMap, prior: &Cluster, wanted: TextMap, inherited: &[String]) -> TextMap {
    let mut ours = default_labels::managed(prior.terraform_labels.as_ref(), prior.labels.as_ref());
    ours.retain(|key, _| !inherited.contains(key));
    default_labels::edited(live, &ours, wanted)
}

pub fn modify_plan(plan: &mut PlanDraft, setup: &Setup<Settings>) {
    let inherited = takeover::inherited_labels_in(plan);
    let defaults = Defaults {
        labels: setup.settings.default_labels.as_ref(),
        are_unknown: setup.is_unknown("default_labels"),
        inherited: &inherited,
    };
    let wanted = FIELDS.modify_plan(plan, defaults);
    let is_sent = plan.is_create() || is_changed(&plan.changes);
    let is_over = |labels: &Value| labels.entries().count() > MAX_LABELS;
    if is_sent && is_over(&wanted) && !is_over(plan.config.at("labels").value) {
        let detail = format!(
            "With the provider's default_labels, the cluster has more than {MAX_LABELS} labels. Remove some."
        );
        plan.diagnostics.error_at(&plan.config.at("labels"), detail);
    }
    warn_of_lost_defaults(plan, &wanted);
}

pub fn is_changed(changes: &Changes) -> bool {
    FIELDS.are_changed(changes)
}

fn warn_of_lost_defaults(plan: &mut PlanDraft, wanted: &Value) {
    let mut lost = takeover::inherited_labels_in(plan);
    lost.retain(|key| wanted.get(key).is_null());
    if !lost.is_empty() {
        plan.diagnostics.push(Diagnostic::warning(
            format!(
                "Labels of cluster {} are no longer managed",
                plan.prior.at("name").value
            ),
            format!(
                "The official provider's default_labels set these: {}. They stay on this cluster, \
                 and a replacement would lack them. Copy default_labels into the google block of \
                 this provider.",
                lost.join(", ")
            ),
        ));
    }
}
