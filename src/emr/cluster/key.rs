//! What identifies a cluster.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::emr::client::{ClusterRef, is_id};
use crate::emr::endpoint::is_region;
use crate::engine;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// The cluster's id, such as `j-2ABCDEFGHIJKL`.
    pub id: String,

    /// The cluster's region. Defaults to the provider's.
    pub region: Option<String>,
}

impl Key {
    /// An empty region is none.
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref().filter(|region| !region.is_empty())
    }
}

impl From<ClusterRef> for Key {
    fn from(cluster: ClusterRef) -> Self {
        Self {
            id: cluster.id,
            region: Some(cluster.region),
        }
    }
}

impl engine::Key for Key {
    fn id(&self) -> String {
        self.id.clone()
    }

    fn parse(text: &str) -> Option<Self> {
        let (id, region) = match text.split_once('@') {
            Some((id, region)) => (id, Some(region)),
            None => (text, None),
        };
        (is_id(id, "j-") && region.is_none_or(is_region)).then(|| Self {
            id: id.to_owned(),
            region: region.map(str::to_owned),
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)?;
        self.region()
            .iter()
            .try_for_each(|region| write!(f, "@{region}"))
    }
}
