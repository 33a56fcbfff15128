//! The connection pool, and one exchange over it.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy, Response, StatusCode, Url};
use url::Host;

use super::pacer::Pacer;
use super::{Reply, Request};
use crate::engine::{Error, Result};
use crate::model::Secret;

/// Several times the largest real reply, which is a list of thousands of objects.
const LARGEST_REPLY: usize = 32 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Options {
    pub user_agent: String,
    /// For one request, reply included.
    pub timeout: Duration,
    /// How long one request is repeated while the service says that it is unavailable.
    /// `None` leaves that to the operation's time limit.
    pub outage_limit: Option<Duration>,
    pub rate_limit: RateLimit,
    /// A PEM file of roots to trust beside the system's.
    pub ca_bundle: Option<PathBuf>,
    pub skip_verify: bool,
    /// In place of the environment's.
    pub proxies: Option<Proxies>,
}

/// A proxy's URL may hold a password.
#[derive(Clone, Debug)]
pub struct Proxies {
    pub http: Option<Secret>,
    pub https: Option<Secret>,
    /// Hosts to reach directly, as in `NO_PROXY`.
    pub except: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum RateLimit {
    None,
    /// The most requests in any second, to each host.
    Cap(NonZeroU32),
    /// As fast as the service allows.
    Adaptive,
}

enum Limiter {
    None,
    Cap(DefaultKeyedRateLimiter<String>),
    Adaptive(Pacer),
}

impl Options {
    pub fn new(user_agent: impl Into<String>) -> Self {
        Self {
            user_agent: user_agent.into(),
            timeout: Duration::from_secs(60),
            outage_limit: Some(Duration::from_secs(90)),
            rate_limit: RateLimit::None,
            ca_bundle: None,
            skip_verify: false,
            proxies: None,
        }
    }
}

/// One cloud's way to the network. Making one costs nothing: clients are built at first use.
pub struct Http {
    options: Options,
    limiter: Limiter,
    /// One for each [`Route`].
    clients: [OnceLock<Result<Client>>; 3],
    writes: AtomicU64,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Remote,
    /// reqwest would send loopback requests to the proxy too.
    Local,
    /// Needs no trusted roots, which are slow to load and which a bare container lacks.
    LocalWithoutTls,
}

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error(transparent)]
    Connection(#[from] reqwest::Error),
    #[error("the reply is over the limit of {} MiB", LARGEST_REPLY >> 20)]
    Oversized,
}

/// An exchange that gave no reply.
pub(super) enum NetworkError {
    /// Nothing was sent.
    Unreachable(String),
    Dropped(String),
    Stalled,
    Oversized,
}

impl Http {
    pub fn new(options: Options) -> Self {
        let limiter = match options.rate_limit {
            RateLimit::None => Limiter::None,
            RateLimit::Cap(rate) => {
                // A full second's burst would double the first second's requests.
                let burst = NonZeroU32::new(rate.get() / 100).unwrap_or(NonZeroU32::MIN);
                Limiter::Cap(RateLimiter::keyed(
                    Quota::per_second(rate).allow_burst(burst),
                ))
            }
            RateLimit::Adaptive => Limiter::Adaptive(Pacer::new()),
        };
        Self {
            options,
            limiter,
            clients: Default::default(),
            writes: AtomicU64::new(0),
        }
    }

    /// The pooled client for `url`, for a vendor's login library. Our own requests use `read` and `write`.
    pub fn client(&self, url: &Url) -> Result<&Client> {
        let route = match (is_loopback(url), url.scheme()) {
            (true, "http") => Route::LocalWithoutTls,
            (true, _) => Route::Local,
            (false, _) => Route::Remote,
        };
        self.clients[route as usize]
            .get_or_init(|| self.build(route))
            .as_ref()
            .map_err(Error::clone)
    }

    pub(super) fn options(&self) -> &Options {
        &self.options
    }

    /// Changes whenever a write starts or ends.
    pub(super) fn write_count(&self) -> u64 {
        self.writes.load(Ordering::SeqCst)
    }

    fn build(&self, route: Route) -> Result<Client> {
        let mut builder = Client::builder()
            .user_agent(&self.options.user_agent)
            .timeout(self.options.timeout)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(Policy::custom(same_origin_only))
            .tls_danger_accept_invalid_certs(self.options.skip_verify);
        if route != Route::Remote {
            builder = builder.no_proxy();
        } else if let Some(proxies) = &self.options.proxies {
            builder = proxies.add_to(builder.no_proxy())?;
        }
        if route == Route::LocalWithoutTls {
            builder = builder.tls_certs_only([]);
        } else {
            seed_tls_in_background();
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
        match &self.limiter {
            Limiter::None => {}
            Limiter::Cap(limiter) => limiter.until_key_ready(&url.authority().to_owned()).await,
            Limiter::Adaptive(pacer) => pacer.admit().await,
        }
    }

    pub(super) fn adapt(&self, sent: Instant, is_pushback: bool) {
        match &self.limiter {
            Limiter::Adaptive(pacer) if is_pushback => pacer.note_pushback(sent),
            Limiter::Adaptive(pacer) => pacer.note_answer(),
            Limiter::None | Limiter::Cap(_) => {}
        }
    }

    pub(super) async fn exchange(
        &self,
        client: &Client,
        request: &Request,
        is_write: bool,
    ) -> Result<Reply, NetworkError> {
        let is_write = u64::from(is_write);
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

impl Proxies {
    fn add_to(&self, mut builder: ClientBuilder) -> Result<ClientBuilder> {
        let http = self.http.as_ref().map(|url| Proxy::http(url.expose()));
        let https = self.https.as_ref().map(|url| Proxy::https(url.expose()));
        for (setting, proxy) in [("http_proxy", http), ("https_proxy", https)] {
            let Some(proxy) = proxy else { continue };
            let proxy = proxy.map_err(|_| {
                Error::failed(format!(
                    "{setting} is not a usable URL. Write it like http://proxy:3128."
                ))
            })?;
            let except = self.except.as_deref().and_then(NoProxy::from_string);
            builder = builder.proxy(proxy.no_proxy(except));
        }
        Ok(builder)
    }
}

/// Seeding takes 45 to 70 ms, which can pass while roots load and the connection opens.
fn seed_tls_in_background() {
    // If this fails, the first handshake seeds.
    let _ = std::thread::Builder::new().spawn(|| aws_lc_rs::rand::fill(&mut [0]));
}

async fn receive(client: &Client, request: &Request) -> Result<Reply, NetworkError> {
    let mut response = client
        .request(request.method.clone(), request.url.clone())
        .headers(request.headers.clone())
        .body(request.body.clone())
        .send()
        .await?;
    let body = bounded_body(&mut response).await?;
    let json = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Reply {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body,
        json,
    })
}

pub async fn bounded_body(response: &mut Response) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > LARGEST_REPLY {
            return Err(BodyError::Oversized);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

impl NetworkError {
    pub fn describe(&self, timeout: Duration) -> String {
        match self {
            Self::Unreachable(cause) => format!("could not connect: {cause}"),
            Self::Dropped(cause) => format!("the connection broke: {cause}"),
            Self::Stalled => format!("no reply within {}", humantime::format_duration(timeout)),
            Self::Oversized => BodyError::Oversized.to_string(),
        }
    }
}

impl From<reqwest::Error> for NetworkError {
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

impl From<BodyError> for NetworkError {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::Connection(error) => error.into(),
            BodyError::Oversized => Self::Oversized,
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
