//! The data sources, which choose from what a workspace offers.

mod cluster_policy;
mod node_type;
mod spark_version;
mod zones;

use serde::de::DeserializeOwned;

use super::client::Workspace;
use super::scope::{ProviderConfig, workspace_id};
use crate::engine::{Error, Op, Result};
pub use cluster_policy::PolicyByName;
pub use node_type::NodeTypes;
pub use spark_version::SparkVersions;
pub use zones::Zones;

async fn fetch<T: DeserializeOwned>(
    workspace: &Workspace,
    op: &Op,
    scope: &Option<ProviderConfig>,
    path: &str,
) -> Result<T> {
    let reply = workspace
        .api(op, workspace_id(scope))
        .await?
        .get(path, &[])
        .await?;
    serde_json::from_value(reply).map_err(|error| {
        Error::failed(format!(
            "The reply to {path} has an unexpected form: {error}."
        ))
    })
}

fn is_on(flag: Option<bool>) -> bool {
    flag == Some(true)
}
