//! What `RunJobFlow` takes, and how `DescribeCluster` gives it back.

use serde_json::{Value, json};

use super::error::ApiError;
use super::instance_types::{items, shown_configurations};
use super::text;

const DEFAULT_RELEASE: &str = "emr-7.5.0";
const MOST_BOOTSTRAP_ACTIONS: usize = 16;

const APPLICATIONS: [(&str, &str); 12] = [
    ("Flink", "1.19.1"),
    ("Ganglia", "3.7.2"),
    ("HBase", "2.5.10"),
    ("Hadoop", "3.4.0"),
    ("Hive", "3.1.3"),
    ("JupyterEnterpriseGateway", "2.6.0"),
    ("JupyterHub", "1.5.0"),
    ("Livy", "0.8.0"),
    ("Presto", "0.287"),
    ("Spark", "3.5.2"),
    ("Trino", "446"),
    ("Zeppelin", "0.11.1"),
];

/// The members that read back as they were sent.
const ECHOED: [&str; 11] = [
    "AutoScalingRole",
    "CustomAmiId",
    "EbsRootVolumeIops",
    "EbsRootVolumeSize",
    "EbsRootVolumeThroughput",
    "LogEncryptionKmsKeyId",
    "MonitoringConfiguration",
    "OSReleaseLabel",
    "ScaleDownBehavior",
    "SecurityConfiguration",
    "ServiceRole",
];

pub fn release(request: &Value) -> &str {
    request["ReleaseLabel"].as_str().unwrap_or(DEFAULT_RELEASE)
}

/// Major and minor. A label that has none counts as the newest.
pub fn version(release: &str) -> (u32, u32) {
    let mut parts = release.trim_start_matches("emr-").split('.');
    let mut next = || parts.next().and_then(|part| part.parse().ok());
    next().zip(next()).unwrap_or((u32::MAX, 0))
}

/// The aws provider sends `""` and `[]` for much that is unset, and EMR takes them so.
pub fn without_blanks(request: &Value) -> Value {
    let mut request = request.clone();
    for pointer in ["", "/Instances"] {
        if let Some(Value::Object(members)) = request.pointer_mut(pointer) {
            members.retain(|_, member| *member != "" && *member != json!([]));
        }
    }
    request
}

pub fn check(request: &Value) -> Result<(), ApiError> {
    let instances = &request["Instances"];
    let has = |member: &str| instances.get(member).is_some();
    let has_groups = !items(&instances["InstanceGroups"]).is_empty();
    let has_policy = |group: &Value| group.get("AutoScalingPolicy").is_some();
    let faults = [
        (
            has_groups && !items(&instances["InstanceFleets"]).is_empty(),
            "Instance fleets and instance groups are mutually exclusive.",
        ),
        (
            has("Ec2SubnetId") && has("Ec2SubnetIds"),
            "Only one of Ec2SubnetId and Ec2SubnetIds may be given.",
        ),
        (
            has_groups && has("Ec2SubnetIds"),
            "Ec2SubnetIds needs instance fleets.",
        ),
        (
            has("EmrManagedMasterSecurityGroup") != has("EmrManagedSlaveSecurityGroup"),
            "Both managed security groups must be given, or neither.",
        ),
        (
            items(&instances["InstanceGroups"]).iter().any(has_policy)
                && request.get("AutoScalingRole").is_none(),
            "An automatic scaling policy needs an AutoScalingRole.",
        ),
        (
            items(&request["BootstrapActions"]).len() > MOST_BOOTSTRAP_ACTIONS,
            "A cluster takes at most 16 bootstrap actions.",
        ),
        (
            text(&request["Name"]).contains(['<', '>', '$', '|', '`']),
            "The cluster name holds a character that is not allowed.",
        ),
        (
            !release(request).starts_with("emr-"),
            "The supplied release label is invalid.",
        ),
    ];
    match faults.into_iter().find(|(is_fault, _)| *is_fault) {
        Some((_, message)) => Err(ApiError::validation(message)),
        None => Ok(()),
    }
}

pub fn has_three_masters(request: &Value) -> bool {
    let instances = &request["Instances"];
    let groups = items(&instances["InstanceGroups"]).iter();
    let mut nodes = groups.chain(items(&instances["InstanceFleets"]));
    nodes.any(|it| {
        let sizes = [
            "InstanceCount",
            "TargetOnDemandCapacity",
            "TargetSpotCapacity",
        ];
        (it["InstanceRole"] == "MASTER" || it["InstanceFleetType"] == "MASTER")
            && sizes.iter().any(|size| it[*size] == 3)
    })
}

/// The cluster's members, but for its id, its name and its status.
pub fn described(request: &Value) -> Value {
    let (instances, is_highly_available) = (&request["Instances"], has_three_masters(request));
    let placements = items(&request["PlacementGroupConfigs"]).iter().map(|it| {
        let strategy = it["PlacementStrategy"].as_str().unwrap_or("SPREAD");
        json!({"InstanceRole": it["InstanceRole"], "PlacementStrategy": strategy})
    });
    let mut cluster = json!({
        "Ec2InstanceAttributes": network(request),
        "AutoTerminate": instances["KeepJobFlowAliveWhenNoSteps"] != true && !is_highly_available,
        "TerminationProtected": instances["TerminationProtected"] == true || is_highly_available,
        "UnhealthyNodeReplacement": instances["UnhealthyNodeReplacement"] != false,
        "VisibleToAllUsers": true,
        "Applications": applications(&request["Applications"]),
        "Tags": [],
        "Configurations": shown_configurations(&request["Configurations"]),
        "ScaleDownBehavior": "TERMINATE_AT_TASK_COMPLETION",
        "KerberosAttributes": kerberos(&request["KerberosAttributes"]),
        "StepConcurrencyLevel": request["StepConcurrencyLevel"].as_u64().unwrap_or(1),
        "PlacementGroups": Value::from_iter(placements),
    });
    let version = version(release(request));
    if request.get("CustomAmiId").is_none() && (version >= (6, 6) || version == (5, 36)) {
        cluster["OSReleaseLabel"] = json!("2023.6.20241031.0");
    }
    for member in ECHOED {
        if let Some(value) = request.get(member) {
            cluster[member] = value.clone();
        }
    }
    if let Some((_, folder)) = text(&request["LogUri"]).split_once("://") {
        cluster["LogUri"] = json!(format!("s3n://{}/", folder.trim_end_matches('/')));
    }
    cluster
}

pub fn bootstrap_actions(request: &Value) -> Vec<Value> {
    let listed = |action: &Value| {
        let script = &action["ScriptBootstrapAction"];
        json!({"Name": action["Name"], "ScriptPath": script["Path"], "Args": items(&script["Args"])})
    };
    items(&request["BootstrapActions"])
        .iter()
        .map(listed)
        .collect()
}

fn applications(written: &Value) -> Value {
    let hadoop = [json!({"Name": "Hadoop"})];
    let written = Some(items(written)).filter(|it| !it.is_empty());
    let listed = |application: &Value| {
        let name = text(&application["Name"]);
        let mut known = APPLICATIONS.into_iter();
        let known = known.find(|(known, _)| known.eq_ignore_ascii_case(name));
        let (name, version) = known.unwrap_or((name, "1.0.0"));
        json!({"Name": name, "Version": version})
    };
    written
        .unwrap_or(&hadoop)
        .iter()
        .rev()
        .map(listed)
        .collect()
}

fn kerberos(written: &Value) -> Value {
    let members = written.as_object().into_iter().flatten();
    let shown = members.map(|(name, member)| match name.as_str() {
        "Realm" => (name.clone(), member.clone()),
        _ => (name.clone(), json!("********")),
    });
    Value::Object(shown.collect())
}

fn network(request: &Value) -> Value {
    let instances = &request["Instances"];
    let mut requested = items(&instances["Ec2SubnetIds"]).to_vec();
    requested.extend(instances.get("Ec2SubnetId").cloned());
    let or = |member: &str, own: &str| instances.get(member).cloned().unwrap_or(json!(own));
    let reversed = |member: &str| Value::from_iter(items(&instances[member]).iter().rev().cloned());
    let mut network = json!({
        "RequestedEc2SubnetIds": requested,
        "Ec2AvailabilityZone": "us-east-1a",
        "RequestedEc2AvailabilityZones": [],
        "IamInstanceProfile": request["JobFlowRole"].as_str().unwrap_or("EMR_EC2_DefaultRole"),
        "EmrManagedMasterSecurityGroup": or("EmrManagedMasterSecurityGroup", "sg-0e0000000000000a1"),
        "EmrManagedSlaveSecurityGroup": or("EmrManagedSlaveSecurityGroup", "sg-0e0000000000000a2"),
        "AdditionalMasterSecurityGroups": reversed("AdditionalMasterSecurityGroups"),
        "AdditionalSlaveSecurityGroups": reversed("AdditionalSlaveSecurityGroups"),
    });
    if let Some(chosen) = requested.last() {
        network["Ec2SubnetId"] = chosen.clone();
    }
    for member in ["Ec2KeyName", "ServiceAccessSecurityGroup"] {
        if let Some(value) = instances.get(member) {
            network[member] = value.clone();
        }
    }
    network
}
