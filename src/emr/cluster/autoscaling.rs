//! A core group's `autoscaling_policy`.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::document::Document;
use crate::engine::{Error, Result};
use crate::model::{Diagnostics, Node};

pub const FIELD: &str = "core_instance_group.autoscaling_policy";

const KEYS: &[&str] = &[
    "Action",
    "AdjustmentType",
    "CloudWatchAlarmDefinition",
    "ComparisonOperator",
    "Constraints",
    "CoolDown",
    "Description",
    "Dimensions",
    "EvaluationPeriods",
    "Key",
    "Market",
    "MaxCapacity",
    "MetricName",
    "MinCapacity",
    "Name",
    "Namespace",
    "Period",
    "Rules",
    "ScalingAdjustment",
    "SimpleScalingPolicyConfiguration",
    "Statistic",
    "Threshold",
    "Trigger",
    "Unit",
    "Value",
];

/// What a policy means, once `parse` has filled in its defaults.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Policy {
    constraints: Constraints,
    rules: Vec<Rule>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Constraints {
    min_capacity: i32,
    max_capacity: i32,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Rule {
    name: String,
    #[serde(default)]
    description: String,
    action: Action,
    trigger: Trigger,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Action {
    simple_scaling_policy_configuration: Adjustment,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Adjustment {
    adjustment_type: Option<String>,
    scaling_adjustment: i32,
    #[serde(default)]
    cool_down: i32,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Trigger {
    cloud_watch_alarm_definition: Alarm,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Alarm {
    comparison_operator: String,
    evaluation_periods: Option<i32>,
    metric_name: String,
    namespace: Option<String>,
    period: i32,
    statistic: Option<String>,
    threshold: f64,
    unit: Option<String>,
    #[serde(default)]
    dimensions: Vec<Dimension>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Dimension {
    key: String,
    value: String,
}

fn parse(text: &str) -> Result<(Document, Policy), String> {
    let document = Document::parse(text, KEYS)?;
    let mut policy: Policy = serde_path_to_error::deserialize(&document.json)
        .map_err(|cause| format!("It is not a policy with Constraints and Rules: {cause}."))?;
    policy.rules.sort_by(|a, b| a.name.cmp(&b.name));
    for rule in &mut policy.rules {
        let adjustment = &mut rule.action.simple_scaling_policy_configuration;
        let alarm = &mut rule.trigger.cloud_watch_alarm_definition;
        for (word, default) in [
            (&mut adjustment.adjustment_type, "CHANGE_IN_CAPACITY"),
            (&mut alarm.namespace, "AWS/ElasticMapReduce"),
            (&mut alarm.statistic, "AVERAGE"),
            (&mut alarm.unit, "NONE"),
        ] {
            word.get_or_insert(default.into());
        }
        alarm.evaluation_periods.get_or_insert(1);
        alarm.dimensions.retain(|it| it.key != "JobFlowId");
        alarm.dimensions.sort();
    }
    Ok((document, policy))
}

pub fn is_same(written: &str, live: &str) -> bool {
    matches!((parse(written), parse(live)), (Ok((_, a)), Ok((_, b))) if a == b)
}

pub fn check(node: &Node, diagnostics: &mut Diagnostics) {
    match node.as_str().map(parse) {
        Some(Ok((document, _))) => document.warn_of_unknown_keys(node, diagnostics),
        Some(Err(cause)) => diagnostics.error_at(node, cause),
        None => {}
    }
}

pub fn to_api(text: &str) -> Result<Json> {
    let (document, _) = parse(text).map_err(|cause| Error::failed(cause).at(FIELD))?;
    Ok(document.json)
}

/// A listed group's policy as a config would write it. One that is going or has failed is none.
pub fn of_group(group: &Json) -> Option<String> {
    let listed = &group["AutoScalingPolicy"];
    let state = listed["Status"]["State"].as_str();
    if !listed["Constraints"].is_object()
        || matches!(state, Some("DETACHING" | "DETACHED" | "FAILED"))
    {
        return None;
    }
    let mut rules = listed["Rules"].as_array().cloned().unwrap_or_default();
    for rule in &mut rules {
        let dimensions = rule.pointer_mut("/Trigger/CloudWatchAlarmDefinition/Dimensions");
        if let Some(Json::Array(dimensions)) = dimensions {
            // It names this cluster, so it must not reach the config of another.
            dimensions.retain(|it| it["Key"] != "JobFlowId");
        }
    }
    let policy = json!({"Constraints": listed["Constraints"], "Rules": rules});
    Some(policy.to_string())
}
