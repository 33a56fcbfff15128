//! A request rate for a service that publishes no limit: it rises while replies are good, and falls
//! at once when the service pushes back.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::time::sleep;

/// Requests a second.
const FIRST_RATE: f64 = 15.0;
const LEAST_RATE: f64 = 2.0;
const MOST_RATE: f64 = 100.0;
/// How many requests may go ahead of their turn, until the service first pushes back.
const BURST: u32 = 4;
/// After a fall, the nth good reply adds n times this. So the rate stays under the limit for long,
/// and still recovers from a refusal that was no limit.
const RECOVERY: f64 = 0.001;
const SECOND: Duration = Duration::from_secs(1);
/// After a fall, nothing is sent for this long. A request's own `Retry-After` may be longer.
const REST: Duration = Duration::from_millis(500);

pub(super) struct Pacer {
    rate: Mutex<Rate>,
    /// Serves requests in order.
    queue: tokio::sync::Mutex<()>,
}

impl Pacer {
    pub fn new() -> Self {
        Self {
            rate: Rate::new(Instant::now()).into(),
            queue: Default::default(),
        }
    }

    pub async fn admit(&self) {
        let _turn = self.queue.lock().await;
        // The rate may fall during a sleep, so each ends with another look.
        while let Some(wait) = self.take_turn() {
            sleep(wait).await;
        }
    }

    fn take_turn(&self) -> Option<Duration> {
        self.rate.lock().take_turn(Instant::now())
    }

    pub fn note_answer(&self) {
        self.rate.lock().rise(Instant::now());
    }

    pub fn note_pushback(&self, sent: Instant) {
        self.rate.lock().fall(sent, Instant::now());
    }
}

struct Rate {
    per_second: f64,
    next_turn: Instant,
    /// When the latest good replies came.
    answered: VecDeque<Instant>,
    /// When the rate last fell, and the good replies since.
    fallen: Option<(Instant, u32)>,
}

impl Rate {
    fn new(now: Instant) -> Self {
        Self {
            per_second: FIRST_RATE,
            next_turn: now,
            answered: VecDeque::new(),
            fallen: None,
        }
    }

    /// `None` if a request may go now. Otherwise, how long until one may.
    fn take_turn(&mut self, now: Instant) -> Option<Duration> {
        let interval = SECOND.div_f64(self.per_second);
        let lead = self.fallen.map_or(interval * BURST, |_| Duration::ZERO);
        let wait = self.next_turn.saturating_duration_since(now + lead);
        if !wait.is_zero() {
            return Some(wait);
        }
        self.next_turn = self.next_turn.max(now) + interval;
        None
    }

    fn rise(&mut self, now: Instant) {
        self.forget_before(now);
        self.answered.push_back(now);
        let step = match &mut self.fallen {
            None => 1.0,
            Some((_, since)) => {
                *since = since.saturating_add(1);
                RECOVERY * f64::from(*since)
            }
        };
        self.per_second = (self.per_second + step).min(MOST_RATE);
    }

    fn fall(&mut self, sent: Instant, now: Instant) {
        // Such a request went at the old rate, and says nothing of the new one.
        if self.fallen.is_some_and(|(at, _)| sent < at) {
            return;
        }
        self.forget_before(now);
        // What the service took in the last second is the best guess at its limit.
        let guess = 0.8 * self.answered.len() as f64;
        let fallen = guess.clamp(0.35 * self.per_second, 0.7 * self.per_second);
        self.per_second = fallen.max(LEAST_RATE);
        self.next_turn = now + REST;
        self.fallen = Some((now, 0));
    }

    fn forget_before(&mut self, now: Instant) {
        self.answered.retain(|at| now - *at < SECOND);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READS: usize = 200;
    const AT_ONCE: usize = 10;
    const LATENCY: Duration = Duration::from_millis(100);

    /// A plan on a simulated clock. `takes` gets the seconds so far, and says whether the service
    /// takes a request. Gives the reads a second, and the share of requests that were refused.
    fn plan(mut takes: impl FnMut(f64) -> bool) -> (f64, f64) {
        let start = Instant::now();
        let (mut rate, mut now) = (Rate::new(start), start);
        let mut in_flight = VecDeque::new();
        let (mut done, mut refused) = (0, 0);
        while done < READS {
            while let Some((sent, is_taken)) =
                in_flight.pop_front_if(|(at, _)| *at + LATENCY <= now)
            {
                if is_taken {
                    done += 1;
                    rate.rise(now);
                } else {
                    refused += 1;
                    rate.fall(sent, now);
                }
            }
            while in_flight.len() < AT_ONCE.min(READS - done) && rate.take_turn(now).is_none() {
                in_flight.push_back((now, takes((now - start).as_secs_f64())));
            }
            now += Duration::from_millis(1);
        }
        let share = f64::from(refused) / (READS as f64 + f64::from(refused));
        (READS as f64 / (now - start).as_secs_f64(), share)
    }

    fn bucket(size: f64) -> impl FnMut(f64) -> bool {
        let (mut tokens, mut then) = (size, 0.0);
        move |now| {
            (tokens, then) = (size.min(tokens + 10.0 * (now - then)), now);
            tokens >= 1.0 && {
                tokens -= 1.0;
                true
            }
        }
    }

    fn window(offset: f64) -> impl FnMut(f64) -> bool {
        let mut seconds = Vec::new();
        move |now| {
            let second = (now + offset) as u32;
            seconds.push(second);
            seconds.iter().filter(|it| **it == second).count() <= 10
        }
    }

    #[test]
    fn good_replies_raise_the_rate() {
        let (rate, _) = plan(|_| true);
        assert!((45.0..MOST_RATE).contains(&rate), "{rate}");
    }

    #[test]
    fn a_limit_of_ten_a_second_is_found_with_few_refusals_however_it_is_counted() {
        let outcomes = [
            plan(bucket(10.0)),
            plan(bucket(20.0)),
            plan(bucket(2.0)),
            plan(window(0.0)),
            plan(window(0.6)),
        ];
        let is_good = |(rate, refused): &(f64, f64)| *rate > 4.0 && *refused < 0.05;
        assert!(outcomes.iter().all(is_good), "{outcomes:?}");
    }

    #[test]
    fn one_stray_refusal_costs_little() {
        let mut is_first = true;
        let (rate, _) = plan(|_| !std::mem::take(&mut is_first));
        assert!(rate > 8.0, "{rate}");
    }
}
