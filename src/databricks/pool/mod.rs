//! `databricks_instance_pool`.

mod api;
mod census;
mod rules;
mod spec;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Api, Workspace, WriteApi};
use super::has_tags;
use super::scope::{ProviderConfig, workspace_id};
use crate::engine::{
    Attempt, Deleted, Error, ErrorKind, Listed, Live, Op, Recovered, Resource, Result, Review,
    Update, WriteOp, describes,
};
use crate::model::json::{Case, from_api, to_api};
use crate::model::{Cost, Node, Problems, Value};
use crate::transport::SharedRead;
use census::Census;
use spec::Pool;

/// From the third pool of a refresh on, one list answers for all.
const DIRECT_READS: usize = 2;
const GCP_DEFAULT_CAPACITY: i64 = 1000;

const EDITABLE: [&str; 5] = [
    "instance_pool_name",
    "min_idle_instances",
    "max_capacity",
    "idle_instance_autotermination_minutes",
    "custom_tags",
];

/// An edit must repeat the first, and resets the others, which the resource does not manage.
const CARRIED_OVER: [&str; 3] = [
    "node_type_id",
    "remote_disk_throughput",
    "total_initial_remote_disk_size",
];

pub struct Pools {
    workspace: Arc<Workspace>,
    listings: SharedRead<Option<String>, api::Listing>,
    census: Census,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PoolKey {
    /// The pool's id.
    instance_pool_id: String,
    #[schemars(skip)]
    provider_config: Option<ProviderConfig>,
}

/// Finds the workspace's instance pools.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PoolFilter {
    /// Only pools whose name starts with this.
    name_prefix: Option<String>,
    /// Only pools of this node type.
    node_type_id: Option<String>,
    /// Only pools that have all these tags.
    custom_tags: Option<std::collections::BTreeMap<String, String>>,
}

impl Pools {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self {
            workspace,
            listings: SharedRead::new(DIRECT_READS),
            census: Census::default(),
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
impl Resource for Pools {
    const NAME: &'static str = "databricks_instance_pool";
    const NOUN: &'static str = "instance pool";
    const NAMED_BY: &'static str = "instance_pool_name";
    const ID_FORMS: &'static str = "the pool's id, such as 0101-120000-brick1-pool-abcd1234";
    const COST: Cost = Cost::Replace;
    const TIMEOUT: Duration = Duration::from_secs(20 * 60);

    type Spec = Pool;
    type Key = PoolKey;
    type Filter = PoolFilter;

    fn parse_id(text: &str) -> Option<PoolKey> {
        super::is_id(text).then(|| PoolKey::new(text, &None))
    }

    fn validate(config: &Node, problems: &mut Problems) {
        rules::validate(config, problems);
    }

    fn review(&self, plan: &mut Review) {
        rules::review(plan);
    }

    fn take_over(state: &mut Value) {
        state.set("instance_pool_id", state.get("id").clone());
    }

    async fn read(&self, op: &Op, key: &PoolKey, _: Option<&Pool>) -> Result<Option<Live<Pool>>> {
        let api = self.api(op, &key.provider_config).await?;
        let listing = self
            .listings
            .get(op, &api.connection.http, api.scope(), api::list(&api))
            .await;
        match listing
            .as_ref()
            .and_then(|pools| pools.get(&key.instance_pool_id))
        {
            Some(pool) => live(pool).map(Some),
            None => api::get(&api, &key.instance_pool_id)
                .await?
                .as_ref()
                .map(live)
                .transpose(),
        }
    }

    async fn create(&self, op: &WriteOp, pool: &Pool, attempt: &mut Attempt) -> Result<PoolKey> {
        let api = self.write_api(op, &pool.provider_config).await?;
        self.census
            .claim(&api, &pool.instance_pool_name, attempt)
            .await?;
        match (api::create(&api, &request(pool)?).await, census::namesake(attempt)) {
            (Ok(id), _) => Ok(PoolKey::new(&id, &pool.provider_config)),
            (Err(error), Some(id)) if error.kind == ErrorKind::Failed => Err(error.and(format!(
                "Pool {id} had this name when the apply began, and names are unique. If it is still \
                 there, import it or choose another name. With create_before_destroy, a replacement needs a new name."
            ))),
            (Err(error), _) => Err(error),
        }
    }

    async fn recover(&self, op: &Op, pool: &Pool, attempt: &Attempt) -> Result<Recovered<PoolKey>> {
        let pools = api::list(&self.api(op, &pool.provider_config).await?).await?;
        let Some((id, found)) = pools
            .iter()
            .find(|(_, found)| api::name(found) == pool.instance_pool_name)
        else {
            return Ok(Recovered::Nothing);
        };
        let is_ours = census::is_new(attempt, id)?
            && describes(
                &without_default_capacity(pool.clone()),
                &without_default_capacity(from_api(found, Case::Snake)?),
            )?;
        Ok(is_ours
            .then(|| PoolKey::new(id, &pool.provider_config))
            .into())
    }

    async fn update(&self, op: &WriteOp, key: &PoolKey, update: &Update<Pool>) -> Result<()> {
        let api = self.write_api(op, &key.provider_config).await?;
        let current = api::get(&api, &key.instance_pool_id).await?;
        let current = current.ok_or_else(|| {
            Error::failed("The pool has been deleted since the plan. Plan again.")
        })?;
        api::edit(&api, &edit_request(&update.desired, &current)?).await
    }

    async fn delete(&self, op: &WriteOp, key: &PoolKey, _: &Pool) -> Result<Deleted> {
        api::delete(
            &self.write_api(op, &key.provider_config).await?,
            &key.instance_pool_id,
        )
        .await?;
        Ok(Deleted::Gone)
    }

    async fn list(&self, op: &Op, filter: &PoolFilter, _: usize) -> Result<Vec<Listed<PoolKey>>> {
        let pools = api::list(&self.api(op, &None).await?).await?;
        let passing = pools.iter().filter(|(_, pool)| filter.passes(pool));
        Ok(passing
            .map(|(id, pool)| Listed {
                key: PoolKey::new(id, &None),
                name: api::name(pool).to_owned(),
            })
            .collect())
    }
}

fn request(pool: &Pool) -> Result<Json> {
    let mut body = to_api(pool, Case::Snake)?;
    for (index, image) in pool.preloaded_docker_image.iter().enumerate() {
        image.send_password(&mut body["preloaded_docker_images"][index]);
    }
    Ok(body)
}

fn edit_request(pool: &Pool, current: &Json) -> Result<Json> {
    let wanted = request(pool)?;
    let edited = EDITABLE.map(|name| (name, &wanted[name]));
    let carried = CARRIED_OVER.map(|name| (name, &current[name]));
    // An edit without it would drop the pool's capacity reservation.
    let azure = &current["azure_attributes"];
    let reserved = azure["capacity_reservation_group"]
        .is_string()
        .then_some(("azure_attributes", azure));
    let fields = [("instance_pool_id", &current["instance_pool_id"])]
        .into_iter()
        .chain(edited)
        .chain(carried)
        .chain(reserved);
    Ok(fields
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, value.clone()))
        .collect())
}

fn live(reply: &Json) -> Result<Live<Pool>> {
    let mut pool: Pool = from_api(reply, Case::Snake)?;
    pool.instance_pool_id = pool.id.clone();
    let effective = pool.clone();
    // A reply may lack its cloud's block, so a pool on neither other cloud counts as GCP's.
    if pool.aws_attributes.is_none() && pool.azure_attributes.is_none() {
        pool = without_default_capacity(pool);
    }
    Ok(Live::new(pool).effective(effective))
}

fn without_default_capacity(mut pool: Pool) -> Pool {
    pool.max_capacity
        .take_if(|capacity| *capacity == GCP_DEFAULT_CAPACITY);
    pool
}

impl PoolKey {
    fn new(id: &str, provider_config: &Option<ProviderConfig>) -> Self {
        Self {
            instance_pool_id: id.to_owned(),
            provider_config: provider_config.clone(),
        }
    }
}

impl fmt::Display for PoolKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.instance_pool_id)
    }
}

impl PoolFilter {
    fn passes(&self, pool: &Json) -> bool {
        self.name_prefix
            .as_ref()
            .is_none_or(|prefix| api::name(pool).starts_with(prefix))
            && self
                .node_type_id
                .as_ref()
                .is_none_or(|kind| pool["node_type_id"] == *kind)
            && has_tags(pool, &self.custom_tags)
    }
}
