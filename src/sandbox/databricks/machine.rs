//! One cluster, and how its state moves with time.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json::{fill, remove, text};
use super::libraries::Libraries;
use super::{Quirks, USER};
use crate::sandbox::{Context, Millis};

const MINUTE: Millis = 60_000;
const PURGED_AFTER: Millis = 30 * 24 * 60 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Pending,
    Running,
    Resizing,
    Restarting,
    Terminating,
    Terminated,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Cluster {
    /// What the last create or edit sent. A resize does not reach it.
    pub spec: Value,
    /// The same, with all that the policy, the pool and the service add.
    pub effective: Value,
    /// `API`, `UI`, `JOB` and so on.
    pub source: String,
    pub creator: String,
    pub is_pinned: bool,
    /// How often it has been restarted while it ran.
    pub restarts: u32,
    pub(super) unpinned_at: Millis,
    pub(super) idempotency_token: Option<String>,
    pub(super) libraries: Libraries,
    pub(super) state: State,
    /// When a passing state ends, or when a lasting one began.
    boundary: Millis,
    /// Until then, a restarting cluster still reports RUNNING.
    stale_until: Millis,
    start_time: Millis,
    last_restarted_time: Millis,
    /// The reason and message with which the start under way will fail.
    doom: Option<(Value, String)>,
    termination: Option<(Value, String)>,
}

impl Cluster {
    /// A cluster that has yet to be started.
    pub(super) fn new(spec: Value, effective: Value, now: Millis) -> Self {
        Self {
            spec,
            effective,
            // Clusters made through the API have been seen to say so.
            source: "UI".into(),
            creator: USER.into(),
            is_pinned: false,
            restarts: 0,
            unpinned_at: 0,
            idempotency_token: None,
            libraries: Libraries::default(),
            state: State::Terminated,
            boundary: now,
            stale_until: 0,
            start_time: now,
            last_restarted_time: now,
            doom: None,
            termination: None,
        }
    }

    /// Enters a passing state.
    pub(super) fn enter(&mut self, state: State, context: &Context) {
        self.state = state;
        self.boundary = context.transition_end();
    }

    /// Starts a stopped cluster, or restarts a running one.
    pub(super) fn boot(&mut self, quirks: &Quirks, context: &Context) {
        if self.state == State::Running {
            self.restarts += 1;
            self.stale_until = context.now + context.transition() / 2;
            self.enter(State::Restarting, context);
        } else {
            self.enter(State::Pending, context);
        }
        self.termination = None;
        self.libraries.reset();
        let node_type = text(&self.effective, "node_type_id");
        self.doom = quirks
            .out_of_capacity
            .contains(node_type)
            .then(|| no_capacity(node_type));
    }

    pub(super) fn stop(&mut self, context: &Context) {
        self.enter(State::Terminating, context);
        self.stale_until = 0;
        self.termination = Some(ended_by("USER_REQUEST", "Terminated by user."));
    }

    /// Makes every move that is due by now.
    pub(super) fn catch_up(&mut self, context: &Context) {
        if context.now < self.boundary {
            return;
        }
        match self.state {
            State::Pending | State::Restarting => self.finish_boot(context),
            State::Resizing => self.state = State::Running,
            State::Terminating => self.state = State::Terminated,
            State::Running | State::Terminated => {}
        }
        let minutes = self.effective["autotermination_minutes"].as_u64();
        let idle_limit = minutes.unwrap_or(0).saturating_mul(MINUTE);
        if self.state == State::Running && (1..=context.now - self.boundary).contains(&idle_limit) {
            self.state = State::Terminated;
            self.boundary += idle_limit;
            self.termination = Some(ended_by("INACTIVITY", "Inactive cluster terminated."));
        }
    }

    fn finish_boot(&mut self, context: &Context) {
        self.termination = self.doom.take();
        if self.termination.is_some() {
            self.state = State::Terminated;
            return;
        }
        self.state = State::Running;
        self.last_restarted_time = self.boundary.max(self.last_restarted_time + 1);
        self.libraries.begin(self.boundary + context.transition());
    }

    pub(super) fn is_up(&self) -> bool {
        matches!(self.state, State::Running | State::Resizing)
    }

    pub(super) fn is_purged(&self, now: Millis) -> bool {
        self.state == State::Terminated
            && !self.is_pinned
            && now > self.boundary.max(self.unpinned_at) + PURGED_AFTER
    }

    /// The state that the API reports.
    pub(super) fn shown_state(&self, now: Millis) -> State {
        if now < self.stale_until {
            State::Running
        } else {
            self.state
        }
    }

    /// The cluster as `list` gives it, and `get` but for `spec`.
    pub(super) fn describe(&self, id: &str, now: Millis) -> Value {
        let mut details = self.effective.clone();
        // An autoscaling cluster reports its present size as well.
        if let Some(workers) = self.effective["autoscale"].get("min_workers") {
            details["num_workers"] = workers.clone();
        }
        // As in protobuf's JSON, some zero values are left out.
        if details["cluster_name"] == "" {
            remove(&mut details, "cluster_name");
        }
        let (reason, message) = self.termination.clone().unwrap_or_default();
        let status = json!({
            "cluster_id": id,
            "cluster_source": self.source,
            "creator_user_name": self.creator,
            "state": self.shown_state(now),
            "state_message": message,
            "termination_reason": reason,
            "start_time": self.start_time,
            "last_restarted_time": self.last_restarted_time,
            "terminated_time": (self.state == State::Terminated).then_some(self.boundary),
        });
        fill(&mut details, status);
        details
    }
}

fn ended_by(code: &str, message: &str) -> (Value, String) {
    (json!({"code": code, "type": "SUCCESS"}), message.into())
}

fn no_capacity(node_type: &str) -> (Value, String) {
    let reason = json!({
        "code": "CLOUD_PROVIDER_RESOURCE_STOCKOUT",
        "type": "CLOUD_FAILURE",
        "parameters": {"databricks_error_message": format!("No {node_type} capacity in the zone.")},
    });
    (reason, "Could not launch the cluster's nodes.".into())
}
