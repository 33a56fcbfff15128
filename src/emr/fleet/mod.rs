//! `emr_instance_fleet`.

mod adoption;
mod change;
mod checks;
mod default_volumes;
mod handle;
mod instance_type;
mod kept_resize;
mod kept_type;
mod key;
mod list;
mod ownership;
mod place;
mod progress;
mod reading;
mod review;
mod role;
mod scaling;
mod spec;
mod strategy;
mod takeover;
mod volumes;

use std::time::Duration;

use async_trait::async_trait;

use super::Settings;
use super::client::{Client, Cluster};
use crate::engine::{
    Attempt, Deleted, Listed, Live, Op, Proposal, Recovered, Resource, Result, Review, Setup,
    Update, WriteOp,
};
use crate::model::{Cost, Node, Problems, Value};
use change::Change;
use handle::{Handle, Lookup};
use key::Key;
use ownership::Claims;
use place::Place;
use progress::Progress;
use reading::Phase;
use role::{CORE, MASTER, TASK};
use spec::{Fleet, TARGETS};

pub struct Fleets {
    client: Client,
    claims: Claims,
}

impl Fleets {
    pub fn new(setup: Setup<Settings>) -> Self {
        Self {
            client: Client::new(setup),
            claims: Claims::default(),
        }
    }

    async fn cluster(&self, op: &Op, id: &str, region: Option<&str>) -> Result<Cluster> {
        let noted = op.recall::<Place>()?.map(|place| place.region);
        Ok(Cluster {
            region: self.client.region(op, region.or(noted.as_deref())).await?,
            id: id.to_owned(),
        })
    }

    async fn handle<'a>(&'a self, op: &'a Op, key: &'a Key) -> Result<Handle<'a>> {
        let cluster = self.cluster(op, &key.cluster_id, key.region()).await?;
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
    const NAME: &'static str = "emr_instance_fleet";
    const OFFICIAL: &'static str = "aws_emr_instance_fleet";
    const NOUN: &'static str = "fleet";
    const NAMED_BY: &'static str = "name";
    const ID_FORMS: &'static str = "j-CLUSTER/if-FLEET, or j-CLUSTER/if-FLEET@REGION";
    const COST: Cost = Cost::InPlace;
    const TIMEOUT: Duration = Duration::from_secs(75 * 60);
    const RESTART_EFFECT: &'static str = "EMR restarts the affected applications node by node, which can fail running jobs, \
         and overwrites any edits made by hand to their configuration files.";
    const REPLACE_EFFECT: Option<&'static str> = Some(
        "If it is a TASK fleet, it is scaled to zero on the old cluster, and work on its nodes is lost.",
    );

    type Spec = Fleet;
    type Key = Key;
    type Filter = list::Filter;

    fn id(key: &Key) -> String {
        key.instance_fleet_id.clone()
    }

    fn parse_id(text: &str) -> Option<Key> {
        Key::parse(text)
    }

    fn validate(config: &Node, problems: &mut Problems) {
        checks::fleet(config, problems);
    }

    fn canonicalize(fleet: &mut Value) {
        if let Some(types) = fleet.get_mut("instance_type_configs") {
            types.items_mut().iter_mut().for_each(volumes::canonicalize);
        }
    }

    fn review(&self, plan: &mut Review) {
        if plan.is_create() {
            review::create(plan, self.client.written_region());
        } else {
            review::update(plan);
        }
    }

    async fn check_plan(&self, op: &Op, plan: &Proposal<'_>) -> Problems {
        match plan.is_create() {
            true => adoption::check(&self.client, op, &plan.config).await,
            false => Problems::default(),
        }
    }

    fn review_destroy(state: &Node, problems: &mut Problems) {
        review::destroy(state, problems);
    }

    fn take_over(state: &mut Value) {
        takeover::keep_ids_and_types(state);
    }

    fn trim(config: &mut Value) {
        if config.get("instance_fleet_type").as_str() == Some(TASK) {
            config.take("instance_fleet_type");
        }
    }

    async fn read(&self, op: &Op, key: &Key, prior: Option<&Fleet>) -> Result<Option<Live<Fleet>>> {
        let handle = self.handle(op, key).await?;
        let reading = match handle.look_up().await? {
            Lookup::Found(reading) => reading,
            Lookup::NotListed if prior.is_some() => return Err(handle.not_listed()),
            Lookup::ClusterUnknown if prior.is_some() => {
                handle.warn_of_unknown_cluster();
                return Ok(None);
            }
            Lookup::NotListed | Lookup::ClusterEnded | Lookup::ClusterUnknown => return Ok(None),
        };
        place::note(&self.client, op, &handle.cluster).await?;
        if reading.phase == Phase::Suspended && op.is_refresh() {
            op.warn(
                format!("Fleet {} is suspended", reading.id),
                handle::suspension(&reading),
            );
        }
        let unwritten = Fleet::default();
        let prior = prior.unwrap_or(&unwritten);
        let written = match op.is_unread_takeover() {
            true => takeover::first_view(prior, &reading),
            false => reading.spelled_like(prior),
        };
        // These two never change in the cloud, and an adopted fleet may differ from its config.
        let mut live = Live::new(written)
            .ignoring_drift("name")
            .ignoring_drift("launch_specifications");
        if scaling::has_moved_targets(&handle, prior, &reading).await? {
            live = TARGETS.into_iter().fold(live, Live::ignoring_drift);
        }
        let live = live.unserved(reading.unserved());
        Ok(Some(live.effective(reading.fleet)))
    }

    async fn create(&self, op: &WriteOp, spec: &Fleet, _: &mut Attempt) -> Result<Key> {
        let cluster = self
            .cluster(op, &spec.cluster_id, spec.region.as_deref())
            .await?;
        ownership::add_or_adopt(&self.client, op, &self.claims, &cluster, spec).await
    }

    async fn recover(&self, op: &Op, spec: &Fleet, _: &Attempt) -> Result<Recovered<Key>> {
        let cluster = self
            .cluster(op, &spec.cluster_id, spec.region.as_deref())
            .await?;
        ownership::find_own(&self.client, op, &cluster, spec)
            .await
            .map(Recovered::from)
    }

    async fn settle(&self, op: &WriteOp, key: &Key, spec: &Fleet) -> Result<()> {
        let handle = self.handle(op, key).await?;
        if key.is_new {
            return handle
                .finish(Progress::of_new_fleet(spec.targets()))
                .await
                .map(drop);
        }
        // `recover` claims nothing, because a destroy calls it too.
        self.claims
            .lock(&handle.cluster)
            .await
            .insert(handle.id.to_owned());
        ownership::align(op, &handle, spec).await
    }

    async fn update(&self, op: &WriteOp, key: &Key, update: &Update<Fleet>) -> Result<()> {
        let handle = self.handle(op, key).await?;
        let before = handle.require().await?;
        handle
            .apply(op, &Change::planned(update, &before), &before)
            .await
    }

    async fn delete(&self, op: &WriteOp, key: &Key, prior: &Fleet) -> Result<Deleted> {
        if !matches!(prior.fleet_type(), MASTER | CORE) {
            ownership::drain(op, &self.handle(op, key).await?, &self.claims).await?;
        }
        Ok(Deleted::Released)
    }

    async fn list(&self, op: &Op, filter: &list::Filter, limit: usize) -> Result<Vec<Listed<Key>>> {
        list::search(&self.client, op, filter, limit).await
    }
}
