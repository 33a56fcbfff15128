//! An entry in state whose create was never confirmed. It has no id, or a stand-in.

use super::apply::Outcome;
use super::private_data::PrivateData;
use super::search::Found;
use super::stand_in::attempt_in;
use super::{DynResource, ResourceDriver, Stored};
use crate::engine::op::guarded;
use crate::engine::planner::{Plan, Provenance, fill, planned_create};
use crate::engine::run_state::{DESIRED, INITIAL};
use crate::engine::{Disruption, Error, Op, Resource, Result, WriteOp};
use crate::model::{Cost, Value, from_value};

impl<R: Resource> ResourceDriver<R> {
    /// The key of the object in state, as far as reads can tell.
    pub(super) async fn locate(
        &self,
        op: &Op,
        state: &Value,
        private_data: &PrivateData,
    ) -> Result<Found<R::Key>> {
        let Some(attempt) = &private_data.pending else {
            return self.confirmed_key(state).map(Found::Ours);
        };
        let found = self.search(op, &self.body(state.clone())?, attempt).await;
        found.map_err(Self::search_failed)
    }

    /// The key of the object in state. `None` if an unconfirmed create turns out to have made none.
    pub(super) async fn locate_for_apply(
        &self,
        op: &WriteOp,
        state: &Value,
        private_data: &PrivateData,
    ) -> Result<Option<R::Key>> {
        let Some(attempt) = private_data.pending.clone().or_else(|| attempt_in(state)) else {
            return self.confirmed_key(state).map(Some);
        };
        let found = self
            .find_own(op, &self.body(state.clone())?, &attempt)
            .await;
        found.map_err(Self::search_failed)
    }

    /// Someone has lifted the entry's taint, so it gets an update that learns whose the object is.
    /// That update changes nothing, so a config that has moved on replaces the object.
    pub(super) fn plan_claim(&self, plan: &mut Plan, config: &Value) {
        plan.state = planned_create(self.schema(), config);
        let changed = plan
            .changes
            .needing_requests()
            .map(|it| it.path.to_string());
        let changed: Vec<_> = changed.filter(|field| field != DESIRED).collect();
        if !changed.is_empty() {
            let effect = "Its create was never confirmed, so it cannot be changed in place. To keep \
                          it, apply once with the config that created it.";
            for field in &changed {
                plan.disruptions.will(Disruption::Replace, field, effect);
            }
            plan.changes.add("id", Cost::Replace);
            plan.replace = vec!["id".into()];
        }
    }

    pub(super) async fn claim(&self, op: &WriteOp, prior: &Value, planned: &Stored) -> Outcome {
        let block = self.schema();
        let reading = match self
            .locate_for_apply(op, prior, &planned.private_data)
            .await?
        {
            Some(key) => {
                let mut body = self.model().desired(prior);
                // The object may have work by now, and this plan announced no stop for that.
                body.take(INITIAL);
                body.set(DESIRED, planned.state.get(DESIRED).clone());
                let spec = from_value(&body)?;
                guarded(self.resource.wait_until_ready(op, &key, &spec)).await?;
                self.observe(op, &key, Some(prior)).await?
            }
            None => None,
        };
        let Some(reading) = reading else {
            let error = Error::failed(format!(
                "The earlier create made no {}. Run `terraform taint` on it, and apply again.",
                R::INFO.noun
            ));
            return Err(error.into());
        };
        let state = fill(block, &planned.state, &reading.live);
        Ok(reading.stored(block, state, Provenance::Applied))
    }

    fn confirmed_key(&self, state: &Value) -> Result<R::Key> {
        if state.get("id").is_null() {
            return Err(Error::failed(
                "State has no id for it, because its creation was never confirmed. \
                 Run again without -refresh=false, so that it can be looked for.",
            ));
        }
        self.key(state)
    }

    fn search_failed(error: Error) -> Error {
        error.and(format!(
            "An earlier create was never confirmed, and this was the search for it. To give up \
             the search, run `terraform state rm`. Then look for the {} yourself, and import it if it exists.",
            R::INFO.noun
        ))
    }
}
