//! What a schema cannot say: the forms that a cloud needs, and the objects that must exist.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use sparkfleet::model::{Block, Value};
use sparkfleet::sandbox::{Flavour, Sandbox};

use crate::trials::Kind;

type Texts = &'static [&'static str];

/// For every field whose form is free.
const ANY_TEXT: Texts = &[
    "plain",
    "Two Words",
    "a?b=c&d#e",
    "say \"${it}\"\n\\",
    "日本語",
];

/// The ids that the sandbox gives to what [`furnish`] makes.
const POOLS: Texts = &["0101-120000-pool-000001", "0101-120000-pool-000002"];
const POLICIES: Texts = &["0000000000E00000", "0000000000E00001"];

const CLOUD_BLOCKS: [(&str, Flavour); 3] = [
    ("aws_attributes", Flavour::Aws),
    ("azure_attributes", Flavour::Azure),
    ("gcp_attributes", Flavour::Gcp),
];

/// Makes the objects that generated configs refer to.
pub fn furnish(kind: Kind, sandbox: &Sandbox) {
    if kind != Kind::Cluster {
        return;
    }
    for node_type in ["i3.xlarge", "m5.large"] {
        let pool = json!({"instance_pool_name": node_type, "node_type_id": node_type});
        sandbox.databricks("instance-pools/create", pool);
        let rules = json!({"custom_tags.policy": {"type": "fixed", "value": node_type}});
        sandbox.databricks(
            "policies/clusters/create",
            json!({"name": node_type, "definition": rules.to_string()}),
        );
    }
}

/// The workspace's cloud: the one that the field belongs to, or any.
pub fn flavour(path: &str, rng: &mut Rng) -> Flavour {
    let own = CLOUD_BLOCKS
        .into_iter()
        .find(|(block, _)| path.starts_with(block));
    own.unwrap_or(CLOUD_BLOCKS[rng.usize(..CLOUD_BLOCKS.len())])
        .1
}

pub fn suits(flavour: Flavour, path: &str) -> bool {
    CLOUD_BLOCKS
        .iter()
        .all(|(block, its)| path != *block || *its == flavour)
}

/// The kind of nodes that the field belongs to, or either.
pub fn has_fleets(path: &str, rng: &mut Rng) -> bool {
    path.contains("_instance_fleet") || (!path.contains("_instance_group") && rng.bool())
}

pub fn suits_nodes(has_fleets: bool, path: &str) -> bool {
    match path {
        "master_instance_fleet" | "core_instance_fleet" => has_fleets,
        "master_instance_group" | "core_instance_group" => !has_fleets,
        _ => true,
    }
}

/// For the fields whose rules few numbers keep.
pub fn numbers(path: &str) -> &'static [i64] {
    match path {
        "master_instance_group.instance_count" => &[1, 1, 3],
        "master_instance_fleet.target_on_demand_capacity" => &[1, 1, 1, 3, 0],
        "master_instance_fleet.target_spot_capacity" => &[0, 0, 1],
        "master_instance_fleet.instance_type_configs.weighted_capacity" => &[1],
        // A core fleet refuses smaller volumes, of which the plan only warns.
        _ if path.starts_with("core_") && last(path).starts_with("size") => &[10, 32, 120],
        _ => &[],
    }
}

/// The cloud assigns a pool's id, and a limit would only refuse the edits under test. So would a
/// stopped Dataproc cluster: `disruption.rs` adds the states itself.
pub fn is_left_out(kind: Kind, path: &str) -> bool {
    (kind, path) == (Kind::Pool, "instance_pool_id")
        || matches!(path, "max_disruption" | "initial_state" | "desired_state")
}

pub fn has_one_value(kind: Kind, path: &str) -> bool {
    (kind, path) == (Kind::Fleet, "cluster_id") || last(path).ends_with("password_wo")
}

/// Whether the config spells out what a plan lets it leave to a policy or to a default. The
/// policies and defaults here would not supply it.
pub fn is_complete(schema: &Block, config: &Value) -> bool {
    let mut is_complete = needs_no_policy(config)
        // Such an EMR cluster ends by itself.
        && config.get("keep_job_flow_alive_when_no_steps").as_bool() != Some(false)
        // And such a one can be neither replaced nor destroyed.
        && config.get("termination_protection").as_bool() != Some(true)
        && has_types_if_a_fleet(schema, config)
        && has_one_version_of_each_package(config)
        && has_workers_only_if_its_type_does(config);
    schema.each_object(&mut config.clone(), &mut |_, object| {
        let is_above = |name, least| object.get(name).as_i64() > Some(least);
        if is_above("min_num_instances", 2) {
            is_complete &= !object.get("num_instances").is_null();
        }
        if is_above("boot_disk_provisioned_iops", 0)
            || is_above("boot_disk_provisioned_throughput", 0)
        {
            is_complete &= object.get("boot_disk_type").as_str() == Some("hyperdisk-balanced");
        }
    });
    is_complete
}

/// Without them the plan only warns, since there may be an emptied fleet to adopt.
fn has_types_if_a_fleet(schema: &Block, config: &Value) -> bool {
    let types = "instance_type_configs";
    schema.field(types).is_none() || !config.get(types).is_empty()
}

/// The plan warns of the opposite, and what Dataproc makes of it is not known.
fn has_workers_only_if_its_type_does(cluster: &Value) -> bool {
    let config = cluster.get("cluster_config").first();
    let kind = config.get("cluster_type").as_str();
    !matches!(kind, Some("SINGLE_NODE" | "ZERO_SCALE"))
        || config
            .get("worker_config")
            .first()
            .get("num_instances")
            .as_i64()
            <= Some(0)
}

/// Databricks fails to install the second, so such a config never applies.
fn has_one_version_of_each_package(cluster: &Value) -> bool {
    let libraries = cluster.get("library").items().iter();
    let mut packages =
        libraries.filter_map(|library| library.get("pypi").first().get("package").as_str());
    let mut seen = BTreeSet::new();
    packages.all(|package| seen.insert(package))
}

fn needs_no_policy(cluster: &Value) -> bool {
    let has = |name| {
        cluster
            .get(name)
            .as_str()
            .is_some_and(|text| !text.is_empty())
    };
    let has_nodes =
        has("instance_pool_id") || (has("node_type_id") && !has("driver_instance_pool_id"));
    let has_size = match cluster.get("autoscale").first() {
        Value::Null => !cluster.get("num_workers").is_null(),
        range => !range.get("max_workers").is_null(),
    };
    !has("policy_id") || (has_nodes && has_size)
}

/// How often an optional field is set.
pub fn likelihood(kind: Kind, path: &str) -> f32 {
    match (kind, path) {
        (_, "node_type_id" | "cluster_config" | "instance_type_configs") => 0.8,
        (Kind::EmrCluster, "master_instance_group" | "master_instance_fleet") => 1.0,
        (Kind::EmrCluster, "core_instance_group" | "core_instance_fleet" | "autoscaling_role") => {
            0.8
        }
        (Kind::EmrCluster, _) => match last(path) {
            "instance_type_configs" => 1.0,
            "target_on_demand_capacity" | "kdc_admin_password" => 0.8,
            _ => 0.15,
        },
        _ if path.contains("log_analytics_info.") => 1.0,
        (Kind::Policy, "name") => 1.0,
        (Kind::Dataproc, _) => 0.2,
        _ => 0.3,
    }
}

pub fn keys(path: &str) -> Texts {
    match last(path) {
        "labels" => &["team", "cost-centre", "env_1"],
        "component_version" => &["SPARK"],
        "override_properties" => &[
            "spark:spark.speculation",
            "yarn:yarn.log-aggregation-enable",
            "dataproc:x",
        ],
        _ => &["key", "a.dotted.key", "odd \"key\"/.."],
    }
}

pub fn texts(kind: Kind, path: &str, choices: Texts) -> Texts {
    let own = match kind {
        _ if path.starts_with("timeouts.") => Some(&["20m", "1h30m"][..]),
        Kind::Pool | Kind::Cluster | Kind::Policy => databricks(last(path)),
        Kind::Fleet => emr(last(path)),
        Kind::EmrCluster => emr_cluster(path).or(emr(last(path))),
        Kind::Dataproc => dataproc(last(path)),
    };
    own.unwrap_or(if choices.is_empty() {
        ANY_TEXT
    } else {
        choices
    })
}

fn databricks(name: &str) -> Option<Texts> {
    Some(match name {
        "instance_pool_id" | "driver_instance_pool_id" => POOLS,
        // A change to it alone is by design no diff.
        "password_wo" => &["hunter2"],
        "policy_id" => POLICIES,
        "policy_family_id" => &["personal-vm", "job-cluster"],
        "definition" | "policy_family_definition_overrides" => &[
            "{}",
            r#"{"num_workers": {"type": "range", "maxValue": 4}}"#,
            r#"{"custom_tags.a.b": {"type": "fixed", "value": "日本語"}}"#,
        ],
        "workspace_id" => &["1001", "1002"],
        "zone_id" => &["auto", "us-east-1a", "us-east-1c"],
        _ => return None,
    })
}

fn emr(name: &str) -> Option<Texts> {
    Some(match name {
        "cluster_id" => &["j-SANDBOX"],
        "region" => &["us-east-1"],
        // The other two come with their cluster, and are only adopted.
        "instance_fleet_type" => &["TASK"],
        "instance_type" => &["m5.xlarge", "m6g.2xlarge", "i3.xlarge", "r5.large"],
        "bid_price" => &["0.25", "1.5"],
        _ => return None,
    })
}

fn emr_cluster(path: &str) -> Option<Texts> {
    Some(match path {
        "release_label" => &["emr-7.5.0", "emr-6.15.0"],
        "log_uri" => &["s3://logs", "s3n://logs/etl/"],
        "applications" => &["Spark", "hive", "Hadoop"],
        "additional_info" => &["{}", r#"{"clusterType": "development"}"#],
        "configurations" | "configurations_json" => &[
            "[]",
            r#"[{"Classification": "plain", "Properties": {"key": "1"}}]"#,
            r#"[{"classification": "plain", "properties": {"key": "2", "other": "3"}}]"#,
            r#"[{"Classification": "plain", "Properties": {"key": "1"}, "Configurations": [{"Classification": "export", "Properties": {"TZ": "UTC"}}]}]"#,
        ],
        "core_instance_group.autoscaling_policy" => &[
            r#"{"Constraints": {"MinCapacity": 1, "MaxCapacity": 200}, "Rules": []}"#,
            r#"{"Constraints": {"MinCapacity": 1, "MaxCapacity": 300}, "Rules": []}"#,
        ],
        // A change to one of them alone is by design no diff.
        _ if path.ends_with("password_wo") => &["hunter2"],
        // A secret is masked wherever it shows, so these are like no other text.
        _ if path.ends_with("password") => &["hunter2", "swordfish"],
        _ => return None,
    })
}

fn dataproc(name: &str) -> Option<Texts> {
    Some(match name {
        "name" | "labels" | "node_group_id" | "staging_bucket" | "temp_bucket"
        | "diagnostic_bucket" => &["etl", "ad-hoc", "ml2"],
        "project" => &["sandbox-project", "other-project"],
        "region" => &["us-central1", "europe-west1"],
        // The other two exist to keep a replacement from ending as a create would.
        "deletion_policy" => &["DELETE"],
        "graceful_decommission_timeout"
        | "idle_delete_ttl"
        | "idle_stop_ttl"
        | "requested_run_duration"
        | "scheduling_timeout" => &["600s", "1h", "7200s"],
        "auto_delete_time" | "auto_stop_time" => {
            &["2099-01-31T18:00:00Z", "2098-06-01T08:30:00+02:00"]
        }
        "image_version" => &["2.2", "2.1-debian11", "2.3.4-ubuntu22"],
        // `SEV` is the older flag under another name, and the service keeps whichever was sent.
        "confidential_instance_type" => &["SEV_SNP", "TDX"],
        "zone" | "auto_zone_exclude_zone_uris" => &["us-central1-a", "us-central1-f"],
        "machine_type" | "machine_types" => &["n2-standard-4", "e2-highmem-8"],
        "policy_uri" => &[
            "projects/sandbox-project/locations/us-central1/autoscalingPolicies/gentle",
            "projects/sandbox-project/regions/us-central1/autoscalingPolicies/eager",
        ],
        _ => return None,
    })
}

fn last(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
