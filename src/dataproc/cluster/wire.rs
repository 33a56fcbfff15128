//! A cluster to and from the API's JSON, where the two differ in more than names.

use serde_json::{Value as Json, json};

use super::sizes::is_without_workers;
use super::spec::Cluster;
use super::spelling::{in_seconds, in_utc, last_segment, scope_url};
use crate::dataproc::names::Place;
use crate::engine::{Result, parse_duration};
use crate::model::json::{Case, from_api, to_api};

// In these paths, `*` stands for every element of a list.
const GROUPS: [&str; 4] = [
    "masterConfig",
    "workerConfig",
    "secondaryWorkerConfig",
    "auxiliaryNodeGroups.*.nodeGroup.nodeGroupConfig",
];
const INT64_DISK_FIELDS: [&str; 4] = [
    "bootDiskProvisionedIops",
    "bootDiskProvisionedThroughput",
    "attachedDiskConfigs.*.provisionedIops",
    "attachedDiskConfigs.*.provisionedThroughput",
];
const SCRIPT_TIMEOUTS: &str = "initializationActions.*.executionTimeout";
const GKE: &str = "virtualClusterConfig.kubernetesClusterConfig.gkeClusterConfig";
const NODE_POOLS: &str = "nodePoolTarget.*.nodePool";

/// Blocks that say nothing when they are empty, as a module leaves them to turn a feature off.
const FEATURES: [&str; 6] = [
    "autoscalingConfig",
    "lifecycleConfig",
    "encryptionConfig",
    "metastoreConfig",
    "endpointConfig",
    "securityConfig",
];

pub fn to_request(cluster: &Cluster) -> Result<Json> {
    let mut body = to_api(cluster, Case::Camel)?;
    each(&mut body, GKE, &mut |gke| {
        let target = gke["gkeClusterTarget"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        respell(gke, NODE_POOLS, |pool| match pool.contains('/') {
            true => pool.to_owned(),
            false => format!("{target}/nodePools/{pool}"),
        });
    });
    if cluster.virtual_cluster_config.is_none() {
        fill(&mut body, &["config"], json!({}));
        config_to_request(&mut body["config"]);
    }
    Ok(body)
}

fn config_to_request(config: &mut Json) {
    shorten_names(config);
    for group in GROUPS {
        for field in INT64_DISK_FIELDS {
            each(
                config,
                &format!("{group}.diskConfig.{field}"),
                &mut |number| *number = number.to_string().into(),
            );
        }
    }
    each(config, SCRIPT_TIMEOUTS, &mut |seconds| {
        *seconds = format!("{seconds}s").into()
    });
    respell(config, "gceClusterConfig.serviceAccountScopes.*", scope_url);
    respell(config, "lifecycleConfig.idleDeleteTtl", in_seconds);
    respell(config, "lifecycleConfig.idleStopTtl", in_seconds);
    respell(config, "lifecycleConfig.autoDeleteTime", in_utc);
    respell(config, "lifecycleConfig.autoStopTime", in_utc);
    drop_unused_features(config);
}

fn drop_unused_features(config: &mut Json) {
    if let Some(fields) = config.as_object_mut() {
        fields.retain(|name, value| !(FEATURES.contains(&name.as_str()) && *value == json!({})));
    }
}

/// The cluster as it is, with the zeros that replies leave out.
pub fn from_reply(place: &Place, mut reply: Json) -> Result<Cluster> {
    if reply.get("virtualClusterConfig").is_some() {
        reply["config"] = Json::Null;
    }
    each(&mut reply, GKE, &mut |gke| {
        respell(gke, NODE_POOLS, |pool| last_segment(pool).to_owned())
    });
    if let Some(config) = reply.get_mut("config").filter(|config| config.is_object()) {
        config_from_reply(config);
    }
    let mut cluster: Cluster = from_api(&reply, Case::Camel)?;
    cluster.id = Some(place.cluster_id(&cluster.name));
    cluster.project = Some(place.project.clone());
    cluster.region = Some(place.region.clone());
    if let Some(config) = &mut cluster.cluster_config {
        let kind = if is_without_workers(config) {
            "SINGLE_NODE"
        } else {
            "STANDARD"
        };
        config.cluster_type.get_or_insert(kind.into());
    }
    Ok(cluster)
}

fn config_from_reply(config: &mut Json) {
    drop_unused_features(config);
    shorten_names(config);
    each(config, SCRIPT_TIMEOUTS, &mut |timeout| {
        *timeout = timeout
            .as_str()
            .and_then(parse_duration)
            .map(|timeout| timeout.as_secs())
            .into();
    });
    fill(config, &["engine"], json!("DEFAULT"));
    fill(config, &["clusterTier"], json!("CLUSTER_TIER_STANDARD"));
    for group in ["workerConfig", "secondaryWorkerConfig"] {
        fill(config, &[group, "numInstances"], json!(0));
    }
    for group in GROUPS {
        each(
            config,
            &format!("{group}.diskConfig"),
            &mut disks_from_reply,
        );
    }
    each(config, "gceClusterConfig", &mut gce_from_reply);
}

fn disks_from_reply(disks: &mut Json) {
    fill(disks, &["numLocalSsds"], json!(0));
    each(disks, "attachedDiskConfigs.*", &mut |disk| {
        // The newer field for the same thing.
        let kind = disk["type"]
            .as_str()
            .map(|kind| kind.to_uppercase().replace('-', "_"));
        fill(disk, &["diskType"], kind.into());
    });
}

fn gce_from_reply(gce: &mut Json) {
    fill(gce, &["internalIpOnly"], json!(false));
    for flag in [
        "enableSecureBoot",
        "enableVtpm",
        "enableIntegrityMonitoring",
    ] {
        fill(gce, &["shieldedInstanceConfig", flag], json!(false));
    }
    each(gce, "confidentialInstanceConfig", &mut |confidential| {
        // The newer field implies the older one.
        if confidential.get("confidentialInstanceType").is_some() {
            confidential["enableConfidentialCompute"] = json!(true);
        }
    });
}

/// State is easier to use with short names, and Dataproc takes no other when it picks the zone.
fn shorten_names(config: &mut Json) {
    let short = |uri: &str| last_segment(uri).to_owned();
    respell(config, "gceClusterConfig.zoneUri", short);
    for group in GROUPS {
        respell(config, &format!("{group}.machineTypeUri"), short);
        respell(
            config,
            &format!("{group}.accelerators.*.acceleratorTypeUri"),
            short,
        );
    }
}

/// Visits what is at a dotted path, and adds nothing on the way.
fn each(json: &mut Json, path: &str, visit: &mut dyn FnMut(&mut Json)) {
    if path.is_empty() {
        return visit(json);
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    if let ("*", Json::Array(elements)) = (step, &mut *json) {
        elements
            .iter_mut()
            .for_each(|element| each(element, rest, visit));
    } else if let Some(member) = json.get_mut(step) {
        each(member, rest, visit);
    }
}

fn respell(json: &mut Json, path: &str, spell: impl Fn(&str) -> String) {
    each(json, path, &mut |value| {
        if let Json::String(text) = value {
            *text = spell(text);
        }
    });
}

/// Sets a field unless it has a value, and makes the objects on the way to it.
fn fill(json: &mut Json, path: &[&str], default: Json) {
    match (path, json) {
        ([], field @ Json::Null) => *field = default,
        ([step, rest @ ..], parent @ (Json::Null | Json::Object(_))) => {
            fill(&mut parent[step], rest, default)
        }
        _ => {}
    }
}
