//! What a policy fills into a cluster, and what it refuses.

use regex_lite::Regex;
use serde_json::{Map, Value, json};

use super::error::{ApiError, ensure};
use super::json::{items, text};
use super::{Databricks, catalogue, shapes};

/// Settings whose keys may hold dots.
const MAPS: [&str; 3] = ["spark_conf", "spark_env_vars", "custom_tags"];
const LOG_KINDS: [&str; 3] = ["dbfs", "s3", "volumes"];
/// The last is not enforced, since the sandbox has no rates.
const VIRTUAL: [&str; 2] = ["cluster_type", "dbus_per_hour"];

#[derive(Default)]
pub struct Rules(Map<String, Value>);

impl Databricks {
    pub(super) fn rules_for(&self, cluster: &Value) -> Result<Rules, ApiError> {
        if cluster["policy_id"].is_null() {
            return Ok(Rules::default());
        }
        let policy = self.get_policy(cluster)?;
        let rules = serde_json::from_str::<Map<_, _>>(text(&policy, "definition")).ok();
        let sound = rules.filter(|rules| rules.iter().all(|(path, rule)| is_sound(path, rule)));
        sound.map(Rules).ok_or_else(|| {
            ApiError::invalid(
                "The request cannot be satisfied due to the malformed policy definition.",
            )
        })
    }
}

impl Rules {
    pub fn fill(&self, cluster: &mut Value) {
        let takes_defaults = cluster["apply_policy_default_values"] == true;
        let given = |path: &str| {
            let rule = self.0.get(path)?;
            match text(rule, "type") {
                "fixed" => rule.get("value"),
                "forbidden" => None,
                _ => rule.get("defaultValue").filter(|_| takes_defaults),
            }
        };
        for path in self
            .0
            .keys()
            .filter(|path| !VIRTUAL.contains(&path.as_str()))
        {
            let Some(value) = given(path) else { continue };
            let api_path = match path.as_str() {
                "cluster_log_conf.type" => continue,
                "cluster_log_conf.path" if cluster["cluster_log_conf"].is_null() => {
                    let kind = given("cluster_log_conf.type").map_or("dbfs".into(), plain);
                    format!("cluster_log_conf.{}.destination", kind.to_lowercase())
                }
                _ => api_path(cluster, path),
            };
            let steps = steps_of(&api_path);
            let value = match catalogue::runtime_named(&plain(value)) {
                Some(key) if path == "spark_version" => json!(key),
                _ => shapes::as_cluster_setting(&steps, &plain(value)),
            };
            if !steps.contains(&"*") && !value.is_null() {
                fill_in(cluster, &steps, value);
            }
        }
    }

    /// Where `cluster` lacks a value that a rule demands, the one in `assumed` is judged.
    pub fn check(&self, cluster: &Value, assumed: &Value) -> Result<(), ApiError> {
        let mut faults = Vec::new();
        for (pattern, rule) in self.0.iter().filter(|(path, _)| *path != "dbus_per_hour") {
            for path in self.expand(cluster, pattern) {
                let is_optional =
                    rule["type"] == "forbidden" || plain(&rule["isOptional"]) == "true";
                let value = match value_at(cluster, &path) {
                    None if is_optional => continue,
                    None => value_at(assumed, &path),
                    sent => sent,
                };
                let Some(fault) = fault(&path, rule, value.as_deref()) else {
                    continue;
                };
                faults.push(match path.split_once('.') {
                    Some((map, key)) if MAPS.contains(&map) => {
                        format!("Validation failed for {map}, {key} {fault}")
                    }
                    _ => format!("Validation failed for {path}, the value {fault}"),
                });
            }
        }
        ensure(faults.is_empty(), faults.join("; "))
    }

    /// A resize is held only to the rules for the values that it sends.
    pub fn check_resize(mut self, request: &Value) -> Result<(), ApiError> {
        self.0
            .retain(|path, _| !at(request, &steps_of(path)).is_null());
        self.check(request, request)
    }

    /// A `*` in a list stands for each element without a rule of its own.
    fn expand(&self, cluster: &Value, pattern: &str) -> Vec<String> {
        let Some((list, rest)) = pattern.split_once(".*") else {
            return vec![pattern.into()];
        };
        let is_open = |element: &String| {
            let inside = format!("{element}.");
            let mut paths = self.0.keys();
            !paths.any(|path| path == element || path.starts_with(&inside))
        };
        let count = items(at(cluster, &steps_of(list))).len();
        let elements = (0..count).map(|index| format!("{list}.{index}"));
        elements.filter(is_open).map(|it| it + rest).collect()
    }
}

fn is_sound(path: &str, rule: &Value) -> bool {
    let is_complete = match text(rule, "type") {
        "fixed" => !rule["value"].is_null(),
        "allowlist" | "whitelist" | "blocklist" | "blacklist" => rule["values"].is_array(),
        "regex" => rule["pattern"].is_string(),
        kind => ["forbidden", "range", "unlimited"].contains(&kind),
    };
    let name = path.split('.').next().unwrap_or_default();
    is_complete && (VIRTUAL.contains(&name) || shapes::is_cluster_setting(name))
}

fn fault(path: &str, rule: &Value, value: Option<&str>) -> Option<String> {
    let kind = text(rule, "type");
    let is_listed = |listed: &Value| {
        let listed = plain(listed);
        let wanted = catalogue::runtime_named(&listed).unwrap_or(&listed);
        let value = value.unwrap_or("NONE");
        let is_build = path == "spark_version" && plain_build(wanted) == plain_build(value);
        wanted == value || is_build || number(wanted).is_some_and(|it| Some(it) == number(value))
    };
    let is_in_values = || items(&rule["values"]).iter().any(is_listed);
    let Some(value) = value else {
        let is_no_log =
            path == "cluster_log_conf.type" && (is_listed(&rule["value"]) || is_in_values());
        return (!is_no_log).then(|| "must be present".into());
    };
    let bound = |name| number(&plain(&rule[name]));
    Some(match (kind, number(value)) {
        ("fixed", _) if !is_listed(&rule["value"]) => {
            format!("must be {} (is {value:?})", plain(&rule["value"]))
        }
        ("forbidden", _) => "cannot be present".into(),
        ("allowlist" | "whitelist", _) if !is_in_values() => {
            format!("must be one of {} (is {value:?})", rule["values"])
        }
        ("blocklist" | "blacklist", _) if is_in_values() => format!("cannot be {value:?}"),
        ("regex", _) => {
            // A pattern that only Java can compile is not enforced.
            let pattern = Regex::new(&format!("\\A(?:{})\\z", text(rule, "pattern"))).ok()?;
            (!pattern.is_match(value)).then(|| format!("must match {}", rule["pattern"]))?
        }
        ("range", None) => "must be a number".into(),
        ("range", Some(number)) if bound("minValue").is_some_and(|least| number < least) => {
            format!("cannot be less than {}", rule["minValue"])
        }
        ("range", Some(number)) if bound("maxValue").is_some_and(|most| number > most) => {
            format!("cannot be greater than {}", rule["maxValue"])
        }
        _ => return None,
    })
}

fn value_at(cluster: &Value, path: &str) -> Option<String> {
    match path {
        "cluster_type" => Some("all-purpose".into()),
        "cluster_log_conf.type" => log_kind(cluster).map(str::to_uppercase),
        _ => Some(at(cluster, &steps_of(&api_path(cluster, path))))
            .filter(|value| !value.is_null())
            .map(plain),
    }
}

fn log_kind(cluster: &Value) -> Option<&'static str> {
    let mut kinds = LOG_KINDS.into_iter();
    kinds.find(|kind| cluster["cluster_log_conf"][kind].is_object())
}

fn api_path(cluster: &Value, path: &str) -> String {
    match (path, log_kind(cluster)) {
        ("cluster_log_conf.path", Some(kind)) => format!("cluster_log_conf.{kind}.destination"),
        ("cluster_log_conf.region", _) => "cluster_log_conf.s3.region".into(),
        _ => path.into(),
    }
}

fn steps_of(path: &str) -> Vec<&str> {
    match path.split_once('.') {
        Some((map, key)) if MAPS.contains(&map) => vec![map, key],
        _ => path.split('.').collect(),
    }
}

fn at<'a>(object: &'a Value, steps: &[&str]) -> &'a Value {
    steps
        .iter()
        .fold(object, |value, step| match step.parse::<usize>() {
            Ok(index) if value.is_array() => &value[index],
            _ => &value[step],
        })
}

/// A list grows only by the element that comes next.
fn fill_in(cluster: &mut Value, steps: &[&str], value: Value) {
    let mut place = &mut *cluster;
    for step in steps {
        let index = step
            .parse::<usize>()
            .ok()
            .filter(|_| !MAPS.contains(&steps[0]));
        if index == Some(0) && place.is_null() {
            *place = json!([]);
        }
        if let Some(list) = place
            .as_array_mut()
            .filter(|list| Some(list.len()) == index)
        {
            list.push(Value::Null);
        }
        place = match index {
            Some(index) if place.get(index).is_some() => &mut place[index],
            None if place.is_object() || place.is_null() => &mut place[step],
            _ => return,
        };
    }
    if place.is_null() {
        *place = value;
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The service compares a runtime's spellings for each kind of machine.
fn plain_build(runtime: &str) -> String {
    runtime.replace("aarch64-", "").replace("photon-", "")
}
