//! Databricks: instance pools, clusters, cluster policies and their data sources.

mod access_modes;
mod auth;
mod checkup;
mod client;
mod cluster;
mod cluster_policy;
mod data;
mod docker;
mod error;
mod limits;
mod offers;
mod place;
mod policy;
mod policy_cache;
mod pool;
mod scope;
mod settings;
mod tree;
mod unserved;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::engine::{Catalog, Configuration, Result};
use client::Workspace;
pub use settings::Settings;

const CLOUD_BLOCKS: [&str; 3] = ["aws_attributes", "azure_attributes", "gcp_attributes"];

pub fn register(catalog: Catalog, configuration: &Configuration) -> Result<Catalog> {
    let workspace = Arc::new(Workspace::new(configuration.block("databricks")?));
    Ok(catalog
        .checkup(checkup::WorkspaceCheckup(workspace.clone()))
        .resource(pool::Pools::new(workspace.clone()))
        .resource(cluster::Clusters::new(workspace.clone()))
        .actions(cluster::ClusterAction::all(&workspace))
        .resource(cluster_policy::Policies(workspace.clone()))
        .data_source(data::PolicyByName(workspace.clone()))
        .data_source(data::SparkVersions(workspace.clone()))
        .data_source(data::NodeTypes(workspace.clone()))
        .data_source(data::Zones(workspace)))
}

/// Whether the text has the form of the id of a pool, a cluster or a policy.
fn is_id(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

/// Whether a pool or a cluster, as the API shows it, has all these tags.
fn has_tags(object: &Json, wanted: &Option<BTreeMap<String, String>>) -> bool {
    let mut wanted = wanted.iter().flatten();
    wanted.all(|(key, value)| object["custom_tags"][key] == *value)
}
