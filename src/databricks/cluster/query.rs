//! The arguments of a `list` block.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::{self, Details};
use crate::databricks::client::Api;
use crate::databricks::has_tags;
use crate::engine::Result;
use crate::model::rule;

const STATES: &[&str] = &[
    "PENDING",
    "RUNNING",
    "RESIZING",
    "RESTARTING",
    "TERMINATING",
    "TERMINATED",
];

/// Finds the workspace's all-purpose clusters. Those of jobs, pipelines and warehouses are left out.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClusterFilter {
    /// Only clusters whose name starts with this.
    name_prefix: Option<String>,

    /// Only clusters in one of these states.
    #[schemars(transform = rule().one_of(STATES))]
    states: Option<Vec<String>>,

    /// Only clusters that are pinned, or only those that are not.
    is_pinned: Option<bool>,

    /// Only clusters under this policy.
    #[schemars(transform = rule().unset_as(""))]
    policy_id: Option<String>,

    /// Only clusters whose workers come from this pool.
    #[schemars(transform = rule().unset_as(""))]
    instance_pool_id: Option<String>,

    /// Only clusters that have all these tags.
    custom_tags: Option<BTreeMap<String, String>>,
}

impl ClusterFilter {
    pub async fn find(&self, api: &Api<'_>, limit: usize) -> Result<Vec<Details>> {
        let mut filters = api::ALL_PURPOSE.to_vec();
        let states = self.states.iter().flatten();
        filters.extend(states.map(|state| ("filter_by.cluster_states", state.as_str())));
        filters.extend(
            self.policy_id
                .as_deref()
                .map(|id| ("filter_by.policy_id", id)),
        );
        filters.extend(
            self.is_pinned
                .map(|pinned| ("filter_by.is_pinned", if pinned { "true" } else { "false" })),
        );
        Ok(api::list(api, &filters, limit, &|cluster| self.passes(cluster)).await?)
    }

    /// The filters that the service lacks.
    fn passes(&self, cluster: &Details) -> bool {
        cluster
            .text("cluster_name")
            .starts_with(self.name_prefix.as_deref().unwrap_or_default())
            && self
                .instance_pool_id
                .as_ref()
                .is_none_or(|pool| cluster.text("instance_pool_id") == pool)
            && has_tags(&cluster.0, &self.custom_tags)
    }
}
