//! The values that a cluster's policy fills in.
//!
//! Other tools send them back, and a reply may have no `spec`. Then they look like settings, and
//! only the policy can show that leaving them out changes nothing.

pub mod conflicts;
pub mod unread;

use serde_json::Value as Json;

use super::spec::Cluster;
use crate::databricks::policy::{Policy, as_text};
use crate::engine::Result;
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

/// Settings that a config writes whatever its policy says.
const ALWAYS_KEPT: [&str; 2] = ["spark_version", "cluster_name"];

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
                _ => {
                    ALWAYS_KEPT.contains(&name.as_str()) || !self.gives(name, value, with_defaults)
                }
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
