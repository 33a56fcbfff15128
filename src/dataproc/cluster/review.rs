//! What a plan costs, where that depends on the live cluster or on the provider's settings.

use super::{checks, images, labels, sizes};
use crate::dataproc::settings::{NO_PROJECT, Settings};
use crate::engine::{Review, Setup};
use crate::model::{Cost, Diagnostic};

pub const USER_MAPPING: &str =
    "cluster_config.security_config.identity_config.user_service_account_mapping";
pub const PROTECTED: &str = "Its deletion_policy is \"PREVENT\". \
     To let it be destroyed, first apply deletion_policy = \"DELETE\" by itself.";

const DYNAMIC_TENANCY: &str = "dataproc:dataproc.dynamic.multi.tenancy.enabled";

pub fn review(plan: &mut Review, setup: &Setup<Settings>) {
    labels::review(plan, setup);
    if plan.is_create() {
        return place_new_cluster(plan, setup);
    }
    sizes::review(plan);
    images::review(plan);
    user_mapping(plan);
    if plan.changes.cost() == Cost::Replace {
        deletion_policy(plan);
        warn_of_move(plan, setup);
    } else {
        let (project, region) = (plan.live.at("project"), plan.live.at("region"));
        checks::policy(
            &plan.config,
            project.as_str(),
            region.as_str(),
            &mut plan.problems,
        );
    }
}

/// The provider's project and region, each `None` if it is not known yet or not set.
fn provider_place(setup: &Setup<Settings>) -> [(&'static str, Option<String>); 2] {
    let place = [
        ("project", setup.settings.project()),
        ("region", Some(setup.settings.region())),
    ];
    place.map(|(field, value)| (field, value.filter(|_| !setup.is_unknown(field))))
}

fn place_new_cluster(plan: &mut Review, setup: &Setup<Settings>) {
    let [project, region] = provider_place(setup).map(|(field, default)| {
        let written = plan.config.at(field);
        if !written.is_unset() {
            return written.as_str().map(String::from);
        }
        match &default {
            Some(default) => plan.foresee(field, default.as_str()),
            None if setup.is_unknown(field) => {}
            None => plan.problems.refuse(&written, NO_PROJECT),
        }
        default
    });
    checks::place(
        &plan.config,
        project.as_deref(),
        region.as_deref(),
        &mut plan.problems,
    );
}

fn warn_of_move(plan: &mut Review, setup: &Setup<Settings>) {
    for (field, default) in provider_place(setup) {
        let current = plan.live.at(field).as_str().unwrap_or_default();
        if let Some(default) =
            default.filter(|default| plan.config.at(field).is_unset() && default != current)
        {
            plan.problems.push(Diagnostic::warning(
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

fn user_mapping(plan: &mut Review) {
    let properties = plan.live.at("cluster_config.software_config.properties");
    let is_dynamic = properties.value.get(DYNAMIC_TENANCY).as_str() == Some("true");
    if !is_dynamic {
        plan.changes.reprice(USER_MAPPING, Cost::Replace);
    }
}

/// The old cluster goes by the policy in state, whatever the config says now.
fn deletion_policy(plan: &mut Review) {
    let keeps_its_name = !["name", "project", "region"]
        .iter()
        .any(|field| plan.changes.touch(field));
    let detail = match plan.prior.at("deletion_policy").as_str() {
        Some("PREVENT") => PROTECTED,
        Some("ABANDON") if keeps_its_name => {
            "Its deletion_policy is \"ABANDON\", so it would stay, and keep the name that the new \
             cluster needs. Choose another name, or first apply deletion_policy = \"DELETE\" by itself."
        }
        _ => return,
    };
    let summary = format!("Cluster {} cannot be replaced", plan.prior.at("name").value);
    let cause = format!(
        "A change to {} needs a replacement. {detail}",
        plan.changes.blame(Cost::Replace)
    );
    plan.problems.push(Diagnostic::error(summary, cause));
}
