//! Update and delete, and what state holds when an apply fails.

use std::time::Duration;

use super::memo::{Memo, Source, as_remembered};
use super::read::Reading;
use super::{Managed, Object, ResourceType};
use crate::engine::op::guarded;
use crate::engine::planner::{Existing, Observed, claim_shared, fill};
use crate::engine::{Changes, Error, Op, Resource, Result, Update};
use crate::model::json::{self, Mismatch};
use crate::model::{Cost, Value};

/// A read just after a write may be stale, so a missing change is looked for this many times.
const READ_BACKS: usize = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub type Outcome = Result<Object, Failure>;

pub struct Failure {
    pub error: Error,
    /// What exists now. `None` keeps the prior state.
    pub left: Option<Box<Object>>,
}

impl Failure {
    pub fn leaving(error: Error, object: Object) -> Self {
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

/// The prior state, without the live view, which the failed apply may have outdated.
pub fn untouched(prior: Value, planned: &Object) -> Object {
    let before = Memo::decode(&planned.private);
    let mut memo = Memo::new(before.source);
    memo.pending = before.pending;
    Object {
        state: prior,
        private: memo.encode(),
    }
}

fn foreign_plan() -> Error {
    Error::failed("The saved plan was not made by this release of the provider. Plan again.")
}

impl<R: Resource> Managed<R> {
    pub(super) fn planned_config(&self, planned: &Object, raw: &Value) -> Result<Value> {
        Memo::decode(&planned.private)
            .config(self.schema(), &planned.state, raw)
            .ok_or_else(foreign_plan)
    }

    pub(super) async fn update(
        &self,
        op: &Op,
        prior: &Value,
        planned: &Object,
        config: &Value,
    ) -> Outcome {
        let (block, model, memo) = (self.schema(), self.model(), Memo::decode(&planned.private));
        let config = self.planned_config(planned, config)?;
        let live = memo.live(block, prior).ok_or_else(foreign_plan)?;
        let existing = Existing {
            state: prior,
            live: &live,
            adopted: memo.source != Source::Applied,
        };
        let changes = self.decide(&config, Some(existing)).changes;
        if changes.cost() == Cost::StateOnly {
            let state = fill(block, &planned.state, &live);
            return Ok(Object {
                private: Memo::default().with_live(block, &state, &live).encode(),
                state,
            });
        }

        let key = self.key(prior)?;
        let update = Update {
            desired: json::from_value(&model.desired(&config))?,
            prior: json::from_value(&model.canonical(prior))?,
            live: json::from_value(&model.canonical(&live.set))?,
            changes,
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
                    Ok(Some(reading)) => reading.object(
                        block,
                        reading.state(block, &ours, Source::Applied),
                        memo.source,
                    ),
                    _ => untouched(ours, planned),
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
                    return Ok(Object {
                        state: known,
                        private: Memo::default().encode(),
                    });
                }
            };
            let promised = fill(block, planned, &reading.live);
            let (actual, left) = self.audit(config, &promised, &reading);
            let Some(missing) = left.left_over_from(sent) else {
                return Ok(reading.object(block, promised, Source::Applied));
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
        config: &Value,
        promised: &Value,
        reading: &Reading,
    ) -> (Object, Changes) {
        let block = self.schema();
        let actual = reading.object(
            block,
            reading.state(block, promised, Source::Applied),
            Source::Applied,
        );
        let live = &as_remembered(block, &actual.state, &reading.live);
        let left = self
            .decide(
                config,
                Some(Existing {
                    state: &actual.state,
                    live,
                    adopted: false,
                }),
            )
            .changes;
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

    pub(super) async fn delete(&self, op: &Op, prior: &Value, planned: &Object) -> Outcome {
        if let Some(key) = self
            .locate(op, prior, &Memo::decode(&planned.private))
            .await?
        {
            let spec = json::from_value(&self.model().desired(prior))?;
            guarded(self.0.delete(op, &key, &spec)).await?;
        }
        Ok(Object::default())
    }
}
