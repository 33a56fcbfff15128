//! Keeps polls within the quota of `ListInstanceFleets`, which a whole account shares in each region.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep};

const BURST: f64 = 5.0;
const REFILL: Duration = Duration::from_secs(2);
/// What a poll leaves for the lists that cannot wait: ours, and everyone else's in the account.
const SPARE: f64 = 2.0;
/// Polls of one fleet that go at once, unless EMR has throttled us. With the list before a write
/// and the one after the wait, they fill one burst.
const QUICK_POLLS: usize = 3;

#[derive(Default)]
pub struct Quotas(Mutex<BTreeMap<String, Arc<Quota>>>);

impl Quotas {
    pub fn of(&self, region: &str) -> Arc<Quota> {
        let mut regions = self.0.lock();
        regions.entry(region.to_owned()).or_default().clone()
    }
}

/// Our copy of one region's token bucket.
#[derive(Default)]
pub struct Quota {
    bucket: Mutex<Bucket>,
    /// Serves waiting polls in order, so that no fleet starves.
    queue: tokio::sync::Mutex<()>,
}

impl Quota {
    /// Counts a list that does not wait.
    pub fn spend(&self) {
        self.bucket().spend();
    }

    /// Waits for a poll's turn, and counts it.
    pub async fn take_turn(&self, earlier_polls: usize) {
        if earlier_polls < QUICK_POLLS && !self.bucket().was_throttled {
            return self.spend();
        }
        let _first_in_line = self.queue.lock().await;
        loop {
            let Some(pause) = self.bucket().spend_on_poll() else {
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
    tokens: f64,
    filled_at: Instant,
    was_throttled: bool,
}

impl Default for Bucket {
    fn default() -> Self {
        Self {
            tokens: BURST,
            filled_at: Instant::now(),
            was_throttled: false,
        }
    }
}

impl Bucket {
    fn refill(&mut self, now: Instant) {
        let earned = (now - self.filled_at).div_duration_f64(REFILL);
        self.tokens = BURST.min(self.tokens + earned);
        self.filled_at = now;
    }

    /// EMR charges nothing for a call that it turns away, so there is never a debt.
    fn spend(&mut self) {
        self.tokens = (self.tokens - 1.0).max(0.0);
    }

    /// Takes a token, or says how long it will be until one can be spared.
    fn spend_on_poll(&mut self) -> Option<Duration> {
        let lacking = SPARE + 1.0 - self.tokens;
        if lacking > 0.0 {
            return Some(REFILL.mul_f64(lacking));
        }
        self.spend();
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_poll_leaves_two_tokens_and_other_lists_may_take_them() {
        let mut bucket = Bucket::default();
        let polls = [(); 4].map(|()| bucket.spend_on_poll());
        assert_eq!(polls, [None, None, None, Some(REFILL)]);

        (0..10).for_each(|_| bucket.spend());
        assert_eq!(bucket.spend_on_poll(), Some(3 * REFILL));

        bucket.refill(bucket.filled_at + 3 * REFILL);
        assert_eq!(bucket.spend_on_poll(), None);
    }
}
