//! What finds a cluster again.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::dataproc::api::Operation;
use crate::dataproc::names::{self, Place};
use crate::engine::{self, Key as _};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// Project of the cluster, if not the provider's.
    pub project: Option<String>,

    /// Region of the cluster, if not the provider's.
    pub region: Option<String>,

    /// Name of the cluster.
    pub name: String,

    /// The `id` in state, which has the place even where a config wrote `""` for a part of it.
    #[schemars(skip)]
    pub id: Option<String>,

    /// Absent only until an import has been read.
    #[schemars(skip)]
    pub cluster_uuid: Option<String>,

    #[serde(skip)]
    pub creation: Option<Operation>,
}

impl Key {
    pub fn new(place: &Place, name: &str) -> Self {
        Self {
            project: Some(place.project.clone()),
            region: Some(place.region.clone()),
            name: name.into(),
            ..Self::default()
        }
    }

    /// The project and the region, as far as the key has them.
    pub fn parts_of_place(&self) -> [Option<String>; 2] {
        let stored = self.id.as_deref().and_then(Self::parse).unwrap_or_default();
        [
            (&self.project, stored.project),
            (&self.region, stored.region),
        ]
        .map(|(own, stored)| own.clone().filter(|part| !part.is_empty()).or(stored))
    }

    /// Whether a cluster of this name is the one we know, and no namesake.
    pub fn matches(&self, cluster: &Json) -> bool {
        self.cluster_uuid
            .as_ref()
            .is_none_or(|uuid| cluster["clusterUuid"] == **uuid)
    }
}

impl engine::Key for Key {
    fn parse(id: &str) -> Option<Self> {
        let (project, region, name) = match id.split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "regions", region, "clusters", name]
            | [project, region, name] => (Some(project), Some(region), name),
            [region, name] => (None, Some(region), name),
            [name] => (None, None, name),
            _ => return None,
        };
        let is_valid = project.is_none_or(names::is_project)
            && region.is_none_or(names::is_region)
            && names::is_cluster(name);
        is_valid.then(|| Self {
            project: project.map(String::from),
            region: region.map(String::from),
            name: name.into(),
            ..Self::default()
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.name;
        match self.parts_of_place() {
            [Some(project), Some(region)] => {
                write!(f, "projects/{project}/regions/{region}/clusters/{name}")
            }
            [None, Some(region)] => write!(f, "{region}/{name}"),
            [_, None] => f.write_str(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Key;
    use crate::engine::Key as _;

    #[test]
    fn an_id_keeps_the_parts_that_it_gives() {
        let shown = |id| Key::parse(id).map(|key| key.to_string());
        let full = "projects/example.com:data/regions/global/clusters/etl";
        assert_eq!(shown("example.com:data/global/etl").unwrap(), full);
        for id in [full, "us-east1/etl", "etl"] {
            assert_eq!(shown(id).unwrap(), id);
        }
        for id in [
            "",
            "/etl",
            "../r/etl",
            "p/r/etl/",
            "p/r/etl?a=b",
            "p/r/e\ntl",
            "projects/p/zones/z/clusters/etl",
        ] {
            assert_eq!(shown(id), None, "{id}");
        }
    }
}
