//! Requests to Google's APIs: who they are sent as, and how a refusal reads.

use async_trait::async_trait;
use http::StatusCode;
use serde_json::Value as Json;

use super::login::Login;
use super::settings::{Settings, impersonation_url, quota_project};
use crate::engine::{Error, Op, Result, Setup, WriteOp};
use crate::google_files::impersonation;
use crate::model::Secret;
use crate::transport::{
    ApiProtocol, Http, Issued, Options, Repeat, Reply, ReplyClass, Request, TokenCache,
};

pub struct Client {
    pub setup: Setup<Settings>,
    pub http: Http,
    login: Login,
    /// The impersonated account's token.
    borrowed: TokenCache<Secret>,
}

/// The client, as it sends requests under one identity.
struct Caller<'a> {
    client: &'a Client,
    /// The account to act as, in place of the login's own.
    impersonating: Option<&'a str>,
}

impl Client {
    pub fn new(setup: Setup<Settings>) -> Self {
        let mut options = Options::new(&setup.user_agent);
        options.timeout = setup.settings.request_timeout().unwrap_or(options.timeout);
        Self {
            http: Http::new(options),
            setup,
            login: Login::default(),
            borrowed: TokenCache::default(),
        }
    }

    pub async fn read(&self, op: &Op, request: Request) -> Result<Reply> {
        self.within_quota_project(self.http.read(op, &self.caller(), request).await?)
    }

    /// The request must carry a request id, which makes its repeat harmless.
    pub async fn write(&self, op: &WriteOp, request: Request) -> Result<Reply> {
        let caller = self.caller();
        self.within_quota_project(self.http.write(op, &caller, Repeat::Safe, request).await?)
    }

    fn caller(&self) -> Caller<'_> {
        Caller {
            client: self,
            impersonating: self.setup.settings.impersonate_service_account.as_deref(),
        }
    }

    /// Google's refusal names a project that the user may never have written down.
    fn within_quota_project(&self, reply: Reply) -> Result<Reply> {
        let is_refused =
            reply.status == StatusCode::FORBIDDEN && message(&reply).contains("serviceusage");
        match quota_project(&self.setup).filter(|_| is_refused) {
            Some((project, source)) => Err(refused(&reply).and(format!(
                "Requests use the quota of project {project}, which {source} names. Grant \
                 serviceusage.services.use there, or remove that setting."
            ))),
            None => Ok(reply),
        }
    }
}

impl Caller<'_> {
    async fn borrowed_token(&self, op: &Op, account: &str) -> Result<Secret> {
        let cannot =
            |error: Error| Error::new(error.kind, format!("Could not act as {account}: {error}"));
        let borrowed = self.client.borrowed.get(op, self.impersonate(op, account));
        borrowed.await.map_err(cannot)
    }

    /// google-cloud-auth can do this too, but only through Google's public endpoint.
    async fn impersonate(&self, op: &Op, account: &str) -> Result<Issued<Secret>> {
        let (client, settings) = (self.client, &self.client.setup.settings);
        let delegates = settings.impersonate_service_account_delegates.as_deref();
        let url = impersonation_url(&client.setup, account)?;
        let request =
            impersonation::request(url, &settings.scopes(), delegates.unwrap_or_default(), None);
        let as_oneself = Caller {
            client,
            impersonating: None,
        };
        let reply = client.http.read(op, &as_oneself, request).await?;
        impersonation::granted(&accepted(client.within_quota_project(reply)?)?)
    }
}

#[async_trait]
impl ApiProtocol for Caller<'_> {
    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        let Client {
            setup, http, login, ..
        } = self.client;
        request.set_bearer(&match self.impersonating {
            Some(account) => self.borrowed_token(op, account).await?,
            None => login.token(op, http, setup).await?,
        })?;
        if let Some(reason) = &setup.settings.request_reason {
            request.set_header("x-goog-request-reason", reason)?;
        }
        match quota_project(setup) {
            Some((project, _)) => request.set_header("x-goog-user-project", &project),
            None => Ok(()),
        }
    }

    fn is_refusal(&self, reply: &Reply) -> bool {
        is_refusal(reply)
    }

    fn classify(&self, reply: &Reply) -> ReplyClass {
        match reply.status.as_u16() {
            401 => ReplyClass::Expired,
            403 if is_about_request_rate(reply) => ReplyClass::Throttled,
            // Waiting does not help with a quota of CPUs or disks.
            429 if message(reply).contains("Insufficient") => ReplyClass::Final,
            429 => ReplyClass::Throttled,
            500 | 502 | 503 | 504 => ReplyClass::Transient,
            _ => ReplyClass::Final,
        }
    }

    fn explain(&self, reply: &Reply) -> String {
        explanation(reply)
    }

    fn forget_credentials(&self) {
        match self.impersonating {
            Some(_) => self.client.borrowed.forget(),
            None => self.client.login.forget(),
        }
    }
}

/// A failed operation has an `error` too, but without a `status`.
fn is_refusal(reply: &Reply) -> bool {
    !reply.status.is_success() || reply.json["error"]["status"].is_string()
}

fn message(reply: &Reply) -> &str {
    reply.json["error"]["message"].as_str().unwrap_or_default()
}

fn is_about_request_rate(reply: &Reply) -> bool {
    message(reply).contains("Quota exceeded") && message(reply).contains("per minute")
}

fn explanation(reply: &Reply) -> String {
    let code = reply.status.as_u16();
    match reply.json["error"]["status"].as_str() {
        Some(status) => format!(
            "{} ({status}, HTTP {code})",
            message(reply).trim_end_matches('.')
        ),
        None => format!("HTTP {code}: {}", reply.excerpt()),
    }
}

fn refused(reply: &Reply) -> Error {
    let reason = explanation(reply);
    Error::failed(format!("Google Cloud refused the request: {reason}."))
}

/// Only Google's own word counts: a proxy's 404 says nothing about the object.
pub fn is_not_found(reply: &Reply) -> bool {
    reply.status == StatusCode::NOT_FOUND && reply.json["error"]["status"] == "NOT_FOUND"
}

/// The body of a success, or the refusal as an error.
pub fn accepted(reply: Reply) -> Result<Json> {
    if !is_refusal(&reply) {
        return Ok(reply.json);
    }
    let error = refused(&reply);
    Err(match reply.status {
        StatusCode::UNAUTHORIZED => error.and(
            "Check the provider's google login. \
             An access_token is never renewed, and usually lasts an hour.",
        ),
        _ => error,
    })
}
