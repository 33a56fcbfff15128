//! The workspace's own OAuth service, given a secret or another provider's OIDC token.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;

use super::attempt::{Context, Grant, Outcome, needs};
use crate::databricks::settings::Settings;
use crate::engine::environment::{expand_home, read_text, variable};
use crate::engine::{Error, Result};
use crate::model::Secret;
use crate::transport::token_service::field;
use crate::transport::{Request, base_url, with_segments};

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
    let form = vec![("grant_type", "client_credentials")];
    let mut request = token_request(settings, context.token_endpoint().await?, form);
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
    Ok(exchange(context, context.token_endpoint().await?, &id_token).await?)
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
    Ok(exchange(context, context.token_endpoint().await?, &id_token).await?)
}

pub async fn from_github(context: &Context<'_>) -> Outcome {
    let job = GithubJob::current(context.settings)?;
    let settings = context.settings;
    needs(
        settings.client_id.as_ref(),
        "client_id (DATABRICKS_CLIENT_ID)",
    )?;
    let endpoint = context.token_endpoint().await?;
    let audience = context.audience().await.unwrap_or(endpoint.as_str());
    let id_token = job.id_token(context, audience).await?;
    Ok(exchange(context, endpoint, &id_token).await?)
}

pub async fn from_azure_devops(context: &Context<'_>) -> Outcome {
    let system = |name: &str| {
        let name = format!("SYSTEM_{name}");
        needs(variable(&name), &format!("an Azure DevOps job with {name}"))
    };
    let job_token = Secret::new(system("ACCESSTOKEN")?);
    let client_id = context.settings.client_id.as_ref();
    needs(client_id, "client_id (DATABRICKS_CLIENT_ID)")?;
    let collection = system("TEAMFOUNDATIONCOLLECTIONURI")?;
    let (project, hub) = (system("TEAMPROJECTID")?, system("HOSTTYPE")?);
    let (plan, job) = (system("PLANID")?, system("JOBID")?);
    let collection = base_url("SYSTEM_TEAMFOUNDATIONCOLLECTIONURI", &collection)?;
    let url = with_segments(
        &collection,
        &[&project, "_apis", "distributedtask", "hubs", &hub],
    )?;
    let url = with_segments(&url, &["plans", &plan, "jobs", &job, "oidctoken"])?;

    let request = Request::post(url).query("api-version", "7.2-preview.1");
    let mut request = request.with_body("application/json", "");
    request.set_header("content-length", "0")?;
    request.set_bearer(&job_token)?;
    let id_token = Secret::new(field(&context.send(request).await?, "oidcToken")?);
    Ok(exchange(context, context.token_endpoint().await?, &id_token).await?)
}

/// A GitHub Actions job that may ask for OIDC tokens.
pub struct GithubJob {
    url: Url,
    token: Secret,
}

impl GithubJob {
    pub fn current(settings: &Settings) -> Outcome<Self> {
        let url = settings.actions_id_token_request_url.as_deref();
        let (url, token) = needs(
            url.zip(settings.actions_id_token_request_token.clone()),
            "a GitHub Actions job with the permission id-token: write",
        )?;
        Ok(Self {
            url: base_url("ACTIONS_ID_TOKEN_REQUEST_URL", url)?,
            token,
        })
    }

    pub async fn id_token(self, context: &Context<'_>, audience: &str) -> Result<Secret> {
        let mut request = Request::get(self.url).query("audience", audience);
        request.set_bearer(&self.token)?;
        let reply = context.send(request).await?;
        field(&reply, "value").map(Secret::new)
    }
}

async fn exchange(context: &Context<'_>, endpoint: Url, id_token: &Secret) -> Result<Grant> {
    let mut form = vec![
        (
            "grant_type",
            "urn:ietf:params:oauth:grant-type:token-exchange",
        ),
        ("subject_token_type", "urn:ietf:params:oauth:token-type:jwt"),
        ("subject_token", id_token.expose()),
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
    let request = token_request(context.settings, endpoint, form);
    fetch(context, request)
        .await
        .map_err(|error| error.and(advice))
}

fn token_request(settings: &Settings, endpoint: Url, form: Vec<(&str, &str)>) -> Request {
    let scopes = settings.scopes.as_deref().unwrap_or_default().join(" ");
    let scopes = if scopes.is_empty() {
        "all-apis"
    } else {
        &scopes
    };
    let group = settings.group_id.as_deref().map(|id| ("assume_group", id));
    let form: Vec<_> = form
        .into_iter()
        .chain([("scope", scopes)])
        .chain(group)
        .collect();
    Request::post(endpoint).form(&form)
}

async fn fetch(context: &Context<'_>, request: Request) -> Result<Grant> {
    let asked_at = SystemTime::now();
    let reply = context.send(request).await?;
    let lifetime = reply.json["expires_in"].as_u64().map(Duration::from_secs);
    let expires = lifetime.and_then(|lifetime| asked_at.checked_add(lifetime));
    Ok(Grant::new(field(&reply, "access_token")?, expires))
}
