//! Finds the workspace and the credentials for it.

use std::num::NonZeroU32;
use std::time::Duration;

use reqwest::Url;

use super::Settings;
use crate::engine::{Error, Op, Result, Setup};
use crate::model::Secret;
use crate::transport::{Http, Options, Request, base_url};

pub struct Connection {
    pub host: Url,
    pub http: Http,
    token: Secret,
}

impl Connection {
    pub async fn open(_op: &Op, setup: &Setup<Settings>) -> Result<Self> {
        let settings = &setup.settings;
        let (Some(host), Some(token)) = (&settings.host, &settings.token) else {
            return Err(Error::failed(
                "Set host and token in the provider's databricks block.",
            ));
        };
        let options = Options {
            rate_limit: NonZeroU32::new(settings.rate_limit.unwrap_or(15) as u32),
            timeout: Duration::from_secs(settings.http_timeout_seconds.unwrap_or(60) as u64),
            skip_verify: settings.skip_verify.unwrap_or(false),
            ..Options::new(&setup.user_agent)
        };
        Ok(Self {
            host: base_url("databricks.host", host)?,
            http: Http::new(options),
            token: token.clone(),
        })
    }

    /// Adds the headers that say who is calling.
    pub async fn authorize(&self, _op: &Op, request: &mut Request) -> Result<()> {
        request.set_bearer(&self.token)
    }

    /// Drops a cached token that the workspace has refused.
    pub async fn forget_credentials(&self) {}
}
