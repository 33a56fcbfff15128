use super::memo::{Memo, Source, as_remembered};
use super::{Managed, Object, Planned, READ_LIMIT, ResourceType};
use crate::engine::planner::{self, Existing, Observed, Plan};
use crate::engine::{Call, Changes, Resource, Result};
use crate::model::{Cost, Diagnostic, Node, Problems, Value};

impl<R: Resource> Managed<R> {
    pub(super) async fn plan_change(
        &self,
        call: &Call,
        prior: &Object,
        config: &Value,
    ) -> Result<Planned> {
        if config.is_null() {
            let mut problems = Problems::default();
            R::review_destroy(&Node::root(&prior.state), &mut problems);
            call.report(problems);
            let object = Object {
                state: Value::Null,
                private: prior.private.clone(),
            };
            return Ok(Planned {
                object,
                replace: Vec::new(),
            });
        }
        let block = self.schema();
        let (plan, memo) = if prior.state.is_null() {
            (self.decide(config, None), Memo::default())
        } else {
            let (live, memo) = self.recall(call, prior).await?;
            let existing = Existing {
                state: &prior.state,
                live: &live,
                adopted: memo.source != Source::Applied,
            };
            (self.decide(config, Some(existing)), memo)
        };
        call.report(plan.problems);
        call.report(Problems(
            self.announcement(&prior.state, &plan.changes)
                .into_iter()
                .collect(),
        ));
        let private = memo.with_config(block, &plan.state, config).encode();
        Ok(Planned {
            object: Object {
                state: plan.state,
                private,
            },
            replace: plan.replace,
        })
    }

    pub(super) fn decide(&self, config: &Value, existing: Option<Existing>) -> Plan {
        planner::plan(self.model(), config, existing, &|plan| self.0.review(plan))
    }

    /// The live object to plan against, and a memo that holds it. Under `-refresh=false` we may never
    /// have read it, and state alone could make a spelling look like a replacement, so we read it now.
    async fn recall(&self, call: &Call, prior: &Object) -> Result<(Observed, Memo)> {
        let (block, state, memo) = (self.schema(), &prior.state, Memo::decode(&prior.private));
        if let Some(live) = memo.live(block, state) {
            return Ok((live, memo));
        }
        let op = call.op(READ_LIMIT).refreshing();
        let reading = match self.locate(&op, state, &memo).await? {
            Some(key) => self.observe(&op, &key, Some(state)).await?,
            None => None,
        };
        let read = reading.map(|reading| as_remembered(block, state, &reading.live));
        let live = read.unwrap_or_else(|| Observed::new(state.clone()));
        let memo = Memo::new(memo.source).with_live(block, state, &live);
        Ok((live, memo))
    }

    fn announcement(&self, state: &Value, changes: &Changes) -> Option<Diagnostic> {
        let cost = changes.cost();
        let (verb, effect) = match cost {
            Cost::Restart => ("restart", R::RESTART_EFFECT),
            Cost::Replace => ("replace", R::REPLACE_EFFECT?),
            Cost::StateOnly | Cost::InPlace => return None,
        };
        // A planned replacement happens even if the unknown value turns out unchanged.
        let certain = cost == Cost::Replace
            || changes
                .real()
                .any(|change| change.cost == cost && change.certain);
        let (will, condition) = match certain {
            true => ("will", ""),
            false => (
                "may",
                " That depends on values that are not known until apply.",
            ),
        };
        Some(Diagnostic::warning(
            format!("This plan {will} {verb} {}", self.label(state)),
            format!(
                "Because of: {}.{condition}\n\n{effect}",
                changes.blame(cost)
            ),
        ))
    }
}
