//! Calls to a workspace's REST API.

use std::ops::Deref;

use async_trait::async_trait;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::sync::OnceCell;

use super::Settings;
use super::auth::Connection;
use super::error::{ApiError, Refusal};
use super::policy_cache::{PolicyCache, Strictness};
use crate::engine::{Disruption, Error, Note, Op, Result, Setup, WriteOp};
use crate::transport::{ApiProtocol, Repeat, Reply, ReplyClass, Request};

/// The workspace in the official provider's state, which has the block even where no config does.
/// It is asked if neither the resource nor the provider names one.
#[derive(Serialize, Deserialize)]
pub struct Inherited(pub String);

impl Note for Inherited {
    const KEY: &'static str = "workspace_id";
}

/// The provider's workspace. Credentials are looked up at the first request.
pub struct Workspace {
    setup: Setup<Settings>,
    connection: OnceCell<Connection>,
    policies: PolicyCache,
}

impl Workspace {
    pub fn new(setup: Setup<Settings>) -> Self {
        Self {
            setup,
            connection: OnceCell::new(),
            policies: PolicyCache::default(),
        }
    }

    /// The settings before a profile has completed them.
    pub fn setup(&self) -> &Setup<Settings> {
        &self.setup
    }

    /// `workspace_id` picks a workspace behind a host that serves several.
    pub async fn api<'a>(&'a self, op: &'a Op, workspace_id: Option<&'a str>) -> Result<Api<'a>> {
        self.setup.require_known()?;
        let open = async || Connection::open(&self.setup);
        let connection = self.connection.get_or_try_init(open).await?;
        Ok(Api {
            connection,
            op,
            workspace_id,
            policies: &self.policies,
            strictness: match self.setup.is_unknown("policy_check") {
                // The check runs again at apply.
                true => Strictness::Warn,
                false => Strictness::named(self.setup.settings.policy_check.as_deref()),
            },
        })
    }

    pub async fn write_api<'a>(
        &'a self,
        op: &'a WriteOp,
        workspace_id: Option<&'a str>,
    ) -> Result<WriteApi<'a>> {
        let api = self.api(op, workspace_id).await?;
        Ok(WriteApi { api, op })
    }
}

/// The API, for the length of one operation.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub connection: &'a Connection,
    pub op: &'a Op,
    pub workspace_id: Option<&'a str>,
    pub policies: &'a PolicyCache,
    pub strictness: Strictness,
}

impl Api<'_> {
    pub async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Json, ApiError> {
        let request = Request::get(self.url(path));
        let request = query
            .iter()
            .fold(request, |request, (name, value)| request.query(name, value));
        Ok(self.read(request).await?.json)
    }

    /// The id of the workspace that is asked, if anything names one. It also tells this
    /// workspace's shared reads from another's.
    pub fn scope(&self) -> Option<String> {
        let named = self.workspace_id.or(self.connection.workspace_id());
        named
            .map(String::from)
            .or_else(|| self.op.recall().ok().flatten().map(|Inherited(id)| id))
    }

    /// The host without a closing slash.
    pub fn origin(&self) -> String {
        self.connection.host.origin().ascii_serialization()
    }

    /// The cluster's block for the workspace's cloud, if the host's name tells it.
    pub fn cloud_block(&self) -> Option<&'static str> {
        let host = self.connection.host.domain()?;
        let domains = [
            ".cloud.databricks.com",
            ".azuredatabricks.net",
            ".gcp.databricks.com",
        ];
        let mut clouds = domains.into_iter().zip(super::CLOUD_BLOCKS);
        clouds.find_map(|(domain, block)| host.ends_with(domain).then_some(block))
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.connection.host.clone();
        url.set_path(path);
        url.set_query(None);
        url
    }

    async fn read(&self, request: Request) -> Result<Reply, ApiError> {
        self.accepted(self.connection.http.read(self.op, self, request).await?)
    }

    fn accepted(&self, reply: Reply) -> Result<Reply, ApiError> {
        if !self.is_refusal(&reply) {
            return Ok(reply);
        }
        let refusal = Refusal::of(&reply);
        Err(match refusal.verdict() {
            ReplyClass::Expired => ApiError::Other(
                Error::failed(format!("{refusal}."))
                    .and("Check that the credentials are current, and are for this workspace.")
                    .and(self.connection.describe()),
            ),
            _ => ApiError::Refused(refusal),
        })
    }
}

/// The API in an apply, which may also change the workspace.
#[derive(Clone, Copy)]
pub struct WriteApi<'a> {
    api: Api<'a>,
    op: &'a WriteOp,
}

impl WriteApi<'_> {
    pub fn write_op(&self) -> &WriteOp {
        self.op
    }

    pub fn permit(&self, kind: Disruption, cause: &str) -> Result<()> {
        self.op.permit(kind, cause)
    }

    pub async fn post(&self, path: &str, body: &Json, repeat: Repeat) -> Result<Json, ApiError> {
        let (http, request) = (
            &self.connection.http,
            Request::post(self.url(path)).json(body),
        );
        let reply = http.write(self.op, &self.api, repeat, request).await?;
        Ok(self.accepted(reply)?.json)
    }
}

impl<'a> Deref for WriteApi<'a> {
    type Target = Api<'a>;

    fn deref(&self) -> &Api<'a> {
        &self.api
    }
}

#[async_trait]
impl ApiProtocol for Api<'_> {
    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        self.connection.authorize(op, request).await?;
        match self.scope() {
            Some(id) => request.set_header("x-databricks-workspace-id", &id),
            None => Ok(()),
        }
    }

    fn is_refusal(&self, reply: &Reply) -> bool {
        !reply.status.is_success() || !reply.json["error_code"].is_null()
    }

    fn classify(&self, reply: &Reply) -> ReplyClass {
        Refusal::of(reply).verdict()
    }

    fn explain(&self, reply: &Reply) -> String {
        Refusal::of(reply).to_string()
    }

    fn forget_credentials(&self) {
        self.connection.forget_credentials();
    }
}
