//! `dataproc_cluster_start` and `dataproc_cluster_stop`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::{Clusters, power};
use crate::dataproc::api::Api;
use crate::dataproc::names;
use crate::engine::{Action, ActionInfo, Error, Resource, Result, RunState, WriteOp};
use crate::model::rule;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// Name of the cluster. The cluster need not be in state.
    #[schemars(transform = rule().check(names::check_cluster))]
    pub name: String,

    /// Project of the cluster, if not the provider's.
    #[schemars(transform = rule().unset_as("").check(names::check_project))]
    pub project: Option<String>,

    /// Region of the cluster, if not the provider's. If neither has one, it is `global`.
    #[schemars(transform = rule().unset_as("").check(names::check_region))]
    pub region: Option<String>,
}

pub struct ClusterAction {
    clusters: Clusters,
    goal: RunState,
}

impl ClusterAction {
    pub fn all(api: &Arc<Api>) -> [Self; 2] {
        [RunState::Running, RunState::Stopped].map(|goal| Self {
            clusters: Clusters::new(api.clone()),
            goal,
        })
    }
}

#[async_trait]
impl Action for ClusterAction {
    type Config = Target;

    fn info(&self) -> ActionInfo {
        let (name, description) = match self.goal {
            RunState::Running => (
                "dataproc_cluster_start",
                "Starts a Dataproc cluster, and waits until it is `RUNNING`. A running cluster is \
                 left alone.",
            ),
            RunState::Stopped => (
                "dataproc_cluster_stop",
                "Stops a Dataproc cluster, and waits until it is `STOPPED`. The jobs on it end, \
                 and its disks stay. A stopped cluster is left alone.",
            ),
        };
        ActionInfo {
            name,
            description,
            timeout: Clusters::INFO.timeout,
        }
    }

    fn task(&self, target: &Target) -> String {
        format!("{} cluster {:?}", power::verb(self.goal), target.name)
    }

    async fn invoke(&self, op: &WriteOp, target: &Target) -> Result<()> {
        let (api, name) = (&self.clusters.api, &target.name);
        let place = api.place(&target.project, &target.region)?;
        let Some(cluster) = api.get(op, &place, name).await? else {
            let detail = format!(
                "There is no cluster {}. Check name, project and region.",
                place.cluster_id(name)
            );
            return Err(Error::failed(detail).at("name"));
        };
        // Another cluster may take the name while we wait.
        let key = Key {
            cluster_uuid: cluster["clusterUuid"].as_str().map(String::from),
            ..Key::new(&place, name)
        };
        self.clusters
            .switch(op, &place, &key, self.goal)
            .await
            .map(drop)
    }
}
