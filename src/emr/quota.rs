//! Keeps polls within the quotas of the calls that they repeat, which a whole account shares in each region.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep};

pub const LIST_FLEETS: &str = "ListInstanceFleets";
pub const LIST_GROUPS: &str = "ListInstanceGroups";
pub const DESCRIBE: &str = "DescribeCluster";

/// Each call's burst, and the time in which it earns one more.
const LIMITS: [(&str, f64, Duration); 3] = [
    (LIST_FLEETS, 5.0, Duration::from_secs(2)),
    (LIST_GROUPS, 10.0, Duration::from_secs(1)),
    (DESCRIBE, 10.0, Duration::from_secs(1)),
];
/// What a poll leaves for the lists that cannot wait: ours, and everyone else's in the account.
const SPARE: f64 = 2.0;
/// Polls of one fleet that go at once, unless EMR has throttled us. With the list before a write
/// and the one after the wait, they fill one burst.
const QUICK_POLLS: usize = 3;

#[derive(Default)]
pub struct Quotas(Mutex<BTreeMap<(String, &'static str), Arc<Quota>>>);

impl Quotas {
    /// `None` for a call that nothing polls.
    pub fn of(&self, region: &str, operation: &str) -> Option<Arc<Quota>> {
        let (call, burst, refill) = LIMITS.into_iter().find(|limit| limit.0 == operation)?;
        let full = || Quota {
            bucket: Bucket::full(burst, refill).into(),
            queue: Default::default(),
        };
        let mut quotas = self.0.lock();
        let quota = quotas.entry((region.to_owned(), call));
        Some(quota.or_insert_with(|| full().into()).clone())
    }
}

/// Our copy of one region's token bucket for one call.
pub struct Quota {
    bucket: Mutex<Bucket>,
    /// Serves waiting polls in order, so that no fleet starves.
    queue: tokio::sync::Mutex<()>,
}

impl Quota {
    /// Counts a call.
    pub fn spend(&self) {
        self.bucket().spend();
    }

    /// Waits for a poll's turn. The caller must count its call before it next waits.
    pub async fn take_turn(&self, earlier_polls: usize) {
        if earlier_polls < QUICK_POLLS && !self.bucket().was_throttled {
            return;
        }
        let _first_in_line = self.queue.lock().await;
        loop {
            let Some(pause) = self.bucket().pause_before_poll() else {
                return;
            };
            sleep(pause).await;
        }
    }

    pub fn note_throttling(&self) {
        let mut bucket = self.bucket();
        bucket.tokens = 0.0;
        bucket.was_throttled = true;
    }

    fn bucket(&self) -> MutexGuard<'_, Bucket> {
        let mut bucket = self.bucket.lock();
        bucket.refill(Instant::now());
        bucket
    }
}

struct Bucket {
    burst: f64,
    refill: Duration,
    tokens: f64,
    filled_at: Instant,
    was_throttled: bool,
}

impl Bucket {
    fn full(burst: f64, refill: Duration) -> Self {
        Self {
            burst,
            refill,
            tokens: burst,
            filled_at: Instant::now(),
            was_throttled: false,
        }
    }

    fn refill(&mut self, now: Instant) {
        let earned = (now - self.filled_at).div_duration_f64(self.refill);
        self.tokens = self.burst.min(self.tokens + earned);
        self.filled_at = now;
    }

    /// EMR charges nothing for a call that it turns away, so there is never a debt.
    fn spend(&mut self) {
        self.tokens = (self.tokens - 1.0).max(0.0);
    }

    /// How long it will be until a token can be spared.
    fn pause_before_poll(&self) -> Option<Duration> {
        let lacking = SPARE + 1.0 - self.tokens;
        (lacking > 0.0).then(|| self.refill.mul_f64(lacking))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_poll_leaves_two_tokens_and_other_lists_may_take_them() {
        const REFILL: Duration = Duration::from_secs(2);
        let mut bucket = Bucket::full(5.0, REFILL);
        let polls = [(); 4].map(|()| {
            let pause = bucket.pause_before_poll();
            bucket.spend();
            pause
        });
        assert_eq!(polls, [None, None, None, Some(REFILL)]);

        (0..10).for_each(|_| bucket.spend());
        assert_eq!(bucket.pause_before_poll(), Some(3 * REFILL));

        bucket.refill(bucket.filled_at + 3 * REFILL);
        assert_eq!(bucket.pause_before_poll(), None);
    }
}
