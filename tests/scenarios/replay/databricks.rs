//! Databricks clusters, pools and policies. The edit is a rename.

use serde_json::{Map, Value, json};
use sparkfleet::sandbox::{Exchange, Reply};

use super::checks::{self, Check, GENERATED, Stage};
use super::recording::Recording;
use super::subject::{Editable, Subject, departures, items, leaves};
use crate::harness::{Action, Plan};

const NEW_NAME: &str = "renamed in a replay";
const PASSWORD: &str = "written-in-a-replay";

/// What `clusters/edit` takes, from the SDK.
const CLUSTER_SETTINGS: &str = "apply_policy_default_values autoscale autotermination_minutes
    aws_attributes azure_attributes cluster_id cluster_log_conf cluster_name custom_tags
    data_security_mode dependency_mode docker_image driver_instance_pool_id
    driver_node_type_flexibility driver_node_type_id enable_elastic_disk
    enable_local_disk_encryption gcp_attributes init_scripts instance_pool_id is_single_node kind
    node_type_id num_workers policy_id remote_disk_throughput runtime_engine single_user_name
    spark_conf spark_env_vars spark_version ssh_public_keys total_initial_remote_disk_size
    use_ml_runtime worker_node_type_flexibility workload_type";

/// What `instance-pools/edit` takes, from the SDK.
const POOL_SETTINGS: &str = "custom_tags idle_instance_autotermination_minutes instance_pool_id
    instance_pool_name max_capacity min_idle_instances node_type_id remote_disk_throughput
    total_initial_remote_disk_size";

/// What `policies/clusters/edit` takes, from the SDK.
const POLICY_SETTINGS: &str = "definition description libraries max_clusters_per_user name
    policy_family_definition_overrides policy_family_id policy_id";

pub struct Cluster;
pub struct Pool;
pub struct Policy;

impl Subject for Cluster {
    fn cloud(&self) -> &'static str {
        "databricks"
    }

    fn resource_type(&self) -> &'static str {
        "databricks_cluster"
    }

    fn read_key(&self, id: &str) -> String {
        format!("GET /api/2.1/clusters/get?cluster_id={id}")
    }

    fn checks(&self, recording: &Recording) -> Vec<Check> {
        let generated: Check = ("generated config", |stage| {
            let plan = stage.plan_generated();
            assert_holds_user_and_libraries(stage);
            assert_agrees_with_state(stage, &plan);
            stage.adopt(&plan);
            stage.edit(&Cluster);
        });
        [vec![generated], checks::with_hcl(recording, &[])].concat()
    }

    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply> {
        let request = &exchange.request;
        let body = match exchange.operation.as_str() {
            "clusters/edit" => {
                let cluster = live.body_mut();
                overlay(cluster, &request.json);
                if cluster["spec"].is_object() {
                    cluster["spec"] = request.json.clone();
                    cluster["spec"].as_object_mut()?.remove("cluster_id");
                }
                if cluster["state"] == "RUNNING" {
                    let last = cluster["last_restarted_time"].as_i64();
                    cluster["last_restarted_time"] = json!(last.unwrap_or(0) + 1);
                }
                json!({})
            }
            "clusters/list"
                if request.param("filter_by.is_pinned").is_some()
                    && live.body()["pinned_by_user_name"].is_string() =>
            {
                json!({"clusters": [live.body()]})
            }
            "clusters/list" | "libraries/cluster-status" | "libraries/all-cluster-statuses" => {
                json!({})
            }
            "policies/clusters/get" => json!({"definition": "{}"}),
            _ => return None,
        };
        Some(Reply::ok(body))
    }
}

impl Editable for Cluster {
    fn edit(&self, stage: &Stage) {
        stage.set_attribute("cluster_name", NEW_NAME.into());
        // The edit sends the image's login, and generated config never holds a password.
        let mut image = stage.recording.body()["docker_image"].clone();
        if image["basic_auth"].is_object() {
            image["basic_auth"]["password"] = PASSWORD.into();
            let config =
                json!({"resource": {"databricks_cluster": {"main": {"docker_image": image}}}});
            stage.write("login_override.tf.json", config.to_string());
        }
    }

    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String> {
        if sent.operation != "clusters/edit" {
            return vec![format!("it is {}", sent.operation)];
        }
        let reply = recording.body();
        let effective = pick(reply, CLUSTER_SETTINGS);
        // Where there is a `spec`, the rest is what the service adds anew at each edit.
        let mut wanted = reply.get("spec").unwrap_or(&effective).clone();
        for name in ["cluster_id", "autoscale", "num_workers"] {
            wanted[name] = reply[name].clone();
        }
        if reply["autoscale"].is_object() {
            wanted["num_workers"] = Value::Null;
        }
        wanted["cluster_name"] = NEW_NAME.into();
        if let Some(login) = wanted.pointer_mut("/docker_image/basic_auth") {
            login["password"] = PASSWORD.into();
        }

        let (wanted, effective) = (leaves(&wanted), leaves(&effective));
        let is_implied = |pointer: &str, value: &Value| {
            let is_effective = effective.get(pointer) == Some(value);
            (is_effective && !wanted.contains_key(pointer))
                || is_cluster_default(reply, pointer, value)
                || is_fixed_by_policy(recording, pointer)
        };
        departures(&wanted, &leaves(&sent.request.json), is_implied)
    }
}

impl Subject for Pool {
    fn cloud(&self) -> &'static str {
        "databricks"
    }

    fn resource_type(&self) -> &'static str {
        "databricks_instance_pool"
    }

    fn read_key(&self, id: &str) -> String {
        format!("GET /api/2.0/instance-pools/get?instance_pool_id={id}")
    }

    fn checks(&self, recording: &Recording) -> Vec<Check> {
        let generated: Check = ("generated config", |stage| {
            let plan = stage.plan_generated();
            assert_agrees_with_state(stage, &plan);
            stage.adopt(&plan);
            stage.edit(&Pool);
        });
        [vec![generated], checks::with_hcl(recording, &[])].concat()
    }

    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply> {
        match exchange.operation.as_str() {
            "instance-pools/edit" => overlay(live.body_mut(), &exchange.request.json),
            "instance-pools/list" => {}
            _ => return None,
        }
        Some(Reply::ok(json!({})))
    }
}

impl Editable for Pool {
    fn edit(&self, stage: &Stage) {
        stage.set_attribute("instance_pool_name", NEW_NAME.into());
    }

    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String> {
        if sent.operation != "instance-pools/edit" {
            return vec![format!("it is {}", sent.operation)];
        }
        let mut wanted = pick(recording.body(), POOL_SETTINGS);
        wanted["instance_pool_name"] = NEW_NAME.into();
        let mut fixed = recording.body().clone();
        for name in POOL_SETTINGS.split_whitespace() {
            fixed[name] = Value::Null;
        }
        for name in ["default_tags", "state", "stats", "status"] {
            fixed[name] = Value::Null;
        }
        // An edit cannot change the other settings, so it may repeat them or leave them out.
        let fixed = leaves(&fixed);
        let is_implied = |pointer: &str, value: &Value| {
            fixed.get(pointer) == Some(value) || (pointer == "/min_idle_instances" && value == 0.0)
        };
        departures(&leaves(&wanted), &leaves(&sent.request.json), is_implied)
    }
}

impl Subject for Policy {
    fn cloud(&self) -> &'static str {
        "databricks"
    }

    fn resource_type(&self) -> &'static str {
        "databricks_cluster_policy"
    }

    fn read_key(&self, id: &str) -> String {
        format!("GET /api/2.0/policies/clusters/get?policy_id={id}")
    }

    fn checks(&self, recording: &Recording) -> Vec<Check> {
        let generated: Check = ("generated config", |stage| {
            stage.adopt(&stage.plan_generated());
            stage.edit(&Policy);
        });
        [vec![generated], checks::with_hcl(recording, &[])].concat()
    }

    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply> {
        match exchange.operation.as_str() {
            "policies/clusters/edit" => overlay(live.body_mut(), &exchange.request.json),
            "policy-families" => {}
            _ => return None,
        }
        Some(Reply::ok(json!({})))
    }
}

impl Editable for Policy {
    fn edit(&self, stage: &Stage) {
        stage.set_attribute("name", NEW_NAME.into());
    }

    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String> {
        if sent.operation != "policies/clusters/edit" {
            return vec![format!("it is {}", sent.operation)];
        }
        let mut wanted = pick(recording.body(), POLICY_SETTINGS);
        wanted["name"] = NEW_NAME.into();
        if wanted["policy_family_id"].is_string() {
            wanted["definition"] = Value::Null;
        }
        let [wanted, sent] = [&wanted, &sent.request.json].map(|policy| {
            let mut policy = policy.clone();
            for name in ["definition", "policy_family_definition_overrides"] {
                let rules = policy[name].as_str().map(serde_json::from_str::<Value>);
                policy[name] = rules.and_then(Result::ok).unwrap_or_default();
            }
            leaves(&policy)
        });
        departures(&wanted, &sent, |_, _| false)
    }
}

fn pick(object: &Value, names: &str) -> Value {
    let members = names.split_whitespace();
    let members = members.filter_map(|name| Some((name.to_owned(), object.get(name)?.clone())));
    members.collect::<Map<_, _>>().into()
}

/// What the edit left out reads as before: `faults` judges whether it would.
fn overlay(object: &mut Value, sent: &Value) {
    for (name, value) in sent.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) => overlay(&mut object[name], value),
            _ => object[name] = value.clone(),
        }
    }
}

/// Whether an edit that leaves the setting out gives it this value.
fn is_cluster_default(reply: &Value, pointer: &str, value: &Value) -> bool {
    match pointer {
        "/driver_node_type_id" => *value == reply["node_type_id"],
        // Always on in Azure.
        "/enable_elastic_disk" => value == reply["azure_attributes"].is_object(),
        "/apply_policy_default_values"
        | "/enable_local_disk_encryption"
        | "/is_single_node"
        | "/use_ml_runtime" => value == false,
        "/autotermination_minutes" | "/num_workers" | "/aws_attributes/ebs_volume_count" => {
            value == 0.0
        }
        "/runtime_engine" => value == "STANDARD",
        "/aws_attributes/availability" => value == "SPOT_WITH_FALLBACK",
        "/aws_attributes/spot_bid_price_percent" => value == 100.0,
        "/aws_attributes/zone_id" => value == "auto",
        "/azure_attributes/availability" => value == "ON_DEMAND_AZURE",
        "/azure_attributes/first_on_demand" => value == 1.0,
        "/azure_attributes/spot_bid_max_price" => value == -1.0,
        "/gcp_attributes/availability" => value == "ON_DEMAND_GCP",
        "/gcp_attributes/use_preemptible_executors" => value == false,
        _ => false,
    }
}

/// A policy's fixed value fills a setting that is left out.
fn is_fixed_by_policy(recording: &Recording, pointer: &str) -> bool {
    let id = recording.body()["policy_id"].as_str().unwrap_or_default();
    let key = format!("GET /api/2.0/policies/clusters/get?policy_id={id}");
    let policy = recording.replies.0.get(&key);
    let definition = policy.and_then(|policy| policy.body["definition"].as_str());
    let rules: Value = serde_json::from_str(definition.unwrap_or_default()).unwrap_or_default();
    let path = match pointer[1..].replace('/', ".") {
        log if log.starts_with("cluster_log_conf.") && log.ends_with(".destination") => {
            "cluster_log_conf.path".into()
        }
        path => path,
    };
    rules[path]["type"] == "fixed"
}

fn assert_holds_user_and_libraries(stage: &Stage) {
    let (recording, config) = (stage.recording, stage.read(GENERATED));
    let words = config.split_whitespace().collect::<Vec<_>>().join(" ");
    let id = &recording.import_id;
    let key = format!("GET /api/2.0/libraries/cluster-status?cluster_id={id}");
    let statuses = recording.replies.0.get(&key).into_iter();
    let libraries = statuses
        .flat_map(|reply| items(&reply.body["library_statuses"]))
        .filter(|entry| entry["is_library_for_all_clusters"] != true)
        .filter(|entry| entry["status"] != "UNINSTALL_ON_RESTART")
        .flat_map(|entry| leaves(&entry["library"]));
    let user = leaves(&pick(recording.body(), "single_user_name"));
    for (pointer, value) in libraries.chain(user) {
        // An item of a list has no name of its own.
        let line = match pointer.rsplit('/').next().unwrap() {
            index if index.parse::<usize>().is_ok() => value.to_string(),
            name => format!("{name} = {value}"),
        };
        assert!(words.contains(&line), "the config lacks {line}");
    }
}

/// The reply holds every setting, so an update may only end the adoption.
fn assert_agrees_with_state(stage: &Stage, plan: &Plan) {
    let address = &stage.address;
    if plan.action(address) != Action::Update {
        return;
    }
    for (name, before) in plan.before(address).as_object().unwrap() {
        let after = &plan.after(address)[name];
        assert!(
            before == after
                || (name == "disruption" && after == "none")
                || plan.unknown(address)[name] == true,
            "the import changes {name} from {before} to {after}"
        );
    }
}
