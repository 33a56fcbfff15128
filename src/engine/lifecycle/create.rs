//! Creates an object so that, whatever goes wrong, it is in state or is found again.

use super::apply::{Failure, Outcome};
use super::private_data::PrivateData;
use super::read::Reading;
use super::search::Body;
use super::send::Sent;
use super::{DynResource, ResourceDriver, Stored};
use crate::engine::journal::Record;
use crate::engine::op::guarded;
use crate::engine::planner::{LiveValue, Provenance, fill};
use crate::engine::{Attempt, Error, ErrorKind, Namesakes, Notes, Op, Resource, Result, WriteOp};
use crate::model::Value;

impl<R: Resource> ResourceDriver<R> {
    pub(super) async fn create(&self, op: &WriteOp, planned: &Stored, config: &Value) -> Outcome {
        // Any notes are those of the object that this one replaces.
        *op.notes() = Notes::default();
        let body = self.body(self.planned_config(planned, config)?)?;
        // Before the journal is touched: it may hold the only trace of a killed run's object.
        if R::INFO.namesakes != Namesakes::Adopted {
            op.require_writable()?;
        }
        let mut record = None;
        let sent = self.obtain(op, &body, &mut record).await;
        let sent = sent.inspect_err(|_| record.take().into_iter().for_each(Record::discard))?;
        let outcome = self.finish(op, planned, &body, sent).await;
        record.into_iter().for_each(Record::hand_over);
        outcome
    }

    async fn finish(
        &self,
        op: &WriteOp,
        planned: &Stored,
        body: &Body<R::Spec>,
        sent: Sent<R::Key>,
    ) -> Outcome {
        let (settled, key) = match sent {
            Sent::New(key) => (
                guarded(self.resource.wait_until_ready(op, &key, &body.spec)).await,
                key,
            ),
            Sent::Inherited(key) => {
                let op = WriteOp::new(Op::clone(op).resuming(), None);
                (
                    guarded(self.resource.wait_until_ready(&op, &key, &body.spec)).await,
                    key,
                )
            }
            Sent::Existing(key) => {
                let adoption = self.plan_adoption(op, &key, &body.config).await?;
                match self.adopt(op, &key, &body.config, adoption).await {
                    Err(error) if error.kind == ErrorKind::ReadOnly => return Err(error.into()),
                    adopted => (adopted, key),
                }
            }
            Sent::Unconfirmed(error, attempt) => {
                return Err(self.unconfirmed(planned, error, attempt));
            }
        };
        self.store_new(op, planned, &body.config, key, settled)
            .await
    }

    fn unconfirmed(&self, planned: &Stored, error: Error, attempt: Attempt) -> Failure {
        let mut state = fill(self.schema(), &planned.state, &LiveValue::default());
        state.take("id");
        let error = error.and(format!(
            "The {} may exist. State notes this attempt: the next plan looks for it, and replaces it if it is there.",
            R::INFO.noun
        ));
        let private_data = PrivateData::pending(attempt);
        Failure::leaving(
            error,
            Stored {
                state,
                private_data,
            },
        )
    }

    async fn store_new(
        &self,
        op: &Op,
        planned: &Stored,
        config: &Value,
        key: R::Key,
        settled: Result<()>,
    ) -> Outcome {
        let block = self.schema();
        let known = fill(block, &planned.state, &LiveValue::new(self.state_of(&key)));
        let object = match self.observe(&op.with_grace(), &key, Some(&known)).await {
            Ok(Some(reading)) => {
                let promised = fill(block, &planned.state, &reading.live);
                if settled.is_ok() {
                    self.warn_overridden(op, config, &promised, &reading);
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
                    private_data: PrivateData::default(),
                }
            }
        };
        match settled {
            Ok(()) => Ok(object),
            Err(error) => {
                let now = format!(
                    "The {} is in state as {key}, tainted, and the next apply replaces it. \
                     To keep it instead, run `terraform untaint`.",
                    R::INFO.noun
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
}
