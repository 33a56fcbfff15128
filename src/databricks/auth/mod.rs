//! Logging in to a workspace: which settings apply, which method is used, and when it is renewed.

mod attempt;
mod azure;
mod cli;
mod discovery;
mod google;
mod method;
mod oauth;
mod profile;
mod sources;

use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::Url;
use serde_json::Value as Json;
use tokio::sync::OnceCell;

use super::settings::{HTTP_TIMEOUT_SECONDS, Settings};
use crate::engine::environment::variable;
use crate::engine::{Error, Op, Result, Setup};
use crate::transport::{Http, Issued, Options, RateLimit, Request, TokenCache};
use attempt::{Context, Grant, Miss};
use method::Method;

const NO_LOGIN: &str = "No Databricks credentials were found";
const NO_HOST: &str = "No workspace is named, so no way of logging in was tried. Set host in the \
    provider's databricks block, in DATABRICKS_HOST or in a profile. Then give a token \
    (DATABRICKS_TOKEN), or a client_id and client_secret, or use another way that the guide to \
    logging in lists. azure_workspace_resource_id does not replace host.";

/// A workspace, and the credentials for it. Nothing is fetched before the first request.
pub struct Connection {
    pub host: Url,
    pub http: Arc<Http>,
    /// The provider block, completed from the environment and the profile.
    setup: Setup<Settings>,
    profile_note: String,
    /// Once a method has worked, renewals keep to it, and so to the same identity.
    method: OnceLock<Method>,
    host_facts: OnceCell<Json>,
    grant: TokenCache<Grant>,
}

impl Connection {
    pub fn open(setup: &Setup<Settings>) -> Result<Self> {
        let (setup, profile_note) = sources::complete(setup.clone())?;
        let Some(host) = setup.settings.host_url() else {
            return Err(Error::failed(NO_HOST).and(profile_note).summary(NO_LOGIN));
        };
        let host = host.and_then(workspace_only);
        Ok(Self {
            host: host
                .map_err(|error| error.and(format!("It comes from {}.", setup.source("host"))))?,
            http: Arc::new(Http::new(http_options(&setup.settings, &setup.user_agent))),
            setup,
            profile_note,
            method: OnceLock::new(),
            host_facts: OnceCell::new(),
            grant: TokenCache::default(),
        })
    }

    /// Adds the headers that say who is calling.
    pub async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        let grant = self.grant.get(op, self.log_in(op)).await?;
        request.set_bearer(&grant.token)?;
        for (name, value) in &grant.headers {
            request.set_header(name, value)?;
        }
        Ok(())
    }

    /// The workspace that the provider's settings name.
    pub fn workspace_id(&self) -> Option<&str> {
        self.setup.settings.workspace_id.as_deref()
    }

    pub fn setup(&self) -> &Setup<Settings> {
        &self.setup
    }

    /// A sentence on which profile was read, or why none was.
    pub fn profile_note(&self) -> &str {
        &self.profile_note
    }

    /// The `auth_type` that has given a token.
    pub fn method(&self) -> Option<&'static str> {
        self.method.get().map(|method| method.name())
    }

    /// For credentials that the workspace refuses: where the request went, as whom, and why.
    pub fn describe(&self) -> String {
        let from = |setting| format!(" (from {})", self.setup().source(setting));
        let setting = self.method.get().and_then(|method| method.setting());
        format!(
            "The host is {}{}, and the login is {}{}. {}",
            self.host.origin().ascii_serialization(),
            from("host"),
            self.method().unwrap_or("not known"),
            setting.map(from).unwrap_or_default(),
            self.profile_note()
        )
    }

    /// Drops the token, after the workspace has refused it.
    pub fn forget_credentials(&self) {
        self.grant.forget();
    }

    async fn log_in(&self, op: &Op) -> Result<Issued<Grant>> {
        let context = Context {
            op,
            http: &self.http,
            host: &self.host,
            settings: &self.setup.settings,
            host_facts: &self.host_facts,
        };
        let candidates = match self.method.get() {
            Some(method) => vec![*method],
            None => Method::candidates(&self.setup)?,
        };
        let mut tried = String::from("These ways of logging in were tried:\n");
        for method in candidates {
            let name = method.name();
            match method.log_in(&context).await {
                Ok(grant) => {
                    tracing::debug!("Logged in to Databricks with {name}");
                    self.method.get_or_init(|| method);
                    return Ok(Issued {
                        expires: grant.expires,
                        token: grant,
                    });
                }
                Err(Miss::NotSetUp(reason)) => tried += &format!("\n  {name}: {reason}"),
                // Going on to the next method could act as somebody else.
                Err(Miss::Failed(error)) => {
                    return Err(
                        error.summary(format!("Could not log in to Databricks with {name}"))
                    );
                }
            }
        }
        Err(Error::failed(tried)
            .and(&self.profile_note)
            .summary(NO_LOGIN))
    }
}

fn workspace_only(host: Url) -> Result<Url> {
    let label = host.domain().and_then(|name| name.split('.').next());
    match label {
        Some("accounts" | "accounts-dod") => Err(Error::failed(format!(
            "The Databricks host {host} is an account's console, which has no compute. Use the workspace's URL."
        ))),
        _ => Ok(host),
    }
}

fn http_options(settings: &Settings, user_agent: &str) -> Options {
    let extra = variable("DATABRICKS_USER_AGENT_EXTRA").unwrap_or_default();
    let cap = settings
        .rate_limit
        .and_then(|rate| NonZeroU32::new(rate.try_into().ok()?));
    let timeout = settings
        .http_timeout_seconds
        .unwrap_or(HTTP_TIMEOUT_SECONDS);
    Options {
        rate_limit: cap.map_or(RateLimit::Adaptive, RateLimit::Cap),
        timeout: Duration::from_secs(timeout.unsigned_abs()),
        outage_limit: settings
            .retry_timeout_seconds
            .filter(|seconds| *seconds > 0)
            .map(|seconds| Duration::from_secs(seconds.unsigned_abs())),
        skip_verify: settings.skip_verify.unwrap_or(false),
        ..Options::new(format!("{user_agent} {extra}").trim_end())
    }
}
