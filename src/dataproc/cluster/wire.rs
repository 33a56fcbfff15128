//! A cluster to and from the API's JSON, where the two differ in more than names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use super::spec::Cluster;
use super::spelling::{in_seconds, in_utc, last_segment, scope_url};
use super::status::Status;
use super::unserved;
use crate::dataproc::names::Place;
use crate::engine::{Result, parse_duration};
use crate::model::Block;
use crate::model::json::{Case, api_name, from_api, to_api};

// In these paths, `*` stands for every element of a list.
const GROUPS: [&str; 4] = [
    "masterConfig",
    "workerConfig",
    "secondaryWorkerConfig",
    "auxiliaryNodeGroups.*.nodeGroup.nodeGroupConfig",
];
const DISKS_OF_A_GROUP: [&str; 2] = [
    "diskConfig",
    "instanceFlexibilityPolicy.instanceSelectionList.*.diskConfig",
];
const SCRIPT_TIMEOUTS: &str = "initializationActions.*.executionTimeout";
const GKE: &str = "virtualClusterConfig.kubernetesClusterConfig.gkeClusterConfig";
const NODE_POOLS: &str = "nodePoolTarget.*.nodePool";

/// The members with known values. One that is newer than the API's gateway comes as its number.
static ENUMS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let fields = Block::of::<Cluster>().all_fields().into_iter();
    let enums = fields.filter(|field| !field.rule.limits.choices.is_empty());
    enums
        .filter_map(|field| api_name(field, Case::Camel))
        .collect()
});

/// A reply, in the terms of the schema.
pub struct Shown {
    pub cluster: Cluster,
    /// The settings that the schema cannot say.
    pub unserved: Vec<String>,
}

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
    each(config, SCRIPT_TIMEOUTS, &mut |seconds| {
        *seconds = format!("{seconds}s").into()
    });
    respell(config, "gceClusterConfig.serviceAccountScopes.*", scope_url);
    respell(config, "lifecycleConfig.idleDeleteTtl", in_seconds);
    respell(config, "lifecycleConfig.idleStopTtl", in_seconds);
    respell(config, "schedulingConfig.requestedRunDuration", in_seconds);
    respell(config, "schedulingConfig.schedulingTimeout", in_seconds);
    respell(config, "lifecycleConfig.autoDeleteTime", in_utc);
    respell(config, "lifecycleConfig.autoStopTime", in_utc);
    drop_unused_features(config);
}

fn each_disk_config(config: &mut Json, visit: &mut dyn FnMut(&mut Json)) {
    for group in GROUPS {
        for disks in DISKS_OF_A_GROUP {
            each(config, &format!("{group}.{disks}"), visit);
        }
    }
}

fn drop_unused_features(config: &mut Json) {
    if let Some(fields) = config.as_object_mut() {
        fields.retain(|name, value| !(FEATURES.contains(&name.as_str()) && *value == json!({})));
    }
}

/// The cluster as it is, with the zeros that replies leave out.
pub fn from_reply(place: &Place, mut reply: Json) -> Result<Shown> {
    quote_enum_numbers(&mut reply, false);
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
    cluster.state = Some(Status::of(&reply).state().into());
    Ok(Shown {
        cluster,
        unserved: unserved::settings(reply),
    })
}

fn quote_enum_numbers(json: &mut Json, is_enum: bool) {
    match json {
        Json::Number(number) if is_enum => *json = number.to_string().into(),
        Json::Array(items) => items
            .iter_mut()
            .for_each(|item| quote_enum_numbers(item, is_enum)),
        Json::Object(members) => {
            for (name, member) in members {
                quote_enum_numbers(member, ENUMS.contains(name.as_str()));
            }
        }
        _ => {}
    }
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
    if config.get("masterFlexibleConfig").is_none() {
        for group in ["workerConfig", "secondaryWorkerConfig"] {
            fill(config, &[group, "numInstances"], json!(0));
        }
    }
    for group in ["workerFlexibleConfig", "secondaryWorkerFlexibleConfig"] {
        each(config, group, &mut |group| {
            fill(group, &["numInstances"], json!(0))
        });
    }
    each_disk_config(config, &mut disks_from_reply);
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
