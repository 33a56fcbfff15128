//! A cluster's settings that this release does not know.

use serde_json::{Value as Json, json};

use super::api::Details;
use super::checks::{LOG_KINDS, SCRIPT_KINDS};
use super::spec::Cluster;
use crate::databricks::CLOUD_BLOCKS;
use crate::databricks::unserved::{Guesses, omit, settings_in};
use crate::model::json::{Case, carry_unknown, unknown_members};

/// Members of the SDK's reply type and of recorded replies, and two that only a create takes.
const NOT_FOR_EDITS: [&str; 31] = [
    "assigned_principal",
    "clone_from",
    "cluster_cores",
    "cluster_id",
    "cluster_log_status",
    "cluster_memory_mb",
    "cluster_source",
    "creator_user_name",
    "default_tags",
    "disk_spec",
    "driver",
    "driver_healthy",
    "driver_instance_source",
    "effective_spark_version",
    "executors",
    "idempotency_token",
    "init_scripts_safe_mode",
    "instance_source",
    "jdbc_port",
    "last_activity_time",
    "last_restarted_time",
    "last_state_loss_time",
    "pinned_by_user_name",
    "release_version",
    "spark_context_id",
    "spec",
    "start_time",
    "state",
    "state_message",
    "terminated_time",
    "termination_reason",
];

const LOGS: &str = "cluster_log_conf";
const SCRIPTS: &str = "init_scripts";

fn settings(cluster: &Details) -> Json {
    settings_in(cluster.sent(), &NOT_FOR_EDITS)
}

fn is_of_new_kind(place: &Json, kinds: &[&str]) -> bool {
    place.is_object() && kinds.iter().all(|kind| place[kind].is_null())
}

pub fn names(cluster: &Details) -> Vec<String> {
    unknown_members::<Cluster>(&settings(cluster), Case::Snake)
}

/// Those at the top level of the reply. Beside a `spec`, they are no settings.
pub fn names_in_effect(cluster: &Details) -> Vec<String> {
    unknown_members::<Cluster>(&settings_in(&cluster.0, &NOT_FOR_EDITS), Case::Snake)
}

/// The reply without its init scripts of a new kind, which would read as empty blocks.
pub fn readable(cluster: &Details) -> Details {
    let mut reply = cluster.0.clone();
    for pointer in ["/init_scripts", "/spec/init_scripts"] {
        if let Some(Json::Array(scripts)) = reply.pointer_mut(pointer) {
            scripts.retain(|script| !is_of_new_kind(script, &SCRIPT_KINDS));
        }
    }
    Details(reply)
}

/// Adds them to an edit. Only `spec` proves that a member is a setting.
pub fn carry(cluster: &Details, body: &mut Json) -> Guesses {
    let mut held = settings(cluster);
    if is_of_new_kind(&held[LOGS], &LOG_KINDS) {
        if body[LOGS].is_null() && held[LOGS] != json!({}) {
            body[LOGS] = held[LOGS].clone();
        }
        omit(&mut held, LOGS);
    }
    let unknown = unknown_members::<Cluster>(&held, Case::Snake);
    for block in CLOUD_BLOCKS {
        // Leaving out the block resets only the fields that a config can write.
        if body[block].is_null()
            && unknown
                .iter()
                .any(|path| path.starts_with(&format!("{block}.")))
        {
            body[block] = json!({});
        }
        // What a pool's cluster reads back here is the pool's.
        if !cluster.has_spec() && !body["instance_pool_id"].is_null() {
            omit(&mut held, block);
        }
    }
    carry_unknown::<Cluster>(&held, body, Case::Snake);

    let scripts = held[SCRIPTS].as_array().into_iter().flatten().enumerate();
    for (index, script) in scripts.filter(|(_, script)| is_of_new_kind(script, &SCRIPT_KINDS)) {
        let mut sent = body[SCRIPTS].as_array().cloned().unwrap_or_default();
        sent.insert(index.min(sent.len()), script.clone());
        body[SCRIPTS] = sent.into();
    }
    match cluster.has_spec() {
        true => Guesses::default(),
        false => Guesses::among::<Cluster>(&held),
    }
}
