//! Update, and what state holds when an apply fails.

use std::time::Duration;

use super::memo::{Memo, as_remembered};
use super::read::Reading;
use super::{Managed, ResourceType, Stored};
use crate::engine::op::guarded;
use crate::engine::planner::{Existing, Observed, Provenance, claim_shared, disclaim_shared, fill};
use crate::engine::{Changes, Error, Op, Resource, Result, Update, WriteOp};
use crate::model::json::{self, Mismatch};
use crate::model::{Cost, Value};

/// A read just after a write may be stale, so a missing change is looked for this many times.
const READ_BACKS: usize = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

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

impl<R: Resource> Managed<R> {
    pub(super) fn planned_config(&self, planned: &Stored, raw: &Value) -> Result<Value> {
        let config = planned.memo.config(self.schema(), &planned.state, raw);
        config.ok_or_else(foreign_plan)
    }

    pub(super) async fn update(
        &self,
        op: &WriteOp,
        prior: &Value,
        planned: &Stored,
        config: &Value,
    ) -> Outcome {
        let (block, model, memo) = (self.schema(), self.model(), &planned.memo);
        let config = self.planned_config(planned, config)?;
        if memo.pending.is_some() {
            return self.claim(op, prior, planned).await;
        }
        let live = memo.live(block, prior).ok_or_else(foreign_plan)?;
        let existing = Existing {
            state: prior,
            live: &live,
            provenance: memo.provenance,
            notes: &memo.notes,
        };
        let plan = self.decide(&config, Some(existing));
        *op.notes() = plan.notes;
        if plan.changes.cost() == Cost::StateOnly {
            let state = fill(block, &planned.state, &live);
            let mut applied = Memo::default().with_live(block, &state, &live);
            applied.unserved = memo.unserved.clone();
            return Ok(Stored {
                state,
                memo: applied,
            });
        }

        let key = self.key(prior)?;
        let claimed = match memo.provenance.is_import() {
            true => &disclaim_shared(block, prior),
            false => prior,
        };
        let update = Update {
            desired: json::from_value(&model.desired(&config))?,
            prior: json::from_value(&model.canonical(claimed))?,
            live: json::from_value(&model.canonical(&live.set))?,
            changes: plan.changes,
        };
        match guarded(self.0.update(op, &key, &update)).await {
            Ok(()) => {
                self.confirm(op, &key, &planned.state, &config, &update.changes)
                    .await
            }
            Err(error) => {
                let mut ours = prior.clone();
                claim_shared(block, &mut ours, &planned.state);
                let left = match self.observe(&op.with_grace(), &key, Some(&ours)).await {
                    Ok(Some(reading)) => {
                        let state = reading.state(block, &ours, Provenance::Applied);
                        reading.stored(block, state, memo.provenance)
                    }
                    _ => Stored {
                        state: ours,
                        memo: memo.without_views(),
                    },
                };
                Err(Failure::leaving(error, left))
            }
        }
    }

    /// Reads the object back, and fails if the cloud accepted a change without making it.
    async fn confirm(
        &self,
        op: &Op,
        key: &R::Key,
        planned: &Value,
        config: &Value,
        sent: &Changes,
    ) -> Outcome {
        let block = self.schema();
        let known = fill(block, planned, &Observed::new(self.state_of(key)));
        let mut waiter = op.waiter("the change to show", LONGEST_PAUSE);
        let mut reads = 0;
        loop {
            reads += 1;
            let reading = match self.observe(&op.with_grace(), key, Some(&known)).await {
                Ok(Some(reading)) => reading,
                unread => {
                    self.warn_unread(op, &known, unread.err());
                    return Ok(Stored {
                        state: known,
                        memo: Memo::default(),
                    });
                }
            };
            let promised = fill(block, planned, &reading.live);
            let (actual, left) = self.audit(op, config, &promised, &reading);
            let Some(missing) = left.left_over_from(sent) else {
                return Ok(reading.stored(block, promised, Provenance::Applied));
            };
            if reads == READ_BACKS || waiter.pause().await.is_err() {
                let error = Error::failed(format!(
                    "The request was accepted, but the {} does not show the new {missing}: the cloud \
                     ignored the change or rolled it back. State holds what is there now.",
                    R::NOUN
                ));
                return Err(Failure::leaving(error, actual));
            }
        }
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
