//! What the service refuses in a cluster.

use serde_json::Value;

use super::place::Place;
use super::proto_json::{items, number, seconds, text};
use super::status::{Outcome, require};

const MAX_NAME: usize = 51;
const MAX_LABELS: usize = 32;
const MAX_LABEL_LENGTH: usize = 63;
const BOOT_DISK_TYPES: [&str; 4] = ["pd-standard", "pd-balanced", "pd-ssd", "hyperdisk-balanced"];
const DAY: f64 = 86_400.0;

pub fn check_new(place: &Place, cluster: &Value) -> Outcome<()> {
    check_name(&place.name)?;
    let project = text(&cluster["projectId"]);
    require(
        project.is_empty() || project == place.project,
        "The cluster's projectId differs from the project in the URL.",
    )?;
    check_labels(&cluster["labels"])?;
    let config = &cluster["config"];
    if let Some(virtual_config) = cluster.get("virtualClusterConfig") {
        require(
            config.is_null(),
            "Only one of config and virtual_cluster_config may be set.",
        )?;
        return check_bucket(&virtual_config["stagingBucket"]);
    }
    check_bucket(&config["configBucket"])?;
    check_bucket(&config["tempBucket"])?;
    check_bucket(&config["diagnosticBucket"])?;
    check_network(place, &config["gceClusterConfig"])?;
    check_policy(place, &config["autoscalingConfig"]["policyUri"])?;
    check_lifecycle(&config["lifecycleConfig"])?;
    check_sizes(config)?;
    check_flexible_groups(config)?;
    let has_zone = config["gceClusterConfig"]["zoneUri"].is_string();
    let auxiliary = items(&config["auxiliaryNodeGroups"]).iter();
    ["masterConfig", "workerConfig", "secondaryWorkerConfig"]
        .map(|group| &config[group])
        .into_iter()
        .chain(auxiliary.map(|group| &group["nodeGroup"]["nodeGroupConfig"]))
        .try_for_each(|group| check_group(group, has_zone))
}

fn check_name(name: &str) -> Outcome<()> {
    let is_valid = name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with('-')
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    require(
        is_valid,
        format!(
            "Cluster name '{name}' must match pattern '(?:[a-z](?:[-a-z0-9]{{0,49}}[a-z0-9])?)'"
        ),
    )
}

pub fn check_labels(labels: &Value) -> Outcome<()> {
    let Some(labels) = labels.as_object() else {
        return Ok(());
    };
    let from_users = labels.keys().filter(|key| !key.starts_with("goog-"));
    require(
        from_users.count() <= MAX_LABELS,
        "A cluster can have at most 32 labels.",
    )?;
    let is_valid = |part: &str| {
        let is_allowed = |c: char| c.is_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        part.chars().count() <= MAX_LABEL_LENGTH && part.chars().all(is_allowed)
    };
    labels.iter().try_for_each(|(key, value)| {
        let holds = key.starts_with(char::is_lowercase) && is_valid(key) && is_valid(text(value));
        require(holds, format!("Invalid label '{key}': {value}"))
    })
}

fn check_bucket(bucket: &Value) -> Outcome<()> {
    require(
        !text(bucket).contains('/'),
        format!("Invalid bucket name {bucket}: give a name, not a URI."),
    )
}

fn check_network(place: &Place, gce: &Value) -> Outcome<()> {
    require(
        gce["networkUri"].is_null() || gce["subnetworkUri"].is_null(),
        "Network and subnetwork cannot both be set.",
    )?;
    require(
        gce["zoneUri"].is_null()
            || (gce["autoZoneExcludeZoneUris"].is_null() && gce["multiZoneConfig"].is_null()),
        "A zone excludes auto_zone_exclude_zone_uris and multi_zone_config.",
    )?;
    require(
        place.region != "global" || gce["zoneUri"].is_string(),
        "A zone must be given in region 'global'.",
    )
}

pub fn check_policy(place: &Place, policy: &Value) -> Outcome<()> {
    let Some(uri) = policy.as_str() else {
        return Ok(());
    };
    let expected = format!("{}/autoscalingPolicies/", place.parent());
    require(
        uri.replace("/locations/", "/regions/").contains(&expected),
        format!("Autoscaling policy '{uri}' must be in the cluster's project and region."),
    )
}

pub fn check_lifecycle(lifecycle: &Value) -> Outcome<()> {
    let minimums = [
        ("idleDeleteTtl", 300.0),
        ("idleStopTtl", 300.0),
        ("autoDeleteTtl", 600.0),
        ("autoStopTtl", 600.0),
    ];
    minimums.into_iter().try_for_each(|(field, minimum)| {
        let ttl = seconds(text(&lifecycle[field]));
        let holds = ttl.is_none_or(|ttl| (minimum..=14.0 * DAY).contains(&ttl));
        require(
            holds,
            format!("{field} must be between {minimum} seconds and 14 days."),
        )
    })
}

pub fn check_decommission_timeout(timeout: &str) -> Outcome<()> {
    let holds = seconds(timeout).is_some_and(|timeout| timeout <= DAY);
    require(
        holds,
        format!("Invalid graceful_decommission_timeout '{timeout}'."),
    )
}

/// Whether the cluster asked for no primary workers. Without that, a count of 0 means "the default".
pub fn has_no_workers(config: &Value) -> bool {
    config["softwareConfig"]["properties"]["dataproc:dataproc.allow.zero.workers"] == "true"
        || matches!(text(&config["clusterType"]), "SINGLE_NODE" | "ZERO_SCALE")
}

fn check_sizes(config: &Value) -> Outcome<()> {
    let masters = number(&config["masterConfig"]["numInstances"]);
    require(
        matches!(masters, 0 | 1 | 3),
        "The number of masters must be 1 or 3.",
    )?;
    let workers = number(&config["workerConfig"]["numInstances"]);
    require(
        workers == 0 || workers >= 2,
        "A cluster needs at least 2 primary workers.",
    )?;
    let minimum = number(&config["workerConfig"]["minNumInstances"]);
    require(
        minimum <= workers.max(2),
        "min_num_instances cannot exceed num_instances.",
    )
}

/// Google documents no stop for a cluster with flexible VMs or local SSDs.
pub fn check_stoppable(cluster: &Value) -> Outcome<()> {
    let mut groups = cluster["config"].as_object().into_iter().flatten();
    let can_stop = |(_, group): (_, &Value)| {
        items(&group["instanceFlexibilityPolicy"]["instanceSelectionList"]).is_empty()
            && number(&group["diskConfig"]["numLocalSsds"]) == 0
    };
    require(
        groups.all(can_stop),
        "Clusters with flexible VMs or local SSDs cannot be stopped.",
    )
}

fn check_flexible_groups(config: &Value) -> Outcome<()> {
    let has_any = |suffix: &str| {
        let mut groups = ["master", "worker", "secondaryWorker"].into_iter();
        groups.any(|group| config.get(format!("{group}{suffix}")).is_some())
    };
    require(
        !has_any("FlexibleConfig")
            || (!has_any("Config") && config["masterFlexibleConfig"].is_object()),
        "Flexible configs need master_flexible_config, and cannot be mixed with standard ones.",
    )
}

fn check_group(group: &Value, has_zone: bool) -> Outcome<()> {
    require(
        (0..=10_000).contains(&number(&group["numInstances"])),
        "num_instances is out of range.",
    )?;
    let accelerators = items(&group["accelerators"]).iter();
    let mut types = accelerators
        .map(|card| &card["acceleratorTypeUri"])
        .chain([&group["machineTypeUri"]]);
    require(
        has_zone || types.all(|uri| !text(uri).contains('/')),
        "Machine and accelerator types must be short names when the zone is chosen automatically.",
    )?;
    let tiers = items(&group["instanceFlexibilityPolicy"]["instanceSelectionList"]).iter();
    let disks: Vec<_> = tiers.map(|tier| &tier["diskConfig"]).collect();
    require(
        disks.iter().all(|disks| disks.is_null())
            || (group["diskConfig"].is_null() && disks.iter().all(|disks| disks.is_object())),
        "disk_config must be on every instance selection and not on the group, or on no selection.",
    )?;
    disks
        .into_iter()
        .chain([&group["diskConfig"]])
        .try_for_each(check_disks)
}

fn check_disks(disks: &Value) -> Outcome<()> {
    let size = number(&disks["bootDiskSizeGb"]);
    require(size == 0 || size >= 10, "A boot disk needs at least 10 GB.")?;
    let kind = text(&disks["bootDiskType"]);
    require(
        kind.is_empty() || BOOT_DISK_TYPES.contains(&kind),
        format!("Unknown boot disk type '{kind}'."),
    )?;
    let is_provisioned = !disks["bootDiskProvisionedIops"].is_null()
        || !disks["bootDiskProvisionedThroughput"].is_null();
    require(
        !is_provisioned || kind.is_empty() || kind == "hyperdisk-balanced",
        "Only hyperdisk-balanced takes provisioned IOPS and throughput.",
    )?;
    let interface = text(&disks["localSsdInterface"]).to_lowercase();
    require(
        matches!(&*interface, "" | "scsi" | "nvme"),
        format!("Unknown local SSD interface '{interface}'."),
    )
}
