//! What a cluster's state means for us.

use serde_json::Value as Json;

use crate::engine::{Error, Op, PlanDraft, Result, RunState, run_state};
use crate::model::{Cost, Diagnostic};

const PASSING: [&str; 7] = [
    "CREATING",
    "DELETING",
    "UPDATING",
    "STARTING",
    "STOPPING",
    "REPAIRING",
    "SCHEDULED",
];

/// States that last, and in which Dataproc takes no change. It gets to judge any that we do not know.
const CLOSED: [&str; 3] = ["STOPPED", "ERROR", "ERROR_DUE_TO_UPDATE"];

pub struct Status<'a> {
    state: &'a str,
    detail: &'a str,
    name: &'a Json,
}

impl<'a> Status<'a> {
    pub fn of(cluster: &'a Json) -> Self {
        Self {
            state: cluster["status"]["state"].as_str().unwrap_or("UNKNOWN"),
            detail: cluster["status"]["detail"].as_str().unwrap_or_default(),
            name: &cluster["clusterName"],
        }
    }

    pub fn state(&self) -> &str {
        self.state
    }

    /// Whether Dataproc is at work on the cluster.
    pub fn is_passing(&self) -> bool {
        PASSING.contains(&self.state)
    }

    pub fn run_state(&self) -> Option<RunState> {
        run_state(self.state)
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.state, "ERROR" | "ERROR_DUE_TO_UPDATE")
    }

    /// A stopped cluster is not news: `idle_stop_ttl` stops one by design.
    pub fn warn_if_broken(&self, op: &Op) {
        if self.is_broken() || self.state == "DELETING" {
            op.warn(
                format!("Cluster {} is in state {}", self.name, self.state),
                self.advice(),
            );
        }
    }

    pub fn require_started(&self) -> Result<()> {
        match self.state {
            "ERROR" => Err(Error::failed(
                format!("Dataproc could not start the cluster. {}", self.detail).trim_end(),
            )),
            _ => Ok(()),
        }
    }

    pub fn require_changeable(&self) -> Result<()> {
        match CLOSED.contains(&self.state) {
            true => Err(Error::failed(format!(
                "{} {}",
                refusal(self.state),
                self.advice()
            ))),
            false => Ok(()),
        }
    }

    pub fn advice(&self) -> String {
        let remedy = remedy(self.state);
        match self.detail {
            "" => remedy.to_owned(),
            detail => format!("{remedy}\n\nDataproc says: {detail}"),
        }
    }
}

/// `None` if the cluster neither runs jobs nor is stopped.
pub fn run_state(state: &str) -> Option<RunState> {
    match state {
        "STOPPED" | "STOPPING" => Some(RunState::Stopped),
        "ERROR" => None,
        _ => Some(RunState::Running),
    }
}

/// Only a warning, since someone may start the cluster before the apply.
pub fn modify_plan(plan: &mut PlanDraft) {
    let state = plan.live.at("state").as_str().unwrap_or_default();
    let may_start = state == "STOPPED" && plan.changes.affects(run_state::DESIRED);
    if plan.changes.cost() == Cost::InPlace && CLOSED.contains(&state) && !may_start {
        plan.diagnostics.push(Diagnostic::warning(
            format!(
                "Cluster {} cannot take this change now",
                plan.prior.at("name").value
            ),
            format!("{} {}", refusal(state), remedy(state)),
        ));
    }
}

fn refusal(state: &str) -> String {
    format!("Dataproc changes only a running cluster, and this one is {state}.")
}

fn remedy(state: &str) -> &'static str {
    match state {
        "STOPPED" => {
            "Write desired_state = \"running\", or start it with `gcloud dataproc clusters start`. Then apply."
        }
        "DELETING" => "Once it is gone, the next apply creates a new one.",
        "ERROR_DUE_TO_UPDATE" => {
            "It still runs jobs, but takes no more changes. When you can spare it, apply with -replace."
        }
        _ => "Its VMs may still be billed. To get a working cluster, apply with -replace.",
    }
}
