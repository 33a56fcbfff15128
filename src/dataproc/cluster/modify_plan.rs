//! What a plan costs, where that depends on the live cluster or on the provider's settings.

use super::paths::{FLEXIBLE_GROUPS, SECURE_TAGS, USER_MAPPING, has_dynamic_tenancy};
use super::workers::POLICY;
use super::{
    adoption, checks, deletion, images, kept_counts, labels, power, shrinks, sizes, status,
    takeover, unshown,
};
use crate::dataproc::settings::{NO_PROJECT, Settings};
use crate::engine::{Disruption, PlanDraft, Setup};
use crate::model::{Cost, Diagnostic};

pub fn modify_plan(plan: &mut PlanDraft, setup: &Setup<Settings>) {
    power::modify_plan(plan);
    labels::modify_plan(plan, setup);
    deletion::modify_plan(plan, setup);
    if plan.is_create() {
        checks::minimum_of_workers(&plan.config, &mut plan.diagnostics);
        return place_new_cluster(plan, setup);
    }
    plan.disruptions.explain(
        Disruption::Replace,
        "Dataproc cannot change that in place. Running jobs end, and the cluster's local data is \
         lost: HDFS and everything else on its disks. Its buckets stay.",
    );
    sizes::modify_plan(plan);
    images::modify_plan(plan);
    unshown::modify_plan(plan);
    modes(plan);
    if !has_dynamic_tenancy(&plan.live) {
        plan.changes.set_cost(USER_MAPPING, Cost::Replace);
    }
    adoption::modify_plan(plan);
    takeover::modify_plan(plan);
    kept_counts::modify_plan(plan);
    status::modify_plan(plan);
    shrinks::modify_plan(plan);
    if plan.changes.cost() == Cost::Replace {
        checks::minimum_of_workers(&plan.config, &mut plan.diagnostics);
        deletion::review_replacement(plan, &setup.settings);
        warn_of_move(plan, setup);
        warn_of_secure_tags(plan);
    } else if plan.changes.affects(POLICY) {
        let (project, region) = (plan.live.at("project"), plan.live.at("region"));
        checks::policy(
            &plan.config,
            project.as_str(),
            region.as_str(),
            &mut plan.diagnostics,
        );
    }
}

/// The provider's project and region, each `None` if it is not known yet or not set.
fn provider_place(setup: &Setup<Settings>) -> [(&'static str, Option<String>); 2] {
    let place = [
        ("project", setup.settings.project.clone()),
        ("region", Some(setup.settings.region())),
    ];
    place.map(|(field, value)| (field, value.filter(|_| !setup.is_unknown(field))))
}

fn place_new_cluster(plan: &mut PlanDraft, setup: &Setup<Settings>) {
    let [project, region] = provider_place(setup).map(|(field, default)| {
        let written = plan.config.at(field);
        if !written.is_unset() {
            return written.as_str().map(String::from);
        }
        match &default {
            Some(default) => plan.plan_value(field, default.as_str()),
            None if setup.is_unknown(field) => {}
            None => plan.diagnostics.error_at(&written, NO_PROJECT),
        }
        default
    });
    checks::place(
        &plan.config,
        project.as_deref(),
        region.as_deref(),
        &mut plan.diagnostics,
    );
}

fn warn_of_move(plan: &mut PlanDraft, setup: &Setup<Settings>) {
    for (field, default) in provider_place(setup) {
        let current = plan.live.at(field).as_str().unwrap_or_default();
        if let Some(default) =
            default.filter(|default| plan.config.at(field).is_unset() && default != current)
        {
            plan.diagnostics.push(Diagnostic::warning(
                format!(
                    "The replacement of cluster {} goes to another {field}",
                    plan.prior.at("name").value
                ),
                format!(
                    "The cluster is in {current}, but a new one takes the provider's \
                     {field}, {default}. To stay, write {field} = \"{current}\"."
                ),
            ));
        }
    }
}

/// These blocks turn something on by being there, even with every value left to Dataproc.
fn modes(plan: &mut PlanDraft) {
    for block in FLEXIBLE_GROUPS
        .into_iter()
        .chain(["cluster_config.scheduling_config"])
    {
        let [written, stored, live] =
            [&plan.config, &plan.prior, &plan.live].map(|tree| !tree.at(block).is_unset());
        if written != stored && written != live {
            plan.changes.add(block, Cost::Replace);
        }
    }
}

/// Dataproc attaches one secure tag by itself, so only a second is sure to be someone's.
fn warn_of_secure_tags(plan: &mut PlanDraft) {
    let is_managed = [&plan.config, &plan.prior]
        .iter()
        .any(|tree| !tree.at(SECURE_TAGS).is_unset());
    let keys: Vec<_> = plan
        .effective
        .at(SECURE_TAGS)
        .value
        .entries()
        .map(|(key, _)| key)
        .collect();
    if !is_managed && keys.len() > 1 {
        plan.diagnostics.push(Diagnostic::warning(
            format!("The replacement of cluster {} loses secure tags", plan.prior.at("name").value),
            format!(
                "The old cluster has {}, of which one may be Dataproc's own. Write yours in {SECURE_TAGS}.",
                keys.join(", ")
            ),
        ));
    }
}
