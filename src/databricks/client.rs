//! Calls to a workspace's REST API.

use std::time::SystemTime;

use async_trait::async_trait;
use reqwest::Url;
use reqwest::header::DATE;
use serde_json::Value as Json;
use tokio::sync::OnceCell;

use super::Settings;
use super::auth::Connection;
use super::error::{ApiError, Refusal};
use crate::engine::{Op, Result, Setup};
use crate::transport::{Dialect, Repeat, Reply, Request, Verdict};

/// The provider's workspace. Credentials are looked up at the first request.
pub struct Workspace {
    setup: Setup<Settings>,
    connection: OnceCell<Connection>,
}

impl Workspace {
    pub fn new(setup: Setup<Settings>) -> Self {
        Self {
            setup,
            connection: OnceCell::new(),
        }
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
        })
    }
}

/// The API, for the length of one operation.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub connection: &'a Connection,
    pub op: &'a Op,
    pub workspace_id: Option<&'a str>,
}

impl Api<'_> {
    pub async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Json, ApiError> {
        let request = Request::get(self.url(path));
        let request = query
            .iter()
            .fold(request, |request, (name, value)| request.query(name, value));
        Ok(self.send(request).await?.json)
    }

    /// A read, with the time of its reply by the workspace's own clock.
    pub async fn get_dated(&self, path: &str) -> Result<(Json, Option<SystemTime>), ApiError> {
        let reply = self.send(Request::get(self.url(path))).await?;
        let date = reply.headers.get(DATE).and_then(|date| date.to_str().ok());
        let date = date.and_then(|date| httpdate::parse_http_date(date).ok());
        Ok((reply.json, date))
    }

    pub async fn post(&self, path: &str, body: &Json, repeat: Repeat) -> Result<Json, ApiError> {
        let request = Request::post(self.url(path), repeat).json(body);
        Ok(self.send(request).await?.json)
    }

    /// What tells this workspace's shared reads from another's.
    pub fn scope(&self) -> Option<String> {
        self.workspace_id.map(String::from)
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.connection.host.clone();
        url.set_path(path);
        url.set_query(None);
        url
    }

    async fn send(&self, request: Request) -> Result<Reply, ApiError> {
        let reply = self.connection.http.send(self.op, self, request).await?;
        if reply.status.is_success() {
            Ok(reply)
        } else {
            Err(ApiError::Refused(Refusal::of(&reply)))
        }
    }
}

#[async_trait]
impl Dialect for Api<'_> {
    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        self.connection.authorize(op, request).await?;
        match self.workspace_id {
            Some(id) => request.set_header("x-databricks-workspace-id", id),
            None => Ok(()),
        }
    }

    fn judge(&self, reply: &Reply) -> Verdict {
        Refusal::of(reply).verdict()
    }

    fn explain(&self, reply: &Reply) -> String {
        Refusal::of(reply).to_string()
    }

    async fn forget_credentials(&self) {
        self.connection.forget_credentials().await;
    }
}
