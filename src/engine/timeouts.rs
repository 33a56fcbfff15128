use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Diagnostics, Node, Value, rule};

const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// The `timeouts` block. Declare it with `rule().single().local()`, and the engine enforces it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timeouts {
    /// Time allowed for creating the object, such as `90s` or `1h30m`.
    #[schemars(transform = rule().provider_only().check(check_duration))]
    pub create: Option<String>,

    /// Time allowed for changing the object, such as `90s` or `1h30m`.
    #[schemars(transform = rule().provider_only().check(check_duration))]
    pub update: Option<String>,

    /// Time allowed for destroying the object, such as `90s` or `1h30m`.
    #[schemars(transform = rule().provider_only().check(check_duration))]
    pub delete: Option<String>,
}

/// Reads a duration such as `1h30m`, of at most a year.
pub fn parse_duration(text: &str) -> Option<Duration> {
    // The library reads `30M` as months, which nobody means here.
    let duration = humantime::parse_duration(text)
        .ok()
        .filter(|_| !text.contains('M'))?;
    (duration <= LONGEST).then_some(duration)
}

fn check_duration(node: &Node, diagnostics: &mut Diagnostics) {
    if node
        .as_str()
        .is_some_and(|text| parse_duration(text).is_none_or(|limit| limit.is_zero()))
    {
        let detail = format!(
            "{} is not a duration above zero and up to a year. Write it like 90s, 45m or 1h30m.",
            node.value
        );
        diagnostics.error_at(node, detail);
    }
}

pub(super) fn written(object: &Value, action: &str) -> Option<Duration> {
    parse_duration(object.get("timeouts").first().get(action).as_str()?)
}
