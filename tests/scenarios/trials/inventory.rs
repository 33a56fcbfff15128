//! What the cloud holds, read past the provider.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Value, json};
use sparkfleet::engine::Configuration;
use sparkfleet::model::Block;
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::Sandbox;
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::emr::{self, Emr};

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Pool,
    Cluster,
    Policy,
    Fleet,
    EmrCluster,
    Dataproc,
}

/// One object in the cloud.
#[derive(Debug)]
pub struct Object {
    pub id: String,
    /// All but its id, its times and its passing state.
    pub settings: Value,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Pool,
        Self::Cluster,
        Self::Policy,
        Self::Fleet,
        Self::EmrCluster,
        Self::Dataproc,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pool => "databricks_instance_pool",
            Self::Cluster => "databricks_cluster",
            Self::Policy => "databricks_cluster_policy",
            Self::Fleet => "emr_instance_fleet",
            Self::EmrCluster => "emr_cluster",
            Self::Dataproc => "dataproc_cluster",
        }
    }

    pub fn schema(self) -> &'static Block {
        let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
        catalog.resources[self.name()].schema()
    }

    /// The attribute of state that holds [`Object::id`].
    pub fn id_attribute(self) -> &'static str {
        match self {
            Self::Dataproc => "cluster_uuid",
            _ => "id",
        }
    }

    pub fn objects(self, sandbox: &Sandbox) -> Vec<Object> {
        match self {
            Self::Pool => pools(sandbox),
            Self::Cluster => clusters(sandbox),
            Self::Policy => policies(sandbox),
            Self::Fleet => fleets(sandbox),
            Self::EmrCluster => {
                let clusters = super::emr_clusters::all(sandbox).into_iter();
                clusters.map(|it| Object::new(it, "Id", &[])).collect()
            }
            Self::Dataproc => dataproc_clusters(sandbox),
        }
    }

    /// The settings of all objects, in an order that does not depend on their ids.
    pub fn settings(self, sandbox: &Sandbox) -> Value {
        let objects = self.objects(sandbox).into_iter();
        let mut settings: Vec<_> = objects.map(|object| object.settings).collect();
        settings.sort_by_key(Value::to_string);
        settings.into()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Object {
    fn new(mut json: Value, id_member: &str, passing: &[&str]) -> Self {
        let id = json[id_member].as_str().unwrap().to_owned();
        for member in passing {
            json.as_object_mut().unwrap().remove(*member);
        }
        json.sort_all_objects();
        let anonymous = json.to_string().replace(&id, "[id]");
        Self {
            id,
            settings: serde_json::from_str(&anonymous).unwrap(),
        }
    }
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

fn pools(sandbox: &Sandbox) -> Vec<Object> {
    let listed = sandbox.databricks("instance-pools/list", json!({}));
    let object = |pool| Object::new(pool, "instance_pool_id", &[]);
    items(&listed["instance_pools"])
        .into_iter()
        .map(object)
        .collect()
}

fn clusters(sandbox: &Sandbox) -> Vec<Object> {
    let stored = sandbox.with(|workspace: &mut Databricks, _| workspace.clusters.clone());
    let object = |(id, cluster): (String, sparkfleet::sandbox::databricks::Cluster)| {
        let statuses = sandbox.databricks("libraries/cluster-status", json!({"cluster_id": id}));
        let mut libraries = items(&statuses["library_statuses"]);
        libraries.retain(|entry| entry["status"] != "UNINSTALL_ON_RESTART");
        let mut libraries: Vec<_> = libraries.iter().map(|entry| &entry["library"]).collect();
        libraries.sort_by_key(|library| library.to_string());

        let mut json = cluster.effective;
        json["cluster_id"] = json!(id);
        json["is_pinned"] = json!(cluster.is_pinned);
        json["libraries"] = json!(libraries);
        Object::new(json, "cluster_id", &[])
    };
    stored.into_iter().map(object).collect()
}

/// All but the built-in one.
fn policies(sandbox: &Sandbox) -> Vec<Object> {
    let listed = sandbox.databricks("policies/clusters/list", json!({}));
    let mut policies = items(&listed["policies"]);
    policies.retain(|policy| policy["is_default"] != true);
    let object = |mut policy: Value| {
        if let Some(Value::Array(libraries)) = policy.get_mut("libraries") {
            libraries.sort_by_key(Value::to_string);
        }
        Object::new(policy, "policy_id", &["created_at_timestamp"])
    };
    policies.into_iter().map(object).collect()
}

fn fleets(sandbox: &Sandbox) -> Vec<Object> {
    const PASSING: [&str; 3] = [
        "Status",
        "ProvisionedOnDemandCapacity",
        "ProvisionedSpotCapacity",
    ];
    let input = json!({"ClusterId": emr::CLUSTER_ID});
    let listed = sandbox
        .with(|emr: &mut Emr, context| emr.call("ListInstanceFleets", emr::REGION, &input, context))
        .unwrap();
    let object = |mut fleet: Value| {
        if let Some(types) = fleet["InstanceTypeSpecifications"].as_array_mut() {
            types.sort_by_key(|config| config["InstanceType"].to_string());
        }
        Object::new(fleet, "Id", &PASSING)
    };
    items(&listed["InstanceFleets"])
        .into_iter()
        .map(object)
        .collect()
}

fn dataproc_clusters(sandbox: &Sandbox) -> Vec<Object> {
    let clusters = sandbox.with(|dataproc: &mut Dataproc, context| dataproc.clusters(context));
    let object = |mut cluster: Value| {
        mask_names_and_times(&mut cluster);
        // These defaults are shown only if they were sent.
        for (name, default) in [
            ("engine", "DEFAULT"),
            ("clusterType", "STANDARD"),
            ("clusterTier", "CLUSTER_TIER_STANDARD"),
        ] {
            if cluster["config"][name] == default {
                cluster["config"].as_object_mut().unwrap().remove(name);
            }
        }
        Object::new(
            cluster,
            "clusterUuid",
            &["status", "statusHistory", "metrics"],
        )
    };
    clusters.into_iter().map(object).collect()
}

/// The [`Object::id`] of each Databricks or Dataproc cluster that is stopped.
pub fn stopped_clusters(sandbox: &Sandbox) -> BTreeSet<String> {
    let filter = json!({"filter_by.cluster_states": "TERMINATED"});
    let databricks = items(&sandbox.databricks("clusters/list", filter)["clusters"]);
    let mut dataproc = sandbox.with(|dataproc: &mut Dataproc, context| dataproc.clusters(context));
    dataproc.retain(|cluster| cluster["status"]["state"] == "STOPPED");
    let ids = databricks.iter().map(|cluster| &cluster["cluster_id"]);
    let ids = ids.chain(dataproc.iter().map(|cluster| &cluster["clusterUuid"]));
    ids.map(|id| id.as_str().unwrap().to_owned()).collect()
}

/// Masks what Dataproc draws at random, or takes from its clock.
fn mask_names_and_times(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(mask_names_and_times),
        Value::Object(members) => {
            for (name, member) in members {
                match name.as_str() {
                    "instanceNames" => *member = items(member).len().into(),
                    "idleStartTime" => *member = "[time]".into(),
                    _ => mask_names_and_times(member),
                }
            }
        }
        Value::String(text) => {
            if let Some(start) = text.find("group-") {
                text.replace_range(start.., "[group]");
            }
        }
        _ => {}
    }
}

/// Like `assert_eq!`, but it shows only where two large documents differ.
#[track_caller]
pub fn assert_same(found: &Value, expected: &Value, context: impl fmt::Display) {
    let differences = differences("", found, expected).join("\n");
    assert!(differences.is_empty(), "{differences}\n{context}");
}

fn differences(pointer: &str, found: &Value, expected: &Value) -> Vec<String> {
    match (found, expected) {
        _ if found == expected => Vec::new(),
        (Value::Object(ours), Value::Object(theirs)) => {
            let missing = theirs.keys().filter(|key| !ours.contains_key(*key));
            let inner = |key: &String| {
                differences(&format!("{pointer}/{key}"), &found[key], &expected[key])
            };
            ours.keys().chain(missing).flat_map(inner).collect()
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            let inner =
                |index| differences(&format!("{pointer}/{index}"), &ours[index], &theirs[index]);
            (0..ours.len()).flat_map(inner).collect()
        }
        _ => vec![format!("{pointer} is {found}, and should be {expected}")],
    }
}
