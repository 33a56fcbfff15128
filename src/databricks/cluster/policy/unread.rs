//! A cluster whose policy cannot be read. Whatever its config lacks may be the policy's doing.

use serde::{Deserialize, Serialize};

use crate::databricks::policy::Policy;
use crate::engine::{Access, Note, Op, PlanDraft};
use crate::model::Value;

/// The last read of the cluster could not read its policy.
#[derive(Serialize, Deserialize)]
struct Unread(bool);

impl Note for Unread {
    const KEY: &'static str = "policy_unread";
}

pub fn note(op: &Op, cluster_id: &str, policy: Option<&Access<Policy>>) {
    let Some(Access::Denied(reason)) = policy else {
        return op.forget::<Unread>();
    };
    op.remember(&Unread(true));
    if op.is_refresh() {
        op.warn(
            format!("Could not read the policy of cluster {cluster_id}"),
            format!(
                "{reason} Its values cannot be told from settings, so only the settings in state are \
                 checked for drift."
            ),
        );
    }
}

/// Adopted state holds the policy's values too, so what the config lacks of them is no change.
pub fn modify_plan(plan: &mut PlanDraft) {
    if !matches!(plan.notes.get(), Ok(Some(Unread(true)))) {
        return;
    }
    plan.end_adoption();
    let changed: Vec<_> = plan
        .changes
        .needing_requests()
        .map(|change| change.path.clone())
        .collect();
    for path in changed {
        let field = path.to_string();
        let [written, live] = [&plan.config, &plan.effective].map(|tree| path.value_in(tree.value));
        let has_entries = matches!(written, Value::Map(_))
            && written.entries().all(|(key, value)| live.get(key) == value);
        let is_ours = [
            "policy_id",
            "apply_policy_default_values",
            "library",
            "is_pinned",
        ]
        .contains(&&*field);
        if (written.is_null() || has_entries) && !is_ours {
            let why = "The cluster has values here that the config lacks. They may be its policy's, \
                       which cannot be read, so nothing is sent. The next edit keeps only those that are.";
            plan.take_on_trust(&field, why);
        }
    }
}
