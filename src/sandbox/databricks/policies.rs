//! Cluster policies: what they fill in and what they refuse.

use serde_json::{Map, Value, json};

use super::error::{ApiError, ensure};
use super::json::{at, fill_at, items, text};
use super::{Answer, Databricks};

/// Settings whose keys may hold dots.
const MAPS: [&str; 3] = ["spark_conf", "spark_env_vars", "custom_tags"];

impl Databricks {
    pub(super) fn create_policy(&mut self, request: &Value) -> Answer {
        let definition = serde_json::from_str(text(request, "definition"))
            .map_err(|error| ApiError::invalid(format!("Invalid policy definition: {error}")))?;
        let id = format!("{:016X}", 0xE0_0000 + self.policies.len());
        self.policies.insert(id.clone(), definition);
        Ok(json!({"policy_id": id}))
    }

    pub(super) fn get_policy(&self, query: &Value) -> Answer {
        let id = text(query, "policy_id");
        let definition = json!(self.policy(id)?).to_string();
        Ok(json!({"policy_id": id, "definition": definition}))
    }

    fn policy(&self, id: &str) -> Result<&Map<String, Value>, ApiError> {
        let missing = || ApiError::invalid(format!("Can't find a cluster policy with id: {id}."));
        self.policies.get(id).ok_or_else(missing)
    }

    pub(super) fn apply_policy(&self, cluster: &mut Value) -> Result<(), ApiError> {
        let Some(id) = cluster["policy_id"].as_str() else {
            return Ok(());
        };
        let policy = self.policy(id)?;
        let takes_defaults = cluster["apply_policy_default_values"] == true;
        for (path, rule) in policy {
            let steps = steps_of(path);
            let sent = at(cluster, &steps);
            if !sent.is_null() {
                ensure(
                    allows(rule, sent),
                    format!("Validation failed for {path}, the policy's rule is {rule}"),
                )?;
                continue;
            }
            let value = match text(rule, "type") {
                "fixed" => &rule["value"],
                _ if takes_defaults => &rule["defaultValue"],
                _ => &Value::Null,
            };
            fill_at(cluster, &steps, value);
        }
        Ok(())
    }
}

fn steps_of(path: &str) -> Vec<&str> {
    match path.split_once('.') {
        Some((map, key)) if MAPS.contains(&map) => vec![map, key],
        _ => path.split('.').collect(),
    }
}

fn allows(rule: &Value, sent: &Value) -> bool {
    match text(rule, "type") {
        "fixed" => rule["value"] == *sent,
        "forbidden" => false,
        "allowlist" => items(&rule["values"]).contains(sent),
        "blocklist" => !items(&rule["values"]).contains(sent),
        "range" => {
            let low = rule["minValue"].as_f64().unwrap_or(f64::MIN);
            let high = rule["maxValue"].as_f64().unwrap_or(f64::MAX);
            sent.as_f64().is_some_and(|n| (low..=high).contains(&n))
        }
        _ => true,
    }
}
