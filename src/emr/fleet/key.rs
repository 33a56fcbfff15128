//! What identifies a fleet.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::emr::client::{ClusterRef, is_id};
use crate::emr::endpoint::is_region;
use crate::engine;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// The cluster's id, such as `j-2ABCDEFGHIJKL`.
    pub cluster_id: String,

    /// The fleet's id, such as `if-2ABCDEFGHIJKL`.
    pub instance_fleet_id: String,

    /// The cluster's region. Defaults to the provider's.
    pub region: Option<String>,
}

impl Key {
    pub fn of(cluster: &ClusterRef, fleet_id: &str) -> Self {
        Self {
            cluster_id: cluster.id.clone(),
            instance_fleet_id: fleet_id.to_owned(),
            region: Some(cluster.region.clone()),
        }
    }

    /// An empty region is none.
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref().filter(|region| !region.is_empty())
    }
}

impl engine::Key for Key {
    fn id(&self) -> String {
        self.instance_fleet_id.clone()
    }

    fn parse(text: &str) -> Option<Self> {
        let (ids, region) = match text.split_once('@') {
            Some((ids, region)) => (ids, Some(region)),
            None => (text, None),
        };
        let (cluster_id, fleet_id) = ids.split_once('/')?;
        let is_valid =
            is_id(cluster_id, "j-") && is_id(fleet_id, "if-") && region.is_none_or(is_region);
        is_valid.then(|| Self {
            cluster_id: cluster_id.to_owned(),
            instance_fleet_id: fleet_id.to_owned(),
            region: region.map(str::to_owned),
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.cluster_id, self.instance_fleet_id)?;
        self.region()
            .iter()
            .try_for_each(|region| write!(f, "@{region}"))
    }
}
