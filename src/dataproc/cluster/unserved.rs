//! The settings in a reply that the schema cannot say, and that a replacement would lose.

use serde_json::Value as Json;

use super::spec::Cluster;
use crate::model::json::{Case, unknown_members};

/// What Dataproc reports about a cluster, whatever it was asked for.
const REPORTS: [&str; 4] = ["metrics", "projectId", "status", "statusHistory"];

/// What it fills in for a group, and `type`, which is read into an attached disk's `disk_type`.
const FILLED_IN: [&str; 8] = [
    "instanceMachineTypes",
    "instanceReferences",
    "isPreemptible",
    "managedGroupConfig",
    "minNumInstances",
    "preemptibility",
    "startupConfig",
    "type",
];

pub fn settings(mut reply: Json) -> Vec<String> {
    drop_empty_members(&mut reply);
    let mut names = unknown_members::<Cluster>(&reply, Case::Camel);
    names.retain(|path| match path.rsplit_once('.') {
        None => !REPORTS.contains(&path.as_str()),
        Some((parent, name)) => parent == "config" || !FILLED_IN.contains(&name),
    });
    names.sort();
    names.dedup();
    names
}

/// Dataproc adds empty messages for features that are off.
fn drop_empty_members(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(drop_empty_members),
        Json::Object(members) => members.retain(|_, member| {
            drop_empty_members(member);
            !member.is_null() && member.as_object().is_none_or(|inner| !inner.is_empty())
        }),
        _ => {}
    }
}
