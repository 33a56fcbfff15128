//! `disruption`, `max_disruption` and `read_only`.

mod attribute;
mod limit;
mod read_only;
mod saved_plan;
mod takeover;

use serde_json::{Value, json};
use sparkfleet::sandbox::{Context, databricks, dataproc, emr};

use crate::harness::{Plan, World};

const POOL: &str = "databricks_instance_pool.it";
const CLUSTER: &str = "databricks_cluster.it";
const FLEET: &str = "emr_instance_fleet.it";
const DATAPROC: &str = "dataproc_cluster.it";
const WITH_WORKERS: [&str; 3] = [CLUSTER, FLEET, DATAPROC];

fn resource(address: &str, body: &str) -> String {
    let (kind, name) = address.split_once('.').unwrap();
    format!("resource {kind:?} {name:?} {{\nprovider = sparkfleet\n{body}\n}}\n")
}

fn pool(more: &str) -> String {
    let needed = "instance_pool_name = \"warm\"\nnode_type_id = \"m5.large\"\nidle_instance_autotermination_minutes = 5";
    resource(POOL, &format!("{needed}\n{more}"))
}

fn cluster(body: &str) -> String {
    let needed =
        "cluster_name = \"etl\"\nspark_version = \"16.4.x-scala2.12\"\nnode_type_id = \"m5.large\"";
    resource(CLUSTER, &format!("{needed}\n{body}"))
}

fn fleet(body: &str, of_type: &str) -> String {
    let types = format!("instance_type_configs {{\ninstance_type = \"m5.xlarge\"\n{of_type}\n}}");
    resource(
        FLEET,
        &format!("cluster_id = \"j-SANDBOX\"\n{body}\n{types}"),
    )
}

fn dataproc(primary: &str, secondary: &str, more: &str) -> String {
    let body = format!(
        "name = \"etl\"\n{more}\ncluster_config {{
           worker_config {{ num_instances = {primary} }}
           preemptible_worker_config {{ num_instances = {secondary} }}
         }}"
    );
    resource(DATAPROC, &body)
}

/// The three resources that have workers, each with this many, and `more` in its body.
fn sized(size: &str, more: &str) -> String {
    cluster(&format!("num_workers = {size}\n{more}"))
        + &fleet(&format!("target_spot_capacity = {size}\n{more}"), "")
        + &dataproc(size, "0", more)
}

/// A resource whose `output` is this value, and is unknown in the plan that creates it.
fn unknown(name: &str, value: &str) -> String {
    format!("resource \"terraform_data\" {name:?} {{\ninput = {value}\n}}\n")
}

/// Null where it is unknown.
fn disruptions<const N: usize>(plan: &Plan, addresses: [&str; N]) -> [Value; N] {
    addresses.map(|address| {
        let value = plan.after(address)["disruption"].clone();
        assert_eq!(value.is_null(), plan.unknown(address)["disruption"] == true);
        value
    })
}

fn set_top_level(world: &World, settings: &str) {
    let url = world.sandbox.url();
    world.set_provider(&format!(
        "{settings}
         databricks {{\nhost = {url:?}\ntoken = {:?}\n}}
         aws {{\nendpoint = {url:?}\nregion = {:?}\naccess_key = {:?}\nsecret_key = {:?}\n}}
         google {{\nendpoint = {url:?}\nproject = {:?}\nregion = {:?}\naccess_token = {:?}\n}}",
        databricks::TOKEN,
        emr::REGION,
        emr::ACCESS_KEY,
        emr::SECRET_KEY,
        dataproc::PROJECT,
        dataproc::REGION,
        dataproc::TOKEN,
    ));
}

/// Calls a route for the Databricks cluster, as someone outside Terraform.
fn by_hand(world: &World, operation: &str, mut fields: Value) {
    fields["cluster_id"] = world.state().id(CLUSTER).into();
    world.sandbox.databricks(operation, fields);
}

/// Resizes the three resources of [`sized`] outside Terraform.
fn resize_by_hand(world: &World, size: i64) {
    by_hand(world, "clusters/resize", json!({"num_workers": size}));
    let change = json!({"InstanceFleetId": world.state().id(FLEET), "TargetSpotCapacity": size, "TargetOnDemandCapacity": 0});
    modify_fleet(world, change);
    world.sandbox.with(|cloud: &mut dataproc::Dataproc, _| {
        cloud.cluster_mut("etl").unwrap()["config"]["workerConfig"]["numInstances"] = size.into();
    });
}

fn modify_fleet(world: &World, change: Value) {
    let call = |operation, input: &Value| {
        let call = |emr: &mut emr::Emr, context: &Context| {
            emr.call(operation, emr::REGION, input, context)
        };
        world.sandbox.with(call).unwrap()
    };
    let cluster = json!({"ClusterId": emr::CLUSTER_ID});
    let input = json!({"ClusterId": emr::CLUSTER_ID, "InstanceFleet": change});
    call("ModifyInstanceFleet", &input);
    let is_busy = |fleet: &Value| fleet["Status"]["State"] != "RUNNING";
    call("ListInstanceFleets", &cluster);
    while (call("ListInstanceFleets", &cluster)["InstanceFleets"].as_array())
        .is_some_and(|fleets| fleets.iter().any(is_busy))
    {}
}
