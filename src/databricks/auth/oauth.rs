//! The workspace's own OAuth service, given a secret or another provider's OIDC token.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;

use super::attempt::{Context, Grant, Outcome, needs};
use super::token_service::{field, post};
use crate::engine::environment::{expand_home, read_text, variable};
use crate::engine::{Error, Result};
use crate::model::Secret;
use crate::transport::{Request, base_url, with_segments};

const SCOPE: (&str, &str) = ("scope", "all-apis");

pub async fn client_secret(context: &Context<'_>) -> Outcome {
    let settings = context.settings;
    let (id, secret) = needs(
        settings
            .client_id
            .as_ref()
            .zip(settings.client_secret.as_ref()),
        "client_id and client_secret (DATABRICKS_CLIENT_ID, DATABRICKS_CLIENT_SECRET)",
    )?;
    let basic = Secret::new(BASE64_STANDARD.encode(format!("{id}:{}", secret.expose())));
    let form = [("grant_type", "client_credentials"), SCOPE];
    let mut request = post(token_endpoint(context).await?).form(&form);
    request.set_header("authorization", &format!("Basic {}", basic.expose()))?;
    let advice = "Check client_id and client_secret, and that the secret has not expired.";
    Ok(fetch(context, request)
        .await
        .map_err(|error| error.and(advice))?)
}

pub async fn from_variable(context: &Context<'_>) -> Outcome {
    let name = context.settings.oidc_token_env.as_deref();
    let name = name.unwrap_or("DATABRICKS_OIDC_TOKEN");
    let id_token = Secret::new(needs(variable(name), &format!("a token in {name}"))?);
    Ok(exchange(context, token_endpoint(context).await?, &id_token).await?)
}

pub async fn from_file(context: &Context<'_>) -> Outcome {
    let path = needs(
        context.settings.databricks_id_token_filepath.as_deref(),
        "databricks_id_token_filepath (DATABRICKS_OIDC_TOKEN_FILEPATH)",
    )?;
    let text = read_text(&expand_home(path)).map_err(|error| {
        Error::failed(format!(
            "The OIDC token file {path} cannot be read: {error}."
        ))
    })?;
    if text.trim().is_empty() {
        return Err(Error::failed(format!("The OIDC token file {path} is empty.")).into());
    }
    let id_token = Secret::new(text.trim());
    Ok(exchange(context, token_endpoint(context).await?, &id_token).await?)
}

pub async fn from_github(context: &Context<'_>) -> Outcome {
    let job = GithubJob::current()?;
    let settings = context.settings;
    needs(
        settings.client_id.as_ref(),
        "client_id (DATABRICKS_CLIENT_ID)",
    )?;
    let endpoint = token_endpoint(context).await?;
    let audience = settings.audience.as_deref().unwrap_or(endpoint.as_str());
    let id_token = job.id_token(context, audience).await?;
    Ok(exchange(context, endpoint, &id_token).await?)
}

/// A GitHub Actions job that may ask for OIDC tokens.
pub struct GithubJob {
    url: Url,
    token: Secret,
}

impl GithubJob {
    pub fn current() -> Outcome<Self> {
        const URL: &str = "ACTIONS_ID_TOKEN_REQUEST_URL";
        let (url, token) = needs(
            variable(URL).zip(variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN")),
            "a GitHub Actions job with the permission id-token: write",
        )?;
        Ok(Self {
            url: base_url(URL, &url)?,
            token: Secret::new(token),
        })
    }

    pub async fn id_token(self, context: &Context<'_>, audience: &str) -> Result<Secret> {
        let mut request = Request::get(self.url).query("audience", audience);
        request.set_bearer(&self.token)?;
        let reply = context.send(request).await?;
        field(&reply, "value").map(Secret::new)
    }
}

async fn token_endpoint(context: &Context<'_>) -> Result<Url> {
    let path = ["oidc", ".well-known", "oauth-authorization-server"];
    let request = Request::get(with_segments(context.host, &path)?);
    let advice = "Check that host is a workspace's URL.";
    let reply = context
        .send(request)
        .await
        .map_err(|error| error.and(advice))?;

    let named = field(&reply, "token_endpoint")?;
    let endpoint = base_url("The workspace's token endpoint", named)?;
    if endpoint.scheme() != "https" && endpoint.origin() != context.host.origin() {
        return Err(Error::failed(format!(
            "The workspace names {endpoint} as its token endpoint. Credentials are not sent to \
             another host without TLS."
        )));
    }
    Ok(endpoint)
}

async fn exchange(context: &Context<'_>, endpoint: Url, id_token: &Secret) -> Result<Grant> {
    let mut form = vec![
        (
            "grant_type",
            "urn:ietf:params:oauth:grant-type:token-exchange",
        ),
        ("subject_token_type", "urn:ietf:params:oauth:token-type:jwt"),
        ("subject_token", id_token.expose()),
        SCOPE,
    ];
    // Without one, the account's federation policy decides who the token belongs to.
    form.extend(
        context
            .settings
            .client_id
            .as_deref()
            .map(|id| ("client_id", id)),
    );
    let advice = "Check that a federation policy accepts the token's issuer, subject and audience.";
    let request = post(endpoint).form(&form);
    fetch(context, request)
        .await
        .map_err(|error| error.and(advice))
}

async fn fetch(context: &Context<'_>, request: Request) -> Result<Grant> {
    let asked_at = SystemTime::now();
    let reply = context.send(request).await?;
    let lifetime = reply.json["expires_in"].as_u64().map(Duration::from_secs);
    let expires = lifetime.and_then(|lifetime| asked_at.checked_add(lifetime));
    Ok(Grant::new(field(&reply, "access_token")?, expires))
}
