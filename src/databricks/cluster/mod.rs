//! `databricks_cluster`.

mod access_mode;
pub(super) mod api;
mod checks;
mod costs;
mod creation;
mod kept;
mod libraries;
mod observe;
mod outlook;
mod picks;
mod policy;
mod pooled;
mod query;
mod read;
mod request;
mod spec;
mod token;
mod unknown;
mod update;
mod wait;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::{Api, Workspace, WriteApi};
use super::place;
use super::scope::{ProviderConfig, workspace_id};
use crate::engine::{
    Attempt, Deleted, Listed, Live, Op, Proposal, Recovered, Resource, Result, Review, Update,
    WriteOp,
};
use crate::model::json::from_value;
use crate::model::{Cost, Node, Problems, Value};
use creation::Creations;
use query::ClusterFilter;
use read::Reader;
use spec::{Cluster, DEFAULT_AUTOTERMINATION};
use update::Updater;

pub struct Clusters {
    workspace: Arc<Workspace>,
    reader: Reader,
    creations: Creations,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClusterKey {
    /// The cluster's id.
    cluster_id: String,
    #[schemars(skip)]
    provider_config: Option<ProviderConfig>,
}

impl Clusters {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self {
            workspace,
            reader: Reader::default(),
            creations: Creations::default(),
        }
    }

    async fn api<'a>(&'a self, op: &'a Op, scope: &'a Option<ProviderConfig>) -> Result<Api<'a>> {
        self.workspace.api(op, workspace_id(scope)).await
    }

    async fn write_api<'a>(
        &'a self,
        op: &'a WriteOp,
        scope: &'a Option<ProviderConfig>,
    ) -> Result<WriteApi<'a>> {
        self.workspace.write_api(op, workspace_id(scope)).await
    }
}

#[async_trait]
impl Resource for Clusters {
    const NAME: &'static str = "databricks_cluster";
    const NOUN: &'static str = "cluster";
    const NAMED_BY: &'static str = "cluster_name";
    const ID_FORMS: &'static str = "the cluster's id, such as 0101-120000-abcd1234";
    const COST: Cost = Cost::Restart;
    const TIMEOUT: Duration = Duration::from_secs(30 * 60);
    const RESTART_EFFECT: &'static str = "The cluster is running. A restart ends the jobs on it and clears its notebooks' variables.";
    const REPLACE_EFFECT: Option<&'static str> = Some(
        "The work on the cluster ends, and the new one has another id and none of its permissions.",
    );

    type Spec = Cluster;
    type Key = ClusterKey;
    type Filter = ClusterFilter;

    fn parse_id(text: &str) -> Option<ClusterKey> {
        super::is_id(text).then(|| ClusterKey::new(text, &None))
    }

    fn validate(config: &Node, problems: &mut Problems) {
        checks::cluster(config, problems);
    }

    fn canonicalize(cluster: &mut Value) {
        costs::canonicalize(cluster);
    }

    fn review(&self, plan: &mut Review) {
        costs::review(plan);
    }

    async fn check_plan(&self, op: &Op, plan: &Proposal<'_>) -> Problems {
        if !plan.is_create()
            && let Ok(prior) = from_value::<Cluster>(plan.prior.value)
            && let Ok(api) = self.api(op, &prior.provider_config).await
        {
            return outlook::check(&api, &self.reader, plan, &prior).await;
        }
        Problems::default()
    }

    fn take_over(state: &mut Value) {
        kept::trim_official_state(state);
        state.set("cluster_id", state.get("id").clone());
    }

    fn trim(config: &mut Value) {
        pooled::strip(config);
        let defaults = [
            ("driver_node_type_id", config.get("node_type_id").clone()),
            (
                "driver_instance_pool_id",
                config.get("instance_pool_id").clone(),
            ),
            ("autotermination_minutes", DEFAULT_AUTOTERMINATION.into()),
            ("enable_local_disk_encryption", false.into()),
        ];
        for (field, default) in defaults {
            if *config.get(field) == default {
                config.take(field);
            }
        }
    }

    async fn read(
        &self,
        op: &Op,
        key: &ClusterKey,
        prior: Option<&Cluster>,
    ) -> Result<Option<Live<Cluster>>> {
        let api = self.api(op, &key.provider_config).await?;
        self.reader.read(&api, &key.cluster_id, prior).await
    }

    async fn create(
        &self,
        op: &WriteOp,
        cluster: &Cluster,
        attempt: &mut Attempt,
    ) -> Result<ClusterKey> {
        let api = self.write_api(op, &cluster.provider_config).await?;
        place::remember(&api);
        let id = self.creations.create(&api, cluster, attempt).await?;
        Ok(ClusterKey::new(&id, &cluster.provider_config))
    }

    async fn recover(
        &self,
        op: &Op,
        cluster: &Cluster,
        attempt: &Attempt,
    ) -> Result<Recovered<ClusterKey>> {
        let api = self.api(op, &cluster.provider_config).await?;
        let id = self.creations.recover(&api, cluster, attempt).await?;
        Ok(id
            .map(|id| ClusterKey::new(&id, &cluster.provider_config))
            .into())
    }

    async fn settle(&self, op: &WriteOp, key: &ClusterKey, cluster: &Cluster) -> Result<()> {
        let (api, id) = (
            self.write_api(op, &key.provider_config).await?,
            &key.cluster_id,
        );
        if cluster.waits() {
            wait::started(&api, id).await?;
        }
        if cluster.is_pinned == Some(true) {
            api::set_pinned(&api, id, true).await?;
        }
        libraries::install(&api, id, &cluster.library).await?;
        if cluster.waits() {
            libraries::settle(&api, id, &cluster.library, &cluster.library).await?;
        }
        Ok(())
    }

    async fn update(&self, op: &WriteOp, key: &ClusterKey, update: &Update<Cluster>) -> Result<()> {
        let api = self.write_api(op, &key.provider_config).await?;
        Updater::new(api, &key.cluster_id, update).run().await
    }

    async fn delete(&self, op: &WriteOp, key: &ClusterKey, prior: &Cluster) -> Result<Deleted> {
        let api = self.write_api(op, &key.provider_config).await?;
        api::delete(&api, &key.cluster_id, prior.url.as_deref()).await?;
        Ok(Deleted::Gone)
    }

    async fn list(
        &self,
        op: &Op,
        filter: &ClusterFilter,
        limit: usize,
    ) -> Result<Vec<Listed<ClusterKey>>> {
        let found = filter.find(&self.api(op, &None).await?, limit).await?;
        let listed = |cluster: &api::Details| Listed {
            key: ClusterKey::new(cluster.id(), &None),
            name: cluster.text("cluster_name").to_owned(),
        };
        Ok(found.iter().map(listed).collect())
    }
}

impl ClusterKey {
    fn new(id: &str, provider_config: &Option<ProviderConfig>) -> Self {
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
