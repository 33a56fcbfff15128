//! Starting and stopping a cluster.

use std::time::Duration;

use serde_json::Value as Json;

use super::key::Key;
use super::spec::Cluster;
use super::status::{self, Status};
use super::{Clusters, MOST_SENDS, deleted};
use crate::dataproc::api::{Edit, Editing, Operation, PACE, UpdateRequest};
use crate::dataproc::names::Place;
use crate::engine::{
    Error, Op, Pace, PlanDraft, Poll, Result, RunState, Stoppable, Update, WriteOp, run_state,
};
use crate::model::{Diagnostic, Value};

/// For how long a read may still show the state from before a finished operation.
const READ_LAG: Duration = Duration::from_secs(5);

pub fn verb(goal: RunState) -> &'static str {
    match goal {
        RunState::Running => "start",
        RunState::Stopped => "stop",
    }
}

fn final_state(goal: RunState) -> &'static str {
    match goal {
        RunState::Running => "RUNNING",
        RunState::Stopped => "STOPPED",
    }
}

impl Clusters {
    /// Dataproc patches only a running cluster, so a start comes first and a stop last.
    pub(super) async fn update_in_order(
        &self,
        op: &WriteOp,
        key: &Key,
        update: &Update<Cluster>,
    ) -> Result<()> {
        let place = &self.place(key)?;
        let Some(goal) = update.desired.desired_run_state() else {
            return self.patch(op, place, key, update, false).await;
        };
        let state_of = |found: Option<Json>| match found {
            Some(cluster) => Ok(Status::of(&cluster).run_state()),
            None => Err(deleted()),
        };
        if goal == RunState::Running {
            let live = state_of(self.await_rest(op, place, key).await?)?;
            let was_down = live != Some(goal) && self.switch(op, place, key, goal).await?;
            return self.patch(op, place, key, update, was_down).await;
        }
        // There is no point in sitting through a start only to refuse.
        run_state::permit_stop(op, state_of(self.get(op, place, key).await?)?)?;
        let live = state_of(self.await_rest(op, place, key).await?)?;
        run_state::permit_stop(op, live)?;
        self.patch(op, place, key, update, false).await?;
        if live != Some(goal) {
            self.switch(op, place, key, goal).await?;
        }
        Ok(())
    }

    /// Waits out other work, starts or stops the cluster if it needs that, and waits for the result.
    /// False if it was in that state already.
    pub(super) async fn switch(
        &self,
        op: &WriteOp,
        place: &Place,
        key: &Key,
        goal: RunState,
    ) -> Result<bool> {
        let (name, verb, mut sends) = (&key.name, verb(goal), 0);
        let send = || {
            sends += 1;
            self.send_switch(op, place, key, goal, sends == MOST_SENDS)
        };
        let what = format!("the cluster to {verb}");
        let operation = op.retry(&what, PACE, send).await?;
        if let Some(operation) = &operation {
            op.report_progress(format!("Asked Dataproc to {verb} cluster {name:?}."));
            let doing = format!("{verb} the cluster");
            self.api.finish(op, place, operation, &doing).await?;
            self.await_state(op, place, key, goal).await?;
        }
        op.report_progress(format!("Cluster {name:?} is {}.", final_state(goal)));
        Ok(operation.is_some())
    }

    /// `None` if the cluster is in that state already. Dataproc gets to judge a broken one.
    async fn send_switch(
        &self,
        op: &WriteOp,
        place: &Place,
        key: &Key,
        goal: RunState,
        is_last: bool,
    ) -> Result<Poll<Option<Operation>>> {
        let cluster = self.await_rest(op, place, key).await?.ok_or_else(deleted)?;
        let status = Status::of(&cluster);
        if status.state() == final_state(goal) {
            return Ok(Poll::Done(None));
        }
        let edit = Edit {
            change: UpdateRequest::Switch {
                verb: verb(goal),
                uuid: cluster["clusterUuid"].clone(),
            },
            decommission_timeout: None,
        };
        match self.api.edit(op, place, &key.name, &edit).await? {
            Editing::Started(operation) => Ok(Poll::Done(Some(operation))),
            Editing::Busy(refusal) if status.is_broken() => Err(refusal.and(status.advice())),
            Editing::Busy(refusal) if is_last => Err(refusal),
            Editing::Busy(refusal) => Ok(Poll::Pending(refusal.detail)),
        }
    }

    async fn await_state(&self, op: &Op, place: &Place, key: &Key, goal: RunState) -> Result<()> {
        let (verb, wanted) = (verb(goal), final_state(goal));
        let classify = |found: Option<Json>| {
            let cluster = found.ok_or_else(deleted)?;
            let status = Status::of(&cluster);
            Ok(match status.state() {
                state if state == wanted => Poll::Done(()),
                state if status.is_passing() => Poll::Pending(format!("It was {state}.")),
                state => Poll::Lagging(Error::failed(format!(
                    "Dataproc took the request to {verb} the cluster, but it is {state} and not \
                     {wanted}. Check its operations, and try again."
                ))),
            })
        };
        let pace = Pace {
            lag: READ_LAG,
            ..PACE
        };
        let what = format!("the cluster to {verb}");
        op.wait_for(&what, pace, || self.get(op, place, key), classify)
            .await
    }
}

pub fn modify_plan(plan: &mut PlanDraft) {
    let live = status::run_state(plan.live.at("state").as_str().unwrap_or_default());
    run_state::modify_plan(plan, live, "The jobs on the cluster end. Its disks stay.");
    let stops = run_state::wanted(plan) == Some(RunState::Stopped)
        && (plan.is_create() || plan.changes.affects(run_state::DESIRED));
    let mut trees = [&plan.config, &plan.live].into_iter();
    if let Some(obstacle) = trees
        .find_map(|tree| obstacle(tree.value))
        .filter(|_| stops)
    {
        plan.diagnostics.push(Diagnostic::warning(
            format!(
                "Dataproc may refuse to stop cluster {}",
                plan.config.at("name").value
            ),
            format!(
                "It has {obstacle}, and Dataproc documents no stop for such a cluster. If it \
                 refuses, the apply fails and the cluster keeps running."
            ),
        ));
    }
}

/// What keeps a cluster from stopping, at any depth of its `cluster_config`.
fn obstacle(cluster: &Value) -> Option<&'static str> {
    fn within(object: &Value) -> Option<&'static str> {
        object.entries().find_map(|(name, value)| match name {
            "num_local_ssds" if value.as_i64() > Some(0) => Some("local SSDs"),
            "instance_selection_list" if !value.is_empty() => Some("flexible VMs"),
            _ => value.items().iter().find_map(within),
        })
    }
    within(cluster.get("cluster_config").first())
}
