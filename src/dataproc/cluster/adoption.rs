//! Clusters that come from elsewhere: the official provider's state, and generated config.

use crate::model::Value;

const SECONDARY_WORKERS: &str = "cluster_config.preemptible_worker_config";
const GROUPS: [&str; 4] = [
    "cluster_config.master_config",
    "cluster_config.worker_config",
    SECONDARY_WORKERS,
    "cluster_config.auxiliary_node_groups.node_group.node_group_config",
];
const STOCK_IMAGES: &str = "https://www.googleapis.com/compute/v1/projects/cloud-dataproc/";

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

/// Drops the values that nearly every cluster has. Buckets and images of the user's own stay, since
/// a replacement needs them.
pub fn trim(config: &mut Value) {
    let mut drop_text = |field: &str, mark: &str| {
        remove_if(config, field, &|value| {
            value.as_str().is_some_and(|text| text.starts_with(mark))
        });
    };
    drop_text("cluster_config.cluster_type", "STANDARD");
    drop_text("cluster_config.cluster_tier", "CLUSTER_TIER_STANDARD");
    drop_text("cluster_config.engine", "DEFAULT");
    drop_text("cluster_config.staging_bucket", "dataproc-staging-");
    drop_text("cluster_config.temp_bucket", "dataproc-temp-");
    drop_text("virtual_cluster_config.staging_bucket", "dataproc-staging-");
    for group in GROUPS {
        drop_text(&format!("{group}.min_cpu_platform"), "AUTOMATIC");
        drop_text(&format!("{group}.image_uri"), STOCK_IMAGES);
    }
    for group in GROUPS {
        let ssds = format!("{group}.disk_config.num_local_ssds");
        remove_if(config, &ssds, &|count| count.as_i64() == Some(0));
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
