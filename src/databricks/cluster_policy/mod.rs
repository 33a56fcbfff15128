//! `databricks_cluster_policy`.

mod checks;
mod family;
mod observe;
mod plan;
mod request;
mod spec;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::client::{Api, Workspace, WriteApi};
use super::error::access;
use super::place;
use super::policy::api;
use super::scope::{self, ProviderConfig, workspace_id};
use crate::engine::{
    Access, Attempt, Created, Deleted, Error, ErrorKind, Listed, Live, Lost, Namesakes, Op,
    PlanDraft, Proposal, Resource, ResourceInfo, Result, Scope, Update, WriteOp,
};
use crate::model::json::{Case, from_api};
use crate::model::{Cost, from_value};
use spec::{ClusterPolicy as Policy, PolicyFilter, PolicyKey};

pub struct Policies(pub Arc<Workspace>);

impl Policies {
    async fn api<'a>(&'a self, op: &'a Op, scope: &'a Option<ProviderConfig>) -> Result<Api<'a>> {
        self.0.api(op, workspace_id(scope)).await
    }

    async fn write_api<'a>(
        &'a self,
        op: &'a WriteOp,
        scope: &'a Option<ProviderConfig>,
    ) -> Result<WriteApi<'a>> {
        self.0.write_api(op, workspace_id(scope)).await
    }
}

#[async_trait]
impl Resource for Policies {
    const INFO: ResourceInfo = ResourceInfo {
        name: "databricks_cluster_policy",
        official_name: "databricks_cluster_policy",
        noun: "cluster policy",
        named_by: "name",
        id_forms: "the policy's id, such as 000A1B2C3D4E5F60",
        cost: Cost::InPlace,
        timeout: Duration::from_secs(20 * 60),
        read_lag: Duration::from_secs(2),
        namesakes: Namesakes::RefusedUnlessBuiltIn,
    };

    type Spec = Policy;
    type Key = PolicyKey;
    type Filter = PolicyFilter;

    fn modify_plan(&self, plan: &mut PlanDraft) {
        plan::modify(plan);
    }

    async fn check_plan(&self, op: &Op, plan: &mut Proposal<'_>) {
        if let Ok(desired) = from_value::<Policy>(plan.config.value)
            && let Ok(api) = self.api(op, &desired.provider_config).await
        {
            plan::check(&api, plan, &desired).await;
        }
    }

    async fn read(
        &self,
        op: &Op,
        key: &PolicyKey,
        prior: Option<&Policy>,
    ) -> Result<Option<Live<Policy>>> {
        let api = self.api(op, &key.provider_config).await?;
        let Some(reply) = observe::get(&api, &key.policy_id).await? else {
            return Ok(None);
        };
        let live = observe::live(&api, &reply, prior).await?;
        Ok(Some(scope::inherit(&api, live)))
    }

    async fn scope(&self, op: &Op, policy: &Policy) -> Result<Scope> {
        let api = self.api(op, &policy.provider_config).await?;
        Ok(place::scope(&api, &policy.name().to_lowercase()))
    }

    async fn census(&self, op: &Op, policy: &Policy) -> Result<Access<BTreeMap<String, String>>> {
        let policies = access(api::list(&self.api(op, &policy.provider_config).await?).await)?;
        let named = |it: &Json| (api::id(it).to_owned(), api::name(it).to_lowercase());
        Ok(policies.map(|policies| policies.iter().map(named).collect()))
    }

    async fn create(
        &self,
        op: &WriteOp,
        policy: &Policy,
        attempt: &Attempt,
    ) -> Result<Created<PolicyKey>> {
        let api = self.write_api(op, &policy.provider_config).await?;
        let key = |id: &str| PolicyKey::new(id, &policy.provider_config);
        if let Some(built_in) = family::built_in(&api, policy).await? {
            return Ok(Created::Existing(key(api::id(&built_in))));
        }
        match (
            request::create(&api, policy).await,
            attempt.namesakes().next(),
        ) {
            (Err(error), Some(id)) if error.kind == ErrorKind::Failed => Err(error.and(format!(
                "Policy {id} had this name first. Import it, or choose another name."
            ))),
            (created, _) => Ok(Created::New(key(&created?))),
        }
    }

    async fn find_lost(&self, op: &Op, policy: &Policy, _: &Attempt) -> Result<Lost<PolicyKey>> {
        let policies = api::list(&self.api(op, &policy.provider_config).await?).await?;
        let namesakes = policies.iter().filter(|it| api::name(it) == policy.name());
        let key = |found| PolicyKey::new(api::id(found), &policy.provider_config);
        Ok(Lost::among(namesakes.map(key)))
    }

    async fn update(&self, op: &WriteOp, key: &PolicyKey, update: &Update<Policy>) -> Result<()> {
        let api = self.write_api(op, &key.provider_config).await?;
        let gone = || Error::failed("The policy has been deleted since the plan. Plan again.");
        let current = observe::get(&api, &key.policy_id).await?.ok_or_else(gone)?;
        request::edit(&api, &update.desired, &current).await
    }

    async fn delete(&self, op: &WriteOp, key: &PolicyKey, _: &Policy) -> Result<Deleted> {
        let api = self.write_api(op, &key.provider_config).await?;
        let Some(current) = observe::get(&api, &key.policy_id).await? else {
            return Ok(Deleted::Gone);
        };
        let mut policy: Policy = from_api(&current, Case::Snake)?;
        if current["is_default"] != true && !family::is_built_in(&api, &policy).await? {
            request::delete(&api, &key.policy_id).await?;
            return Ok(Deleted::Gone);
        }
        policy.policy_family_definition_overrides = None;
        policy.max_clusters_per_user.take_if(|most| *most == 0);
        request::edit(&api, &policy, &current).await?;
        Ok(Deleted::Released)
    }

    async fn list(
        &self,
        op: &Op,
        filter: &PolicyFilter,
        _: usize,
    ) -> Result<Vec<Listed<PolicyKey>>> {
        let prefix = filter.name_prefix.as_deref().unwrap_or_default();
        let policies = api::list(&self.api(op, &None).await?).await?;
        let passing = policies
            .iter()
            .filter(|it| api::name(it).starts_with(prefix));
        let listed = |policy| Listed {
            key: PolicyKey::new(api::id(policy), &None),
            name: api::name(policy).to_owned(),
        };
        Ok(passing.map(listed).collect())
    }
}
