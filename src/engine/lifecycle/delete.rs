use std::time::Duration;

use super::apply::Outcome;
use super::private_data::PrivateData;
use super::{ResourceDriver, Stored};
use crate::engine::op::guarded;
use crate::engine::{Deleted, Error, Key, Op, Pace, Poll, Resource, Result, WriteOp};
use crate::model::{Value, from_value};

const PACE: Pace = Pace {
    longest_pause: Duration::from_secs(2),
    lag: Duration::from_secs(15),
};

impl<R: Resource> ResourceDriver<R> {
    pub(super) async fn delete(
        &self,
        op: &WriteOp,
        prior: &Value,
        private_data: &PrivateData,
    ) -> Outcome {
        // A delete that sends nothing would drop the entry, and the create would then be refused.
        if private_data.is_of_a_plan() {
            op.require_writable()?;
        }
        let Some(key) = self.locate_for_apply(op, prior, private_data).await? else {
            return Ok(Stored::default());
        };
        let spec = from_value(&self.model().desired(prior))?;
        let _turn = match R::INFO.namesakes.may_be_adopted() {
            true => {
                let scope = guarded(self.resource.scope(op, &spec)).await?;
                Some(self.ledger.turn(op, &scope, R::INFO.noun).await?)
            }
            false => None,
        };
        // Under create_before_destroy, the old object and the adopted one are the same.
        let is_adopted = R::INFO.namesakes.may_be_adopted() && self.ledger.is_claimed(&key.id());
        if !is_adopted && guarded(self.resource.delete(op, &key, &spec)).await? == Deleted::Gone {
            // The delete has vouched for the place.
            self.await_absence(&op.with_grace().aside(), &key, prior)
                .await?;
        }
        Ok(Stored::default())
    }

    /// A gateway may answer for the service, so a status alone proves no delete.
    async fn await_absence(&self, op: &Op, key: &R::Key, prior: &Value) -> Result<()> {
        let noun = R::INFO.noun;
        let fetch = || self.observe(op, key, Some(prior));
        op.wait_for(&format!("the {noun} to go"), PACE, fetch, |reading| {
            Ok(match reading {
                None => Poll::Done(()),
                Some(_) => Poll::Lagging(Error::failed(format!(
                    "The delete was accepted, but the {noun} is still there, so it stays in state. Apply again."
                ))),
            })
        })
        .await
    }
}
