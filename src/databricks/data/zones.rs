//! `databricks_zones`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fetch;
use crate::databricks::client::Workspace;
use crate::databricks::scope::ProviderConfig;
use crate::engine::{DataSource, Op, Result};
use crate::model::rule;

pub struct Zones(pub Arc<Workspace>);

/// The availability zones in which a workspace on AWS or GCP can start nodes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ZoneList {
    /// The same as `default_zone`.
    #[schemars(transform = rule().computed())]
    id: Option<String>,

    /// The zone that the workspace prefers.
    #[schemars(transform = rule().computed())]
    default_zone: Option<String>,

    /// All the zones, such as `us-east-1a`.
    #[schemars(transform = rule().computed())]
    zones: Option<Vec<String>>,

    /// Which workspace to ask.
    #[schemars(transform = rule().provider_only())]
    provider_config: Option<ProviderConfig>,
}

#[async_trait]
impl DataSource for Zones {
    const NAME: &'static str = "databricks_zones";
    type Spec = ZoneList;

    async fn read(&self, op: &Op, query: ZoneList) -> Result<ZoneList> {
        let mut list: ZoneList = fetch(
            &self.0,
            op,
            &query.provider_config,
            "/api/2.1/clusters/list-zones",
        )
        .await?;
        list.id = list.default_zone.clone();
        Ok(list)
    }
}
