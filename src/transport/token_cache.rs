//! One login that serves many requests.

use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use crate::engine::{ErrorKind, Op, Result};

/// How long before its end a token is renewed. A short-lived one is renewed halfway.
const RENEWAL_MARGIN: Duration = Duration::from_secs(300);
/// Hundreds of resources must not each repeat a refused login.
const REFUSAL_MEMORY: Duration = Duration::from_secs(30);

/// The outcome of the latest login: a token until it is due for renewal, or a refusal for a while.
pub struct TokenCache<T> {
    /// Held during a login, so that requests made together share it.
    turn: tokio::sync::Mutex<()>,
    latest: Mutex<Option<Entry<T>>>,
}

/// What a login gives.
pub struct Issued<T> {
    pub token: T,
    pub expires: Option<SystemTime>,
}

struct Entry<T> {
    outcome: Result<T>,
    stale_at: Option<SystemTime>,
}

impl<T> Default for TokenCache<T> {
    fn default() -> Self {
        Self {
            turn: Default::default(),
            latest: Mutex::default(),
        }
    }
}

impl<T: Clone> TokenCache<T> {
    /// `log_in` is awaited only if it is needed. Ctrl-C and the time limit end it, and also the
    /// wait for another request's login.
    pub async fn get(&self, op: &Op, log_in: impl Future<Output = Result<Issued<T>>>) -> Result<T> {
        let _turn = op.race("credentials", self.turn.lock()).await?;
        if let Some(outcome) = self.fresh() {
            return outcome;
        }
        let issued = op.race("credentials", log_in).await?;
        let now = SystemTime::now();
        let stale_at = match &issued {
            Ok(issued) => issued.expires.map(|expires| renewal_time(now, expires)),
            Err(error) if error.kind == ErrorKind::Failed => Some(now + REFUSAL_MEMORY),
            // An outage, or the end of one operation, says nothing about the next attempt.
            Err(error) => return Err(error.clone()),
        };
        let outcome = issued.map(|issued| issued.token);
        *self.latest() = Some(Entry {
            outcome: outcome.clone(),
            stale_at,
        });
        outcome
    }

    /// Drops the token, after the cloud has refused it. It does not wait for a login under way.
    pub fn forget(&self) {
        self.latest().take_if(|entry| entry.outcome.is_ok());
    }

    fn fresh(&self) -> Option<Result<T>> {
        let latest = self.latest();
        let entry = latest.as_ref()?;
        let is_fresh = entry.stale_at.is_none_or(|at| SystemTime::now() < at);
        is_fresh.then(|| entry.outcome.clone())
    }

    fn latest(&self) -> MutexGuard<'_, Option<Entry<T>>> {
        self.latest.lock()
    }
}

fn renewal_time(now: SystemTime, expires: SystemTime) -> SystemTime {
    let left = expires.duration_since(now).unwrap_or_default();
    expires - RENEWAL_MARGIN.min(left / 2)
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures_util::FutureExt;
    use tokio_util::sync::CancellationToken;

    use super::*;
    use crate::engine::{Call, Error};

    const HOUR: Duration = Duration::from_secs(3600);

    async fn issue(token: u8) -> Result<Issued<u8>> {
        let expires = Some(SystemTime::now() + HOUR);
        Ok(Issued { token, expires })
    }

    #[test]
    fn a_token_is_renewed_five_minutes_early_or_halfway() {
        let now = SystemTime::now();
        let after = |minutes| now + Duration::from_mins(minutes);
        assert_eq!(renewal_time(now, after(60)), after(55));
        assert_eq!(renewal_time(now, after(4)), after(2));
        assert_eq!(renewal_time(after(5), after(4)), after(4));
    }

    #[tokio::test]
    async fn a_token_and_a_refusal_are_remembered_and_an_outage_is_not() {
        let (cache, op) = (TokenCache::default(), Call::default().op(HOUR));
        let fail = async |kind| Err(Error::new(kind, "no"));

        assert!(cache.get(&op, fail(ErrorKind::Unavailable)).await.is_err());
        assert_eq!(cache.get(&op, issue(1)).await.unwrap(), 1);
        assert_eq!(cache.get(&op, issue(2)).await.unwrap(), 1);

        cache.forget();
        assert!(cache.get(&op, fail(ErrorKind::Failed)).await.is_err());
        cache.forget();
        assert_eq!(cache.get(&op, issue(3)).await.unwrap_err().detail, "no");
    }

    #[tokio::test]
    async fn the_wait_for_anothers_login_ends_at_ctrl_c_and_at_the_time_limit() {
        let (cache, patient) = (TokenCache::default(), Call::default().op(HOUR));
        let mut stuck = Box::pin(cache.get(&patient, pending()));
        assert!((&mut stuck).now_or_never().is_none());

        let hurried = Call::default().op(Duration::from_millis(1));
        let ended = cache.get(&hurried, issue(1)).await.unwrap_err();
        assert_eq!(ended.kind, ErrorKind::TimedOut);

        let stop = CancellationToken::new();
        let stopped = Call::new(stop.clone()).op(HOUR);
        let mut waiting = Box::pin(cache.get(&stopped, issue(2)));
        assert!((&mut waiting).now_or_never().is_none());
        stop.cancel();
        assert_eq!(waiting.await.unwrap_err().kind, ErrorKind::Interrupted);

        drop(stuck);
        assert_eq!(cache.get(&patient, issue(3)).await.unwrap(), 3);
    }
}
