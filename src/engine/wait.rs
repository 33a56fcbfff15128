//! The one polling loop.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::FutureExt;
use tokio::time::Instant;

use super::{Error, ErrorKind, Op, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A wait repeats its progress this often, so that a long one does not look like a hang.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// What one check of a wait found.
#[derive(Debug)]
pub enum Poll<T> {
    Done(T),
    /// How things stand, as a sentence for the log and for the error at a time-out. It may be empty.
    Pending(String),
    /// What a read that lags behind a write would give, such as "not found" for something new.
    /// If it stays so, the wait ends with this error.
    Lagging(Error),
}

/// How a wait is paced.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// Pauses start at 0.1 s, and grow by half each time up to this.
    pub longest_pause: Duration,
    /// For how long [`Poll::Lagging`] is borne.
    pub lag: Duration,
}

impl Op {
    /// Repeats an attempt that the cloud turns away for now. Unlike a wait, it ends at any error.
    pub async fn retry<T, F: Future<Output = Result<Poll<T>>>>(
        &self,
        what: &str,
        pace: Pace,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T> {
        let classify = |outcome| {
            Ok(match outcome {
                Ok(Poll::Done(done)) => Poll::Done(Ok(done)),
                Ok(Poll::Pending(status)) => Poll::Pending(status),
                Ok(Poll::Lagging(error)) => Poll::Lagging(error),
                Err(error) => Poll::Done(Err(error)),
            })
        };
        self.wait_for(what, pace, || attempt().map(Ok), classify)
            .await?
    }

    /// Fetches at once, and then again until `classify` finds it done. An outage does not end the wait,
    /// since the work goes on in the cloud. `what` follows "waiting for".
    pub async fn wait_for<Fetched, T, F: Future<Output = Result<Fetched>>>(
        &self,
        what: &str,
        pace: Pace,
        mut fetch: impl FnMut() -> F,
        mut classify: impl FnMut(Fetched) -> Result<Poll<T>>,
    ) -> Result<T> {
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_factor(1.5)
            .with_max_delay(pace.longest_pause)
            .without_max_times()
            .build();
        let (mut latest, mut lagging_since) = (String::new(), None);
        let mut reported: Option<(String, Instant)> = None;
        let with_latest = |ended: Error, latest: &str| match latest {
            "" => ended,
            latest => ended.and(latest),
        };
        loop {
            match fetch().await.and_then(&mut classify) {
                Ok(Poll::Done(outcome)) => return Ok(outcome),
                Ok(Poll::Pending(status)) => (latest, lagging_since) = (status, None),
                Ok(Poll::Lagging(error)) => {
                    if lagging_since.get_or_insert_with(Instant::now).elapsed() >= pace.lag {
                        return Err(error);
                    }
                }
                Err(error) => match error.kind {
                    ErrorKind::Unavailable => latest = format!("The last check failed: {error}"),
                    ErrorKind::Interrupted | ErrorKind::TimedOut => {
                        return Err(with_latest(self.ended_error(error.kind, what), &latest));
                    }
                    _ => return Err(error),
                },
            }
            let is_old_news = |(status, at): &(String, Instant)| {
                *status == latest && at.elapsed() < LONGEST_SILENCE
            };
            if !reported.as_ref().is_some_and(is_old_news) {
                self.report_progress(format!("Waiting for {what}. {latest}").trim_end().into());
                reported = Some((latest.clone(), Instant::now()));
            }
            let pause = pauses.next().unwrap_or(pace.longest_pause);
            let paused = self.sleep(what, pause).await;
            paused.map_err(|ended| with_latest(ended, &latest))?;
        }
    }
}
