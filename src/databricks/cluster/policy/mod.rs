//! A cluster under a policy: whether it keeps the rules, and the values that the policy fills in.
//!
//! Other tools send those back, and a reply may have no `spec`. Then they look like settings, and
//! only the policy can show that leaving them out changes nothing.

pub mod compliance;
mod judge;
pub mod paths;
mod spellings;
pub mod unread;
pub mod verdicts;

use serde_json::Value as Json;

use super::spec::Cluster;
use crate::databricks::policy::{Policy, as_text};
use crate::engine::{PlanDraft, Result};
use crate::model::json::{Case, from_api, to_api};

/// Settings whose entries are independent of each other.
const ENTRYWISE: [&str; 6] = [
    "spark_conf",
    "spark_env_vars",
    "custom_tags",
    "aws_attributes",
    "azure_attributes",
    "gcp_attributes",
];

/// An edit takes what the config leaves out from the policy as it is then, where `auto:latest` may
/// mean a newer runtime.
pub fn plan_supplied_values(plan: &mut PlanDraft) {
    if plan.config.at("policy_id").is_unset() {
        return;
    }
    plan.plan_unknown("spark_version");
    if ["node_type_id", "instance_pool_id"]
        .iter()
        .all(|field| !plan.config.at(field).is_set())
    {
        plan.plan_unknown("node_type_id");
        plan.plan_unknown("driver_node_type_id");
    }
}

impl Policy {
    /// `cluster` without the settings that the policy would put back.
    pub fn subtract_from(&self, cluster: &Cluster) -> Result<Cluster> {
        let with_defaults = cluster.apply_policy_default_values == Some(true);
        let mut body = to_api(cluster, Case::Snake)?;
        if let Some(settings) = body.as_object_mut() {
            settings.retain(|name, value| match value {
                Json::Object(entries) if ENTRYWISE.contains(&name.as_str()) => {
                    entries.retain(|key, entry| {
                        !self.gives(&format!("{name}.{key}"), entry, with_defaults)
                    });
                    true
                }
                _ => name == "cluster_name" || !self.gives(name, value, with_defaults),
            });
        }
        Ok(from_api(&body, Case::Snake)?)
    }

    fn gives(&self, path: &str, value: &Json, with_defaults: bool) -> bool {
        let gives_part =
            |step: &str, part| self.gives(&format!("{path}.{step}"), part, with_defaults);
        match value {
            Json::Object(parts) => parts.iter().all(|(name, part)| gives_part(name, part)),
            Json::Array(parts) => (0..)
                .zip(parts)
                .all(|(index, part)| gives_part(&index.to_string(), part)),
            _ => self
                .value(path, with_defaults)
                .is_some_and(|given| as_text(given) == as_text(value)),
        }
    }
}
