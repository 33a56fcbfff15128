//! Instance types: EMR's checks on what is written, and the other shape that it reads back.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::controls::Controls;
use super::error::ApiError;

const MOST_TYPES: usize = 30;
const MOST_TYPES_WITHOUT_STRATEGY: usize = 5;
const MOST_VOLUMES: usize = 25;

/// Checks `InstanceTypeConfigs` and turns them into `InstanceTypeSpecifications`.
pub fn specifications(
    configs: &Value,
    fleet_kind: &str,
    has_strategy: bool,
    controls: &Controls,
) -> Result<Vec<Value>, ApiError> {
    let configs = items(configs);
    let most = if has_strategy {
        MOST_TYPES
    } else {
        MOST_TYPES_WITHOUT_STRATEGY
    };
    if configs.is_empty() || configs.len() > most {
        return Err(ApiError::validation(format!(
            "The instance fleet must have between 1 and {most} instance types."
        )));
    }
    let names: BTreeSet<_> = configs
        .iter()
        .map(|config| config["InstanceType"].as_str())
        .collect();
    if names.len() < configs.len() {
        return Err(ApiError::validation(
            "The instance fleet contains duplicate instance types.",
        ));
    }
    // EMR promises no order, so never give back the one that was sent.
    let reversed = configs.iter().rev();
    let types = reversed.map(|config| specification(config, controls));
    types
        .map(|made| check_for_kind(made?, fleet_kind))
        .collect()
}

fn check_for_kind(specification: Value, fleet_kind: &str) -> Result<Value, ApiError> {
    let is_small = |device: &Value| device["VolumeSpecification"]["SizeInGB"].as_u64() < Some(5);
    match fleet_kind {
        "MASTER" if specification["WeightedCapacity"] != 1 => Err(ApiError::validation(
            "The instance types of a master fleet have a weighted capacity of 1.",
        )),
        "CORE"
            if items(&specification["EbsBlockDevices"])
                .iter()
                .any(is_small) =>
        {
            Err(ApiError::validation(
                "The volumes of a core fleet have at least 5 GiB.",
            ))
        }
        _ => Ok(specification),
    }
}

/// What a type keeps of its former self when a fleet is modified.
pub fn carry_over(new: &mut Value, old: &Value, sent: &Value) {
    if sent.get("Configurations").is_none() {
        new["Configurations"] = old["Configurations"].clone();
    }
    // A live cluster cannot move from gp2 to gp3, and the call does not say so.
    if has_volume_of(old, "gp2") && has_volume_of(new, "gp3") {
        new["EbsBlockDevices"] = old["EbsBlockDevices"].clone();
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn has_volume_of(specification: &Value, volume_type: &str) -> bool {
    items(&specification["EbsBlockDevices"])
        .iter()
        .any(|device| device["VolumeSpecification"]["VolumeType"] == volume_type)
}

pub fn specification(config: &Value, controls: &Controls) -> Result<Value, ApiError> {
    let name = config["InstanceType"].as_str().unwrap_or_default();
    let Some((family, size)) = name.split_once('.') else {
        return Err(ApiError::validation(format!(
            "Instance type '{name}' is not supported."
        )));
    };
    let weight = config["WeightedCapacity"].as_u64().unwrap_or(1);
    if weight == 0 {
        return Err(ApiError::validation(
            "WeightedCapacity must be 1 or greater.",
        ));
    }
    let mut volumes = written_volumes(&config["EbsConfiguration"]["EbsBlockDeviceConfigs"])?;
    if volumes.is_empty() && !has_local_disks(family) {
        let chosen = controls.default_volumes.clone();
        volumes = chosen.unwrap_or_else(|| default_volumes(size));
    }
    let mut specification = json!({
        "InstanceType": name,
        "WeightedCapacity": weight,
        "Configurations": shown_configurations(&config["Configurations"]),
        "EbsBlockDevices": devices(volumes),
        "EbsOptimized": config["EbsConfiguration"]["EbsOptimized"].as_bool().unwrap_or(false),
    });
    let (bid_member, bid) = bid(config)?;
    specification[bid_member] = bid;
    let new_members = controls.new_members.iter().map(String::as_str);
    for name in new_members.chain(["CustomAmiId"]) {
        if let Some(member) = config.get(name) {
            specification[name] = member.clone();
        }
    }
    if let Some(priority) = config["Priority"].as_f64() {
        specification["Priority"] = json!(priority);
    }
    Ok(specification)
}

fn bid(config: &Value) -> Result<(&'static str, Value), ApiError> {
    const PERCENTAGE: &str = "BidPriceAsPercentageOfOnDemandPrice";
    match (config["BidPrice"].as_str(), config[PERCENTAGE].as_f64()) {
        (Some(_), Some(_)) => Err(ApiError::validation(format!(
            "Specify at most one of BidPrice and {PERCENTAGE}."
        ))),
        (Some(price), None) if price.parse::<f64>().is_ok() => Ok(("BidPrice", json!(price))),
        (Some(price), None) => Err(ApiError::validation(format!(
            "The bid price '{price}' is invalid."
        ))),
        (None, Some(0.0)) => Err(ApiError::validation(format!(
            "{PERCENTAGE} must be above 0."
        ))),
        (None, percentage) => Ok((PERCENTAGE, json!(percentage.unwrap_or(100.0)))),
    }
}

fn written_volumes(groups: &Value) -> Result<Vec<Value>, ApiError> {
    let mut volumes = Vec::new();
    for group in items(groups) {
        let volume = &group["VolumeSpecification"];
        check_volume(volume)?;
        let count = group["VolumesPerInstance"].as_u64().unwrap_or(1) as usize;
        if count == 0 || volumes.len() + count > MOST_VOLUMES {
            return Err(ApiError::validation(format!(
                "An instance takes between 1 and {MOST_VOLUMES} EBS volumes."
            )));
        }
        volumes.extend(std::iter::repeat_n(volume.clone(), count));
    }
    volumes.reverse();
    Ok(volumes)
}

fn check_volume(volume: &Value) -> Result<(), ApiError> {
    if volume["SizeInGB"] == 0 || volume["Iops"] == 0 {
        return Err(ApiError::validation(
            "The size and IOPS of a volume must be above 0.",
        ));
    }
    match volume["Throughput"].as_u64() {
        Some(throughput) if throughput < 125 || volume["VolumeType"] != "gp3" => Err(
            ApiError::validation("Throughput is for gp3 volumes, and starts at 125."),
        ),
        _ => Ok(()),
    }
}

/// Storage-optimised families, and those with a `d` after the generation, as in `r5d`.
fn has_local_disks(family: &str) -> bool {
    let features = family.trim_start_matches(|c: char| !c.is_ascii_digit());
    family.starts_with(['i', 'd', 'h']) || features.contains('d')
}

fn default_volumes(size: &str) -> Vec<Value> {
    let multiple = size
        .strip_suffix("xlarge")
        .and_then(|n| n.parse::<u16>().ok());
    let (count, gibibytes) = match (size, multiple) {
        (_, Some(multiple)) => (4, 16 * u32::from(multiple)),
        ("xlarge", _) => (2, 32),
        _ => (1, 32),
    };
    vec![json!({"VolumeType": "gp2", "SizeInGB": gibibytes}); count]
}

fn devices(volumes: Vec<Value>) -> Vec<Value> {
    let device = |(volume, letter)| json!({"Device": format!("/dev/sd{letter}"), "VolumeSpecification": volume});
    volumes.into_iter().zip('b'..='z').map(device).collect()
}

/// Sorted, with the empty members that the caller left out, and with secrets masked.
pub fn shown_configurations(configurations: &Value) -> Vec<Value> {
    let fill = |configuration: &Value| {
        let mut filled = configuration.clone();
        filled["Configurations"] = json!(shown_configurations(&configuration["Configurations"]));
        if filled.get("Properties").is_none() {
            filled["Properties"] = json!({});
        }
        for (name, value) in filled["Properties"].as_object_mut().into_iter().flatten() {
            // Which keys EMR masks is not documented, and not every password is among them.
            if name.ends_with("ConnectionPassword") || name.ends_with("secret.key") {
                *value = json!("********");
            }
        }
        filled
    };
    let mut filled: Vec<Value> = items(configurations).iter().map(fill).collect();
    filled.sort_by_key(|configuration| {
        std::cmp::Reverse(configuration["Classification"].to_string())
    });
    filled
}
