//! Starting, stopping and restarting a cluster.
//!
//! In the wrong state these routes succeed and do nothing, and a read may not show them at once.
//! So the cluster is read before each request, and watched for a sign of it afterwards.

use parking_lot::Mutex;
use serde_json::json;
use tokio::time::Instant;

use super::api::{self, Details, State};
use super::wait;
use crate::databricks::client::{Api, WriteApi};
use crate::databricks::error::ApiError;
use crate::engine::{Error, ErrorKind, Poll, Result, RunState};
use crate::transport::Repeat;

/// How often a request is sent that is refused as untimely, or that gets no answer.
const MOST_SENDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Start,
    Stop,
    Restart,
}

/// The requests so far that are not known to have worked.
#[derive(Default)]
struct Failures {
    count: usize,
    /// The cluster just before the last one that may yet take effect.
    unanswered: Option<Details>,
}

impl From<RunState> for Switch {
    fn from(goal: RunState) -> Self {
        match goal {
            RunState::Running => Self::Start,
            RunState::Stopped => Self::Stop,
        }
    }
}

impl Switch {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Restart => "restart",
        }
    }

    /// Waits out other work, sends the request if it is needed, and waits for its result.
    pub async fn run(self, api: &WriteApi<'_>, id: &str) -> Result<()> {
        let (failures, what) = (Mutex::default(), format!("cluster {id} to {}", self.verb()));
        let attempt = || self.attempt(api, id, &failures);
        let cluster = api.op.retry(&what, wait::PACE, attempt).await?;
        let state = cluster.text("state");
        api.op.report_progress(format!("Cluster {id} is {state}."));
        Ok(())
    }

    async fn attempt(
        self,
        api: &WriteApi<'_>,
        id: &str,
        failures: &Mutex<Failures>,
    ) -> Result<Poll<Details>> {
        let cluster = wait::seen(api, id).await?;
        let unanswered = failures.lock().unanswered.clone();
        if let Some(before) = unanswered.filter(|before| self.shows(before, &cluster)) {
            return self.result(api, &before).await;
        }
        match (self, cluster.state()) {
            (Self::Start, State::Running) | (Self::Stop, State::Stopped) => {
                return Ok(Poll::Done(cluster));
            }
            (Self::Restart, State::Stopped) => {
                return Err(Error::failed(format!(
                    "Cluster {id} is {}, and only a running cluster can restart. It is left \
                     stopped. To start it, use databricks_cluster_start.",
                    cluster.text("state")
                )));
            }
            (_, State::Running | State::Stopped) => {}
            _ => return Ok(Poll::Pending(cluster.status())),
        }
        let Err(error) = self.send(api, id).await else {
            let outcome = self.result(api, &cluster).await?;
            // A request that seems to have been ignored may only be slow to show.
            let mut failures = failures.lock();
            failures.count += 1;
            failures.unanswered = Some(cluster);
            return match outcome {
                Poll::Pending(why) if failures.count >= MOST_SENDS => Err(Error::failed(why)),
                outcome => Ok(outcome),
            };
        };
        let mut failures = failures.lock();
        failures.count += 1;
        match &error {
            _ if failures.count >= MOST_SENDS => return Err(error.into()),
            // Other work has begun since we looked.
            _ if error.is_cluster_busy() => {}
            ApiError::Other(lost) if lost.kind == ErrorKind::Uncertain => {
                failures.unanswered = Some(cluster);
            }
            _ => return Err(error.into()),
        }
        Ok(Poll::Pending(format!("The last attempt failed: {error}")))
    }

    async fn send(self, api: &WriteApi<'_>, id: &str) -> Result<(), ApiError> {
        let (route, repeat) = match self {
            // A blind repeat could follow a start that has already failed.
            Self::Start => ("start", Repeat::Never),
            Self::Stop => ("delete", Repeat::Safe),
            Self::Restart => ("restart", Repeat::Never),
        };
        api::post(api, route, &json!({"cluster_id": id}), repeat).await?;
        let taken = format!("Asked Databricks to {} cluster {id}.", self.verb());
        api.op.report_progress(taken);
        Ok(())
    }

    /// Whether Databricks has acted on a request that was sent when the cluster was as `before`.
    fn shows(self, before: &Details, now: &Details) -> bool {
        let is_new = |member: &str| !now.0[member].is_null() && now.0[member] != before.0[member];
        match (self, now.state()) {
            (Self::Start, State::Stopped) => {
                is_new("terminated_time") || is_new("termination_reason")
            }
            (Self::Restart, State::Running | State::Resizing) => {
                now.boot_marks() != before.boot_marks()
            }
            (Self::Start | Self::Restart, _) => true,
            (Self::Stop, state) => state.is_down(),
        }
    }

    /// Pending if the request has to be sent again.
    async fn result(self, api: &Api<'_>, before: &Details) -> Result<Poll<Details>> {
        let (id, verb) = (before.id(), self.verb());
        let patience = Instant::now() + wait::CHANGE_SHOWS_WITHIN;
        let (mut has_begun, mut met_a_resize) = (false, false);
        let is_over = |now: &Details| {
            has_begun |= self.shows(before, now);
            met_a_resize |= self == Self::Restart && now.state() == State::Resizing;
            now.state().is_at_rest() && (has_begun || met_a_resize || Instant::now() > patience)
        };
        let cluster = wait::until(api, id, &format!("to {verb}"), is_over).await?;
        let state = cluster.text("state");
        match (self, has_begun, cluster.state()) {
            (_, false, _) if met_a_resize => Ok(Poll::Pending(
                "A resize began first, so Databricks ignored the request.".into(),
            )),
            (_, false, _) => Err(Error::failed(format!(
                "Databricks took the request to {verb} cluster {id}, but the cluster is still \
                 {state} and shows no sign of it. Check its event log, and try again."
            ))),
            (Self::Stop, _, State::Stopped) => Ok(Poll::Done(cluster)),
            (Self::Stop, ..) => Err(Error::failed(format!(
                "Cluster {id} began to stop, and is {state} again. A job or a user may have \
                 started it: check its event log."
            ))),
            _ => wait::running(&cluster).map(|()| Poll::Done(cluster)),
        }
    }
}
