//! Logging in to a workspace: which settings apply, which method is used, and when it is renewed.

mod attempt;
mod azure;
mod cli;
mod google;
mod method;
mod oauth;
mod profile;
mod sources;
mod token_service;

use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::Url;

use super::settings::{HTTP_TIMEOUT_SECONDS, RATE_LIMIT, Settings};
use crate::engine::environment::variable;
use crate::engine::{Error, Op, Result, Setup};
use crate::transport::{Http, Issued, Options, Request, TokenCache};
use attempt::{Context, Grant, Miss};
use method::Method;

const NO_LOGIN: &str = "No Databricks credentials were found";
const NO_HOST: &str = "No workspace is named, so no way of logging in was tried. Set host in the \
    provider's databricks block, in DATABRICKS_HOST or in a profile. Then give a token \
    (DATABRICKS_TOKEN), or a client_id and client_secret, or use another way that the guide to \
    logging in lists.";

/// A workspace, and the credentials for it. Nothing is fetched before the first request.
pub struct Connection {
    pub host: Url,
    pub http: Arc<Http>,
    /// The provider block, completed from the environment and the profile.
    setup: Setup<Settings>,
    profile_note: String,
    /// Once a method has worked, renewals keep to it, and so to the same identity.
    method: OnceLock<Method>,
    grant: TokenCache<Grant>,
}

impl Connection {
    pub fn open(setup: &Setup<Settings>) -> Result<Self> {
        let (setup, profile_note) = sources::complete(setup.clone())?;
        let Some(host) = setup.settings.host_url() else {
            return Err(Error::failed(NO_HOST).and(profile_note).summary(NO_LOGIN));
        };
        Ok(Self {
            host: host
                .map_err(|error| error.and(format!("It comes from {}.", setup.source("host"))))?,
            http: Arc::new(Http::new(http_options(&setup.settings, &setup.user_agent))),
            setup,
            profile_note,
            method: OnceLock::new(),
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

fn http_options(settings: &Settings, user_agent: &str) -> Options {
    let extra = variable("DATABRICKS_USER_AGENT_EXTRA").unwrap_or_default();
    let rate_limit = settings.rate_limit.unwrap_or(RATE_LIMIT);
    let timeout = settings
        .http_timeout_seconds
        .unwrap_or(HTTP_TIMEOUT_SECONDS);
    Options {
        rate_limit: u32::try_from(rate_limit).ok().and_then(NonZeroU32::new),
        timeout: Duration::from_secs(timeout.unsigned_abs()),
        outage_limit: settings
            .retry_timeout_seconds
            .filter(|seconds| *seconds > 0)
            .map(|seconds| Duration::from_secs(seconds.unsigned_abs())),
        skip_verify: settings.skip_verify.unwrap_or(false),
        ..Options::new(format!("{user_agent} {extra}").trim_end())
    }
}
