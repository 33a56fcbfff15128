//! The provider's `databricks` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Secret, rule};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    /// URL of the workspace. Also `DATABRICKS_HOST`.
    pub host: Option<String>,

    /// A personal access token. Also `DATABRICKS_TOKEN`.
    pub token: Option<Secret>,

    /// Most requests a second to the workspace.
    #[schemars(transform = rule().assumed(15).between(1, 1_000_000))]
    pub rate_limit: Option<i64>,

    /// Seconds allowed for one request.
    #[schemars(transform = rule().assumed(60).between(1, 3600))]
    pub http_timeout_seconds: Option<i64>,

    /// Accepts any TLS certificate. Anyone on the network can then read your credentials.
    #[schemars(transform = rule().assumed(false))]
    pub skip_verify: Option<bool>,
}
