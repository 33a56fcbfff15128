use std::time::Duration;

use super::private_data::{PrivateData, as_remembered};
use super::read::Reading;
use super::search::Found;
use super::{DynResource, Object, Planned, READ_LIMIT, ResourceDriver, Stored};
use crate::engine::planner::{self, Existing, LiveValue, Plan};
use crate::engine::{Call, Proposal, Resource, Result, Spec};
use crate::model::{Cost, Diagnostic, Diagnostics, Node, Value};

/// A plan can do without its check, so it does not sit out an outage for it.
const CHECK_LIMIT: Duration = Duration::from_secs(30);

pub(super) const PAST_DESTROY: &str = "A destroy makes this plan first. To destroy the object as it is, run \
    `terraform destroy -refresh=false`.";

impl<R: Resource> ResourceDriver<R> {
    pub(super) async fn plan_change(
        &self,
        call: &Call,
        prior: &Object,
        config: &Value,
    ) -> Result<Planned> {
        if config.is_null() {
            let mut diagnostics = Diagnostics::default();
            R::Spec::validate_destroy(&Node::root(self.schema(), &prior.state), &mut diagnostics);
            call.report(diagnostics);
            let object = Object {
                state: Value::Null,
                private: prior.private.clone(),
            };
            return Ok(Planned {
                object,
                ..Planned::default()
            });
        }
        let (mut plan, private_data) = match prior.state.is_null() {
            true => {
                // The delete half of a replacement gets this plan's private data, not its own.
                let mut private_data = PrivateData::default();
                private_data.notes = Stored::open(prior)?.private_data.notes;
                (self.decide(config, None), private_data)
            }
            false => {
                self.plan_update(call, &Stored::open(prior)?, config)
                    .await?
            }
        };
        let mut diagnostics = self.broken_rules(config, &prior.state, &plan.changes);
        diagnostics.0.append(&mut plan.diagnostics.0);
        let disruptions = Some(plan.disruptions.clone());
        if !diagnostics.has_errors() {
            self.check_with_cloud(call, &prior.state, config, &mut plan, &mut diagnostics)
                .await;
        }
        let label = self.label(prior.state.or(config));
        diagnostics.0.extend(plan.disruptions.warnings(&label));
        diagnostics
            .0
            .extend(self.losses(&prior.state, &plan, &private_data));
        let errors = diagnostics
            .0
            .iter_mut()
            .filter(|problem| problem.is_error());
        for error in errors.filter(|_| !prior.state.is_null()) {
            error.detail += &format!("\n\n{PAST_DESTROY}");
        }
        call.report(diagnostics);
        let is_takeover = private_data.provenance.is_takeover();
        let private = private_data
            .with_config(self.schema(), &plan.state, config)
            .encode();
        Ok(Planned {
            object: Object {
                state: plan.state,
                private,
            },
            replace: plan.replace,
            changes: plan.changes.needing_requests().cloned().collect(),
            disruptions,
            needs_apply: plan.needs_apply,
            takeover_sends: is_takeover.then(|| plan.changes.fields_sent()),
        })
    }

    async fn check_with_cloud(
        &self,
        call: &Call,
        state: &Value,
        config: &Value,
        plan: &mut Plan,
        diagnostics: &mut Diagnostics,
    ) {
        if !state.is_null() && plan.changes.cost() == Cost::StateOnly && !R::CHECKS_EVERY_PLAN {
            return;
        }
        let op = call.op(CHECK_LIMIT).refreshing();
        let op = op.on_object(plan.notes.clone(), false);
        if state.is_null() {
            diagnostics.0.extend(self.twins(&op, config).await);
        }
        let (desired, prior) = (self.model().desired(config), self.model().canonical(state));
        let mut proposal = Proposal {
            config: Node::root(self.schema(), &desired),
            prior: Node::root(self.schema(), &prior),
            changes: &plan.changes,
            disruptions: &mut plan.disruptions,
            diagnostics,
            compare: &|live| {
                let reading = Reading::of::<R::Spec>(live);
                self.plan_as_imported(config, &reading, &plan.notes)
                    .1
                    .changes
            },
        };
        self.resource.check_plan(&op, &mut proposal).await;
    }

    async fn plan_update(
        &self,
        call: &Call,
        prior: &Stored,
        config: &Value,
    ) -> Result<(Plan, PrivateData)> {
        let (live, private_data) = self.recall(call, prior).await?;
        let existing = Existing {
            state: &prior.state,
            live: &live,
            provenance: private_data.provenance,
            notes: &private_data.notes,
        };
        let mut plan = self.decide(config, Some(existing));
        if private_data.pending.is_some() {
            self.plan_claim(&mut plan, config);
        }
        Ok((plan, private_data))
    }

    pub(super) fn decide(&self, config: &Value, existing: Option<Existing>) -> Plan {
        planner::plan(self.model(), config, existing, &|plan| {
            self.resource.modify_plan(plan)
        })
    }

    /// The live object to plan against, and a memo that holds it. Under `-refresh=false` we may never
    /// have read it, and state alone could make a spelling look like a replacement, so we read it now.
    async fn recall(&self, call: &Call, prior: &Stored) -> Result<(LiveValue, PrivateData)> {
        let (block, state, mut private_data) =
            (self.schema(), &prior.state, prior.private_data.clone());
        if let Some(live) = private_data.live(block, state) {
            return Ok((live, private_data));
        }
        let op = prior.op(call, READ_LIMIT).refreshing();
        let reading = match self.locate(&op, state, &private_data).await? {
            Found::Ours(key) => self.observe(&op, &key, Some(state)).await?,
            Found::Nothing | Found::Undecided => None,
        };
        let read = reading.map(|reading| as_remembered(block, state, &reading.live));
        let live = read.unwrap_or_else(|| LiveValue::new(state.clone()));
        private_data.notes = op.notes().clone();
        let private_data = private_data.with_live(block, state, &live);
        Ok((live, private_data))
    }

    fn losses(&self, state: &Value, plan: &Plan, private_data: &PrivateData) -> Option<Diagnostic> {
        if plan.changes.cost() != Cost::Replace {
            return None;
        }
        let lost = [&plan.losses[..], &private_data.unserved]
            .concat()
            .join(", ");
        (!lost.is_empty()).then(|| {
            Diagnostic::warning(
                format!("The replacement of {} loses settings", self.label(state)),
                format!(
                    "The old {} has these, and the config does not: {lost}.",
                    R::INFO.noun
                ),
            )
        })
    }
}
