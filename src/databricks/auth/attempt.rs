//! What every method of logging in works with, and what it gives.

use std::sync::Arc;
use std::time::SystemTime;

use reqwest::Url;
use serde_json::Value as Json;
use tokio::sync::OnceCell;

use crate::databricks::settings::Settings;
use crate::engine::{Error, Op, Result};
use crate::model::Secret;
use crate::transport::{Http, Reply, Request, token_service};

pub struct Context<'a> {
    pub op: &'a Op,
    pub http: &'a Arc<Http>,
    pub host: &'a Url,
    pub settings: &'a Settings,
    pub host_facts: &'a OnceCell<Json>,
}

impl Context<'_> {
    /// The host without a closing slash, as tools and tokens spell it.
    pub fn origin(&self) -> String {
        self.host.origin().ascii_serialization()
    }

    /// A token service's successful reply.
    pub async fn send(&self, request: Request) -> Result<Reply> {
        token_service::send(self.op, self.http, request).await
    }
}

#[derive(Clone)]
pub struct Grant {
    pub token: Secret,
    pub expires: Option<SystemTime>,
    pub headers: Vec<(&'static str, String)>,
}

impl Grant {
    pub fn new(token: impl Into<String>, expires: Option<SystemTime>) -> Self {
        Self {
            token: Secret::new(token),
            expires,
            headers: Vec::new(),
        }
    }
}

/// Why a method gave no token.
pub enum Miss {
    /// Something that it needs is absent, so the next method is tried.
    NotSetUp(String),
    Failed(Error),
}

pub type Outcome<T = Grant> = Result<T, Miss>;

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// An input without which a method is passed over.
pub fn needs<T>(input: Option<T>, what: &str) -> Outcome<T> {
    input.ok_or_else(|| Miss::NotSetUp(format!("needs {what}")))
}
