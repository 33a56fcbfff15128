//! The values that a cluster's policy fills in.
//!
//! They are not in `spec` after our own requests. But other tools send them back, and then only
//! the policy can show that leaving them out changes nothing.

use serde_json::{Map, Value as Json};

use crate::databricks::client::Api;
use crate::databricks::error::ApiError;
use crate::engine::Result;

/// Settings whose entries are independent of each other.
const ENTRYWISE: [&str; 6] = [
    "spark_conf",
    "spark_env_vars",
    "custom_tags",
    "aws_attributes",
    "azure_attributes",
    "gcp_attributes",
];

/// Settings that a config has to write, or by which the others are read.
const ALWAYS_KEPT: [&str; 5] = [
    "spark_version",
    "cluster_name",
    "instance_pool_id",
    "num_workers",
    "autoscale",
];

/// Rules by path, such as `aws_attributes.availability` or `init_scripts.0.s3.destination`.
#[derive(Default)]
pub struct Policy(Map<String, Json>);

impl Policy {
    /// A policy that we may not read, or that is gone, fills in nothing that we know of.
    pub async fn get(api: &Api<'_>, id: &str) -> Result<Self> {
        match api
            .get("/api/2.0/policies/clusters/get", &[("policy_id", id)])
            .await
        {
            Ok(policy) => {
                let definition = policy["definition"].as_str().unwrap_or_default();
                Ok(Self(serde_json::from_str(definition).unwrap_or_default()))
            }
            Err(ApiError::Refused(_)) => Ok(Self::default()),
            Err(error) => Err(error.into()),
        }
    }

    /// Removes from `spec` what the policy would put back.
    pub fn subtract_from(&self, spec: &mut Json) {
        let with_defaults = spec["apply_policy_default_values"] == true;
        let Some(settings) = spec.as_object_mut() else {
            return;
        };
        settings.retain(|name, value| match value {
            Json::Object(entries) if ENTRYWISE.contains(&name.as_str()) => {
                entries.retain(|key, entry| {
                    !self.gives(&format!("{name}.{key}"), entry, with_defaults)
                });
                true
            }
            _ => ALWAYS_KEPT.contains(&name.as_str()) || !self.gives(name, value, with_defaults),
        });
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
                .0
                .get(path)
                .is_some_and(|rule| match rule["type"].as_str() {
                    Some("fixed") => as_text(&rule["value"]) == as_text(value),
                    _ => with_defaults && as_text(&rule["defaultValue"]) == as_text(value),
                }),
        }
    }
}

/// A policy may write `true` where the cluster has `"true"`.
fn as_text(value: &Json) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
