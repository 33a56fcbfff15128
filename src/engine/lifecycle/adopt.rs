//! Holds a config against an object that is not in state, as the plan after its import would.

use super::read::Reading;
use super::{DynResource, ResourceDriver};
use crate::engine::planner::{Existing, Plan, Provenance};
use crate::engine::{Change, Error, Notes, Op, Resource, Result, WriteOp};
use crate::model::{Cost, Value};

impl<R: Resource> ResourceDriver<R> {
    /// The state that an import would give, and the plan from there.
    pub(super) fn plan_as_imported(
        &self,
        config: &Value,
        reading: &Reading,
        notes: &Notes,
    ) -> (Value, Plan) {
        let state = reading.state(self.schema(), &Value::object(), Provenance::UnreadImport);
        let existing = Existing {
            state: &state,
            live: &reading.live,
            provenance: Provenance::Import,
            notes,
        };
        let plan = self.decide(config, Some(existing));
        (state, plan)
    }

    /// Whether a create of this config could have made the object.
    pub(super) fn describes(&self, config: &Value, reading: &Reading) -> bool {
        let (_, plan) = self.plan_as_imported(config, reading, &Notes::default());
        let tells_apart = |change: &Change| {
            let mut fields = self.schema().fields.iter();
            let rule = fields
                .find(|field| change.path.is_within(&field.name))
                .map(|field| &field.rule);
            // What cannot be changed costs nothing, and is a difference all the same.
            rule.is_none_or(|rule| {
                !rule.set_after_create && (rule.change_refused || change.cost > Cost::StateOnly)
            })
        };
        !plan.changes.iter().any(tells_apart)
    }

    pub(super) async fn is_as_written(
        &self,
        op: &Op,
        key: &R::Key,
        config: &Value,
    ) -> Result<bool> {
        let reading = self.observe(&op.aside(), key, None).await?;
        Ok(reading.is_some_and(|reading| self.describes(config, &reading)))
    }

    /// The plan that gives an existing object the config. An error in it ends the create.
    pub(super) async fn plan_adoption(
        &self,
        op: &Op,
        key: &R::Key,
        config: &Value,
    ) -> Result<Adoption> {
        let gone = || {
            Error::failed(format!(
                "The {} {key} has just gone. Apply again.",
                R::INFO.noun
            ))
        };
        let reading = self.observe(op, key, None).await?.ok_or_else(gone)?;
        let notes = op.notes().clone();
        let (state, mut plan) = self.plan_as_imported(config, &reading, &notes);
        if plan.changes.cost() == Cost::Replace {
            return Err(Error::failed(format!(
                "The {} {key} exists already, and cannot be given this {}.",
                R::INFO.noun,
                plan.changes.fields_costing(Cost::Replace)
            )));
        }
        for problem in std::mem::take(&mut plan.diagnostics.0) {
            if problem.is_error() {
                return Err(Error::failed(problem.detail).at(problem.path));
            }
            // No state of the user's had what the config leaves out, so nothing is removed.
            if config
                .entries()
                .any(|(written, _)| problem.path.is_within(written))
            {
                op.warn(problem.summary, problem.detail);
            }
        }
        Ok(Adoption {
            state,
            reading,
            plan,
        })
    }

    pub(super) async fn adopt(
        &self,
        op: &WriteOp,
        key: &R::Key,
        config: &Value,
        adoption: Adoption,
    ) -> Result<()> {
        let Adoption {
            state,
            reading,
            plan,
        } = adoption;
        for warning in plan.disruptions.warnings(&self.label(&state)) {
            op.warn(warning.summary, warning.detail);
        }
        let mut update = self.typed_update(
            config,
            &state,
            Provenance::Import,
            &reading.live,
            plan.changes,
        )?;
        update.is_adoption = true;
        self.send_update(op, key, &update, plan.disruptions.worst())
            .await?;
        let confirmed = self
            .confirm(op, key, &plan.state, config, &update.changes)
            .await;
        confirmed.map(drop).map_err(|failure| failure.error)
    }
}

pub(super) struct Adoption {
    state: Value,
    reading: Reading,
    plan: Plan,
}
