//! `emr_instance_fleet`.

mod adoption;
mod hooks;
mod key;
mod list;
mod modify_plan;
mod ownership;
mod scaling;
mod takeover;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use super::capacity::change::ModifyRequest;
use super::capacity::handle::{self, Handle, Lookup};
use super::capacity::progress::{LONGEST_LAG, Progress};
use super::capacity::reading::{FleetStatus, Phase};
use super::capacity::role::{CORE, MASTER};
use super::capacity::spec::{Fleet, TARGETS};
use super::capacity::unconfirmed::Unconfirmed;
use super::capacity::{ebs_optimized, place};
use super::client::{Client, ClusterRef};
use crate::engine::{
    Attempt, Created, Deleted, LastPolls, Listed, Live, Lost, Namesakes, Op, PlanDraft, Proposal,
    Resource, ResourceInfo, Result, Scope, Update, WriteOp,
};
use crate::model::Cost;
use key::Key;

pub struct Fleets {
    client: Arc<Client>,
    last_polls: LastPolls<(ClusterRef, String), FleetStatus>,
}

impl Fleets {
    pub fn new(client: Arc<Client>) -> Self {
        Self {
            client,
            last_polls: LastPolls::default(),
        }
    }

    async fn cluster_of(&self, op: &Op, spec: &Fleet) -> Result<ClusterRef> {
        place::locate(&self.client, op, &spec.cluster_id, spec.region.as_deref()).await
    }

    async fn handle<'a>(&'a self, op: &'a Op, key: &'a Key) -> Result<Handle<'a>> {
        let cluster = place::locate(&self.client, op, &key.cluster_id, key.region()).await?;
        Ok(Handle::new(
            &self.client,
            op,
            cluster,
            &key.instance_fleet_id,
        ))
    }
}

#[async_trait]
impl Resource for Fleets {
    const INFO: ResourceInfo = ResourceInfo {
        name: "emr_instance_fleet",
        official_name: "aws_emr_instance_fleet",
        noun: "fleet",
        named_by: "name",
        id_forms: "j-CLUSTER/if-FLEET, or j-CLUSTER/if-FLEET@REGION",
        cost: Cost::InPlace,
        timeout: Duration::from_secs(75 * 60),
        read_lag: LONGEST_LAG,
        namesakes: Namesakes::Adopted,
    };

    type Spec = Fleet;
    type Key = Key;
    type Filter = list::Filter;

    fn modify_plan(&self, plan: &mut PlanDraft) {
        if plan.is_create() {
            modify_plan::create(plan, self.client.written_region());
        } else {
            modify_plan::update(plan);
        }
    }

    async fn check_plan(&self, op: &Op, plan: &mut Proposal<'_>) {
        if plan.is_create() {
            adoption::check(&self.client, op, plan).await;
        }
    }

    async fn read(&self, op: &Op, key: &Key, prior: Option<&Fleet>) -> Result<Option<Live<Fleet>>> {
        let handle = self.handle(op, key).await?;
        let lookup = match self.last_polls.take(&handle.address()) {
            Some(polled) => Lookup::Found(polled.with_notes(op)?.into()),
            None => handle.look_up().await?,
        };
        let mut reading = match lookup {
            Lookup::Found(reading) => reading,
            Lookup::NotListed if prior.is_some() => return Err(handle.not_listed()),
            Lookup::ClusterUnknown if prior.is_some() => {
                handle.warn_of_unknown_cluster();
                return Ok(None);
            }
            Lookup::NotListed | Lookup::ClusterEnded | Lookup::ClusterUnknown => return Ok(None),
        };
        place::note(&self.client, op, &handle.cluster.region).await?;
        if reading.phase == Phase::Suspended && op.is_refresh() {
            op.warn(
                format!("Fleet {} is suspended", reading.id),
                handle::suspension(&reading),
            );
        }
        if let Some(prior) = prior {
            reading.unmask(prior, &Unconfirmed::recall(op)?)?;
        }
        let written = match prior {
            None => ebs_optimized::as_imported(&reading),
            Some(prior) if op.is_unread_takeover() => takeover::first_view(prior, &reading),
            Some(prior) => reading.spelled_like(prior),
        };
        let unwritten = Fleet::default();
        let prior = prior.unwrap_or(&unwritten);
        // These two never change in the cloud, and an adopted fleet may differ from its config.
        let mut live = Live::new(written)
            .ignoring_drift("name")
            .ignoring_drift("launch_specifications");
        if scaling::has_moved_targets(&handle, prior, &reading).await? {
            live = TARGETS.into_iter().fold(live, Live::ignoring_drift);
        }
        let live = live
            .unserved(reading.unserved())
            .if_unchanged(handle::if_unchanged(&reading));
        Ok(Some(live.effective(reading.fleet)))
    }

    async fn scope(&self, op: &Op, spec: &Fleet) -> Result<Scope> {
        Ok(ownership::scope(&self.cluster_of(op, spec).await?, spec))
    }

    async fn create(&self, op: &WriteOp, spec: &Fleet, _: &Attempt) -> Result<Created<Key>> {
        ownership::add_or_adopt(&self.client, op, &self.cluster_of(op, spec).await?, spec).await
    }

    async fn find_lost(&self, op: &Op, spec: &Fleet, _: &Attempt) -> Result<Lost<Key>> {
        let cluster = self.cluster_of(op, spec).await?;
        ownership::find(&self.client, op, &cluster, spec)
            .await
            .map(Lost::among)
    }

    async fn wait_until_ready(&self, op: &WriteOp, key: &Key, spec: &Fleet) -> Result<()> {
        let progress = Progress::of_new_fleet(spec.targets());
        let handle = self.handle(op, key).await?;
        self.last_polls
            .keep(handle.address(), handle.finish(progress).await?);
        Ok(())
    }

    async fn update(&self, op: &WriteOp, key: &Key, update: &Update<Fleet>) -> Result<()> {
        let handle = self.handle(op, key).await?;
        let mut before = handle.require().await?;
        before.unmask(&update.live, &Unconfirmed::default())?;
        let request = ModifyRequest::planned(update, &before)?;
        let after = handle.apply(op, &request, &before).await?;
        self.last_polls.keep(handle.address(), after);
        if update.changes.affects("instance_type_configs") {
            op.forget::<Unconfirmed>();
        }
        Ok(())
    }

    async fn delete(&self, op: &WriteOp, key: &Key, prior: &Fleet) -> Result<Deleted> {
        if !matches!(prior.fleet_type(), MASTER | CORE) {
            ownership::drain(op, &self.handle(op, key).await?).await?;
        }
        Ok(Deleted::Released)
    }

    async fn list(&self, op: &Op, filter: &list::Filter, limit: usize) -> Result<Vec<Listed<Key>>> {
        list::search(&self.client, op, filter, limit).await
    }
}
