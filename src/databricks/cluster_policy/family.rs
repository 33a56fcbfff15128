//! A policy that takes its rules from a family. The workspace has a built-in one for some families.

use serde_json::Value as Json;

use super::spec::ClusterPolicy;
use crate::databricks::client::Api;
use crate::databricks::policy::{api, definition};
use crate::engine::Result;

/// Whether the policy has its family's own name, which is how a built-in one is known.
pub async fn is_built_in(api: &Api<'_>, policy: &ClusterPolicy) -> Result<bool> {
    let Some(id) = &policy.policy_family_id else {
        return Ok(false);
    };
    let family = api::family(api, id).await?;
    Ok(family.is_some_and(|family| api::name(&family) == policy.name()))
}

/// The built-in policy that a create of this config takes over.
pub async fn built_in(api: &Api<'_>, policy: &ClusterPolicy) -> Result<Option<Json>> {
    if !is_built_in(api, policy).await? {
        return Ok(None);
    }
    let is_it = |found: &Json| {
        api::name(found) == policy.name()
            && found["policy_family_id"].as_str() == policy.policy_family_id.as_deref()
    };
    Ok(api::list(api).await?.into_iter().find(is_it))
}

/// The definition that the service will work out, if the family can be read.
pub async fn merged(api: &Api<'_>, id: &str, overrides: Option<&str>) -> Option<String> {
    let family = api::family(api, id).await.ok()??;
    let mut rules = definition::parse(family["definition"].as_str()?).ok()?;
    rules.extend(definition::parse(overrides.unwrap_or("{}")).ok()?);
    Some(Json::Object(rules).to_string())
}
