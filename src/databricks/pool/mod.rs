//! `databricks_instance_pool`.

mod api;
mod census;
mod defaults;
mod observe;
mod request;
mod rules;
mod spec;
mod users;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Api, Workspace, WriteApi};
use super::scope::{self, ProviderConfig, workspace_id};
use super::{has_tags, place};
use crate::engine::{
    Attempt, Deleted, Error, ErrorKind, Listed, Live, Op, Proposal, Recovered, Resource, Result,
    Review, Update, WriteOp, describes,
};
use crate::model::json::{Case, from_api, from_value};
use crate::model::{Cost, Node, Problems, Value, rule};
use crate::transport::SharedRead;
use census::Census;
use observe::without_default_capacity;
use spec::Pool;

/// From the third pool of a refresh on, one list answers for all.
const DIRECT_READS: usize = 2;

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
    #[schemars(transform = rule().unset_as(""))]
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

    async fn check_plan(&self, op: &Op, plan: &Proposal<'_>) -> Problems {
        if plan.changes.cost() == Cost::Replace
            && let Ok(pool) = from_value::<Pool>(plan.prior.value)
            && let Some(id) = &pool.id
            && let Ok(api) = self.api(op, &pool.provider_config).await
        {
            return Problems(users::warning(&api, id).await.into_iter().collect());
        }
        Problems::default()
    }

    fn trim(config: &mut Value) {
        defaults::trim(config);
    }

    fn take_over(state: &mut Value) {
        state.set("instance_pool_id", state.get("id").clone());
    }

    async fn read(
        &self,
        op: &Op,
        key: &PoolKey,
        prior: Option<&Pool>,
    ) -> Result<Option<Live<Pool>>> {
        let api = self.api(op, &key.provider_config).await?;
        let listing = self
            .listings
            .get(op, &api.connection.http, api.scope(), api::list(&api))
            .await;
        let id = &key.instance_pool_id;
        let reply = match listing.as_ref().and_then(|pools| pools.get(id)) {
            Some(pool) => Some(pool.clone()),
            None => api::get(&api, id).await?,
        };
        let Some(reply) = reply else {
            return Ok(None);
        };
        place::remember(&api);
        let live = observe::live(op, &reply, prior)?;
        Ok(Some(scope::inherit(&api, live)))
    }

    async fn create(&self, op: &WriteOp, pool: &Pool, attempt: &mut Attempt) -> Result<PoolKey> {
        let api = self.write_api(op, &pool.provider_config).await?;
        self.census
            .claim(&api, &pool.instance_pool_name, attempt)
            .await?;
        let body = request::body(&defaults::for_create(op, pool)?)?;
        place::remember(&api);
        match (api::create(&api, &body).await, census::namesake(attempt)) {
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
        let sent = defaults::for_create(op, pool)?;
        let found = observe::effective(&from_api(found, Case::Snake)?, Some(&sent))?;
        let is_ours = census::is_new(attempt, id)?
            && describes(
                &without_default_capacity(sent),
                &without_default_capacity(from_value(&found)?),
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
        request::edit(&api, &update.desired, &current).await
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
