//! Labels: the resource's own, the provider's defaults, and those that others set.

use super::checks::MAX_LABELS;
use super::spec::{Cluster, TextMap};
use super::takeover;
use crate::dataproc::Settings;
use crate::engine::{Changes, Review, Setup};
use crate::model::{Cost, Diagnostic, Value};

/// The labels that a cluster with this config manages.
pub fn managed(settings: &Settings, written: &Option<TextMap>) -> TextMap {
    let layers = settings.default_labels.iter().chain(written);
    layers.flat_map(TextMap::clone).collect()
}

/// The live values of the labels that `prior` managed.
pub fn still_managed(prior: &Cluster, live: &Cluster) -> TextMap {
    let was_ours = |key: &String| {
        prior
            .terraform_labels
            .as_ref()
            .is_some_and(|ours| ours.contains_key(key))
    };
    let labels = live.effective_labels.iter().flat_map(TextMap::clone);
    labels.filter(|(key, _)| was_ours(key)).collect()
}

/// The whole map for a patch, which replaces it: what is there, less what was ours, plus `wanted`.
/// A move leaves the official provider's default labels on the cluster.
pub fn patched(
    mut live: TextMap,
    prior: &Cluster,
    wanted: TextMap,
    inherited: &[String],
) -> TextMap {
    for key in prior
        .labels
        .iter()
        .chain(&prior.terraform_labels)
        .flat_map(TextMap::keys)
        .filter(|key| !inherited.contains(key))
    {
        live.remove(key);
    }
    live.extend(wanted);
    live
}

pub fn review(plan: &mut Review, setup: &Setup<Settings>) {
    let wanted = planned(plan, setup);
    if !plan.is_create() && departs_from_live(plan, &wanted) {
        plan.changes.add("terraform_labels", Cost::InPlace);
    } else {
        // A label that only moves to the provider's defaults stays as it is.
        plan.changes.reprice("labels", Cost::StateOnly);
    }
    let is_sent = plan.is_create() || is_changed(&plan.changes);
    let is_over = |labels: &Value| labels.entries().count() > MAX_LABELS;
    if is_sent && is_over(&wanted) && !is_over(plan.config.at("labels").value) {
        let detail = format!(
            "With the provider's default_labels, the cluster has more than {MAX_LABELS} labels. Remove some."
        );
        plan.problems.refuse(&plan.config.at("labels"), detail);
    }
    warn_of_lost_defaults(plan, &wanted);
    if is_changed(&plan.changes) {
        plan.recompute("effective_labels");
    }
    plan.foresee("terraform_labels", wanted);
}

pub fn is_changed(changes: &Changes) -> bool {
    changes.touch("labels") || changes.touch("terraform_labels")
}

fn planned(plan: &Review, setup: &Setup<Settings>) -> Value {
    let written = plan.config.at("labels").value;
    if written.has_unknown() || setup.is_unknown("default_labels") {
        return Value::Unknown;
    }
    let defaults = setup.settings.default_labels.iter().flatten();
    let defaults = defaults.map(|(key, value)| (key.as_str(), Value::from(value.as_str())));
    defaults
        .chain(written.entries().map(|(key, value)| (key, value.clone())))
        .collect()
}

fn departs_from_live(plan: &Review, wanted: &Value) -> bool {
    let live = plan.live.at("effective_labels").value;
    let had = ["labels", "terraform_labels"].map(|field| plan.prior.at(field).value);
    let inherited = takeover::inherited_labels_in(plan);
    let mut had = had.iter().flat_map(|labels| labels.entries());
    let is_left_over = |key| wanted.get(key).is_null() && !live.get(key).is_null();
    wanted.is_unknown()
        || wanted.entries().any(|(key, value)| live.get(key) != value)
        || had.any(|(key, _)| is_left_over(key) && !inherited.iter().any(|it| it == key))
}

fn warn_of_lost_defaults(plan: &mut Review, wanted: &Value) {
    let mut lost = takeover::inherited_labels_in(plan);
    lost.retain(|key| wanted.get(key).is_null());
    if !lost.is_empty() {
        plan.problems.push(Diagnostic::warning(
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
