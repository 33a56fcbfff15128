//! The few things that can change on a cluster that exists.

use heck::ToLowerCamelCase;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::place::Place;
use super::proto_json::{fill, items_mut, number, remove, text};
use super::status::{Outcome, Status, require};
use super::{groups, limits, rewrite};

const LIFECYCLE_FIELDS: [&str; 6] = [
    "idleDeleteTtl",
    "idleStopTtl",
    "autoDeleteTime",
    "autoStopTime",
    "autoDeleteTtl",
    "autoStopTtl",
];

#[derive(Clone, Copy)]
enum Path {
    Labels,
    Workers,
    SecondaryWorkers,
    FlexibleWorkers(&'static str),
    Policy,
    Lifecycle(&'static str),
    UserMapping,
}

impl Path {
    fn parse(path: &str) -> Outcome<Path> {
        let segments: Vec<String> = path
            .split('.')
            .map(|part| part.to_lower_camel_case())
            .collect();
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        let known = match segments[..] {
            ["labels"] => Some(Path::Labels),
            ["config", "workerConfig", "numInstances"] => Some(Path::Workers),
            ["config", "secondaryWorkerConfig", "numInstances"] => Some(Path::SecondaryWorkers),
            ["config", "workerFlexibleConfig", "numInstances"] => {
                Some(Path::FlexibleWorkers("workerFlexibleConfig"))
            }
            ["config", "secondaryWorkerFlexibleConfig", "numInstances"] => {
                Some(Path::FlexibleWorkers("secondaryWorkerFlexibleConfig"))
            }
            ["config", "autoscalingConfig", "policyUri"] => Some(Path::Policy),
            ["config", "lifecycleConfig", field] => LIFECYCLE_FIELDS
                .into_iter()
                .find(|known| *known == field)
                .map(Path::Lifecycle),
            [
                "config",
                "securityConfig",
                "identityConfig",
                "userServiceAccountMapping",
            ] => Some(Path::UserMapping),
            _ => None,
        };
        known.ok_or_else(|| Status::invalid(format!("Updating '{path}' is not supported.")))
    }

    /// Paths of different families cannot share a patch.
    fn family(self) -> Option<&'static str> {
        match self {
            Path::Workers | Path::SecondaryWorkers | Path::FlexibleWorkers(_) => Some("size"),
            Path::Policy => Some("policy"),
            Path::Lifecycle(_) => Some("lifecycle"),
            Path::Labels | Path::UserMapping => None,
        }
    }
}

/// Returns `cluster` as it will be once the paths in `mask` have their values from `body`.
pub fn apply(
    place: &Place,
    cluster: &Value,
    mask: &str,
    body: &Value,
    now: Timestamp,
) -> Outcome<Value> {
    require(!mask.is_empty(), "An update mask is required.")?;
    let paths = mask
        .split(',')
        .map(Path::parse)
        .collect::<Outcome<Vec<_>>>()?;
    let mut families: Vec<_> = paths.iter().filter_map(|path| path.family()).collect();
    families.dedup();
    require(
        families.len() <= 1,
        "Size, autoscaling policy and lifecycle must be updated separately.",
    )?;

    let mut cluster = cluster.clone();
    for path in paths {
        set(place, &mut cluster, path, body, now)?;
    }
    Ok(cluster)
}

fn set(
    place: &Place,
    cluster: &mut Value,
    path: Path,
    body: &Value,
    now: Timestamp,
) -> Outcome<()> {
    let given = &body["config"];
    match (path, cluster.get_mut("config")) {
        (Path::Labels, _) => set_labels(cluster, &body["labels"]),
        (_, None) => Err(Status::invalid(
            "Only the labels of a virtual cluster can be updated.",
        )),
        (Path::Workers, Some(config)) => set_workers(
            place,
            config,
            number(&given["workerConfig"]["numInstances"]),
        ),
        (Path::SecondaryWorkers, Some(config)) => set_secondary_workers(
            place,
            config,
            number(&given["secondaryWorkerConfig"]["numInstances"]),
        ),
        (Path::FlexibleWorkers(group), Some(config)) => {
            set_flexible_workers(config, group, &given[group])
        }
        (Path::Policy, Some(config)) => {
            set_policy(place, config, &given["autoscalingConfig"]["policyUri"])
        }
        (Path::Lifecycle(field), Some(config)) => {
            set_lifecycle(config, field, &given["lifecycleConfig"], now)
        }
        (Path::UserMapping, Some(config)) => {
            set_user_mapping(config, &given["securityConfig"]["identityConfig"])
        }
    }
}

fn set_labels(cluster: &mut Value, given: &Value) -> Outcome<()> {
    limits::check_labels(given)?;
    let mut labels = given.as_object().cloned().unwrap_or_default();
    let current = cluster["labels"].as_object().cloned().unwrap_or_default();
    let is_the_services =
        |key: &str| key.starts_with("goog-dataproc-") || key.starts_with("goog-drz-");
    labels.extend(current.into_iter().filter(|(key, _)| is_the_services(key)));
    cluster["labels"] = labels.into();
    Ok(())
}

pub fn set_workers(place: &Place, config: &mut Value, count: i64) -> Outcome<()> {
    require(
        config.get("workerConfig").is_some(),
        "A cluster without primary workers cannot gain any.",
    )?;
    require(
        (2..=10_000).contains(&count),
        "A cluster needs from 2 to 10000 primary workers.",
    )?;
    groups::resize_workers(config, &place.name, count);
    Ok(())
}

pub fn set_secondary_workers(place: &Place, config: &mut Value, count: i64) -> Outcome<()> {
    let can_grow = config.get("workerConfig").is_some()
        || config.get("clusterType") == Some(&json!("ZERO_SCALE"));
    require(
        can_grow || count == 0,
        "A single-node cluster cannot be resized.",
    )?;
    require(
        (0..=10_000).contains(&count),
        "num_instances is out of range.",
    )?;
    groups::resize_secondary_workers(config, &place.name, count);
    Ok(())
}

fn set_flexible_workers(config: &mut Value, group: &str, given: &Value) -> Outcome<()> {
    let workers = config
        .get_mut(group)
        .ok_or_else(|| Status::invalid(format!("The cluster has no {group}.")))?;
    remove(workers, "numInstances");
    if let Some(count) = given.get("numInstances") {
        workers["numInstances"] = count.clone();
    }
    Ok(())
}

pub fn set_node_group_size(place: &Place, cluster: &mut Value, id: &str, size: i64) -> Outcome<()> {
    require((1..=10_000).contains(&size), "size is out of range.")?;
    let mut all = items_mut(&mut cluster["config"], "auxiliaryNodeGroups").iter_mut();
    let group = all.find(|group| group["nodeGroupId"] == id);
    let group = group
        .ok_or_else(|| Status::not_found(&format!("Node group {}/nodeGroups/{id}", place.id())))?;
    groups::resize_node_group(group, &place.name, size);
    Ok(())
}

fn set_policy(place: &Place, config: &mut Value, uri: &Value) -> Outcome<()> {
    limits::check_policy(place, uri)?;
    if text(uri).is_empty() {
        remove(config, "autoscalingConfig");
    } else {
        config["autoscalingConfig"] = json!({"policyUri": uri});
        rewrite::respell_policy(&mut config["autoscalingConfig"]["policyUri"]);
    }
    Ok(())
}

fn set_lifecycle(config: &mut Value, field: &str, given: &Value, now: Timestamp) -> Outcome<()> {
    limits::check_lifecycle(given)?;
    let mut lifecycle = remove(config, "lifecycleConfig").unwrap_or(json!({}));
    let stored_as = if field.starts_with("auto") {
        field.replace("Ttl", "Time")
    } else {
        field.to_owned()
    };
    remove(&mut lifecycle, &stored_as);
    if let Some(value) = given.get(field) {
        lifecycle[field] = value.clone();
    }
    rewrite::turn_ttls_into_times(&mut lifecycle, now);
    if lifecycle != json!({}) {
        config["lifecycleConfig"] = lifecycle;
    }
    Ok(())
}

fn set_user_mapping(config: &mut Value, given: &Value) -> Outcome<()> {
    let properties = &config["softwareConfig"]["properties"];
    let is_dynamic =
        properties.get("dataproc:dataproc.dynamic.multi.tenancy.enabled") == Some(&json!("true"));
    require(
        is_dynamic,
        "The user mapping can only be updated on a cluster with dynamic multi-tenancy.",
    )?;
    let identity = &mut config["securityConfig"]["identityConfig"];
    fill(identity, json!({}));
    remove(identity, "userServiceAccountMapping");
    if let Some(mapping) = given.get("userServiceAccountMapping") {
        identity["userServiceAccountMapping"] = mapping.clone();
    }
    Ok(())
}
