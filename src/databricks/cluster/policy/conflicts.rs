//! The changed values that a policy's rules forbid.

use crate::databricks::policy::{Policy, unmet};
use crate::engine::Proposal;
use crate::model::{Diagnostic, Diagnostics, Node, Value};

/// These only warn, because the same apply may change the policy first.
pub fn find(policy: &Policy, plan: &Proposal) -> Diagnostics {
    let is_new_policy = plan.changes.affects("policy_id");
    let mut diagnostics = Diagnostics::default();
    for (path, rule) in &policy.0 {
        let (written, before) = (setting(&plan.config, path), setting(&plan.prior, path));
        let is_scalar = matches!(
            written.value,
            Value::Bool(_) | Value::Number(_) | Value::String(_)
        );
        if !is_scalar || (written.value == before.value && !is_new_policy) {
            continue;
        }
        if let Some(demand) = unmet(rule, &written.value.into()) {
            let detail = format!(
                "The policy {demand}. Unless it changes first, the apply fails and leaves the cluster as it is."
            );
            let summary = format!("The cluster's policy refuses this {path}");
            diagnostics.push(Diagnostic::warning(summary, detail).at(written.path));
        }
    }
    diagnostics
}

/// The keys of a map may hold dots.
fn setting<'a>(cluster: &Node<'a>, path: &str) -> Node<'a> {
    match path.split_once('.') {
        Some((map @ ("spark_conf" | "spark_env_vars" | "custom_tags"), key)) => {
            cluster.at(map).entry(key)
        }
        _ => cluster.lookup(path),
    }
}
