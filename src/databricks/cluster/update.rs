//! Carries out a plan by the cheapest route, with at most one restart.

use serde_json::json;

use super::api::{self, Details, State};
use super::libraries::{self, Difference};
use super::request::{self, Settings};
use super::spec::Cluster;
use super::{costs, wait};
use crate::databricks::client::WriteApi;
use crate::databricks::error::ApiError;
use crate::engine::{Error, ErrorKind, Result, Update};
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
        let cluster = match self.step(State::Running) {
            Step::Nothing => wait::seen(api, id).await?,
            _ => self.ready().await?,
        };
        if self.update.changes.touch("is_pinned") {
            api::set_pinned(api, id, desired.is_pinned == Some(true)).await?;
        }
        // Before any restart, which is what unloads them.
        libraries::uninstall(api, id, &self.libraries.removed).await?;
        let (step, before) = self.take_step(cluster).await?;

        let added = &self.libraries.added;
        let restarts = step.restarts(&before);
        if restarts && (desired.waits() || !added.is_empty()) {
            wait::restarted(api, &before).await?;
        }
        libraries::install_missing(api, id, added).await?;
        if before.state().is_down() || !desired.waits() {
            return Ok(());
        }
        if step == Step::Resize {
            wait::at_rest(api, id).await?;
        }
        let awaited = if restarts { &desired.library } else { added };
        libraries::settle(api, id, awaited, added).await
    }

    fn step(&self, state: State) -> Step {
        let Update {
            changes, desired, ..
        } = self.update;
        let resizes = costs::touch_any(changes, &costs::SIZE);
        let swaps =
            changes.touch("library") && self.libraries.swaps_a_version() && !state.is_down();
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

    /// Waits until the cluster can be changed, and refuses a restart that the plan did not announce.
    async fn ready(&self) -> Result<Details> {
        if self.update.changes.cost() < Cost::Restart {
            // There is no point in sitting through a start only to refuse.
            self.refuse_surprise(&wait::seen(&self.api, self.id).await?)?;
        }
        let cluster = wait::at_rest(&self.api, self.id).await?;
        self.refuse_surprise(&cluster)?;
        Ok(cluster)
    }

    fn refuse_surprise(&self, cluster: &Details) -> Result<()> {
        let changes = &self.update.changes;
        if changes.cost() >= Cost::Restart || !self.step(cluster.state()).restarts(cluster) {
            return Ok(());
        }
        Err(Error::failed(format!(
            "Cluster {} was stopped when the plan was made, and has been started since. Changing {} now \
             would restart it, and the plan did not say so.\n\nPlan again, or stop the cluster first.",
            self.id,
            changes.blame(Cost::InPlace),
        )))
    }

    /// Returns the step that was taken, and the cluster as it was just before.
    async fn take_step(&self, mut cluster: Details) -> Result<(Step, Details)> {
        let mut waiter = self.api.op.waiter(
            format!("cluster {} to take the change", self.id),
            wait::LONGEST_PAUSE,
        );
        let mut unanswered = Vec::new();
        loop {
            let step = self.step(cluster.state());
            let Err(error) = self.send(step, &cluster).await else {
                return Ok((step, cluster));
            };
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
            let explain = |ended: Error| ended.and(format!("The last attempt failed: {error}"));
            waiter.pause().await.map_err(explain)?;
            cluster = self.ready().await.map_err(explain)?;
            // Sending it again would restart the cluster again.
            if let Some(taken) = unanswered
                .iter()
                .find(|(step, before)| took_effect(*step, before, &cluster))
            {
                return Ok(taken.clone());
            }
        }
    }

    async fn send(&self, step: Step, cluster: &Details) -> Result<(), ApiError> {
        let (api, id, desired) = (&self.api, self.id, &self.update.desired);
        match step {
            Step::Nothing => return Ok(()),
            Step::Resize => {
                api::post(api, "resize", &request::resize(id, desired)?, Repeat::Safe).await?
            }
            Step::Edit => {
                Settings::for_edit(api, self.update, cluster)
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
