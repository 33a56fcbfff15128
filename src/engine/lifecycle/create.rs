//! Creates an object so that, whatever goes wrong, it is in state or is found again.

use std::time::Duration;

use super::apply::{Failure, Outcome};
use super::memo::Memo;
use super::read::Reading;
use super::{Managed, ResourceType, Stored};
use crate::engine::op::guarded;
use crate::engine::planner::{Observed, Provenance, fill};
use crate::engine::{Attempt, Error, ErrorKind, Notes, Op, Resource, WriteOp};
use crate::model::{Value, json};

const MOST_SENDS: usize = 8;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

enum Sent<K> {
    Made(K),
    NotMade(Error),
    Unconfirmed(Error),
}

impl<R: Resource> Managed<R> {
    pub(super) async fn create(&self, op: &WriteOp, planned: &Stored, config: &Value) -> Outcome {
        // Any notes are those of the object that this one replaces.
        *op.notes() = Notes::default();
        let block = self.schema();
        let config = self.planned_config(planned, config)?;
        let spec = json::from_value(&self.model().desired(&config))?;
        let mut attempt = Attempt::new();
        let key = match self.send(op, &spec, &mut attempt).await {
            Sent::Made(key) => key,
            Sent::NotMade(error) => return Err(error.into()),
            Sent::Unconfirmed(error) => {
                let mut state = fill(block, &planned.state, &Observed::default());
                state.take("id");
                let error = error.and(format!(
                    "The {} may exist. State notes this attempt: the next plan looks for it, and replaces it if it is there.",
                    R::NOUN
                ));
                return Err(Failure::leaving(
                    error,
                    Stored {
                        state,
                        memo: Memo::pending(attempt),
                    },
                ));
            }
        };

        let settled = guarded(self.0.settle(op, &key, &spec)).await;
        let known = fill(block, &planned.state, &Observed::new(self.state_of(&key)));
        let object = match self.observe(&op.with_grace(), &key, Some(&known)).await {
            Ok(Some(reading)) => {
                let promised = fill(block, &planned.state, &reading.live);
                if settled.is_ok() {
                    self.warn_overridden(op, &config, &promised, &reading);
                }
                reading.stored(block, promised, Provenance::Applied)
            }
            // An error would taint an object that is probably sound.
            unread => {
                if settled.is_ok() {
                    self.warn_unread(op, &known, unread.err());
                }
                Stored {
                    state: known,
                    memo: Memo::default(),
                }
            }
        };
        match settled {
            Ok(()) => Ok(object),
            Err(error) => {
                let now = format!(
                    "The {} is in state as {key}, tainted, and the next apply replaces it. \
                     To keep it instead, run `terraform untaint`.",
                    R::NOUN
                );
                Err(Failure::leaving(error.and(now), object))
            }
        }
    }

    fn warn_overridden(&self, op: &Op, config: &Value, promised: &Value, reading: &Reading) {
        let (_, left) = self.audit(op, config, promised, reading);
        if let Some(fields) = left.left_over_from(&left) {
            op.warn(
                format!("The cloud did not create {} as written", self.label(promised)),
                format!("It differs in {fields}. The next plan shows how; match the config to it, or that plan will try again."),
            );
        }
    }

    async fn send(&self, op: &WriteOp, spec: &R::Spec, attempt: &mut Attempt) -> Sent<R::Key> {
        let mut waiter = op.waiter(format!("the {} to be created", R::NOUN), LONGEST_PAUSE);
        let mut sends = 0;
        loop {
            sends += 1;
            let error = match guarded(self.0.create(op, spec, attempt)).await {
                Ok(key) => return Sent::Made(key),
                Err(error) => error,
            };
            // A repeat may be refused because an earlier request took effect late.
            let uncertain = error.kind == ErrorKind::Uncertain;
            if !uncertain && sends == 1 {
                return Sent::NotMade(error);
            }
            let may_go_on = waiter.pause().await.is_ok();
            match self
                .find_own(&WriteOp(op.with_grace()), spec, attempt)
                .await
            {
                Ok(Some(key)) => return Sent::Made(key),
                Ok(None) if uncertain && may_go_on && sends < MOST_SENDS => {}
                // There is no time to see whether the request takes effect late.
                Ok(None) if uncertain && !may_go_on => return Sent::Unconfirmed(error),
                Ok(None) => return Sent::NotMade(error),
                Err(search) => {
                    return Sent::Unconfirmed(
                        error.and(format!("Looking for it failed too: {search}")),
                    );
                }
            }
        }
    }
}
