//! Databricks stores nearly any definition, and a broken one then blocks every cluster.

use crate::databricks::cluster::policy::paths;
use crate::databricks::policy::{Flaw, Limit, Rule, definition};
use crate::model::{Diagnostic, Diagnostics, Node};

const RISK: &str = "It is sent as written. If Databricks does not know it either, it refuses every \
    cluster under the policy.";

pub fn policy(policy: &Node, diagnostics: &mut Diagnostics) {
    let name = policy.at("name");
    if name.is_unset() {
        diagnostics.error_at(&name, "A policy needs a name. Set one.");
    }
    let overrides = policy.at("policy_family_definition_overrides");
    if overrides.is_set() && policy.at("policy_family_id").is_unset() {
        let detail = "There is no family to override. Set policy_family_id, or write the rules as definition.";
        diagnostics.error_at(&overrides, detail);
    }
}

pub fn rules(text: &Node, diagnostics: &mut Diagnostics) {
    let rules = match text.as_str().map(definition::parse) {
        Some(Ok(rules)) => rules,
        Some(Err(detail)) => return diagnostics.error_at(text, detail),
        None => return,
    };
    for (path, rule) in &rules {
        let mut warn = |detail: String| {
            let summary = format!("Check the rule for {path:?} in {}", text.path);
            diagnostics.push(Diagnostic::warning(summary, detail).at(text.path.clone()));
        };
        if !paths::is_known(path) {
            warn(format!("{path:?} is not a known path. {RISK}"));
        }
        match Rule::parse(rule).map(|rule| rule.limit) {
            Ok(Limit::Range(Some(least), Some(most))) if least > most => {
                warn("Its minValue is above its maxValue, so no value fits.".into());
            }
            Ok(_) => {}
            Err(Flaw::Unfamiliar(flaw)) => warn(format!("The rule {flaw}. {RISK}")),
            Err(Flaw::Malformed(flaw)) => {
                diagnostics.error_at(text, format!("The rule for {path:?} {flaw}."));
            }
        }
    }
}
