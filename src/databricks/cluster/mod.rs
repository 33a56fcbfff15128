//! `databricks_cluster`.

mod access_mode;
mod actions;
pub(super) mod api;
mod checks;
mod costs;
mod creation;
mod hooks;
mod kept;
mod key;
mod libraries;
mod mounts;
mod observe;
mod official_state;
mod outlook;
mod picks;
pub(super) mod policy;
mod pooled;
mod power;
mod query;
mod read;
mod request;
mod spec;
mod unknown;
mod update;
mod wait;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use super::client::{Api, Workspace, WriteApi};
use super::offers::Offers;
use super::scope::{ProviderConfig, workspace_id};
use crate::engine::{
    Access, Attempt, Created, Deleted, Listed, Live, Lost, Namesakes, Op, PlanDraft, Proposal,
    Resource, ResourceInfo, Result, Scope, Update, WriteOp,
};
use crate::model::Cost;
pub use actions::ClusterAction;
pub(super) use checks::library as check_library;
use creation::Creations;
use key::ClusterKey;
use query::ClusterFilter;
use read::Reader;
use spec::Cluster;
pub(super) use spec::Library;
use update::Updater;

pub struct Clusters {
    workspace: Arc<Workspace>,
    offers: Offers,
    reader: Reader,
    creations: Creations,
}

impl Clusters {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self {
            workspace,
            offers: Offers::default(),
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
    const INFO: ResourceInfo = ResourceInfo {
        name: "databricks_cluster",
        official_name: "databricks_cluster",
        noun: "cluster",
        named_by: "cluster_name",
        id_forms: "the cluster's id, such as 0101-120000-abcd1234",
        cost: Cost::Restart,
        timeout: Duration::from_secs(30 * 60),
        read_lag: Duration::from_secs(2),
        namesakes: Namesakes::Allowed,
    };

    /// A cluster may break a policy that has tightened since its last edit.
    const CHECKS_EVERY_PLAN: bool = true;

    type Spec = Cluster;
    type Key = ClusterKey;
    type Filter = ClusterFilter;

    fn modify_plan(&self, plan: &mut PlanDraft) {
        costs::modify_plan(plan);
    }

    async fn check_plan(&self, op: &Op, plan: &mut Proposal<'_>) {
        outlook::check(&self.workspace, op, plan).await;
        self.offers.check(&self.workspace, op, plan).await;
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

    async fn scope(&self, op: &Op, cluster: &Cluster) -> Result<Scope> {
        Ok(creation::scope(
            &self.api(op, &cluster.provider_config).await?,
            cluster,
        ))
    }

    async fn census(&self, op: &Op, cluster: &Cluster) -> Result<Access<BTreeMap<String, String>>> {
        self.creations
            .census(&self.api(op, &cluster.provider_config).await?)
            .await
    }

    async fn create(
        &self,
        op: &WriteOp,
        cluster: &Cluster,
        attempt: &Attempt,
    ) -> Result<Created<ClusterKey>> {
        let api = self.write_api(op, &cluster.provider_config).await?;
        creation::send(&api, cluster, attempt)
            .await
            .map(Created::New)
    }

    async fn find_lost(
        &self,
        op: &Op,
        cluster: &Cluster,
        attempt: &Attempt,
    ) -> Result<Lost<ClusterKey>> {
        let api = self.api(op, &cluster.provider_config).await?;
        self.creations
            .candidates(&api, cluster, attempt)
            .await
            .map(Lost::Among)
    }

    async fn wait_until_ready(
        &self,
        op: &WriteOp,
        key: &ClusterKey,
        cluster: &Cluster,
    ) -> Result<()> {
        let api = self.write_api(op, &key.provider_config).await?;
        creation::finish(&api, &key.cluster_id, cluster).await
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
