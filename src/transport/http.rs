//! The connection pool, and one exchange over it.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Certificate, Client, StatusCode, Url};
use url::Host;

use super::{Repeat, Reply, Request};
use crate::engine::{Error, Result};

/// Several times the largest real reply, which is a list of thousands of objects.
const LARGEST_REPLY: usize = 32 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Options {
    pub user_agent: String,
    /// For one request, reply included.
    pub timeout: Duration,
    /// Requests a second to each host.
    pub rate_limit: Option<NonZeroU32>,
    /// A PEM file of roots to trust beside the system's.
    pub ca_bundle: Option<PathBuf>,
    pub skip_verify: bool,
}

impl Options {
    pub fn new(user_agent: impl Into<String>) -> Self {
        Self {
            user_agent: user_agent.into(),
            timeout: Duration::from_secs(60),
            rate_limit: None,
            ca_bundle: None,
            skip_verify: false,
        }
    }
}

/// One cloud's way to the network. Making one costs nothing: clients are built at first use.
pub struct Http {
    options: Options,
    limiter: Option<DefaultKeyedRateLimiter<String>>,
    remote: OnceLock<Result<Client>>,
    /// reqwest would send loopback requests to the proxy too.
    local: OnceLock<Result<Client>>,
    writes: AtomicU64,
}

/// An exchange that gave no reply.
pub(super) enum Broken {
    /// Nothing was sent.
    Unreachable(String),
    Dropped(String),
    Stalled,
    Oversized,
}

impl Http {
    pub fn new(options: Options) -> Self {
        let limiter = options
            .rate_limit
            .map(|rate| RateLimiter::keyed(Quota::per_second(rate)));
        Self {
            options,
            limiter,
            remote: OnceLock::new(),
            local: OnceLock::new(),
            writes: AtomicU64::new(0),
        }
    }

    /// The pooled client for `url`, for a vendor's login library. Our own requests use `send`.
    pub fn client(&self, url: &Url) -> Result<&Client> {
        let local = is_loopback(url);
        let slot = if local { &self.local } else { &self.remote };
        slot.get_or_init(|| self.build(local))
            .as_ref()
            .map_err(Error::clone)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.options.timeout
    }

    /// Changes whenever a write starts or ends.
    pub(super) fn write_count(&self) -> u64 {
        self.writes.load(Ordering::SeqCst)
    }

    fn build(&self, local: bool) -> Result<Client> {
        let mut builder = Client::builder()
            .user_agent(&self.options.user_agent)
            .timeout(self.options.timeout)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(Policy::custom(same_origin_only))
            .tls_danger_accept_invalid_certs(self.options.skip_verify);
        if local {
            builder = builder.no_proxy();
        }
        if let Some(path) = &self.options.ca_bundle {
            let unusable = |cause: String| {
                Error::failed(format!(
                    "The CA bundle {} is not a readable PEM file: {cause}.",
                    path.display()
                ))
            };
            let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
            let roots =
                Certificate::from_pem_bundle(&pem).map_err(|error| unusable(causes(error)))?;
            builder = builder.tls_certs_merge(roots);
        }
        builder.build().map_err(|error| {
            Error::failed(format!(
                "HTTP could not be set up: {}. Check the CA settings and TF_APPEND_USER_AGENT.",
                causes(error)
            ))
        })
    }

    /// Waits until the host's rate limit admits one more request.
    pub(super) async fn admission(&self, url: &Url) {
        if let Some(limiter) = &self.limiter {
            limiter.until_key_ready(&url.authority().to_owned()).await;
        }
    }

    pub(super) async fn exchange(
        &self,
        client: &Client,
        request: &Request,
    ) -> Result<Reply, Broken> {
        let is_write = u64::from(request.repeat != Repeat::Read);
        let started = Instant::now();
        self.writes.fetch_add(is_write, Ordering::SeqCst);
        let reply = receive(client, request).await;
        self.writes.fetch_add(is_write, Ordering::SeqCst);
        // Bodies and headers are never logged: that is where the secrets are.
        let status = reply.as_ref().map_or(0, |reply| reply.status.as_u16());
        tracing::debug!(
            status,
            duration_ms = started.elapsed().as_millis(),
            "{}",
            request.target()
        );
        reply
    }
}

async fn receive(client: &Client, request: &Request) -> Result<Reply, Broken> {
    let mut response = client
        .request(request.method.clone(), request.url.clone())
        .headers(request.headers.clone())
        .body(request.body.clone())
        .send()
        .await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > LARGEST_REPLY {
            return Err(Broken::Oversized);
        }
        body.extend_from_slice(&chunk);
    }
    let json = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Reply {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body,
        json,
    })
}

impl Broken {
    pub fn describe(&self, timeout: Duration) -> String {
        match self {
            Self::Unreachable(cause) => format!("could not connect: {cause}"),
            Self::Dropped(cause) => format!("the connection broke: {cause}"),
            Self::Stalled => format!("no reply within {}", humantime::format_duration(timeout)),
            Self::Oversized => {
                format!("the reply is over the limit of {} MiB", LARGEST_REPLY >> 20)
            }
        }
    }
}

impl From<reqwest::Error> for Broken {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() {
            Self::Unreachable(causes(error))
        } else if error.is_timeout() {
            Self::Stalled
        } else {
            Self::Dropped(causes(error))
        }
    }
}

/// Credentials must not reach another host, and the older redirects would turn a write into a GET.
fn same_origin_only(attempt: Attempt) -> Action {
    let keeps_method = matches!(
        attempt.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    let same_origin = attempt
        .previous()
        .iter()
        .all(|url| url.origin() == attempt.url().origin());
    if keeps_method && same_origin && attempt.previous().len() <= MOST_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn causes(error: reqwest::Error) -> String {
    format!("{:#}", anyhow::Error::from(error.without_url()))
}
