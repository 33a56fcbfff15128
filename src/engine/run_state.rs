//! `initial_state` and `desired_state`, for a resource whose object can be stopped and started.
//!
//! While `desired_state` is written, a refresh stores what it finds there, so the diff shows a
//! start or a stop like any other drift.

use super::{Disruption, PlanDraft, Result, WriteOp};
use crate::model::{Cost, Rule, rule};

pub const INITIAL: &str = "initial_state";
pub const DESIRED: &str = "desired_state";

/// For the rule `instead` of the attribute that shows the cloud's own state.
pub const HOW_TO_SET: &str =
    "To stop or start the cluster, write desired_state = \"stopped\" or \"running\".";

const NAMES: &[&str] = &[RunState::Running.name(), RunState::Stopped.name()];

/// An object on its way to one of these counts as there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    Running,
    Stopped,
}

impl RunState {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
        }
    }

    pub fn named(name: Option<&str>) -> Option<Self> {
        let mut states = [Self::Running, Self::Stopped].into_iter();
        states.find(|state| name == Some(state.name()))
    }
}

/// A body with the two attributes.
pub trait Stoppable {
    /// `initial_state` and `desired_state`.
    fn written_states(&self) -> [Option<&str>; 2];

    /// What an update must leave.
    fn desired_run_state(&self) -> Option<RunState> {
        RunState::named(self.written_states()[1])
    }

    /// What a create must leave.
    fn first_run_state(&self) -> Option<RunState> {
        self.written_states().into_iter().find_map(RunState::named)
    }
}

pub fn initial_rule() -> Rule {
    rule().provider_only().one_of(NAMES)
}

pub fn desired_rule() -> Rule {
    let rule = rule().cost(Cost::InPlace).set_after_create();
    rule.custom_mapping().one_of(NAMES)
}

/// The `desired_state` that a read returns. `live` is `None` for a broken object, here and below.
pub fn as_read(prior: Option<&impl Stoppable>, live: Option<RunState>) -> Option<String> {
    prior?.desired_run_state()?;
    live.map(|live| live.name().to_owned())
}

/// What the config asks of a new object, or of an existing one, as far as that is known.
pub fn wanted(plan: &PlanDraft) -> Option<RunState> {
    let written = |field| RunState::named(plan.config.at(field).as_str());
    written(DESIRED).or(written(INITIAL).filter(|_| plan.is_create()))
}

/// Call this before any rule that looks at the plan's cost. `loss` says what a stop ends.
pub fn modify_plan(plan: &mut PlanDraft, live: Option<RunState>, loss: &str) {
    plan.diagnostics
        .at_most_one(&plan.config, &[INITIAL, DESIRED]);
    if plan.is_create() {
        return;
    }
    let written = plan.config.at(DESIRED);
    if written.is_unset() || (live.is_some() && wanted(plan) == live) {
        return plan.changes.set_cost(DESIRED, Cost::StateOnly);
    }
    if !plan.changes.affects(DESIRED) {
        plan.changes.add(DESIRED, Cost::InPlace);
    }
    if live == Some(RunState::Stopped) {
        return;
    }
    let effect = format!("A stop counts as a restart. {loss}");
    if written.is_unknown() {
        let effect = format!("It stops if {DESIRED} turns out to be \"stopped\". {effect}");
        plan.disruptions.stops(DESIRED, false, effect);
    } else if wanted(plan) == Some(RunState::Stopped) {
        plan.disruptions.stops(DESIRED, true, effect);
    }
}

/// Call before the first write of an update that must leave the object stopped. It fails if that
/// takes a stop, and the plan did not say so.
pub fn permit_stop(op: &WriteOp, live: Option<RunState>) -> Result<()> {
    if live == Some(RunState::Stopped) {
        return Ok(());
    }
    let cause = "The cluster was stopped when the plan was made, and has been started since. \
                 desired_state would stop it again, which counts as a restart.";
    op.permit(Disruption::Restart, cause)
}
