//! EMR's clusters, with the settings that are in force on each set of nodes.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sparkfleet::sandbox::Sandbox;
use sparkfleet::sandbox::emr::{self, Emr};

/// Those that have not ended, but for the ready-made one. Steps are jobs, and are left out.
pub fn all(sandbox: &Sandbox) -> Vec<Value> {
    let call = |operation: &str, input: &Value| {
        let reply =
            sandbox.with(|emr: &mut Emr, context| emr.call(operation, emr::REGION, input, context));
        // Only one of the two lists of nodes answers.
        reply.unwrap_or_default()
    };
    let states = json!({"ClusterStates": ["STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING"]});
    let mut listed = items(&call("ListClusters", &states)["Clusters"]);
    listed.retain(|summary| summary["Id"] != emr::CLUSTER_ID);
    let whole = |summary: &Value| {
        let read = |operation: &str, member: &str| {
            call(operation, &json!({"ClusterId": summary["Id"]}))[member].take()
        };
        let mut cluster = read("DescribeCluster", "Cluster");
        let launch = cluster["Configurations"].take();
        if let Some(tags) = cluster["Tags"].as_array_mut() {
            // Each launch has its own.
            tags.retain(|tag| tag["Key"] != "sparkfleet:launch");
        }
        cluster["BootstrapActions"] = read("ListBootstrapActions", "BootstrapActions");
        cluster["Idle"] = read("GetAutoTerminationPolicy", "AutoTerminationPolicy");
        for mut group in items(&read("ListInstanceGroups", "InstanceGroups")) {
            let applied = group["LastSuccessfullyAppliedConfigurations"].take();
            group["Configurations"] = in_force(&launch, &applied);
            let role = group["InstanceGroupType"].as_str().unwrap().to_owned();
            cluster[role] = group;
        }
        for mut fleet in items(&read("ListInstanceFleets", "InstanceFleets")) {
            let mut types = items(&fleet["InstanceTypeSpecifications"]);
            types.sort_by_key(|it| it["InstanceType"].to_string());
            for listed in &mut types {
                listed["Configurations"] = in_force(&launch, &listed["Configurations"]);
            }
            fleet["InstanceTypeSpecifications"] = types.into();
            let role = fleet["InstanceFleetType"].as_str().unwrap().to_owned();
            cluster[role] = fleet;
        }
        drop_what_passes(&mut cluster);
        cluster["Id"] = summary["Id"].clone();
        cluster
    };
    listed.iter().map(whole).collect()
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

/// As a list of `classification/property=value`.
fn in_force(launch: &Value, on_top: &Value) -> Value {
    fn gather(list: &Value, outer: &str, all: &mut BTreeMap<String, Value>) {
        for group in items(list) {
            let path = format!(
                "{outer}{}/",
                group["Classification"].as_str().unwrap_or_default()
            );
            for (name, value) in group["Properties"].as_object().into_iter().flatten() {
                all.insert(format!("{path}{name}"), value.clone());
            }
            gather(&group["Configurations"], &path, all);
        }
    }
    let mut all = BTreeMap::new();
    gather(launch, "", &mut all);
    gather(on_top, "", &mut all);
    all.iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect()
}

fn drop_what_passes(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(drop_what_passes),
        Value::Object(members) => {
            members.retain(|name, _| {
                ![
                    "Id",
                    "Device",
                    "Status",
                    "MasterPublicDnsName",
                    "RunningInstanceCount",
                ]
                .contains(&name.as_str())
                    && !name.starts_with("Provisioned")
                    && !name.ends_with("ConfigurationsVersion")
            });
            members.values_mut().for_each(drop_what_passes);
            if let Some(Value::Array(volumes)) = members.get_mut("EbsBlockDevices") {
                volumes.sort_by_key(Value::to_string);
            }
        }
        _ => {}
    }
}
