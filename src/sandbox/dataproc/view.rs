//! A stored cluster as replies show it.

use serde_json::Value;

use super::proto_json::{number, remove, time, timestamp};
use crate::sandbox::Millis;

/// An empty secondary group is remembered, but not shown.
pub fn shown(cluster: &Value) -> Value {
    let mut cluster = cluster.clone();
    if let Some(config) = cluster.get_mut("config")
        && number(&config["secondaryWorkerConfig"]["numInstances"]) == 0
    {
        remove(config, "secondaryWorkerConfig");
    }
    cluster
}

pub fn read(cluster: &Value, now: Millis) -> Value {
    let mut cluster = shown(cluster);
    if let Some(lifecycle) = cluster.pointer_mut("/config/lifecycleConfig") {
        // As if a job had just ended.
        lifecycle["idleStartTime"] = timestamp(time(now));
    }
    cluster
}
