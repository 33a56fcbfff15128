//! What a change to a policy means, for itself and for its clusters.

use serde_json::{Value as Json, json};

use super::spec::ClusterPolicy;
use super::{family, observe};
use crate::databricks::client::Api;
use crate::databricks::cluster::policy::compliance;
use crate::databricks::policy::{Policy, api};
use crate::databricks::scope;
use crate::engine::{Access, PlanDraft, Proposal};
use crate::model::json::{Case, to_api};
use crate::model::{Cost, Diagnostic};

const DEFINITION: &str = "definition";
const FAMILY: &str = "policy_family_id";
const SOURCES_OF_RULES: [&str; 3] = [DEFINITION, FAMILY, "policy_family_definition_overrides"];

pub fn modify(plan: &mut PlanDraft) {
    scope::modify_plan(plan);
    let mut sources = SOURCES_OF_RULES.iter();
    if plan.is_create() || sources.any(|field| plan.changes.affects(field)) {
        // State has both, and so has config that the CLI generates or `ignore_changes` completes.
        // So this is no rule of validation.
        plan.diagnostics
            .at_most_one(&plan.config, &[FAMILY, DEFINITION]);
        plan.plan_unknown(DEFINITION);
    }
}

pub async fn check(api: &Api<'_>, plan: &mut Proposal<'_>, desired: &ClusterPolicy) {
    let saved = match plan.prior.at("id").as_str() {
        Some(_) if plan.changes.cost() == Cost::Replace => return,
        Some(id) => observe::get(api, id).await,
        None => family::built_in(api, desired).await,
    };
    let saved = saved.ok().flatten().unwrap_or_default();
    let id = plan.prior.at("id").as_str().unwrap_or(api::id(&saved));
    if id.is_empty() {
        return;
    }
    if plan.is_create() {
        plan.diagnostics.push(Diagnostic::warning(
            format!("This plan takes over the built-in policy {:?}", desired.name()),
            format!("Policy {id} exists already, and gets these settings. A destroy clears its overrides."),
        ));
    }
    let family = plan.config.at(FAMILY);
    if saved["is_default"] == true && !family.is_unknown() && plan.changes.affects(FAMILY) {
        let detail = "A built-in policy cannot change its family. Make another policy instead.";
        plan.diagnostics.error_at(&family, detail);
    }

    let planned = as_planned(api, plan, desired).await;
    let new = planned.as_ref().map(Policy::of);
    api.policies.plan(api.scope(), id, planned);
    if let (Access::Known(old), Some(Access::Known(new))) = (Policy::of(&saved), new) {
        let losses = compliance::losses(api, id, &old, &new).await;
        plan.diagnostics.0.extend(losses);
    }
}

/// The policy as `get` will give it, if its rules are known by now.
async fn as_planned(api: &Api<'_>, plan: &Proposal<'_>, desired: &ClusterPolicy) -> Option<Json> {
    let mut sources = SOURCES_OF_RULES.iter();
    if sources.any(|field| plan.config.at(field).is_unknown()) {
        return None;
    }
    let overrides = desired.policy_family_definition_overrides.as_deref();
    let definition = match &desired.policy_family_id {
        Some(id) => family::merged(api, id, overrides).await?,
        None => desired.definition.as_deref().unwrap_or("{}").to_owned(),
    };
    let mut policy = to_api(desired, Case::Snake).ok()?;
    policy[DEFINITION] = json!(definition);
    Some(policy)
}
