//! Sends a request until the cloud has really answered, repeating it only where that is safe.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::StatusCode;
use reqwest::header::LOCATION;

use super::http::NetworkError;
use super::{Http, Options, Repeat, Reply, Request};
use crate::engine::{Error, ErrorKind, Op, Result, WriteOp};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// Jitter stretches each pause to as much as twice its length.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a request is repeated after faults that may be its own doing, such as a 500.
const PASSING_FAULT_LIMIT: Duration = Duration::from_secs(30);

/// How one API logs in and reports trouble.
#[async_trait]
pub trait ApiProtocol: Sync {
    /// Waits until the API's quota has room. It runs before every attempt.
    async fn await_turn(&self) {}

    /// Hears of every reply, so as to learn how much room the quota has.
    fn note_reply(&self, _is_throttled: bool) {}

    /// Adds credentials. It runs before every attempt, so a signature is always fresh.
    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()>;

    /// Whether the reply is an error. An API may send one under any status.
    fn is_refusal(&self, reply: &Reply) -> bool {
        !reply.status.is_success()
    }

    /// Judges such a reply.
    fn classify(&self, reply: &Reply) -> ReplyClass;

    /// The cloud's own reason and code in such a reply.
    fn explain(&self, reply: &Reply) -> String;

    /// Drops cached credentials, after the verdict `Expired`.
    fn forget_credentials(&self) {}

    /// Whether a successful reply must hold a JSON object. An empty body passes for a write.
    fn speaks_json(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyClass {
    /// The cloud's answer, for the caller to interpret.
    Final,
    /// Turned away before any work: any request is repeated, until the time limit.
    Throttled,
    /// A passing fault, perhaps after the work was done: repeated for a while, if that is safe.
    Transient,
    /// The credentials were refused: repeated once, with fresh ones.
    Expired,
}

/// An attempt that did not settle the matter.
struct FailedAttempt {
    cause: String,
    patience: Patience,
    may_have_worked: bool,
    retry_after: Option<Duration>,
}

/// For how long a kind of setback is borne.
#[derive(Clone, Copy)]
enum Patience {
    /// For what is slow to fail, or most often a mistake.
    Attempts(usize),
    Time(Duration),
    Endless,
}

/// One request through all its attempts.
struct Delivery {
    request: Request,
    /// `None` for a read.
    repeat: Option<Repeat>,
    may_have_worked: bool,
}

impl Delivery {
    fn new(request: Request, repeat: Option<Repeat>) -> Self {
        Self {
            request,
            repeat,
            may_have_worked: false,
        }
    }

    fn is_write(&self) -> bool {
        self.repeat.is_some()
    }
}

impl Http {
    /// Sends a request that changes nothing, whatever its method: a login, a list or a poll.
    /// Returns the cloud's final reply, which may be a refusal.
    pub async fn read(
        &self,
        op: &Op,
        protocol: &dyn ApiProtocol,
        request: Request,
    ) -> Result<Reply> {
        let mut delivery = Delivery::new(request, None);
        let reply = self.persist(op, protocol, &mut delivery).await?;
        if let Some(transcript) = op.transcript().filter(|it| it.wants(reply.status)) {
            transcript.add(delivery.request.answered(&reply));
        }
        Ok(reply)
    }

    /// Returns the cloud's final reply, which may be a refusal. A failure after an attempt that may
    /// have taken effect has the kind `Uncertain`. Ctrl-C never drops a write in flight.
    pub async fn write(
        &self,
        op: &WriteOp,
        protocol: &dyn ApiProtocol,
        repeat: Repeat,
        request: Request,
    ) -> Result<Reply> {
        op.require_writable()?;
        let mut delivery = Delivery::new(request, Some(repeat));
        let sent = self.persist(op, protocol, &mut delivery).await;
        sent.map_err(|mut error| {
            if delivery.may_have_worked {
                error.kind = ErrorKind::Uncertain;
            }
            error
        })
    }

    async fn persist(
        &self,
        op: &Op,
        protocol: &dyn ApiProtocol,
        delivery: &mut Delivery,
    ) -> Result<Reply> {
        if !op.module().is_empty()
            && let Ok(agent) = format!("{} {}", self.options().user_agent, op.module()).parse()
        {
            let headers = &mut delivery.request.headers;
            headers.insert(http::header::USER_AGENT, agent);
        }
        let pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_delay(LONGEST_PAUSE);
        let mut pauses = pauses.with_jitter().without_max_times().build();
        let (target, mut failures, mut renewed) = (delivery.request.target(), 0, false);
        let mut first_failure = None;
        loop {
            let setback = match self.attempt(op, protocol, delivery).await? {
                Err(broken) => FailedAttempt::broken(&broken, self.options()),
                Ok(reply) if reply.status.is_redirection() => {
                    return Err(redirected(&target, &reply));
                }
                Ok(reply) => match verdict(protocol, delivery, &reply) {
                    ReplyClass::Expired if !std::mem::replace(&mut renewed, true) => {
                        protocol.forget_credentials();
                        continue;
                    }
                    // A repeat that is locked out says nothing of what the first request did.
                    verdict if is_lockout(delivery, &reply, verdict) => {
                        let cause = protocol.explain(&reply);
                        return Err(Error::failed(format!(
                            "{target} got no clear answer, and its repeat was refused: {}. Check the credentials.",
                            cause.trim_end_matches('.')
                        )));
                    }
                    ReplyClass::Final | ReplyClass::Expired => return Ok(reply),
                    verdict => FailedAttempt::refused(protocol, &reply, verdict, self.options()),
                },
            };
            delivery.may_have_worked |= setback.may_have_worked;
            let is_spent = match setback.patience {
                Patience::Attempts(most) => {
                    failures += 1;
                    failures >= most
                }
                Patience::Time(limit) => {
                    first_failure.get_or_insert_with(Instant::now).elapsed() >= limit
                }
                Patience::Endless => false,
            };
            let failed = format!("{target} failed: {}.", setback.cause.trim_end_matches('.'));
            let pause = pauses
                .next()
                .unwrap_or(LONGEST_PAUSE)
                .max(setback.retry_after.unwrap_or_default());
            let is_unsafe = setback.may_have_worked && delivery.repeat == Some(Repeat::Never);
            if is_unsafe || is_spent {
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
        protocol: &dyn ApiProtocol,
        delivery: &Delivery,
    ) -> Result<Result<Reply, NetworkError>> {
        let mut request = delivery.request.clone();
        let client = self.client(&request.url)?;
        op.race("a turn under the rate limit", self.admission(&request.url))
            .await?;
        op.race("a turn under the API's quota", protocol.await_turn())
            .await?;
        op.race("credentials", protocol.authorize(op, &mut request))
            .await??;
        let exchange = async {
            let sent = Instant::now();
            let reply = self.exchange(client, &request, delivery.is_write()).await?;
            let is_throttled = verdict(protocol, delivery, &reply) == ReplyClass::Throttled;
            let is_pushback = is_throttled || reply.status == StatusCode::SERVICE_UNAVAILABLE;
            protocol.note_reply(is_throttled);
            self.adapt(sent, is_pushback);
            Ok(reply)
        };
        if delivery.is_write() {
            return Ok(exchange.await);
        }
        op.race(&format!("the reply to {}", request.target()), exchange)
            .await
    }
}

fn verdict(protocol: &dyn ApiProtocol, delivery: &Delivery, reply: &Reply) -> ReplyClass {
    if protocol.is_refusal(reply) {
        return match protocol.classify(reply) {
            // A gateway may send any such status after the service has done the work.
            ReplyClass::Final if delivery.is_write() && reply.status.is_server_error() => {
                ReplyClass::Transient
            }
            verdict => verdict,
        };
    }
    let is_empty_receipt = reply.body.trim_ascii().is_empty() && delivery.is_write();
    if reply.json.is_object() || is_empty_receipt || !protocol.speaks_json() {
        ReplyClass::Final
    } else {
        ReplyClass::Transient
    }
}

fn is_lockout(delivery: &Delivery, reply: &Reply, verdict: ReplyClass) -> bool {
    let is_denied = verdict == ReplyClass::Final && reply.status == StatusCode::FORBIDDEN;
    delivery.is_write() && delivery.may_have_worked && (verdict == ReplyClass::Expired || is_denied)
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

impl FailedAttempt {
    fn broken(broken: &NetworkError, options: &Options) -> Self {
        let (patience, may_have_worked) = match broken {
            // Most often a mistyped host, which should not take long to report.
            NetworkError::Unreachable(_) => (Patience::Attempts(4), false),
            NetworkError::Dropped(_) => (Patience::for_passing_fault(options), true),
            NetworkError::Stalled => (Patience::Attempts(3), true),
            NetworkError::Oversized => (Patience::Attempts(1), true),
        };
        Self {
            cause: broken.describe(options.timeout),
            patience,
            may_have_worked,
            retry_after: None,
        }
    }

    fn refused(
        protocol: &dyn ApiProtocol,
        reply: &Reply,
        verdict: ReplyClass,
        options: &Options,
    ) -> Self {
        let patience = match verdict {
            _ if !protocol.is_refusal(reply) => Patience::Attempts(4),
            ReplyClass::Throttled => Patience::Endless,
            _ if reply.status == StatusCode::SERVICE_UNAVAILABLE => options
                .outage_limit
                .map_or(Patience::Endless, Patience::Time),
            _ => Patience::for_passing_fault(options),
        };
        Self {
            cause: match protocol.is_refusal(reply) {
                true => protocol.explain(reply),
                // The body is not quoted: a cut-off reply may hold secrets that we have never seen.
                false => "the reply is not a JSON object".to_owned(),
            },
            patience,
            may_have_worked: verdict != ReplyClass::Throttled,
            retry_after: reply.retry_after(),
        }
    }
}

impl Patience {
    fn for_passing_fault(options: &Options) -> Self {
        let limit = options.outage_limit.unwrap_or(Duration::MAX);
        Self::Time(limit.min(PASSING_FAULT_LIMIT))
    }
}
