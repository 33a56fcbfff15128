//! Logging in to a workspace: which settings apply, which method is used, and when it is renewed.

mod azure;
mod cli;
mod google;
mod method;
mod oauth;
mod profile;
mod sources;
mod token_service;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use reqwest::Url;
use tokio::sync::Mutex;

use super::settings::{HTTP_TIMEOUT_SECONDS, RATE_LIMIT, Settings};
use crate::engine::environment::variable;
use crate::engine::{Error, ErrorKind, Op, Result, Setup};
use crate::model::Secret;
use crate::transport::{Http, Options, Request};
use method::{Method, Miss};

/// How long before its end a token is renewed. A short-lived one is renewed halfway.
const RENEWAL_MARGIN: Duration = Duration::from_secs(300);
/// Hundreds of resources must not each repeat a refused login.
const REFUSAL_MEMORY: Duration = Duration::from_secs(30);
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
    settings: Settings,
    profile_note: String,
    session: Mutex<Session>,
}

#[derive(Default)]
struct Session {
    /// Once a method has worked, renewals keep to it, and so to the same identity.
    method: Option<Method>,
    latest: Option<Result<Grant>>,
    /// When `latest` must be fetched again, if ever.
    stale_at: Option<SystemTime>,
}

/// What a method of logging in gives.
#[derive(Clone)]
struct Grant {
    token: Secret,
    expires: Option<SystemTime>,
    headers: Vec<(&'static str, String)>,
}

/// What a method of logging in works with.
struct Context<'a> {
    op: &'a Op,
    http: &'a Arc<Http>,
    host: &'a Url,
    settings: &'a Settings,
}

impl Connection {
    pub fn open(setup: &Setup<Settings>) -> Result<Self> {
        let (settings, profile_note) = sources::complete(setup.settings.clone())?;
        let Some(host) = settings.host_url() else {
            return Err(Error::failed(NO_HOST).and(profile_note).summary(NO_LOGIN));
        };
        Ok(Self {
            host: host?,
            http: Arc::new(Http::new(http_options(&settings, &setup.user_agent))),
            settings,
            profile_note,
            session: Mutex::default(),
        })
    }

    /// Adds the headers that say who is calling.
    pub async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        let context = Context {
            op,
            http: &self.http,
            host: &self.host,
            settings: &self.settings,
        };
        let grant = self.grant(&context).await?;
        request.set_bearer(&grant.token)?;
        for (name, value) in &grant.headers {
            request.set_header(name, value)?;
        }
        Ok(())
    }

    /// The workspace that the provider's settings name.
    pub fn workspace_id(&self) -> Option<&str> {
        self.settings.workspace_id.as_deref()
    }

    /// Drops the token, after the workspace has refused it.
    pub async fn forget_credentials(&self) {
        self.session
            .lock()
            .await
            .latest
            .take_if(|latest| latest.is_ok());
    }

    /// The lock is held throughout, so that requests made together share one login.
    async fn grant(&self, context: &Context<'_>) -> Result<Grant> {
        let mut session = self.session.lock().await;
        let is_fresh = session.stale_at.is_none_or(|at| SystemTime::now() < at);
        if let Some(latest) = session.latest.as_ref().filter(|_| is_fresh) {
            return latest.clone();
        }

        let outcome = self.log_in(context, &mut session.method).await;
        let now = SystemTime::now();
        session.stale_at = match &outcome {
            Ok(grant) => grant.expires.map(|expires| renewal_time(now, expires)),
            Err(error) if error.kind == ErrorKind::Failed => Some(now + REFUSAL_MEMORY),
            Err(_) => Some(now),
        };
        session.latest.insert(outcome).clone()
    }

    async fn log_in(&self, context: &Context<'_>, used: &mut Option<Method>) -> Result<Grant> {
        let candidates = match *used {
            Some(method) => vec![method],
            None => Method::candidates(&self.settings)?,
        };
        let mut tried = String::from("These ways of logging in were tried:\n");
        for method in candidates {
            let name = method.name();
            match method.log_in(context).await {
                Ok(grant) => {
                    tracing::debug!("Logged in to Databricks with {name}");
                    *used = Some(method);
                    return Ok(grant);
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

impl Grant {
    fn new(token: impl Into<String>, expires: Option<SystemTime>) -> Self {
        Self {
            token: Secret::new(token),
            expires,
            headers: Vec::new(),
        }
    }
}

impl Context<'_> {
    /// The host without a closing slash, as tools and tokens spell it.
    fn origin(&self) -> String {
        self.host.origin().ascii_serialization()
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

fn renewal_time(now: SystemTime, expires: SystemTime) -> SystemTime {
    let left = expires.duration_since(now).unwrap_or_default();
    expires - RENEWAL_MARGIN.min(left / 2)
}
