//! The data source `databricks_cluster_policy`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::databricks::client::Workspace;
use crate::databricks::policy::api;
use crate::databricks::scope::{ProviderConfig, workspace_id};
use crate::engine::{DataSource, Error, Op, Result};
use crate::model::rule;

pub struct PolicyByName(pub Arc<Workspace>);

/// Finds a cluster policy by its name.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundPolicy {
    /// The policy's exact name.
    name: String,

    /// The policy's id, for a cluster's `policy_id`.
    #[schemars(transform = rule().computed())]
    id: Option<String>,

    /// Its rules as JSON, those of its family included.
    #[schemars(transform = rule().computed())]
    definition: Option<String>,

    /// The text that the workspace shows beside the name, or `""`.
    #[schemars(transform = rule().computed())]
    description: Option<String>,

    /// Whether it is one of the workspace's built-in policies.
    #[schemars(transform = rule().computed())]
    is_default: Option<bool>,

    /// How many active clusters each user may have under it, or 0 for any number.
    #[schemars(transform = rule().computed())]
    max_clusters_per_user: Option<i64>,

    /// The family that it takes its rules from, or `""`.
    #[schemars(transform = rule().computed())]
    policy_family_id: Option<String>,

    /// The rules that it sets over its family's, or `""`.
    #[schemars(transform = rule().computed())]
    policy_family_definition_overrides: Option<String>,

    /// Which workspace to ask.
    #[schemars(transform = rule().provider_only())]
    provider_config: Option<ProviderConfig>,
}

#[async_trait]
impl DataSource for PolicyByName {
    const NAME: &'static str = "databricks_cluster_policy";
    type Spec = FoundPolicy;

    async fn read(&self, op: &Op, query: FoundPolicy) -> Result<FoundPolicy> {
        let workspace = self.0.api(op, workspace_id(&query.provider_config)).await?;
        let policies = api::list(&workspace).await?;
        let policy = only_named(&policies, &query.name).map_err(|error| error.at("name"))?;
        let text = |member: &str| Some(policy[member].as_str().unwrap_or_default().to_owned());
        Ok(FoundPolicy {
            id: text("policy_id"),
            definition: text("definition"),
            description: text("description"),
            is_default: Some(policy["is_default"] == true),
            max_clusters_per_user: Some(policy["max_clusters_per_user"].as_i64().unwrap_or(0)),
            policy_family_id: text("policy_family_id"),
            policy_family_definition_overrides: text("policy_family_definition_overrides"),
            ..query
        })
    }
}

fn only_named<'a>(policies: &'a [Json], name: &str) -> Result<&'a Json> {
    let named: Vec<_> = policies.iter().filter(|it| api::name(it) == name).collect();
    let mut names = policies.iter().map(api::name);
    let near = names.find(|other| other.trim().eq_ignore_ascii_case(name.trim()));
    Err(Error::failed(match (&named[..], near) {
        ([only], _) => return Ok(only),
        ([], Some(near)) => format!("No policy is named {name:?}. One is named {near:?}."),
        ([], None) => format!(
            "No policy that you may use is named {name:?}. Check the name, and that you have CAN USE on it."
        ),
        _ => format!("Several policies are named {name:?}. Use the id of one instead."),
    }))
}
