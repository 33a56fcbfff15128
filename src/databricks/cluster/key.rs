use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::databricks::is_id;
use crate::databricks::scope::ProviderConfig;
use crate::engine::Key;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClusterKey {
    /// The cluster's id.
    pub cluster_id: String,
    #[schemars(skip)]
    pub provider_config: Option<ProviderConfig>,
}

impl ClusterKey {
    pub fn new(id: &str, provider_config: &Option<ProviderConfig>) -> Self {
        Self {
            cluster_id: id.to_owned(),
            provider_config: provider_config.clone(),
        }
    }
}

impl fmt::Display for ClusterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cluster_id)
    }
}

impl Key for ClusterKey {
    fn parse(text: &str) -> Option<Self> {
        is_id(text).then(|| Self::new(text, &None))
    }
}
