//! The writes of a policy.

use serde_json::{Value as Json, json};

use super::observe;
use super::spec::{ClusterPolicy, PolicyLibrary};
use crate::databricks::client::WriteApi;
use crate::databricks::error::ApiError;
use crate::databricks::place;
use crate::databricks::policy::api;
use crate::databricks::unserved::{Guesses, omit};
use crate::engine::{Error, ErrorKind, Result};
use crate::model::json::{Case, carry_unknown, from_api, to_api};
use crate::transport::Repeat;

fn body(policy: &ClusterPolicy) -> Result<Json> {
    let mut body = to_api(policy, Case::Snake)?;
    if policy.policy_family_id.is_some() {
        omit(&mut body, "definition");
    } else if policy.definition.is_none() {
        body["definition"] = "{}".into();
    }
    Ok(body)
}

pub async fn create(api: &WriteApi<'_>, policy: &ClusterPolicy) -> Result<String> {
    place::remember(api);
    let route = "/api/2.0/policies/clusters/create";
    let reply = api.post(route, &body(policy)?, Repeat::Never).await?;
    match api::id(&reply) {
        "" => Err(Error::new(
            ErrorKind::Uncertain,
            "The reply to create holds no policy id.",
        )),
        id => Ok(id.to_owned()),
    }
}

/// An edit replaces the policy, so it repeats what we do not know of `current`.
pub async fn edit(api: &WriteApi<'_>, policy: &ClusterPolicy, current: &Json) -> Result<()> {
    let (held, mut body) = (observe::settings(current), body(policy)?);
    carry_unknown::<ClusterPolicy>(&held, &mut body, Case::Snake);
    let is_of_new_kind = |library: &&Json| {
        from_api::<PolicyLibrary>(library, Case::Snake)
            .is_ok_and(|entry| entry.library.kind_and_name().is_none())
    };
    let [ours, theirs] = [&body, &held].map(|it| it["libraries"].as_array().into_iter().flatten());
    let libraries: Vec<_> = ours.chain(theirs.filter(is_of_new_kind)).cloned().collect();
    if !libraries.is_empty() {
        body["libraries"] = libraries.into();
    }
    body["policy_id"] = api::id(current).into();

    let mut guesses = Guesses::among::<ClusterPolicy>(&held);
    loop {
        match change(api, "edit", &body).await {
            Err(error) if guesses.withdraw(api, &error, &mut body) => {}
            outcome => return Ok(outcome?),
        }
    }
}

pub async fn delete(api: &WriteApi<'_>, id: &str) -> Result<()> {
    match change(api, "delete", &json!({"policy_id": id})).await {
        Err(error) if error.is_policy_gone() => place::accept_absence(api, None),
        outcome => Ok(outcome?),
    }
}

async fn change(api: &WriteApi<'_>, route: &str, body: &Json) -> Result<(), ApiError> {
    let path = format!("/api/2.0/policies/clusters/{route}");
    let outcome = api.post(&path, body, Repeat::Safe).await;
    api.policies.forget(api.op, api::id(body)).await;
    outcome.map(drop)
}
