//! Update, and what state holds when an apply fails.

use std::time::Duration;

use tokio::time::Instant;

use super::private_data::{PrivateData, as_remembered};
use super::read::Reading;
use super::{DynResource, ResourceDriver, Stored};
use crate::engine::op::guarded;
use crate::engine::planner::{
    Existing, LiveValue, Provenance, claim_shared, disclaim_shared, fill,
};
use crate::engine::{
    Changes, Disruption, Error, ErrorKind, Op, Pace, Poll, Resource, Result, Spec, Update, WriteOp,
    run_state,
};
use crate::model::{Cost, Mismatch, Node, Value, from_value};

const LONGEST_PAUSE: Duration = Duration::from_secs(3);

pub(super) type Outcome = Result<Stored, Failure>;

pub(super) struct Failure {
    pub error: Error,
    /// What exists now. `None` keeps the prior state.
    pub left: Option<Box<Stored>>,
}

impl Failure {
    pub fn leaving(error: Error, object: Stored) -> Self {
        Self {
            error,
            left: Some(Box::new(object)),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, left: None }
    }
}

impl From<Mismatch> for Failure {
    fn from(mismatch: Mismatch) -> Self {
        Error::from(mismatch).into()
    }
}

fn foreign_plan() -> Error {
    Error::failed("The saved plan was not made by this release of the provider. Plan again.")
}

impl<R: Resource> ResourceDriver<R> {
    pub(super) fn planned_config(&self, planned: &Stored, raw: &Value) -> Result<Value> {
        let config = planned
            .private_data
            .config(self.schema(), &planned.state, raw);
        config.ok_or_else(foreign_plan)
    }

    pub(super) async fn update(
        &self,
        op: &WriteOp,
        prior: &Value,
        planned: &Stored,
        raw: &Value,
    ) -> Outcome {
        let (block, private_data) = (self.schema(), &planned.private_data);
        let mut config = self.planned_config(planned, raw)?;
        if private_data.pending.is_some() {
            return self.claim(op, prior, planned).await;
        }
        let live = private_data.live(block, prior).ok_or_else(foreign_plan)?;
        let existing = Existing {
            state: prior,
            live: &live,
            provenance: private_data.provenance,
            notes: &private_data.notes,
        };
        let mut plan = self.decide(&config, Some(existing));
        // The plan was an update, so `ignore_changes` hid a write-only value from it.
        if plan.changes.cost() == Cost::Replace {
            config = self.planned_config(planned, Value::NULL)?;
            plan = self.decide(&config, Some(existing));
        }
        if private_data.provenance.is_adopted() {
            let [written, state] = [raw, prior].map(|tree| self.model().canonical(tree));
            let (written, state) = (Node::root(block, &written), Node::root(block, &state));
            R::Spec::note_adoption(&written, &state, &mut plan.notes);
        }
        *op.notes() = plan.notes;
        let state_only = || {
            let state = fill(block, &planned.state, &live);
            let mut applied = PrivateData::default().with_live(block, &state, &live);
            applied.unserved = private_data.unserved.clone();
            Stored {
                state,
                private_data: applied,
            }
        };
        let is_state_only = plan.changes.cost() == Cost::StateOnly;
        // Every apply holds `desired_state`, and the object may have left it since the plan.
        if is_state_only && config.get(run_state::DESIRED).is_null() {
            return Ok(state_only());
        }

        let key = self.key(prior)?;
        let update =
            self.typed_update(&config, prior, private_data.provenance, &live, plan.changes)?;
        match self
            .send_update(op, &key, &update, plan.disruptions.worst())
            .await
        {
            Ok(()) if is_state_only => Ok(state_only()),
            Ok(()) => {
                self.confirm(op, &key, &planned.state, &config, &update.changes)
                    .await
            }
            Err(error) => {
                // The config may be put back, and must then mean what it did.
                op.undo_planned_notes();
                if error.kind == ErrorKind::ReadOnly {
                    return Err(error.into());
                }
                let mut ours = prior.clone();
                claim_shared(block, &mut ours, &planned.state);
                let left = match self.observe(&op.with_grace(), &key, Some(&ours)).await {
                    Ok(Some(reading)) => {
                        let state = reading.state(block, &ours, Provenance::Applied);
                        reading.stored(block, state, private_data.provenance)
                    }
                    _ => Stored {
                        state: ours,
                        private_data: private_data.without_views(),
                    },
                };
                Err(Failure::leaving(error, left))
            }
        }
    }

    pub(super) fn typed_update(
        &self,
        config: &Value,
        state: &Value,
        provenance: Provenance,
        live: &LiveValue,
        changes: Changes,
    ) -> Result<Update<R::Spec>> {
        let model = self.model();
        let claimed = match provenance.is_import() {
            true => &disclaim_shared(model.block, state),
            false => state,
        };
        Ok(Update {
            desired: from_value(&model.desired(config))?,
            prior: from_value(&model.canonical(claimed))?,
            live: from_value(&model.canonical(&live.configured))?,
            changes,
            is_adoption: false,
        })
    }

    pub(super) async fn send_update(
        &self,
        op: &WriteOp,
        key: &R::Key,
        update: &Update<R::Spec>,
        planned: Option<Disruption>,
    ) -> Result<()> {
        let op = WriteOp::new(Op::clone(op), planned);
        guarded(self.resource.update(&op, key, update)).await
    }

    /// Reads the object back, and fails if the cloud accepted a change without making it.
    pub(super) async fn confirm(
        &self,
        op: &Op,
        key: &R::Key,
        planned: &Value,
        config: &Value,
        sent: &Changes,
    ) -> Outcome {
        let (block, with_grace) = (self.schema(), op.with_grace());
        let known = fill(block, planned, &LiveValue::new(self.state_of(key)));
        let pace = Pace {
            longest_pause: LONGEST_PAUSE,
            lag: Duration::ZERO,
        };
        let (patience, mut stale) = (Instant::now() + R::INFO.read_lag, None);
        // The change was accepted, so a failed read ends the wait and fails nothing.
        let fetch = || async { Ok(self.observe(&with_grace, key, Some(&known)).await) };
        let classify = |read: Result<Option<Reading>>| {
            let reading = match read {
                Ok(Some(reading)) => reading,
                unread => {
                    self.warn_unread(op, &known, unread.err());
                    let (state, private_data) = (known.clone(), PrivateData::default());
                    return Ok(Poll::Done(Stored {
                        state,
                        private_data,
                    }));
                }
            };
            let promised = fill(block, planned, &reading.live);
            let (actual, left) = self.audit(op, config, &promised, &reading);
            let Some(missing) = left.left_over_from(sent) else {
                return Ok(Poll::Done(reading.stored(
                    block,
                    promised,
                    Provenance::Applied,
                )));
            };
            let detail = format!(
                "The request was accepted, but the {} does not show the new {missing}: the cloud \
                 ignored the change or rolled it back. State holds what is there now. {}",
                R::INFO.noun,
                reading.remark
            );
            let error = Error::failed(detail.trim_end());
            stale = Some(Failure::leaving(error.clone(), actual));
            match Instant::now() < patience {
                true => Ok(Poll::Pending(String::new())),
                false => Err(error),
            }
        };
        let confirmed = op
            .wait_for("the change to show", pace, fetch, classify)
            .await;
        confirmed.map_err(|error| stale.unwrap_or(error.into()))
    }

    /// What the next refresh would store, and what the plan after it would change.
    pub(super) fn audit(
        &self,
        op: &Op,
        config: &Value,
        promised: &Value,
        reading: &Reading,
    ) -> (Stored, Changes) {
        let (block, provenance) = (self.schema(), Provenance::Applied);
        let actual = reading.stored(
            block,
            reading.state(block, promised, provenance),
            provenance,
        );
        let existing = Existing {
            state: &actual.state,
            live: &as_remembered(block, &actual.state, &reading.live),
            provenance,
            notes: &op.notes().clone(),
        };
        let left = self.decide(config, Some(existing)).changes;
        (actual, left)
    }

    pub(super) fn warn_unread(&self, op: &Op, state: &Value, error: Option<Error>) {
        let cause = error.map_or("The cloud does not show it.".to_owned(), |error| {
            error.detail
        });
        let detail = format!(
            "{cause}\n\nThe change was accepted and is in state. The next plan reads it again."
        );
        op.warn(format!("Could not read {} back", self.label(state)), detail);
    }
}
