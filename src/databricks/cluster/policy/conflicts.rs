//! The changed values that a policy's rules forbid.

use serde_json::Value as Json;

use super::{Policy, as_text};
use crate::databricks::access_modes;
use crate::engine::Proposal;
use crate::model::{Diagnostic, Node, Problems, Value};

/// These only warn, because the same apply may change the policy first.
pub fn find(policy: &Policy, plan: &Proposal) -> Problems {
    let is_new_policy = plan.changes.touch("policy_id");
    let mut problems = Problems::default();
    for (path, rule) in &policy.0 {
        let (written, before) = (setting(&plan.config, path), setting(&plan.prior, path));
        let is_scalar = matches!(
            written.value,
            Value::Bool(_) | Value::Number(_) | Value::String(_)
        );
        if !is_scalar || (written.value == before.value && !is_new_policy) {
            continue;
        }
        if let Some(demand) = unmet(rule, &written.value.into()) {
            let detail = format!(
                "The policy {demand}. Unless it changes first, the apply fails and leaves the cluster as it is."
            );
            let summary = format!("The cluster's policy refuses this {path}");
            problems.push(Diagnostic::warning(summary, detail).at(written.path));
        }
    }
    problems
}

/// The keys of a map may hold dots.
fn setting<'a>(cluster: &Node<'a>, path: &str) -> Node<'a> {
    match path.split_once('.') {
        Some((map @ ("spark_conf" | "spark_env_vars" | "custom_tags"), key)) => {
            cluster.at(map).entry(key)
        }
        _ => cluster.lookup(path),
    }
}

/// What `rule` demands, if `value` is sure not to meet it.
fn unmet(rule: &Json, value: &Json) -> Option<String> {
    let values = &rule["values"];
    let listed = || values.as_array().into_iter().flatten();
    let number = value.as_f64();
    let (least, most) = (&rule["minValue"], &rule["maxValue"]);
    match rule["type"].as_str()? {
        "forbidden" => Some("forbids it".into()),
        "fixed" if !may_match(&rule["value"], value) => {
            Some(format!("fixes it at {}", rule["value"]))
        }
        "allowlist" | "whitelist" if !listed().any(|allowed| may_match(allowed, value)) => {
            Some(format!("allows only {values}"))
        }
        "blocklist" | "blacklist" if listed().any(|blocked| blocked == value) => {
            Some("blocks this value".into())
        }
        "range" if least.as_f64() > Some(number?) => Some(format!("asks for at least {least}")),
        "range" if most.as_f64()? < number? => Some(format!("allows at most {most}")),
        _ => None,
    }
}

/// A policy may name a runtime as `auto:latest-lts`, and a mode by its other name.
fn may_match(allowed: &Json, value: &Json) -> bool {
    let (allowed, value) = (as_text(allowed), as_text(value));
    let number = |text: &str| text.parse::<f64>().ok();
    allowed.eq_ignore_ascii_case(&value)
        || (number(&allowed).is_some() && number(&allowed) == number(&value))
        || [&allowed, &value]
            .iter()
            .any(|text| text.starts_with("auto:"))
        || access_modes::covers(&allowed, &value)
        || access_modes::covers(&value, &allowed)
}
