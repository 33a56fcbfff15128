//! Requests to Google's APIs: who they are sent as, and how a refusal reads.

use async_trait::async_trait;
use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::login::{Login, SCOPE};
use super::settings::{Settings, iam_credentials_url};
use crate::engine::{Error, Op, Result, Setup, WriteOp};
use crate::model::Secret;
use crate::transport::{
    ApiProtocol, Http, Issued, Options, Repeat, Reply, ReplyClass, Request, TokenCache,
    with_segments,
};

pub struct Client {
    pub setup: Setup<Settings>,
    pub http: Http,
    login: Login,
    /// The impersonated account's token.
    borrowed: TokenCache<Secret>,
}

/// The client, as it sends requests about one project.
struct Caller<'a> {
    client: &'a Client,
    project: &'a str,
    /// The account to act as, in place of the login's own.
    impersonating: Option<&'a str>,
}

impl Client {
    pub fn new(setup: Setup<Settings>) -> Self {
        Self {
            http: Http::new(Options::new(&setup.user_agent)),
            setup,
            login: Login::default(),
            borrowed: TokenCache::default(),
        }
    }

    pub async fn read(&self, op: &Op, project: &str, request: Request) -> Result<Reply> {
        self.http.read(op, &self.caller(project), request).await
    }

    /// The request must carry a request id, which makes its repeat harmless.
    pub async fn write(&self, op: &WriteOp, project: &str, request: Request) -> Result<Reply> {
        self.http
            .write(op, &self.caller(project), Repeat::Safe, request)
            .await
    }

    fn caller<'a>(&'a self, project: &'a str) -> Caller<'a> {
        Caller {
            client: self,
            project,
            impersonating: self.setup.settings.impersonate_service_account.as_deref(),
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
        let delegates = self
            .client
            .setup
            .settings
            .impersonate_service_account_delegates
            .iter()
            .flatten();
        let full_name = |email: &String| {
            format!(
                "projects/-/serviceAccounts/{}",
                email.rsplit('/').next().unwrap_or(email)
            )
        };
        let body =
            json!({"scope": [SCOPE], "delegates": delegates.map(full_name).collect::<Json>()});
        let call = format!("{account}:generateAccessToken");
        let url = with_segments(
            &iam_credentials_url()?,
            &["v1", "projects", "-", "serviceAccounts", &call],
        )?;

        let as_oneself = Caller {
            impersonating: None,
            ..*self
        };
        let request = Request::post(url).json(&body);
        let granted = accepted(self.client.http.read(op, &as_oneself, request).await?)?;
        let token = granted["accessToken"].as_str().map(Secret::new);
        let expires = granted["expireTime"]
            .as_str()
            .and_then(|time| time.parse::<Timestamp>().ok()?.try_into().ok());
        let (token, expires) = token
            .zip(expires)
            .ok_or_else(|| Error::failed("The reply holds no access token."))?;
        Ok(Issued {
            token,
            expires: Some(expires),
        })
    }
}

#[async_trait]
impl ApiProtocol for Caller<'_> {
    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        let setup = &self.client.setup;
        match self.impersonating {
            Some(account) => request.set_bearer(&self.borrowed_token(op, account).await?)?,
            None => self.client.login.authorize(op, setup, request).await?,
        }
        match setup.settings.quota_project(self.project) {
            Some(project) => request.set_header("x-goog-user-project", &project),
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

/// Only Google's own word counts: a proxy's 404 says nothing about the object.
pub fn is_not_found(reply: &Reply) -> bool {
    reply.status == StatusCode::NOT_FOUND && reply.json["error"]["status"] == "NOT_FOUND"
}

/// The body of a success, or the refusal as an error.
pub fn accepted(reply: Reply) -> Result<Json> {
    if !is_refusal(&reply) {
        return Ok(reply.json);
    }
    let error = Error::failed(format!(
        "Google Cloud refused the request: {}.",
        explanation(&reply)
    ));
    Err(match reply.status {
        StatusCode::UNAUTHORIZED => error.and(
            "Check the provider's google login. \
             An access_token is never renewed, and usually lasts an hour.",
        ),
        _ => error,
    })
}
