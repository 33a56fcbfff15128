//! Reads a policy, and tells its settings from what its family supplies.

use serde_json::Value as Json;

use super::spec::ClusterPolicy;
use crate::databricks::client::Api;
use crate::databricks::place;
use crate::databricks::policy::{api, definition};
use crate::databricks::policy_cache::Answer;
use crate::databricks::unserved::settings_in;
use crate::engine::{Error, ErrorKind, Live, Result};
use crate::model::json::{Case, from_api, unknown_members};

const REPLY_ONLY: [&str; 4] = [
    "created_at_timestamp",
    "creator_user_name",
    "is_default",
    "policy_family_version",
];

/// `None` if it is gone. A refresh shares its answer with the policy's clusters.
pub async fn get(api: &Api<'_>, id: &str) -> Result<Option<Json>> {
    let answer = match api.op.is_refresh() {
        true => api::get_once(api, id).await?,
        false => api::get_anew(api, id).await?,
    };
    match answer {
        Answer::Found(policy) if api::id(&policy) == id => {
            place::remember(api);
            Ok(Some(policy))
        }
        Answer::Found(_) => Err(Error::failed(format!(
            "The reply does not describe policy {id}. Check that the host is a workspace."
        ))),
        Answer::Gone(_) => place::accept_absence(api, None).map(|()| None),
        Answer::Refused(reason) => Err(Error::failed(reason)),
        Answer::Outage(reason) => Err(Error::new(ErrorKind::Unavailable, reason)),
    }
}

pub fn settings(reply: &Json) -> Json {
    settings_in(reply, &REPLY_ONLY)
}

pub async fn live(
    api: &Api<'_>,
    reply: &Json,
    prior: Option<&ClusterPolicy>,
) -> Result<Live<ClusterPolicy>> {
    let mut policy: ClusterPolicy = from_api(reply, Case::Snake)?;
    policy.id = policy.policy_id.clone();
    policy
        .libraries
        .retain(|entry| entry.library.kind_and_name().is_some());
    let family = policy.policy_family_id.clone().filter(|id| !id.is_empty());

    let overrides = &mut policy.policy_family_definition_overrides;
    let mut filled_in = ClusterPolicy {
        definition: policy
            .definition
            .take_if(|rules| family.is_some() || definition::is_empty(rules)),
        // No overrides and empty ones are the same, whichever the service shows.
        policy_family_definition_overrides: overrides.take_if(|rules| definition::is_empty(rules)),
        ..ClusterPolicy::default()
    };
    if family.is_some() && overrides.is_none() {
        filled_in.policy_family_definition_overrides = Some("{}".into());
    }
    if let Some(id) = &family
        && policy.description.is_some()
        && prior.is_none_or(|prior| prior.description.as_deref().is_none_or(str::is_empty))
        && let Ok(Some(family)) = api::family(api, id).await
    {
        let inherited = family["description"].as_str();
        filled_in.description = policy
            .description
            .take_if(|text| Some(text.as_str()) == inherited);
    }
    let unserved = unknown_members::<ClusterPolicy>(&settings(reply), Case::Snake);
    Ok(Live::new(policy).effective(filled_in).unserved(unserved))
}
