//! Keeps calls within EMR's quotas, which a whole account shares in each region.
//!
//! An account's quotas may have been raised, so only polls are paced until EMR throttles a call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep};

pub const LIST_FLEETS: &str = "ListInstanceFleets";
pub const LIST_GROUPS: &str = "ListInstanceGroups";
pub const DESCRIBE: &str = "DescribeCluster";

/// What a poll leaves for the calls that cannot wait: ours, and everyone else's in the account.
const SPARE: f64 = 2.0;
/// Polls of one fleet that go at once, unless EMR has throttled us. With the list before a write,
/// they leave one call of a burst.
const QUICK_POLLS: usize = 3;
/// After this many good replies in a row, paced calls try a higher rate.
const PROOF_OF_ROOM: u32 = 8;

/// A call's published burst, and the seconds in which it earns one more.
fn published_limit(operation: &str) -> (f64, u64) {
    match operation {
        DESCRIBE | LIST_GROUPS | "ListBootstrapActions" => (10.0, 1),
        "ListClusters" => (20.0, 2),
        "RunJobFlow" | "TerminateJobFlows" | "ListSteps" | "AddJobFlowSteps" | "ModifyCluster" => {
            (10.0, 2)
        }
        _ if operation.starts_with("Set") => (5.0, 5),
        _ => (5.0, 2),
    }
}

#[derive(Default)]
pub struct Quotas(Mutex<BTreeMap<(String, String), Arc<Quota>>>);

impl Quotas {
    pub fn of(&self, region: &str, operation: &str) -> Arc<Quota> {
        let (burst, seconds) = published_limit(operation);
        let full = || Quota {
            bucket: Bucket::full(burst, Duration::from_secs(seconds)).into(),
            calls: Default::default(),
            polls: Default::default(),
        };
        let mut quotas = self.0.lock();
        let quota = quotas.entry((region.to_owned(), operation.to_owned()));
        quota.or_insert_with(|| full().into()).clone()
    }
}

/// Our copy of one region's token bucket for one call.
pub struct Quota {
    bucket: Mutex<Bucket>,
    /// Each queue is served in order, so that no resource starves.
    calls: tokio::sync::Mutex<()>,
    polls: tokio::sync::Mutex<()>,
}

impl Quota {
    /// Waits until a request may go, and counts it.
    pub async fn admit(&self) {
        let _first_in_line = self.calls.lock().await;
        self.sleep_while(Bucket::pause_before_call).await;
        self.bucket().spend();
    }

    /// Waits until a token can be spared. The poll must be sent before its caller next waits.
    pub async fn await_room_for_poll(&self, earlier_polls: usize) {
        if earlier_polls < QUICK_POLLS && !self.bucket().was_throttled {
            return;
        }
        let _first_in_line = self.polls.lock().await;
        self.sleep_while(Bucket::pause_before_poll).await;
    }

    pub fn note_reply(&self, is_throttled: bool) {
        match is_throttled {
            true => self.bucket().note_throttle(),
            false => self.bucket().note_answer(),
        }
    }

    async fn sleep_while(&self, next_pause: fn(&Bucket) -> Option<Duration>) {
        loop {
            let Some(pause) = next_pause(&self.bucket()) else {
                return;
            };
            sleep(pause).await;
        }
    }

    fn bucket(&self) -> MutexGuard<'_, Bucket> {
        let mut bucket = self.bucket.lock();
        bucket.refill(Instant::now());
        bucket
    }
}

struct Bucket {
    burst: f64,
    published_refill: Duration,
    /// Shorter than the published time if the account has proved to allow more.
    refill: Duration,
    tokens: f64,
    /// What the published rate leaves after the calls that EMR has answered.
    assured_tokens: f64,
    filled_at: Instant,
    was_throttled: bool,
    good_replies_in_a_row: u32,
}

impl Bucket {
    fn full(burst: f64, refill: Duration) -> Self {
        Self {
            burst,
            published_refill: refill,
            refill,
            tokens: burst,
            assured_tokens: burst,
            filled_at: Instant::now(),
            was_throttled: false,
            good_replies_in_a_row: 0,
        }
    }

    fn refill(&mut self, now: Instant) {
        let earned = |refill| (now - self.filled_at).div_duration_f64(refill);
        self.tokens = self.burst.min(self.tokens + earned(self.refill));
        self.assured_tokens = (self.assured_tokens + earned(self.published_refill)).min(self.burst);
        self.filled_at = now;
    }

    /// EMR charges nothing for a call that it turns away, so there is never a debt.
    fn spend(&mut self) {
        self.tokens = (self.tokens - 1.0).max(0.0);
    }

    fn note_answer(&mut self) {
        self.assured_tokens = (self.assured_tokens - 1.0).max(0.0);
        if self.was_throttled {
            self.good_replies_in_a_row = self.good_replies_in_a_row.saturating_add(1);
            // A bucket with tokens to spare holds nothing back, so its replies prove nothing.
            if self.good_replies_in_a_row > PROOF_OF_ROOM && self.tokens < 1.0 {
                self.refill = self.refill.mul_f64(0.8).max(self.published_refill / 100);
            }
        }
    }

    /// A call that came too early loses nothing of the next token. If one was due, others have it.
    fn note_throttle(&mut self) {
        if self.assured_tokens >= 1.0 {
            self.assured_tokens = 0.0;
        }
        self.tokens = self.assured_tokens;
        self.was_throttled = true;
        self.good_replies_in_a_row = 0;
        self.refill = self.published_refill.min(self.refill * 2);
    }

    fn pause_before_call(&self) -> Option<Duration> {
        self.time_until(1.0).filter(|_| self.was_throttled)
    }

    fn pause_before_poll(&self) -> Option<Duration> {
        self.time_until(SPARE + 1.0)
    }

    fn time_until(&self, tokens: f64) -> Option<Duration> {
        let lacking = tokens - self.tokens;
        // Rounding must not leave a wait too short to earn anything.
        (lacking > 1e-6).then(|| self.refill.mul_f64(lacking))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFILL: Duration = Duration::from_secs(2);

    #[test]
    fn a_poll_leaves_two_tokens_and_other_lists_may_take_them() {
        let mut bucket = Bucket::full(5.0, REFILL);
        let polls = [(); 4].map(|()| {
            let pause = bucket.pause_before_poll();
            bucket.spend();
            pause
        });
        assert_eq!(polls, [None, None, None, Some(REFILL)]);

        (0..10).for_each(|_| bucket.spend());
        assert_eq!(bucket.pause_before_call(), None);
        assert_eq!(bucket.pause_before_poll(), Some(3 * REFILL));

        bucket.refill(bucket.filled_at + 3 * REFILL);
        assert_eq!(bucket.pause_before_poll(), None);
    }

    #[test]
    fn a_throttled_call_waits_only_for_the_rest_of_its_token() {
        let pause_after = |answered| {
            let mut bucket = Bucket::full(5.0, REFILL);
            for _ in 0..answered {
                bucket.spend();
                bucket.note_answer();
            }
            bucket.refill(bucket.filled_at + REFILL * 3 / 4);
            bucket.spend();
            bucket.note_throttle();
            bucket.pause_before_call()
        };
        assert_eq!(pause_after(5), Some(REFILL / 4));
        // Someone else has taken the rest, at a time that we cannot know.
        assert_eq!(pause_after(2), Some(REFILL));
    }

    /// 200 calls on a simulated clock, against an account that earns one in `refill`. Gives their
    /// time over the least possible, and how many more were throttled.
    fn calls_against(refill: Duration) -> (f64, u32) {
        let (mut account, mut ours) = (Bucket::full(5.0, refill), Bucket::full(5.0, REFILL));
        let start = ours.filled_at;
        let (mut now, mut answered, mut throttled) = (start, 0, 0);
        while answered < 200 {
            now += ours.pause_before_call().unwrap_or(Duration::from_millis(1));
            ours.refill(now);
            account.refill(now);
            ours.spend();
            if account.time_until(1.0).is_some() {
                ours.note_throttle();
                throttled += 1;
            } else {
                ours.note_answer();
                account.spend();
                answered += 1;
            }
        }
        ((now - start).div_duration_f64(refill * 195), throttled)
    }

    #[test]
    fn the_published_quota_is_used_up_with_few_refusals() {
        let (slowness, throttled) = calls_against(REFILL);
        assert!(slowness < 1.05 && throttled < 25, "{slowness} {throttled}");
    }

    #[test]
    fn a_raised_quota_is_found() {
        let (slowness, throttled) = calls_against(REFILL / 5);
        assert!(slowness < 1.4 && throttled < 35, "{slowness} {throttled}");
    }
}
