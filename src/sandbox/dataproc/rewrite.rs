//! What the service adds to a new cluster, and what it respells.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::groups::{self, Site};
use super::limits::has_no_workers;
use super::place::{Place, last_segment};
use super::proto_json::{fill, items, items_mut, number, remove, seconds, text, timestamp};

const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";
const BASE_SCOPES: [&str; 3] = [
    "cloud.useraccounts.readonly",
    "devstorage.read_write",
    "logging.write",
];
const OLD_IMAGE_SCOPES: [&str; 5] = [
    "bigquery",
    "bigtable.admin.table",
    "bigtable.data",
    "devstorage.full_control",
    "monitoring.write",
];
const DEFAULT_PROPERTIES: [(&str, &str); 8] = [
    (
        "capacity-scheduler:yarn.scheduler.capacity.root.default.ordering-policy",
        "fair",
    ),
    ("core:fs.gs.block.size", "134217728"),
    ("distcp:mapreduce.map.memory.mb", "768"),
    ("hdfs:dfs.namenode.handler.count", "20"),
    ("mapred:mapreduce.job.maps", "21"),
    ("spark:spark.executor.cores", "2"),
    ("spark:spark.executor.memory", "5739m"),
    ("yarn:yarn.nodemanager.resource.memory-mb", "13544"),
];

pub fn complete(place: &Place, cluster: &mut Value, now: Timestamp) {
    cluster["projectId"] = json!(place.project);
    let uuid = uuid::Uuid::new_v4().to_string();
    cluster["clusterUuid"] = json!(uuid);
    let labels = &mut cluster["labels"];
    labels["goog-dataproc-cluster-name"] = json!(place.name);
    labels["goog-dataproc-cluster-uuid"] = json!(uuid);
    labels["goog-dataproc-location"] = json!(place.region);
    labels["goog-dataproc-drz-resource-uuid"] = json!(format!("cluster-{uuid}"));
    if let Some(config) = cluster.get_mut("virtualClusterConfig") {
        return complete_virtual(place, config);
    }
    if cluster["config"]["gceClusterConfig"]
        .get("zoneUri")
        .is_none()
    {
        cluster["labels"]["goog-dataproc-autozone"] = json!("enabled");
    }
    complete_config(place, &mut cluster["config"], now);
}

fn complete_config(place: &Place, config: &mut Value, now: Timestamp) {
    fill(&mut config["configBucket"], bucket(place, "staging"));
    fill(&mut config["tempBucket"], bucket(place, "temp"));
    let version = complete_software(&mut config["softwareConfig"]);
    fill(
        &mut config["softwareConfig"]["properties"]["hdfs:dfs.namenode.servicerpc-address"],
        format!("{}-m:8051", place.name),
    );
    complete_gce(
        place,
        &mut config["gceClusterConfig"],
        version.as_str() >= "2.2",
    );
    complete_groups(place, config, &version);
    complete_endpoints(place, &mut config["endpointConfig"]);
    for action in items_mut(config, "initializationActions") {
        fill(&mut action["executionTimeout"], "600s");
    }
    if let Some(policy) = config.pointer_mut("/autoscalingConfig/policyUri") {
        respell_policy(policy);
    }
    if let Some(lifecycle) = config.get_mut("lifecycleConfig") {
        turn_ttls_into_times(lifecycle, now);
    }
}

fn bucket(place: &Place, purpose: &str) -> String {
    format!("dataproc-{purpose}-{}-123456789012-sandbox", place.region)
}

/// Returns the full image version.
fn complete_software(software: &mut Value) -> String {
    let version = full_version(software["imageVersion"].as_str().unwrap_or("2.2"));
    software["imageVersion"] = json!(version);
    for (key, value) in DEFAULT_PROPERTIES {
        fill(&mut software["properties"][key], value);
    }
    version
}

fn full_version(given: &str) -> String {
    let (numbers, system) = given.split_once('-').unwrap_or((given, "debian12"));
    let mut parts = numbers.split('.');
    let major = parts
        .next()
        .filter(|major| *major != "preview")
        .unwrap_or("3");
    let minor = parts.next().unwrap_or("0");
    let subminor = match parts.next() {
        None | Some("prodcurrent") => "47",
        Some("prodprevious") => "46",
        Some(subminor) => subminor,
    };
    format!("{major}.{minor}.{subminor}-{system}")
}

fn complete_gce(place: &Place, gce: &mut Value, is_recent_image: bool) {
    fill(&mut gce["zoneUri"], format!("{}-b", place.region));
    if gce.get("subnetworkUri").is_none() {
        fill(&mut gce["networkUri"], "default");
    }
    let zone = last_segment(text(&gce["zoneUri"])).to_owned();
    let collections = [
        ("/zoneUri", "zones".to_owned()),
        ("/networkUri", "global/networks".to_owned()),
        (
            "/subnetworkUri",
            format!("regions/{}/subnetworks", place.region),
        ),
        (
            "/nodeGroupAffinity/nodeGroupUri",
            format!("zones/{zone}/nodeGroups"),
        ),
    ];
    for (field, collection) in collections {
        if let Some(uri) = gce.pointer_mut(field) {
            *uri = json!(place.compute_url(text(uri), &collection));
        }
    }
    gce["serviceAccountScopes"] = scopes(items(&gce["serviceAccountScopes"]), is_recent_image);
    fill(&mut gce["internalIpOnly"], is_recent_image);
    if let Some(confidential) = gce.get_mut("confidentialInstanceConfig")
        && confidential.get("confidentialInstanceType").is_some()
    {
        remove(confidential, "enableConfidentialCompute");
    }
    if is_recent_image {
        fill(
            &mut gce["resourceManagerTags"]["tagKeys/900000000001"],
            "tagValues/900000000002",
        );
        for flag in [
            "enableSecureBoot",
            "enableVtpm",
            "enableIntegrityMonitoring",
        ] {
            fill(&mut gce["shieldedInstanceConfig"][flag], true);
        }
    }
    if let Some(metadata) = gce.get_mut("metadata") {
        fill(&mut metadata["dataproc-sandbox-agent"], "enabled");
    }
}

fn scopes(given: &[Value], is_recent_image: bool) -> Value {
    let added = match (given, is_recent_image) {
        ([], true) => vec!["cloud-platform"],
        ([], false) => [&BASE_SCOPES[..], &OLD_IMAGE_SCOPES].concat(),
        _ => BASE_SCOPES.to_vec(),
    };
    let mut scopes: Vec<String> = given.iter().map(|scope| text(scope).to_owned()).collect();
    scopes.extend(added.iter().map(|scope| format!("{SCOPE_PREFIX}{scope}")));
    scopes.sort();
    scopes.dedup();
    scopes.into()
}

fn complete_groups(place: &Place, config: &mut Value, version: &str) {
    let zone = last_segment(text(&config["gceClusterConfig"]["zoneUri"])).to_owned();
    let image = format!(
        "projects/cloud-dataproc/global/images/dataproc-{}",
        version.replace('.', "-")
    );
    let site = Site {
        place,
        zone: &zone,
        image: &image,
    };
    for auxiliary in items_mut(config, "auxiliaryNodeGroups") {
        complete_auxiliary_group(&site, auxiliary);
    }
    match config.get_mut("masterFlexibleConfig") {
        Some(masters) => fill(&mut masters["numInstances"], 1),
        None => complete_standard_groups(&site, config),
    }
}

fn complete_standard_groups(site: &Site, config: &mut Value) {
    let name = &site.place.name;

    let masters = number(&config["masterConfig"]["numInstances"]).max(1);
    site.complete(&mut config["masterConfig"]);
    groups::resize(
        &mut config["masterConfig"],
        masters,
        |index| match masters {
            1 => format!("{name}-m"),
            _ => format!("{name}-m-{index}"),
        },
    );

    let workers = number(&config["workerConfig"]["numInstances"]);
    if workers > 0 || !has_no_workers(config) {
        site.complete(&mut config["workerConfig"]);
        groups::resize_workers(config, name, workers.max(2));
    } else {
        remove(config, "workerConfig");
    }

    let secondary_workers = number(&config["secondaryWorkerConfig"]["numInstances"]);
    site.respell(&mut config["secondaryWorkerConfig"]);
    groups::resize_secondary_workers(config, name, secondary_workers);
}

fn complete_auxiliary_group(site: &Site, auxiliary: &mut Value) {
    fill(
        &mut auxiliary["nodeGroupId"],
        format!("group-{}", groups::random_suffix()),
    );
    let id = text(&auxiliary["nodeGroupId"]).to_owned();
    auxiliary["nodeGroup"]["name"] = json!(format!("{}/nodeGroups/{id}", site.place.id()));
    let group = &mut auxiliary["nodeGroup"]["nodeGroupConfig"];
    site.complete(group);
    let count = number(&group["numInstances"]).max(1);
    groups::resize_node_group(auxiliary, &site.place.name, count);
}

fn complete_endpoints(place: &Place, endpoints: &mut Value) {
    fill(endpoints, json!({}));
    if endpoints.get("enableHttpPortAccess").is_some() {
        let gateway = format!(
            "https://{}-dot-{}.dataproc.invalid",
            place.name, place.region
        );
        endpoints["httpPorts"] = json!({
            "Spark History Server": format!("{gateway}/sparkhistory/"),
            "YARN ResourceManager": format!("{gateway}/yarn/"),
        });
    }
}

pub fn respell_policy(uri: &mut Value) {
    *uri = json!(text(uri).replace("/locations/", "/regions/"));
}

pub fn turn_ttls_into_times(lifecycle: &mut Value, now: Timestamp) {
    for (ttl, time) in [
        ("autoDeleteTtl", "autoDeleteTime"),
        ("autoStopTtl", "autoStopTime"),
    ] {
        if let Some(ttl) = remove(lifecycle, ttl).and_then(|ttl| seconds(text(&ttl))) {
            lifecycle[time] = timestamp(now + SignedDuration::from_secs_f64(ttl));
        }
    }
}

fn complete_virtual(place: &Place, config: &mut Value) {
    fill(&mut config["stagingBucket"], bucket(place, "staging"));
    let kubernetes = &mut config["kubernetesClusterConfig"];
    fill(&mut kubernetes["kubernetesNamespace"], &*place.name);
    let properties = &mut kubernetes["kubernetesSoftwareConfig"]["properties"];
    fill(&mut properties["spark:spark.eventLog.enabled"], "true");
    let gke = &mut kubernetes["gkeClusterConfig"];
    let default_pool = format!(
        "{}/nodePools/dataproc-default",
        text(&gke["gkeClusterTarget"])
    );
    fill(
        &mut gke["nodePoolTarget"],
        json!([{"nodePool": default_pool, "roles": ["DEFAULT"]}]),
    );
    for target in items_mut(gke, "nodePoolTarget") {
        remove(target, "nodePoolConfig");
    }
}
