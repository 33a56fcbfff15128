//! The fields that each request may hold.
//!
//! A shape is JSON. An object lists its fields, with `!` after a required one; `[shape]` is a list
//! and `[shape, n]` one of at most n; a string names a type, a range `LOW..HIGH`, or the choices
//! `A|B`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::error::{ApiError, ensure};
use super::json::{entries, fill, remove};

const COUNT: &str = "0..2147483647";
const BID_PERCENT: &str = "0..10000";
const EBS_TYPES: &str = "GENERAL_PURPOSE_SSD|THROUGHPUT_OPTIMIZED_HDD";
const GCP_AVAILABILITY: &str = "ON_DEMAND_GCP|PREEMPTIBLE_GCP|PREEMPTIBLE_WITH_FALLBACK_GCP";
const SECURITY_MODES: &str = "NONE|SINGLE_USER|USER_ISOLATION|DATA_SECURITY_MODE_AUTO|\
    DATA_SECURITY_MODE_DEDICATED|DATA_SECURITY_MODE_STANDARD|LEGACY_PASSTHROUGH|\
    LEGACY_SINGLE_USER|LEGACY_SINGLE_USER_STANDARD|LEGACY_TABLE_ACL";
const DEPENDENCY_MODES: &str =
    "DEPENDENCY_MODE_AUTO|DEPENDENCY_MODE_CLUSTER_LIBRARIES|DEPENDENCY_MODE_ENVIRONMENTS";

static BODIES: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    let id = || json!({"cluster_id!": "text"});
    let pool_id = || json!({"instance_pool_id!": "text"});
    let libraries = || both(id(), json!({"libraries!": [library()]}));
    let token = json!({"idempotency_token": "text"});
    let mut updatable = cluster();
    remove(&mut updatable, "apply_policy_default_values");
    let update = json!({"update_mask!": "text", "cluster": updatable});
    let policy_id = || json!({"policy_id!": "text"});
    HashMap::from([
        ("instance-pools/create", pool()),
        ("instance-pools/edit", both(pool_id(), pool())),
        ("instance-pools/delete", pool_id()),
        ("clusters/create", both(token, cluster())),
        ("clusters/edit", both(id(), cluster())),
        ("clusters/update", both(id(), update)),
        ("clusters/resize", both(id(), size())),
        ("clusters/start", id()),
        ("clusters/restart", id()),
        ("clusters/delete", id()),
        ("clusters/permanent-delete", id()),
        ("clusters/pin", id()),
        ("clusters/unpin", id()),
        ("libraries/install", libraries()),
        ("libraries/uninstall", libraries()),
        ("policies/clusters/create", policy()),
        ("policies/clusters/edit", both(policy_id(), policy())),
        ("policies/clusters/delete", policy_id()),
    ])
});

pub fn takes_body(operation: &str) -> bool {
    BODIES.contains_key(operation)
}

pub fn check(operation: &str, body: &Value) -> Result<(), ApiError> {
    match BODIES.get(operation) {
        Some(shape) => conform(body, shape, "body"),
        None => Ok(()),
    }
}

pub fn is_cluster_setting(name: &str) -> bool {
    BODIES["clusters/create"].get(name).is_some()
}

/// `text` in the type that a cluster has at this path. Null if it has no such setting.
pub fn as_cluster_setting(steps: &[&str], text: &str) -> Value {
    let shape = steps
        .iter()
        .fold(&BODIES["clusters/create"], |shape, step| match shape {
            Value::Array(_) => &shape[0],
            Value::String(kind) if kind == "map" => shape,
            _ => shape.get(step).unwrap_or(&shape[format!("{step}!")]),
        });
    match shape.as_str() {
        Some(kind) if kind == "flag" || kind == "number" || kind.contains("..") => {
            serde_json::from_str(text).unwrap_or_default()
        }
        Some(_) => text.into(),
        None => Value::Null,
    }
}

fn conform(value: &Value, shape: &Value, path: &str) -> Result<(), ApiError> {
    match (shape, value) {
        (Value::Object(fields), Value::Object(object)) => conform_object(object, fields, path),
        (Value::Array(_), Value::Array(list)) => {
            let most = shape[1].as_u64().unwrap_or(u64::MAX);
            ensure(
                list.len() as u64 <= most,
                format!("{path} can have at most {most} entries."),
            )?;
            list.iter()
                .try_for_each(|item| conform(item, &shape[0], path))
        }
        (Value::String(kind), _) => ensure(
            is_of_kind(value, kind),
            format!("Invalid value for {path}: expected {kind}."),
        ),
        _ => Err(ApiError::malformed(format!("Could not parse {path}."))),
    }
}

fn conform_object(
    object: &Map<String, Value>,
    fields: &Map<String, Value>,
    path: &str,
) -> Result<(), ApiError> {
    for required in fields.keys().filter_map(|name| name.strip_suffix('!')) {
        ensure(
            object.contains_key(required),
            format!("Missing required field: {required}"),
        )?;
    }
    for (name, value) in object {
        let mut known = fields.iter();
        let (_, shape) = known
            .find(|(field, _)| field.trim_end_matches('!') == name)
            .ok_or_else(|| ApiError::malformed(format!("Unknown field {path}.{name}.")))?;
        conform(value, shape, &format!("{path}.{name}"))?;
    }
    Ok(())
}

fn is_of_kind(value: &Value, kind: &str) -> bool {
    if let Some((low, high)) = kind.split_once("..") {
        let number = value.as_i64();
        return number.is_some() && low.parse().ok() <= number && number <= high.parse().ok();
    }
    match kind {
        "text" => value.is_string(),
        "flag" => value.is_boolean(),
        "number" => value.is_number(),
        "map" => value.is_object() && entries(value).all(|(_, entry)| entry.is_string()),
        choices => choices.split('|').any(|choice| value == choice),
    }
}

fn both(mut first: Value, second: Value) -> Value {
    fill(&mut first, second);
    first
}

fn pool() -> Value {
    let fleet_option =
        json!({"allocation_strategy!": "text", "instance_pools_to_use_count": COUNT});
    json!({
        "instance_pool_name!": "text",
        "node_type_id": "text",
        "min_idle_instances": COUNT,
        "max_capacity": COUNT,
        "idle_instance_autotermination_minutes": "0..10000",
        "custom_tags": "map",
        "enable_elastic_disk": "flag",
        "remote_disk_throughput": COUNT,
        "total_initial_remote_disk_size": COUNT,
        "node_type_flexibility": flexibility(),
        "preloaded_docker_images": [docker_image()],
        "preloaded_spark_versions": ["text", 1],
        "aws_attributes": {
            "availability": "ON_DEMAND|SPOT",
            "instance_profile_arn": "text",
            "spot_bid_price_percent": BID_PERCENT,
            "zone_id": "text",
        },
        "azure_attributes": {
            "availability": "ON_DEMAND_AZURE|SPOT_AZURE",
            "capacity_reservation_group": "text",
            "spot_bid_max_price": "number",
        },
        "gcp_attributes": {
            "gcp_availability": GCP_AVAILABILITY,
            "local_ssd_count": COUNT,
            "zone_id": "text",
        },
        "disk_spec": {
            "disk_count": COUNT,
            "disk_iops": COUNT,
            "disk_size": COUNT,
            "disk_throughput": COUNT,
            "disk_type": {
                "azure_disk_volume_type": "PREMIUM_LRS|STANDARD_LRS",
                "ebs_volume_type": EBS_TYPES,
            },
        },
        "instance_pool_fleet_attributes": {
            "fleet_on_demand_option": fleet_option,
            "fleet_spot_option": fleet_option,
            "launch_template_overrides!": [{"availability_zone!": "text", "instance_type!": "text"}],
        },
    })
}

fn policy() -> Value {
    json!({
        "name": "text",
        "description": "text",
        "definition": "text",
        "policy_family_id": "text",
        "policy_family_definition_overrides": "text",
        "max_clusters_per_user": COUNT,
        "libraries": [library(), 500],
    })
}

fn size() -> Value {
    json!({"num_workers": COUNT, "autoscale": {"min_workers": COUNT, "max_workers": COUNT}})
}

fn cluster() -> Value {
    let settings = json!({
        "apply_policy_default_values": "flag",
        "autotermination_minutes": "0..43200",
        "cluster_name": "text",
        "custom_tags": "map",
        "data_security_mode": SECURITY_MODES,
        "dependency_mode": DEPENDENCY_MODES,
        "docker_image": docker_image(),
        "driver_instance_pool_id": "text",
        "driver_node_type_flexibility": flexibility(),
        "driver_node_type_id": "text",
        "enable_elastic_disk": "flag",
        "enable_local_disk_encryption": "flag",
        "instance_pool_id": "text",
        "is_single_node": "flag",
        "kind": "CLASSIC_PREVIEW",
        "node_type_id": "text",
        "policy_id": "text",
        "remote_disk_throughput": COUNT,
        "runtime_engine": "NULL|PHOTON|STANDARD",
        "single_user_name": "text",
        "spark_conf": "map",
        "spark_env_vars": "map",
        "spark_version": "text",
        "ssh_public_keys": ["text", 10],
        "total_initial_remote_disk_size": COUNT,
        "use_ml_runtime": "flag",
        "worker_node_type_flexibility": flexibility(),
        "workload_type": {"clients!": {"jobs": "flag", "notebooks": "flag"}},
    });
    both(both(settings, size()), both(placement(), storage()))
}

fn placement() -> Value {
    json!({
        "aws_attributes": {
            "availability": "ON_DEMAND|SPOT|SPOT_WITH_FALLBACK",
            "ebs_volume_count": "0..10",
            "ebs_volume_iops": COUNT,
            "ebs_volume_size": COUNT,
            "ebs_volume_throughput": COUNT,
            "ebs_volume_type": EBS_TYPES,
            "first_on_demand": COUNT,
            "instance_profile_arn": "text",
            "spot_bid_price_percent": BID_PERCENT,
            "zone_id": "text",
        },
        "azure_attributes": {
            "availability": "ON_DEMAND_AZURE|SPOT_AZURE|SPOT_WITH_FALLBACK_AZURE",
            "capacity_reservation_group": "text",
            "first_on_demand": COUNT,
            "log_analytics_info": {
                "log_analytics_primary_key!": "text",
                "log_analytics_workspace_id!": "text",
            },
            "spot_bid_max_price": "number",
        },
        "gcp_attributes": {
            "availability": GCP_AVAILABILITY,
            "boot_disk_size": COUNT,
            "confidential_compute_type": "CONFIDENTIAL_COMPUTE_TYPE_NONE|SEV_SNP",
            "first_on_demand": COUNT,
            "google_service_account": "text",
            "local_ssd_count": COUNT,
            "use_preemptible_executors": "flag",
            "zone_id": "text",
        },
    })
}

fn storage() -> Value {
    let place = json!({"destination!": "text"});
    let s3 = json!({
        "destination!": "text",
        "canned_acl": "text",
        "enable_encryption": "flag",
        "encryption_type": "text",
        "endpoint": "text",
        "kms_key": "text",
        "region": "text",
    });
    let script = json!({
        "abfss": place, "dbfs": place, "file": place, "gcs": place,
        "s3": s3, "volumes": place, "workspace": place,
    });
    json!({
        "cluster_log_conf": {"dbfs": place, "s3": s3, "volumes": place},
        "init_scripts": [script, 10],
        "cluster_mount_infos": [{
            "local_mount_dir_path!": "text",
            "remote_mount_dir_path": "text",
            "network_filesystem_info!": {"server_address!": "text", "mount_options": "text"},
        }],
    })
}

fn library() -> Value {
    let package = json!({"package!": "text", "repo": "text"});
    json!({
        "jar": "text", "egg": "text", "whl": "text", "requirements": "text",
        "pypi": package, "cran": package,
        "maven": {"coordinates!": "text", "exclusions": ["text"], "repo": "text"},
    })
}

fn docker_image() -> Value {
    json!({"url!": "text", "basic_auth": {"username!": "text", "password!": "text"}})
}

fn flexibility() -> Value {
    json!({"alternate_node_type_ids": ["text"], "aws_context_id": "text"})
}
