//! Carries out a plan by the cheapest route, with at most one restart. A stop comes first and a
//! start last, so that an edit beside either restarts nothing.

use parking_lot::Mutex;
use serde_json::json;

use super::api::{self, Details, State};
use super::libraries::{self, Difference};
use super::power::Switch;
use super::request::{self, ClusterRequest};
use super::spec::Cluster;
use super::{costs, kept, wait};
use crate::databricks::client::WriteApi;
use crate::databricks::error::ApiError;
use crate::engine::{Disruption, ErrorKind, Poll, Result, RunState, Stoppable, Update, run_state};
use crate::model::Cost;
use crate::transport::Repeat;

const MOST_UNANSWERED: usize = 5;

/// The one request, if any, that the cluster itself needs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Nothing,
    Resize,
    Edit,
    Restart,
}

impl Step {
    fn restarts(self, cluster: &Details) -> bool {
        matches!(self, Self::Edit | Self::Restart) && !cluster.state().is_down()
    }
}

pub struct Updater<'a> {
    api: WriteApi<'a>,
    id: &'a str,
    update: &'a Update<Cluster>,
    libraries: Difference,
}

impl<'a> Updater<'a> {
    pub fn new(api: WriteApi<'a>, id: &'a str, update: &'a Update<Cluster>) -> Self {
        let libraries = Difference::between(&update.desired, &update.prior, &update.live);
        Self {
            api,
            id,
            update,
            libraries,
        }
    }

    pub async fn run(&self) -> Result<()> {
        let (api, id, desired) = (&self.api, self.id, &self.update.desired);
        let goal = desired.desired_run_state();
        if goal == Some(RunState::Stopped) {
            self.stop().await?;
        }
        let cluster = match self.step(State::Running) {
            Step::Nothing => wait::seen(api, id).await?,
            _ => self.ready().await?,
        };
        if self.update.changes.affects("is_pinned") {
            api::set_pinned(api, id, desired.is_pinned == Some(true)).await?;
        }
        // Before any restart, which is what unloads them.
        libraries::uninstall(api, id, &self.libraries.removed).await?;
        let (step, before) = self.take_step(cluster).await?;
        if step == Step::Edit {
            kept::note_edit(api.op, &before, desired)?;
        }

        let added = &self.libraries.added;
        let restarts = step.restarts(&before);
        if restarts && (desired.waits() || goal.is_some() || !added.is_empty()) {
            wait::restarted(api, &before).await?;
        }
        libraries::install_missing(api, id, added).await?;
        let (was_down, must_run) = (before.state().is_down(), goal == Some(RunState::Running));
        if must_run {
            Switch::Start.run(api, id).await?;
        }
        if (was_down && !must_run) || !desired.waits() {
            return Ok(());
        }
        if step == Step::Resize {
            wait::at_rest(api, id).await?;
        }
        let awaited = if restarts || was_down {
            &desired.library
        } else {
            added
        };
        libraries::wait_until_installed(api, id, awaited, added).await
    }

    async fn stop(&self) -> Result<()> {
        let (api, id) = (&self.api, self.id);
        let permit = |cluster: &Details| {
            run_state::permit_stop(api.write_op(), Some(cluster.state().run_state()))
        };
        // There is no point in sitting through a start only to refuse.
        permit(&wait::seen(api, id).await?)?;
        let cluster = wait::at_rest(api, id).await?;
        permit(&cluster)?;
        match cluster.state().is_down() {
            true => Ok(()),
            false => Switch::Stop.run(api, id).await,
        }
    }

    fn step(&self, state: State) -> Step {
        let Update {
            changes, desired, ..
        } = self.update;
        let resizes = costs::touch_any(changes, &costs::SIZE);
        let swaps =
            changes.affects("library") && self.libraries.swaps_a_version() && !state.is_down();
        // A stopped cluster cannot be resized, and an edit does a resize and a restart in one.
        if costs::needs_edit(changes, desired) || (resizes && (swaps || state.is_down())) {
            Step::Edit
        } else if resizes {
            Step::Resize
        } else if swaps {
            Step::Restart
        } else {
            Step::Nothing
        }
    }

    /// Waits until the cluster can be changed, and refuses a disruption that the plan did not announce.
    async fn ready(&self) -> Result<Details> {
        if self.update.changes.cost() < Cost::Restart {
            // There is no point in sitting through a start only to refuse.
            self.permit(&wait::seen(&self.api, self.id).await?)?;
        }
        let cluster = wait::at_rest(&self.api, self.id).await?;
        self.permit(&cluster)?;
        Ok(cluster)
    }

    fn permit(&self, cluster: &Details) -> Result<()> {
        let (step, desired) = (self.step(cluster.state()), &self.update.desired);
        let wanted = match &desired.autoscale {
            Some(range) => range.max_workers,
            None => desired.num_workers.or(Some(0)),
        };
        if let Some(wanted) = wanted.filter(|size| step == Step::Resize && *size < cluster.size()) {
            let cause = format!(
                "Cluster {} now runs with up to {} workers, and the plan gives it {wanted}.",
                self.id,
                cluster.size()
            );
            return self.api.permit(Disruption::Shrink, &cause);
        }
        if !step.restarts(cluster) {
            return Ok(());
        }
        let cause = format!(
            "Cluster {} was stopped when the plan to change {} was made, and has been started since.",
            self.id,
            self.update.changes.fields_costing(Cost::InPlace),
        );
        self.api.permit(Disruption::Restart, &cause)
    }

    /// Returns the step that was taken, and the cluster as it was just before.
    async fn take_step(&self, cluster: Details) -> Result<(Step, Details)> {
        let (mut first, unanswered) = (Some(cluster), Mutex::default());
        let what = format!("cluster {} to take the change", self.id);
        self.api
            .op
            .retry(&what, wait::PACE, || {
                self.try_step(first.take(), &unanswered)
            })
            .await
    }

    async fn try_step(
        &self,
        known: Option<Details>,
        unanswered: &Mutex<Vec<(Step, Details)>>,
    ) -> Result<Poll<(Step, Details)>> {
        let cluster = match known {
            Some(cluster) => cluster,
            None => self.ready().await?,
        };
        // Sending it again would restart the cluster again.
        let is_taken = |(step, before): &&(Step, Details)| took_effect(*step, before, &cluster);
        if let Some(taken) = unanswered.lock().iter().find(is_taken) {
            return Ok(Poll::Done(taken.clone()));
        }
        let step = self.step(cluster.state());
        let Err(error) = self.send(step, &cluster).await else {
            return Ok(Poll::Done((step, cluster)));
        };
        let mut unanswered = unanswered.lock();
        match &error {
            // The cluster began to scale, or to restart, since we looked.
            _ if error.is_cluster_busy() => {}
            ApiError::Other(lost)
                if lost.kind == ErrorKind::Uncertain && unanswered.len() < MOST_UNANSWERED =>
            {
                unanswered.push((step, cluster));
            }
            _ => return Err(error.into()),
        }
        Ok(Poll::Pending(format!("The last attempt failed: {error}")))
    }

    async fn send(&self, step: Step, cluster: &Details) -> Result<(), ApiError> {
        let (api, id, desired) = (&self.api, self.id, &self.update.desired);
        match step {
            Step::Nothing => return Ok(()),
            Step::Resize => {
                api::post(api, "resize", &request::resize(id, desired)?, Repeat::Safe).await?
            }
            Step::Edit => {
                ClusterRequest::for_edit(api, self.update, cluster)
                    .await?
                    .send(api, "edit")
                    .await?
            }
            Step::Restart => {
                api::post(api, "restart", &json!({"cluster_id": id}), Repeat::Never).await?
            }
        };
        Ok(())
    }
}

/// Whether a request whose reply was lost was carried out. Where repeating it is harmless, or
/// there is no telling, the answer is no.
fn took_effect(step: Step, before: &Details, now: &Details) -> bool {
    step.restarts(before)
        && (now.0["spec"] != before.0["spec"] || now.boot_marks() != before.boot_marks())
}
