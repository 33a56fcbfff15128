//! Sends a request until the cloud has really answered, repeating it only where that is safe.

use std::time::Duration;

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::StatusCode;
use reqwest::header::LOCATION;

use super::http::Broken;
use super::{Http, Repeat, Reply, Request};
use crate::engine::{Error, ErrorKind, Op, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// Jitter stretches each pause to as much as twice its length.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// How one API logs in and reports trouble.
#[async_trait]
pub trait Dialect: Sync {
    /// Adds credentials. It runs before every attempt, so a signature is always fresh.
    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()>;

    /// Judges a reply whose status is 400 or above.
    fn judge(&self, reply: &Reply) -> Verdict;

    /// The cloud's own reason and code in such a reply.
    fn explain(&self, reply: &Reply) -> String;

    /// Drops cached credentials, after the verdict `Expired`.
    async fn forget_credentials(&self) {}

    /// Whether a successful reply must hold a JSON object. An empty body passes for a write.
    fn speaks_json(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The cloud's answer, for the caller to interpret.
    Final,
    /// Turned away before any work: any request is repeated, until the time limit.
    Throttled,
    /// A passing fault, perhaps after the work was done: repeated a few times, if that is safe.
    Transient,
    /// The credentials were refused: repeated once, with fresh ones.
    Expired,
}

/// An attempt that did not settle the matter.
struct Setback {
    cause: String,
    /// Attempts in all that such a setback allows.
    most_attempts: usize,
    may_have_worked: bool,
    retry_after: Option<Duration>,
}

impl Http {
    /// Returns the cloud's final reply, which may be a refusal. A failure after a write that may
    /// have taken effect has the kind `Uncertain`. Ctrl-C never drops a write in flight.
    pub async fn send(&self, op: &Op, dialect: &dyn Dialect, request: Request) -> Result<Reply> {
        let mut may_have_worked = false;
        let sent = self
            .persist(op, dialect, &request, &mut may_have_worked)
            .await;
        sent.map_err(|mut error| {
            if may_have_worked && request.repeat != Repeat::Read {
                error.kind = ErrorKind::Uncertain;
            }
            error
        })
    }

    async fn persist(
        &self,
        op: &Op,
        dialect: &dyn Dialect,
        request: &Request,
        may_have_worked: &mut bool,
    ) -> Result<Reply> {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_delay(LONGEST_PAUSE);
        let mut pauses = pauses.with_jitter().without_max_times().build();
        let (target, mut failures, mut renewed) = (request.target(), 0, false);
        loop {
            let setback = match self.attempt(op, dialect, request).await? {
                Err(broken) => Setback::broken(&broken, self.timeout()),
                Ok(reply) if reply.status.is_redirection() => {
                    return Err(redirected(&target, &reply));
                }
                Ok(reply) => match verdict(dialect, request, &reply) {
                    Verdict::Expired if !std::mem::replace(&mut renewed, true) => {
                        dialect.forget_credentials().await;
                        continue;
                    }
                    // A repeat that is locked out says nothing of what the first request did.
                    verdict if *may_have_worked && is_lockout(request, &reply, verdict) => {
                        let cause = dialect.explain(&reply);
                        return Err(Error::failed(format!(
                            "{target} got no clear answer, and its repeat was refused: {}. Check the credentials.",
                            cause.trim_end_matches('.')
                        )));
                    }
                    Verdict::Final | Verdict::Expired => return Ok(reply),
                    verdict => Setback::refused(dialect, &reply, verdict),
                },
            };
            *may_have_worked |= setback.may_have_worked;
            failures += usize::from(setback.most_attempts != usize::MAX);
            let failed = format!("{target} failed: {}.", setback.cause.trim_end_matches('.'));
            let pause = pauses
                .next()
                .unwrap_or(LONGEST_PAUSE)
                .max(setback.retry_after.unwrap_or_default());
            let is_unsafe = setback.may_have_worked && request.repeat == Repeat::Never;
            if is_unsafe || failures >= setback.most_attempts {
                if let Some(pause) = setback.retry_after.filter(|_| is_unsafe) {
                    // The caller's next step is to look for the outcome, on the same service.
                    op.sleep(&target, pause)
                        .await
                        .map_err(|ended| ended.and(&failed))?;
                }
                return Err(Error::new(ErrorKind::Unavailable, failed));
            }
            tracing::warn!(pause_ms = pause.as_millis(), "{failed} Trying again.");
            op.sleep("the cloud to take a request", pause)
                .await
                .map_err(|ended| ended.and(&failed))?;
        }
    }

    async fn attempt(
        &self,
        op: &Op,
        dialect: &dyn Dialect,
        request: &Request,
    ) -> Result<Result<Reply, Broken>> {
        let client = self.client(&request.url)?;
        let mut request = request.clone();
        op.race("a turn under the rate limit", self.admission(&request.url))
            .await?;
        op.race("credentials", dialect.authorize(op, &mut request))
            .await??;
        let exchange = self.exchange(client, &request);
        match request.repeat {
            Repeat::Read => {
                op.race(&format!("the reply to {}", request.target()), exchange)
                    .await
            }
            Repeat::Safe | Repeat::Never => Ok(exchange.await),
        }
    }
}

fn verdict(dialect: &dyn Dialect, request: &Request, reply: &Reply) -> Verdict {
    if !reply.status.is_success() {
        return dialect.judge(reply);
    }
    let is_empty_receipt = reply.body.trim_ascii().is_empty() && request.repeat != Repeat::Read;
    if reply.json.is_object() || is_empty_receipt || !dialect.speaks_json() {
        Verdict::Final
    } else {
        Verdict::Transient
    }
}

fn is_lockout(request: &Request, reply: &Reply, verdict: Verdict) -> bool {
    let is_denied = verdict == Verdict::Final && reply.status == StatusCode::FORBIDDEN;
    request.repeat != Repeat::Read && (verdict == Verdict::Expired || is_denied)
}

fn redirected(target: &str, reply: &Reply) -> Error {
    let location = reply
        .headers
        .get(LOCATION)
        .and_then(|location| location.to_str().ok());
    let location = location
        .and_then(|url| url.split('?').next())
        .unwrap_or("nowhere");
    Error::failed(format!(
        "{target} was redirected to {location} (HTTP {}), where credentials are not sent. \
         Check the host or endpoint, and whether a proxy or a private network is in the way.",
        reply.status.as_u16()
    ))
}

impl Setback {
    fn broken(broken: &Broken, timeout: Duration) -> Self {
        let (most_attempts, may_have_worked) = match broken {
            // Most often a mistyped host, which should not take long to report.
            Broken::Unreachable(_) => (4, false),
            Broken::Dropped(_) => (8, true),
            Broken::Stalled => (3, true),
            Broken::Oversized => (1, true),
        };
        Self {
            cause: broken.describe(timeout),
            most_attempts,
            may_have_worked,
            retry_after: None,
        }
    }

    fn refused(dialect: &dyn Dialect, reply: &Reply, verdict: Verdict) -> Self {
        let (cause, most_attempts) = match verdict {
            // The body is not quoted: a cut-off reply may hold secrets that we have never seen.
            _ if reply.status.is_success() => ("the reply is not a JSON object".to_owned(), 4),
            Verdict::Throttled => (dialect.explain(reply), usize::MAX),
            _ => (dialect.explain(reply), 8),
        };
        let may_have_worked = verdict != Verdict::Throttled;
        Self {
            cause,
            most_attempts,
            may_have_worked,
            retry_after: reply.retry_after(),
        }
    }
}
