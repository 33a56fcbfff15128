//! The routes that read policies and their families.

use serde_json::Value as Json;

use crate::databricks::client::Api;
use crate::databricks::error::ApiError;
use crate::databricks::policy_cache::Answer;
use crate::engine::{ErrorKind, Result};
use crate::transport::{Page, pages};

pub fn name(policy: &Json) -> &str {
    policy["name"].as_str().unwrap_or_default()
}

pub fn id(policy: &Json) -> &str {
    policy["policy_id"].as_str().unwrap_or_default()
}

/// Asks only if this run has not, or has written the policy since.
pub async fn get_once(api: &Api<'_>, id: &str) -> Result<Answer> {
    // A plan sits out one outage, and an apply tries again.
    let stands = |answer: &Answer| api.op.is_refresh() || !matches!(answer, Answer::Outage(_));
    get_unless(api, id, stands).await
}

pub async fn get_anew(api: &Api<'_>, id: &str) -> Result<Answer> {
    get_unless(api, id, |_| false).await
}

async fn get_unless(api: &Api<'_>, id: &str, stands: impl Fn(&Answer) -> bool) -> Result<Answer> {
    let mut saved = api.policies.saved(api.op, id).await?;
    if let Some(answer) = saved.get(&api.scope()).filter(stands) {
        return Ok(answer);
    }
    let query = [("policy_id", id)];
    let answer = match api.get("/api/2.0/policies/clusters/get", &query).await {
        Ok(policy) => Answer::Found(policy),
        Err(error) if error.is_policy_gone() => Answer::Gone(format!("{error}.")),
        Err(error) if error.is_final() => Answer::Refused(format!("{error}.")),
        Err(ApiError::Other(error))
            if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::TimedOut) =>
        {
            Answer::Outage(error.detail)
        }
        Err(error) => return Err(error.into()),
    };
    saved.set(api.scope(), answer.clone());
    Ok(answer)
}

/// The policies that the caller may use.
pub async fn list(api: &Api<'_>) -> Result<Vec<Json>, ApiError> {
    let mut reply = api.get("/api/2.0/policies/clusters/list", &[]).await?;
    let mut policies = rows(&mut reply, "policies");
    policies.retain(|policy| !id(policy).is_empty());
    Ok(policies)
}

pub async fn family(api: &Api<'_>, id: &str) -> Result<Option<Json>, ApiError> {
    let families = pages(usize::MAX, |token| async move {
        let query = token.as_deref().map(|token| ("page_token", token));
        let mut reply = api
            .get("/api/2.0/policy-families", query.as_slice())
            .await?;
        Ok::<_, ApiError>(Page {
            items: rows(&mut reply, "policy_families"),
            next: reply["next_page_token"].as_str().map(String::from),
        })
    });
    let mut families = families.await?.into_iter();
    Ok(families.find(|family| family["policy_family_id"] == id))
}

fn rows(reply: &mut Json, member: &str) -> Vec<Json> {
    let rows = reply.get_mut(member).and_then(Json::as_array_mut);
    rows.map(std::mem::take).unwrap_or_default()
}
