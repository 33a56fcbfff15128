//! The body of `databricks_cluster_policy`, and what identifies one.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use crate::databricks::cluster::{Library, check_library};
use crate::databricks::is_id;
use crate::databricks::policy::definition;
use crate::databricks::scope::ProviderConfig;
use crate::engine::{Key, Spec};
use crate::model::{Diagnostics, Node, Value, rule};

/// Rules for the clusters that name this policy. Every change is made in place, and leaves those
/// clusters running.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClusterPolicy {
    /// The policy's id, which is also its import id.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub id: Option<String>,

    /// The same as `id`, under the API's name.
    #[schemars(transform = rule().computed())]
    pub policy_id: Option<String>,

    /// The policy's name, which every policy needs. Names are unique, whatever their letter case.
    #[schemars(transform = rule().length(1, 100))]
    pub name: Option<String>,

    /// The text that the workspace shows beside the name.
    #[schemars(transform = rule().unset_as(""))]
    pub description: Option<String>,

    /// The rules, as a JSON object with one rule for each path. With `policy_family_id`, leave it
    /// out: it then holds the family's rules with the overrides merged in.
    #[schemars(transform = rule().cloud_derives().unset_as("").same_text(definition::same).check(checks::rules))]
    pub definition: Option<String>,

    /// The family to take the rules from, such as `personal-vm`. With the family's own name as
    /// `name`, the resource manages the workspace's built-in policy.
    #[schemars(transform = rule().unset_as(""))]
    pub policy_family_id: Option<String>,

    /// Rules that replace the family's or add to them, in the form of `definition`.
    #[schemars(transform = rule().unset_as("").same_text(definition::same).check(checks::rules))]
    pub policy_family_definition_overrides: Option<String>,

    /// How many active clusters each user may have under the policy. Unset or 0 means any number.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub max_clusters_per_user: Option<i64>,

    /// A library that each cluster installs when it next starts. Each block holds one kind.
    #[schemars(transform = rule().unordered().max_items(500).check(check_library))]
    pub libraries: Vec<PolicyLibrary>,

    /// Which workspace holds the policy.
    #[schemars(transform = rule().provider_only())]
    pub provider_config: Option<ProviderConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PolicyLibrary {
    #[serde(flatten)]
    pub library: Library,

    /// Accepted for configs written for the official provider. A library is in its policy's workspace.
    #[schemars(transform = rule().provider_only())]
    pub provider_config: Option<UnusedProviderConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct UnusedProviderConfig {
    /// It has no effect.
    #[schemars(transform = rule().provider_only())]
    pub workspace_id: Option<String>,
}

impl ClusterPolicy {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}

impl Spec for ClusterPolicy {
    fn validate(config: &Node, diagnostics: &mut Diagnostics) {
        checks::policy(config, diagnostics);
    }

    fn from_official_state(state: &mut Value) {
        state.set("policy_id", state.get("id").clone());
        let libraries = state.get_mut("libraries").into_iter();
        for library in libraries.flat_map(Value::items_mut) {
            library.take("provider_config");
        }
    }

    fn shorten_config(config: &mut Value) {
        if !config.get("policy_family_id").is_null() {
            config.take("definition");
        }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PolicyKey {
    /// The policy's id.
    pub policy_id: String,
    #[schemars(skip)]
    pub provider_config: Option<ProviderConfig>,
}

impl PolicyKey {
    pub fn new(id: &str, provider_config: &Option<ProviderConfig>) -> Self {
        Self {
            policy_id: id.to_owned(),
            provider_config: provider_config.clone(),
        }
    }
}

impl Key for PolicyKey {
    fn parse(text: &str) -> Option<Self> {
        is_id(text).then(|| Self::new(text, &None))
    }
}

impl fmt::Display for PolicyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.policy_id)
    }
}

/// Finds the cluster policies that you may use, built-in ones included.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PolicyFilter {
    /// Only policies whose name starts with this.
    pub name_prefix: Option<String>,
}
