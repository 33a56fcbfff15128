//! `emr_cluster`.

mod api;
mod autoscaling;
mod checks;
mod document;
mod group;
mod group_settings;
mod hooks;
mod key;
mod launch;
mod lost;
mod modify_plan;
mod nodes;
mod overrides;
mod paths;
mod read;
mod release;
mod settings_source;
mod spec;
mod steps;
mod tags;
mod unreadable;
mod update;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::capacity::place;
use super::capacity::progress::LONGEST_LAG;
use super::client::{Client, ClusterRef};
use super::endpoint::check_region;
use crate::engine::{
    Access, Attempt, Created, Deleted, LastPolls, Listed, Live, Lost, Namesakes, Op, PlanDraft,
    Proposal, Resource, ResourceInfo, Result, Scope, Update, WriteOp,
};
use crate::model::{Cost, rule};
use api::{Api, Description};
use key::Key;
use launch::RanToEnd;
use spec::Cluster;

/// A region's clusters that have not ended.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Filter {
    /// The region to search. Defaults to the provider's.
    #[schemars(transform = rule().unset_as("").check(check_region))]
    pub region: Option<String>,

    /// Only clusters whose name starts with this text.
    #[schemars(transform = rule().unset_as(""))]
    pub name_prefix: Option<String>,
}

pub struct Clusters {
    client: Arc<Client>,
    /// The clusters that this run has read.
    seen: Mutex<BTreeSet<String>>,
    last_polls: LastPolls<ClusterRef, Description>,
}

impl Clusters {
    pub fn new(client: Arc<Client>) -> Self {
        Self {
            client,
            seen: Mutex::default(),
            last_polls: LastPolls::default(),
        }
    }

    async fn api<'a>(&'a self, op: &'a Op, key: &Key) -> Result<Api<'a>> {
        let cluster = place::locate(&self.client, op, &key.id, key.region()).await?;
        Ok(Api::new(&self.client, op, cluster))
    }

    /// The region's clusters that have not ended, each with its name.
    async fn running(&self, op: &Op, region: Option<&str>) -> Result<Vec<(ClusterRef, String)>> {
        let region = self.client.region(op, region).await?;
        Ok(self.client.list_clusters(op, &region).await?)
    }
}

#[async_trait]
impl Resource for Clusters {
    const INFO: ResourceInfo = ResourceInfo {
        name: "emr_cluster",
        official_name: "aws_emr_cluster",
        noun: "cluster",
        named_by: "name",
        id_forms: "j-CLUSTER, or j-CLUSTER@REGION",
        cost: Cost::Replace,
        timeout: Duration::from_secs(75 * 60),
        read_lag: LONGEST_LAG,
        namesakes: Namesakes::Allowed,
    };

    type Spec = Cluster;
    type Key = Key;
    type Filter = Filter;

    fn modify_plan(&self, plan: &mut PlanDraft) {
        modify_plan::modify_plan(plan, &self.client);
    }

    async fn check_plan(&self, op: &Op, plan: &mut Proposal<'_>) {
        // The CLI plans each update again at apply, in a run that has refreshed nothing.
        let id = plan.prior.at("id").as_str();
        if id.is_some_and(|id| !self.seen.lock().contains(id)) {
            overrides::refuse_late_removal(op, plan);
        }
    }

    async fn read(
        &self,
        op: &Op,
        key: &Key,
        prior: Option<&Cluster>,
    ) -> Result<Option<Live<Cluster>>> {
        self.seen.lock().insert(key.id.clone());
        let api = self.api(op, key).await?;
        let described = match self.last_polls.take(&api.cluster) {
            None => api.describe().await?,
            polled => polled,
        };
        let Some(described) = described else {
            if prior.is_some() && op.is_refresh() {
                launch::warn_of_unknown_cluster(&api);
            }
            return Ok(None);
        };
        let has_just_run = op.recall::<RanToEnd>()?.is_some() && !op.is_refresh();
        op.forget::<RanToEnd>();
        if described.is_ending() && !has_just_run {
            return Ok(None);
        }
        place::note(&self.client, op, &api.cluster.region).await?;
        read::read(&api, &described, prior).await.map(Some)
    }

    async fn scope(&self, op: &Op, spec: &Cluster) -> Result<Scope> {
        let region = self.client.region(op, spec.region.as_deref()).await?;
        Ok(Scope::new(region, &spec.name))
    }

    async fn census(&self, op: &Op, spec: &Cluster) -> Result<Access<BTreeMap<String, String>>> {
        let running = self.running(op, spec.region.as_deref()).await?.into_iter();
        Ok(Access::Known(
            running.map(|(cluster, name)| (cluster.id, name)).collect(),
        ))
    }

    async fn create(
        &self,
        op: &WriteOp,
        spec: &Cluster,
        attempt: &Attempt,
    ) -> Result<Created<Key>> {
        let region = self.client.region(op, spec.region.as_deref()).await?;
        place::note(&self.client, op, &region).await?;
        unreadable::note_launch(op, spec)?;
        let cluster = launch::run(&self.client, op, region, spec, &attempt.token).await?;
        Ok(Created::New(cluster.into()))
    }

    async fn find_lost(&self, op: &Op, spec: &Cluster, attempt: &Attempt) -> Result<Lost<Key>> {
        let running = self.running(op, spec.region.as_deref()).await?.into_iter();
        let namesakes = running.filter(|(_, name)| *name == spec.name);
        let namesakes = namesakes.map(|(cluster, _)| cluster).collect();
        lost::find(&self.client, op, namesakes, spec, attempt).await
    }

    async fn wait_until_ready(&self, op: &WriteOp, key: &Key, spec: &Cluster) -> Result<()> {
        unreadable::note_launch(op, spec)?;
        let api = self.api(op, key).await?;
        if let Some(polled) = launch::wait_until_ready(&api, op, spec).await? {
            self.last_polls.keep(api.cluster, polled);
        }
        Ok(())
    }

    async fn update(&self, op: &WriteOp, key: &Key, update: &Update<Cluster>) -> Result<()> {
        update::update(&self.api(op, key).await?, op, update).await
    }

    async fn delete(&self, op: &WriteOp, key: &Key, _: &Cluster) -> Result<Deleted> {
        launch::terminate(&self.api(op, key).await?, op).await?;
        Ok(Deleted::Gone)
    }

    async fn list(&self, op: &Op, filter: &Filter, _: usize) -> Result<Vec<Listed<Key>>> {
        let prefix = filter.name_prefix.as_deref().unwrap_or_default();
        let running = self
            .running(op, filter.region.as_deref())
            .await?
            .into_iter();
        let listed = running.filter(|(_, name)| name.starts_with(prefix));
        let listed = listed.map(|(cluster, name)| Listed {
            key: cluster.into(),
            name,
        });
        Ok(listed.collect())
    }
}
