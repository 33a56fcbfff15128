//! Faults, and the rules that pick the requests which suffer them.

use std::sync::mpsc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Exchange, Reply, Request};

#[derive(Clone, Debug)]
pub enum Fault {
    /// This reply, and no work is done.
    Reply(Reply),
    /// The reply that this function makes of the request, and no work is done.
    Answer(fn(&Request) -> Reply),
    /// The cloud's throttling error, with `Retry-After` in seconds.
    Throttled { retry_after: u64 },
    /// The cloud's 503, and no work is done.
    Unavailable,
    /// The cloud's 503, although the work was done.
    UnavailableAfterWork,
    /// The work is done and the connection closes without a reply.
    LostReply,
    /// The work is done and the connection closes halfway through the reply.
    TruncatedReply,
    /// The work is done and a gateway's HTML page comes back, with status 200.
    NotJson,
    /// The cloud's error for expired credentials, and no work is done.
    ExpiredToken,
    /// A pause. The work is done even if the client has given up by then.
    Stall(Moment, Duration),
}

/// Where a request pauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    BeforeWork,
    AfterWork,
}

/// Picks requests: by default only the next one that matches.
#[derive(Clone, Debug)]
pub struct When {
    matcher: Matcher,
    first: usize,
    times: usize,
    stride: usize,
}

#[derive(Clone, Debug)]
enum Matcher {
    Any,
    Write,
    Operation(String),
    Path(String),
}

impl When {
    pub fn any() -> Self {
        Self::matching(Matcher::Any)
    }

    pub fn write() -> Self {
        Self::matching(Matcher::Write)
    }

    /// Requests with exactly this [`super::Cloud::operation`].
    pub fn operation(name: &str) -> Self {
        Self::matching(Matcher::Operation(name.into()))
    }

    /// Requests whose path holds this text.
    pub fn path(part: &str) -> Self {
        Self::matching(Matcher::Path(part.into()))
    }

    fn matching(matcher: Matcher) -> Self {
        Self {
            matcher,
            first: 1,
            times: 1,
            stride: 1,
        }
    }

    /// Begins at the nth match from now, counting from 1.
    pub fn nth(self, first: usize) -> Self {
        Self { first, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    /// Every nth match, without end.
    pub fn every(self, stride: usize) -> Self {
        let stride = stride.max(1);
        Self { stride, ..self }.nth(stride).always()
    }

    fn matches(&self, exchange: &Exchange) -> bool {
        match &self.matcher {
            Matcher::Any => true,
            Matcher::Write => exchange.is_write,
            Matcher::Operation(name) => exchange.operation == *name,
            Matcher::Path(part) => exchange.request.path.contains(part),
        }
    }

    fn picks(&self, nth_match: usize) -> bool {
        let Some(since_first) = nth_match.checked_sub(self.first) else {
            return false;
        };
        since_first.is_multiple_of(self.stride) && since_first / self.stride < self.times
    }
}

/// Holds requests, so that a test can act at an exact point without timing. Dropping releases it.
pub struct Gate {
    arrivals: mpsc::Receiver<()>,
    released: CancellationToken,
}

impl Gate {
    const PATIENCE: Duration = Duration::from_secs(120);

    /// Blocks until one more request is held.
    ///
    /// # Panics
    /// If none arrives within two minutes.
    pub fn wait_for_request(&self) {
        self.arrivals
            .recv_timeout(Self::PATIENCE)
            .expect("no request reached the gate");
    }

    pub fn release(self) {}
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.released.cancel();
    }
}

/// The server's side of a [`Gate`].
#[derive(Clone)]
pub(super) struct Hold {
    arrivals: mpsc::Sender<()>,
    released: CancellationToken,
}

#[derive(Clone)]
pub(super) enum Effect {
    Fault(Fault),
    Hold(Moment, Hold),
}

impl Effect {
    /// Waits, if this effect pauses requests at `moment`.
    pub async fn pause(&self, moment: Moment) {
        match self {
            Self::Fault(Fault::Stall(at, duration)) if *at == moment => {
                tokio::time::sleep(*duration).await;
            }
            Self::Hold(at, hold) if *at == moment && hold.arrivals.send(()).is_ok() => {
                hold.released.cancelled().await;
            }
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Faults(Vec<Rule>);

struct Rule {
    when: When,
    effect: Effect,
    matches_seen: usize,
}

impl Faults {
    pub fn add(&mut self, when: When, fault: Fault) {
        self.push(when, Effect::Fault(fault));
    }

    pub fn add_gate(&mut self, when: When, moment: Moment) -> Gate {
        let (sender, arrivals) = mpsc::channel();
        let released = CancellationToken::new();
        let hold = Hold {
            arrivals: sender,
            released: released.clone(),
        };
        self.push(when, Effect::Hold(moment, hold));
        Gate { arrivals, released }
    }

    fn push(&mut self, when: When, effect: Effect) {
        self.0.push(Rule {
            when,
            effect,
            matches_seen: 0,
        });
    }

    /// Counts the request against every rule, and gives the effect of the first that picks it.
    pub fn effect_on(&mut self, exchange: &Exchange) -> Option<Effect> {
        let mut effect = None;
        for rule in self.0.iter_mut().filter(|rule| rule.when.matches(exchange)) {
            rule.matches_seen += 1;
            if effect.is_none() && rule.when.picks(rule.matches_seen) {
                effect = Some(rule.effect.clone());
            }
        }
        effect
    }
}
