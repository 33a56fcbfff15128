//! What a change of `data_security_mode` does to a cluster.

use super::spec::Cluster;
use crate::databricks::access_modes::{AUTO, SINGLE_USER, covers, older_name};
use crate::engine::PlanDraft;
use crate::model::Cost;

pub const FIELD: &str = "data_security_mode";

/// Whether a cluster that changes to this mode is still for one user.
pub fn is_for_one_user(cluster: &Cluster) -> bool {
    match cluster.data_security_mode.as_deref().map(older_name) {
        Some(AUTO) => cannot_be_shared(cluster),
        Some(mode) => mode.contains(SINGLE_USER),
        None => false,
    }
}

/// `AUTO` picks the dedicated mode for machine learning, and for a runtime before 14.3.
fn cannot_be_shared(cluster: &Cluster) -> bool {
    let mut numbers = cluster.runtime().split('.').map(str::parse::<u32>);
    let is_old = matches!(
        (numbers.next(), numbers.next()),
        (Some(Ok(major)), Some(Ok(minor))) if (major, minor) < (14, 3)
    );
    is_old || cluster.use_ml_runtime == Some(true) || cluster.runtime().contains("-ml-")
}

/// Whether the changes may give the cluster a user, or take it away.
pub fn may_move_user(plan: &PlanDraft) -> bool {
    let picks_anew = ["spark_version", "use_ml_runtime"]
        .iter()
        .any(|field| plan.changes.affects(field));
    plan.changes.affects(FIELD) || (picks_anew && plan.config.at(FIELD).as_str() == Some(AUTO))
}

/// Going from a named mode to `AUTO` is a change, although `AUTO` covers that mode.
pub fn modify_plan(plan: &mut PlanDraft) {
    let live = plan.live.at(FIELD).as_str();
    let is_covered = live.is_some_and(|mode| mode != AUTO && covers(AUTO, mode));
    if !is_covered || plan.prior.at(FIELD).as_str() == Some(AUTO) {
        return;
    }
    plan.end_adoption();
    if plan.config.at(FIELD).as_str() == Some(AUTO) {
        plan.changes.add(FIELD, Cost::Restart);
        plan.take_on_trust(
            FIELD,
            "The cluster shows a mode that Databricks may have picked, so this one is recorded and not sent.",
        );
    }
}
