//! Clusters that come from elsewhere: the official provider's state, and generated config.

use crate::model::Value;

const SECONDARY_WORKERS: &str = "cluster_config.preemptible_worker_config";

/// The official resource stores these with what Dataproc or the provider added. Left in state,
/// such entries would count as ours, and then as removed from the config.
const MIXED_MAPS: [&str; 4] = [
    "terraform_labels",
    "cluster_config.gce_cluster_config.metadata",
    "cluster_config.gce_cluster_config.resource_manager_tags",
    "virtual_cluster_config.kubernetes_cluster_config.kubernetes_software_config.properties",
];

pub fn take_over(state: &mut Value) {
    let uuid = state
        .get("effective_labels")
        .get("goog-dataproc-cluster-uuid")
        .clone();
    state.set("cluster_uuid", uuid);
    for map in MIXED_MAPS {
        remove_if(state, map, &|_| true);
    }
    // Dataproc does not show an empty group, so what the official resource stored is not its shape.
    remove_if(state, SECONDARY_WORKERS, &|group| {
        group.first().get("num_instances").is_null()
    });
}

/// Drops the values that nearly every cluster has.
pub fn trim(config: &mut Value) {
    let usual = [
        ("cluster_type", "STANDARD"),
        ("cluster_tier", "CLUSTER_TIER_STANDARD"),
        ("engine", "DEFAULT"),
    ];
    for (field, usual) in usual {
        remove_if(config, &format!("cluster_config.{field}"), &|value| {
            value.as_str() == Some(usual)
        });
    }
    let is_zero = |value: &Value| value.as_i64() == Some(0);
    for group in [
        "master_config",
        "worker_config",
        "preemptible_worker_config",
    ] {
        remove_if(
            config,
            &format!("cluster_config.{group}.disk_config.num_local_ssds"),
            &is_zero,
        );
    }
}

fn remove_if(object: &mut Value, dotted: &str, unwanted: &dyn Fn(&Value) -> bool) {
    match dotted.split_once('.') {
        Some((block, rest)) => {
            let elements = object.get_mut(block).into_iter().flat_map(Value::items_mut);
            elements.for_each(|element| remove_if(element, rest, unwanted));
        }
        None if unwanted(object.get(dotted)) => drop(object.take(dotted)),
        None => {}
    }
}
