//! `databricks_cluster_start`, `databricks_cluster_stop` and `databricks_cluster_restart`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::power::Switch;
use super::{Clusters, api};
use crate::databricks::client::Workspace;
use crate::databricks::is_id;
use crate::engine::{Action, ActionInfo, Error, Resource, Result, WriteOp};
use crate::model::{Diagnostics, Node, rule};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// The cluster's id. The cluster need not be in state.
    #[schemars(transform = rule().check(check_id))]
    pub cluster_id: String,
}

pub struct ClusterAction {
    workspace: Arc<Workspace>,
    switch: Switch,
}

impl ClusterAction {
    pub fn all(workspace: &Arc<Workspace>) -> [Self; 3] {
        [Switch::Start, Switch::Stop, Switch::Restart].map(|switch| Self {
            workspace: workspace.clone(),
            switch,
        })
    }
}

#[async_trait]
impl Action for ClusterAction {
    type Config = Target;

    fn info(&self) -> ActionInfo {
        let (name, description) = match self.switch {
            Switch::Start => (
                "databricks_cluster_start",
                "Starts a Databricks cluster, and waits until it is `RUNNING`. A running cluster \
                 is left alone.",
            ),
            Switch::Stop => (
                "databricks_cluster_stop",
                "Stops a Databricks cluster, and waits until it is `TERMINATED`. The jobs on it \
                 end. A stopped cluster is left alone.",
            ),
            Switch::Restart => (
                "databricks_cluster_restart",
                "Restarts a Databricks cluster once, and waits until it is `RUNNING` again. The \
                 jobs on it end. A stopped cluster stays stopped, and the action fails.",
            ),
        };
        ActionInfo {
            name,
            description,
            timeout: Clusters::INFO.timeout,
        }
    }

    fn task(&self, target: &Target) -> String {
        format!("{} cluster {}", self.switch.verb(), target.cluster_id)
    }

    async fn invoke(&self, op: &WriteOp, target: &Target) -> Result<()> {
        let (api, id) = (
            self.workspace.write_api(op, None).await?,
            &target.cluster_id,
        );
        if api::get(&api, id).await?.is_none() {
            let detail = format!(
                "There is no cluster {id} at {}. Check cluster_id, and that the provider points \
                 at the right workspace.",
                api.origin()
            );
            return Err(Error::failed(detail).at("cluster_id"));
        }
        self.switch.run(&api, id).await
    }
}

fn check_id(node: &Node, diagnostics: &mut Diagnostics) {
    if node.as_str().is_some_and(|id| !is_id(id)) {
        let detail = format!("It must be {}.", Clusters::INFO.id_forms);
        diagnostics.error_at(node, detail);
    }
}
