//! When the cloud's rules count.
//!
//! Validation sees no state, and an error there also stops a refresh, an import and a destroy. An
//! object may break a rule and exist all the same, so the rules are applied in the plan.

use super::{DynResource, ResourceDriver};
use crate::engine::planner::examine;
use crate::engine::{Changes, Resource, Spec};
use crate::model::{Cost, Diagnostic, Diagnostics, Value};

impl<R: Resource> ResourceDriver<R> {
    /// The errors that hold for any object, and the warnings.
    pub(super) fn check_form(&self, config: &Value) -> Diagnostics {
        let mut findings = examine(self.schema(), config, R::Spec::validate);
        let warnings = findings
            .rules
            .0
            .into_iter()
            .filter(|found| !found.is_error());
        findings.malformed.0.extend(warnings);
        findings.malformed
    }

    /// The rules that a plan would newly break. A new object has to keep them all.
    pub(super) fn broken_rules(
        &self,
        config: &Value,
        state: &Value,
        changes: &Changes,
    ) -> Diagnostics {
        let is_new = state.is_null() || changes.cost() == Cost::Replace;
        if !is_new && changes.cost() == Cost::StateOnly {
            return Diagnostics::default();
        }
        let mut errors = self.errors_in(config);
        if !is_new && !errors.is_empty() {
            let standing = self.errors_in(state);
            errors.retain(|error| {
                let is_same =
                    |old: &Diagnostic| old.summary == error.summary && old.detail == error.detail;
                !standing.iter().any(is_same)
            });
        }
        Diagnostics(errors)
    }

    fn errors_in(&self, object: &Value) -> Vec<Diagnostic> {
        let mut found = examine(self.schema(), object, R::Spec::validate).rules.0;
        found.retain(Diagnostic::is_error);
        found
    }
}
