use std::time::Duration;

use tokio::time::Instant;

use super::apply::Outcome;
use super::memo::Memo;
use super::{Managed, Stored};
use crate::engine::op::guarded;
use crate::engine::{Deleted, Error, Op, Resource, Result, WriteOp};
use crate::model::{Value, json};

/// How long a read may lag behind a delete that has finished.
const LONGEST_LAG: Duration = Duration::from_secs(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

impl<R: Resource> Managed<R> {
    pub(super) async fn delete(&self, op: &WriteOp, prior: &Value, memo: &Memo) -> Outcome {
        if let Some(key) = self.locate_for_apply(op, prior, memo).await? {
            let spec = json::from_value(&self.model().desired(prior))?;
            if guarded(self.0.delete(op, &key, &spec)).await? == Deleted::Gone {
                // The delete has vouched for the place.
                let notes = op.notes().clone();
                let op = op.with_grace().on_object(notes, false);
                self.await_absence(&op, &key, prior).await?;
            }
        }
        Ok(Stored::default())
    }

    /// A gateway may answer for the service, so a status alone proves no delete.
    async fn await_absence(&self, op: &Op, key: &R::Key, prior: &Value) -> Result<()> {
        let mut waiter = op.waiter(format!("the {} to go", R::NOUN), LONGEST_PAUSE);
        let patience = Instant::now() + LONGEST_LAG;
        while self.observe(op, key, Some(prior)).await?.is_some() {
            if Instant::now() > patience {
                return Err(Error::failed(format!(
                    "The delete was accepted, but the {} is still there, so it stays in state. Apply again.",
                    R::NOUN
                )));
            }
            waiter.pause().await?;
        }
        Ok(())
    }
}
