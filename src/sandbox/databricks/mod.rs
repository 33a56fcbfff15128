//! A Databricks workspace.

mod error;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Cloud, Context, Millis, Refusal, Reply, Request};
use error::ApiError;

/// The personal access token that is always valid.
pub const TOKEN: &str = "dapi-sandbox";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Databricks {
    /// Further valid tokens, each with the time at which it expires.
    tokens: BTreeMap<String, Millis>,
}

impl Databricks {
    /// Accepts `token` until `expires`.
    pub fn grant_token(&mut self, token: &str, expires: Millis) {
        self.tokens.insert(token.into(), expires);
    }

    fn authenticate(&self, request: &Request, context: &Context) -> Result<(), ApiError> {
        let token = request
            .bearer_token()
            .ok_or_else(ApiError::no_credentials)?;
        match self.tokens.get(token) {
            Some(expires) if *expires <= context.now => Err(ApiError::expired_token()),
            None if token != TOKEN => Err(ApiError::invalid_token()),
            _ => Ok(()),
        }
    }
}

impl Cloud for Databricks {
    const NAME: &'static str = "databricks";

    fn claims(request: &Request) -> bool {
        request.path.starts_with("/api/2.")
    }

    /// The path after `/api/VERSION/`, such as `clusters/create`.
    fn operation(request: &Request) -> String {
        let route = request.path.strip_prefix("/api/");
        let operation = route.and_then(|route| route.split_once('/'));
        operation.map_or(&*request.path, |(_, rest)| rest).into()
    }

    fn is_write(request: &Request) -> bool {
        request.method != "GET" && request.path.starts_with("/api/")
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        match self.authenticate(request, context) {
            Ok(()) => ApiError::no_route(request).into(),
            Err(error) => error.into(),
        }
    }

    fn refuse(_: &Request, refusal: Refusal) -> Reply {
        ApiError::from(refusal).into()
    }

    fn provider_settings(url: &str) -> String {
        format!("databricks {{\n  host  = \"{url}\"\n  token = \"{TOKEN}\"\n}}")
    }
}
