//! `databricks_instance_pool`.

mod api;
mod defaults;
mod observe;
mod request;
mod rules;
mod spec;
mod users;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::{Api, Workspace, WriteApi};
use super::error::access;
use super::offers::Offers;
use super::scope::{self, ProviderConfig, workspace_id};
use super::{has_tags, place};
use crate::engine::{
    Access, Attempt, Created, Deleted, Disruption, Error, ErrorKind, Key, Listed, Live, Lost,
    Namesakes, Op, PlanDraft, Proposal, Resource, ResourceInfo, Result, Scope, Spec, Update,
    WriteOp,
};
use crate::model::{Cost, Diagnostics, Node, Value, from_value, rule};
use crate::transport::SharedRead;
use spec::Pool;

/// From the third pool of a refresh on, one list answers for all.
const DIRECT_READS: usize = 2;

pub struct Pools {
    workspace: Arc<Workspace>,
    offers: Offers,
    listings: SharedRead<Option<String>, api::Listing>,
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
    custom_tags: Option<BTreeMap<String, String>>,
}

impl Pools {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self {
            workspace,
            offers: Offers::default(),
            listings: SharedRead::new(DIRECT_READS),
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
    const INFO: ResourceInfo = ResourceInfo {
        name: "databricks_instance_pool",
        official_name: "databricks_instance_pool",
        noun: "instance pool",
        named_by: "instance_pool_name",
        id_forms: "the pool's id, such as 0101-120000-brick1-pool-abcd1234",
        cost: Cost::Replace,
        timeout: Duration::from_secs(20 * 60),
        read_lag: Duration::from_secs(2),
        namesakes: Namesakes::Refused,
    };

    type Spec = Pool;
    type Key = PoolKey;
    type Filter = PoolFilter;

    fn modify_plan(&self, plan: &mut PlanDraft) {
        rules::modify_plan(plan);
    }

    async fn check_plan(&self, op: &Op, plan: &mut Proposal<'_>) {
        if plan.changes.cost() == Cost::Replace
            && let Ok(pool) = from_value::<Pool>(plan.prior.value)
            && let Some(id) = &pool.id
            && let Ok(api) = self.api(op, &pool.provider_config).await
            && let Some(effect) = users::effect(&api, id).await
        {
            plan.disruptions.explain(Disruption::Replace, effect);
        }
        self.offers.check(&self.workspace, op, plan).await;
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

    async fn scope(&self, op: &Op, pool: &Pool) -> Result<Scope> {
        Ok(place::scope(
            &self.api(op, &pool.provider_config).await?,
            &pool.instance_pool_name,
        ))
    }

    async fn census(&self, op: &Op, pool: &Pool) -> Result<Access<BTreeMap<String, String>>> {
        let pools = access(api::list(&self.api(op, &pool.provider_config).await?).await)?;
        let named = |(id, pool)| (id, api::name(&pool).to_owned());
        Ok(pools.map(|pools| pools.into_iter().map(named).collect()))
    }

    async fn create(
        &self,
        op: &WriteOp,
        pool: &Pool,
        attempt: &Attempt,
    ) -> Result<Created<PoolKey>> {
        let api = self.write_api(op, &pool.provider_config).await?;
        let body = request::body(&defaults::for_create(op, pool)?)?;
        place::remember(&api);
        match (api::create(&api, &body).await, attempt.namesakes().next()) {
            (Ok(id), _) => Ok(Created::New(PoolKey::new(&id, &pool.provider_config))),
            (Err(error), Some(id)) if error.kind == ErrorKind::Failed => Err(error.and(format!(
                "Pool {id} had this name first, and names are unique. If it is still there, import it \
                 or choose another name. With create_before_destroy, a replacement needs a new name."
            ))),
            (Err(error), _) => Err(error),
        }
    }

    async fn find_lost(&self, op: &Op, pool: &Pool, _: &Attempt) -> Result<Lost<PoolKey>> {
        let pools = api::list(&self.api(op, &pool.provider_config).await?).await?;
        let namesakes = pools
            .iter()
            .filter(|(_, found)| api::name(found) == pool.instance_pool_name);
        Ok(Lost::among(
            namesakes.map(|(id, _)| PoolKey::new(id, &pool.provider_config)),
        ))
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

impl Spec for Pool {
    fn validate(config: &Node, diagnostics: &mut Diagnostics) {
        rules::validate(config, diagnostics);
    }

    fn shorten_config(config: &mut Value) {
        defaults::leave_out(config);
    }

    fn from_official_state(state: &mut Value) {
        state.set("instance_pool_id", state.get("id").clone());
    }
}

impl Key for PoolKey {
    fn parse(text: &str) -> Option<Self> {
        super::is_id(text).then(|| Self::new(text, &None))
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
