//! `deletion_policy`: the resource's own, the provider's, or the one that a takeover brought.

use serde::{Deserialize, Serialize};

use super::spec::Cluster;
use crate::dataproc::Settings;
use crate::engine::{Note, Op, PlanDraft, Result, Setup};
use crate::model::{Cost, Diagnostic};

const FIELD: &str = "deletion_policy";
const DEFAULT: &str = "DELETE";

pub const PROTECTED: &str = "Its deletion_policy is \"PREVENT\". \
     To let it be destroyed, first apply deletion_policy = \"DELETE\" by itself.";

/// The official provider's state may hold its provider block's policy. That one stands until a
/// config of ours writes another.
#[derive(Serialize, Deserialize)]
struct Inherited(String);

impl Note for Inherited {
    const KEY: &'static str = "deletion_policy";
}

/// The policy that a cluster in state goes by.
pub fn policy_of(op: &Op, prior: &Cluster, settings: &Settings) -> Result<String> {
    let stored = prior
        .deletion_policy
        .clone()
        .filter(|policy| !policy.is_empty());
    let inherited = op.recall::<Inherited>()?.map(|policy| policy.0);
    Ok(stored
        .or(settings.deletion_policy.clone())
        .or(inherited)
        .unwrap_or(DEFAULT.into()))
}

/// Plans the policy of a config that writes none.
pub fn modify_plan(plan: &mut PlanDraft, setup: &Setup<Settings>) {
    if setup.is_unknown(FIELD) {
        return plan.plan_unknown(FIELD);
    }
    let stored = plan.prior.at(FIELD).as_str();
    let providers = setup.settings.deletion_policy.clone();
    if providers.is_some() || !plan.config.at(FIELD).is_unset() {
        plan.notes.remove::<Inherited>();
    } else if let Some(stored) =
        stored.filter(|policy| plan.follows_takeover() && *policy != DEFAULT)
    {
        plan.notes.set(&Inherited(stored.into()));
    }
    let inherited = plan.notes.get::<Inherited>().ok().flatten();
    let policy = providers.or(inherited.map(|policy| policy.0));
    plan.plan_value(FIELD, policy.unwrap_or(DEFAULT.into()));
}

/// The old cluster goes by the policy in state, whatever the config says now.
pub fn review_replacement(plan: &mut PlanDraft, settings: &Settings) {
    let keeps_its_name = !["name", "project", "region"]
        .iter()
        .any(|field| plan.changes.affects(field));
    let providers = settings.deletion_policy.clone();
    let detail = match plan.prior.at(FIELD).as_str().or(providers.as_deref()) {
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
        plan.changes.fields_costing(Cost::Replace)
    );
    plan.diagnostics.push(Diagnostic::error(summary, cause));
}
