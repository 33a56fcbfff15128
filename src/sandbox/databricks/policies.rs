//! The routes of cluster policies and their families. A definition is stored unchecked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::{ApiError, ensure};
use super::json::{entries, fill, listing, text};
use super::{Answer, Databricks, USER};
use crate::sandbox::Context;

/// The id of the workspace's one built-in policy, Personal Compute.
pub const BUILT_IN_POLICY: &str = "0000000000D00000";

/// By id, each as it was sent, and with what the service adds.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Policies {
    stored: BTreeMap<String, Value>,
    made: u64,
}

impl Default for Policies {
    fn default() -> Self {
        let built_in = json!({
            "policy_id": BUILT_IN_POLICY,
            "name": "Personal Compute",
            "policy_family_id": "personal-vm",
            "is_default": true,
        });
        Self {
            stored: BTreeMap::from([(BUILT_IN_POLICY.into(), built_in)]),
            made: 0,
        }
    }
}

fn families() -> [Value; 2] {
    let family = |id, name, description, rules: Value| json!({"policy_family_id": id, "name": name, "description": description, "definition": rules.to_string()});
    [
        family(
            "job-cluster",
            "Job Compute",
            "Clusters that jobs start.",
            json!({"cluster_type": {"type": "fixed", "value": "job"}}),
        ),
        family(
            "personal-vm",
            "Personal Compute",
            "One machine for one person.",
            json!({
                "autotermination_minutes": {"type": "unlimited", "defaultValue": 4320, "isOptional": true},
                "cluster_type": {"type": "fixed", "value": "all-purpose"},
                "custom_tags.ResourceClass": {"type": "fixed", "value": "SingleNode", "hidden": true},
                "data_security_mode": {
                    "type": "allowlist",
                    "values": ["SINGLE_USER", "LEGACY_SINGLE_USER"],
                    "defaultValue": "SINGLE_USER",
                },
                "instance_pool_id": {"type": "forbidden", "hidden": true},
                "num_workers": {"type": "fixed", "value": 0, "hidden": true},
                "spark_conf.spark.databricks.cluster.profile": {"type": "fixed", "value": "singleNode"},
                "spark_conf.spark.master": {"type": "fixed", "value": "local[*, 4]"},
                "spark_version": {"type": "unlimited", "defaultValue": "auto:latest-ml"},
            }),
        ),
    ]
}

fn family(id: &str) -> Result<Value, ApiError> {
    let mut known = families().into_iter();
    let family = known.find(|family| family["policy_family_id"] == id);
    family.ok_or_else(|| ApiError::invalid(format!("Can't find a policy family with id: {id}.")))
}

/// One family a page.
pub fn list_families(query: &Value) -> Value {
    let page: usize = text(query, "page_token").parse().unwrap_or(0);
    let families = families();
    let mut reply = listing(
        "policy_families",
        Vec::from_iter(families.get(page).cloned()),
    );
    if page < families.len() - 1 {
        reply["next_page_token"] = json!((page + 1).to_string());
    }
    reply
}

pub fn get_family(operation: &str) -> Answer {
    family(operation.trim_start_matches("policy-families/"))
}

impl Databricks {
    pub(super) fn create_policy(&mut self, request: &Value, context: &Context) -> Answer {
        self.check_policy(request)?;
        let id = format!("{:016X}", 0xE0_0000 + self.policies.made);
        self.policies.made += 1;
        let mut policy = request.clone();
        let added = json!({"policy_id": id, "creator_user_name": USER, "created_at_timestamp": context.now});
        fill(&mut policy, added);
        self.policies.stored.insert(id.clone(), policy);
        Ok(json!({"policy_id": id}))
    }

    pub(super) fn edit_policy(&mut self, request: &Value) -> Answer {
        let old = self.get_policy(request)?;
        self.check_policy(request)?;
        ensure(
            old["is_default"] != true || old["policy_family_id"] == request["policy_family_id"],
            "The policy family of a default policy cannot be changed.",
        )?;
        let mut policy = request.clone();
        for member in ["creator_user_name", "created_at_timestamp", "is_default"] {
            fill(&mut policy, json!({member: old[member]}));
        }
        let id = text(request, "policy_id");
        self.policies.stored.insert(id.into(), policy);
        Ok(json!({}))
    }

    pub(super) fn delete_policy(&mut self, request: &Value) -> Answer {
        self.require_admin()?;
        ensure(
            self.get_policy(request)?["is_default"] != true,
            "A default policy cannot be deleted.",
        )?;
        self.policies.stored.remove(text(request, "policy_id"));
        Ok(json!({}))
    }

    pub(super) fn get_policy(&self, query: &Value) -> Answer {
        let id = text(query, "policy_id");
        let message = format!("Can't find a cluster policy with id: {id}.");
        let policy = self.policies.stored.get(id).map(shown);
        policy.ok_or_else(|| ApiError::new(400, "RESOURCE_DOES_NOT_EXIST", message))
    }

    pub(super) fn list_policies(&self) -> Value {
        let policies = self.policies.stored.values();
        listing("policies", policies.map(shown).collect())
    }

    fn require_admin(&self) -> Result<(), ApiError> {
        let message = "Only workspace admins can manage cluster policies.";
        match self.quirks.not_admin {
            true => Err(ApiError::new(403, "PERMISSION_DENIED", message)),
            false => Ok(()),
        }
    }

    fn check_policy(&self, request: &Value) -> Result<(), ApiError> {
        self.require_admin()?;
        if let Some(name) = request["name"].as_str() {
            ensure(
                (1..=100).contains(&name.chars().count()),
                "The policy's name must have 1 to 100 characters.",
            )?;
            let is_namesake = |other: &Value| {
                text(other, "name").to_lowercase() == name.to_lowercase()
                    && other["policy_id"] != request["policy_id"]
            };
            ensure(
                !self.policies.stored.values().any(is_namesake),
                format!("Cluster Policy with name `{name}` already exists"),
            )?;
        }
        ensure(
            request["max_clusters_per_user"] != 0,
            "max_clusters_per_user must be greater than 0",
        )?;
        let Some(id) = request["policy_family_id"].as_str() else {
            ensure(
                request["policy_family_definition_overrides"].is_null(),
                "policy_family_definition_overrides needs policy_family_id",
            )?;
            return ensure(
                request["definition"].is_string(),
                "Missing required field: definition",
            );
        };
        ensure(
            request["definition"].is_null(),
            "policy_family_id and definition cannot be used together",
        )?;
        family(id).map(drop)
    }
}

fn shown(stored: &Value) -> Value {
    let mut policy = stored.clone();
    if let Ok(family) = family(text(stored, "policy_family_id")) {
        let parse = |json| serde_json::from_str::<Value>(json).unwrap_or_default();
        let mut rules = parse(text(&family, "definition"));
        let overrides = parse(text(stored, "policy_family_definition_overrides"));
        for (path, rule) in entries(&overrides) {
            rules[path] = rule.clone();
        }
        let inherited =
            json!({"definition": rules.to_string(), "description": family["description"]});
        fill(&mut policy, inherited);
    }
    policy
}
