//! Other texts that the service may take for the one that a cluster has.

use crate::databricks::policy::Rule;
use crate::model::{Field, Same};

/// Starts a name for whichever runtime is newest, such as `auto:latest-lts`.
pub const RUNTIME_ALIAS: &str = "auto:";

pub fn others(field: &Field, rule: &Rule, text: &str) -> Vec<String> {
    if field.name == "spark_version" {
        return builds_of(text);
    }
    let Some(Same::Text(same)) = field.rule.same else {
        let number = text.parse::<f64>().ok();
        let is_equal = |other: &String| number.is_some() && other.parse().ok() == number;
        return rule.named().filter(is_equal).collect();
    };
    let choices = field.rule.limits.choices.iter().map(|it| it.to_string());
    let known = choices.chain(rule.named());
    known
        .filter(|other| same(text, other) || same(other, text))
        .collect()
}

/// The runtime's keys for each processor and engine.
fn builds_of(runtime: &str) -> Vec<String> {
    let Some((release, edition)) = runtime.split_once(".x-") else {
        return Vec::new();
    };
    let marks = ["aarch64-", "photon-", "cpu-", "gpu-"].iter();
    let edition = marks.fold(edition.to_owned(), |rest, mark| rest.replace(mark, ""));
    let builds = ["", "aarch64-", "photon-", "aarch64-photon-"].iter();
    let keys = builds.flat_map(|build| {
        ["", "cpu-", "gpu-"].map(|unit| format!("{release}.x-{build}{unit}{edition}"))
    });
    keys.collect()
}
