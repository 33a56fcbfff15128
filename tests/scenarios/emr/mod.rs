//! Amazon EMR: clusters, instance fleets and logins.

mod adoption;
mod changes;
mod checks;
mod cluster;
mod examples;
mod import;
mod kept_types;
mod login;
mod ownership;
mod place;
mod read_shapes;
mod requests;
mod sdk;
mod takeover;
mod waiting;

use serde_json::{Value, json};
use sparkfleet::sandbox::emr::{CLUSTER_ID, Controls, Emr, REGION};

use crate::harness::World;

const FLEET: &str = "emr_instance_fleet.task";
const LIST: &str = "ListInstanceFleets";
const ADD: &str = "AddInstanceFleet";
const MODIFY: &str = "ModifyInstanceFleet";
const WHO_AM_I: &str = "GetCallerIdentity";

/// [`FLEET`], on the sandbox's ready-made cluster.
fn fleet(body: &str) -> String {
    fleet_on("task", CLUSTER_ID, body)
}

fn fleet_on(name: &str, cluster: &str, body: &str) -> String {
    format!(
        "resource \"emr_instance_fleet\" \"{name}\" {{\nprovider = sparkfleet\ncluster_id = \"{cluster}\"\n{body}\n}}\n"
    )
}

fn instance_type(name: &str, body: &str) -> String {
    block(
        "instance_type_configs",
        &format!("instance_type = \"{name}\"\n{body}"),
    )
}

/// Nests `body` in the blocks `a.b.c`.
fn block(dotted: &str, body: &str) -> String {
    dotted.rsplit('.').fold(body.to_owned(), |inner, name| {
        format!("{name} {{\n{inner}\n}}\n")
    })
}

/// The body of a Spot fleet of m5.xlarge.
fn spot(units: u32) -> String {
    format!(
        "target_spot_capacity = {units}\n{}",
        instance_type("m5.xlarge", "")
    )
}

fn spot_launch(strategy: &str) -> String {
    let body = format!(
        "allocation_strategy = \"{strategy}\"\ntimeout_action = \"SWITCH_TO_ON_DEMAND\"\ntimeout_duration_minutes = 10"
    );
    block("launch_specifications.spot_specification", &body)
}

fn volumes(volume: &str, count: u32) -> String {
    let group = format!(
        "volumes_per_instance = {count}\n{}",
        block("volume_specification", volume)
    );
    block("ebs_configuration.ebs_block_device_configs", &group)
}

fn import_block(address: &str, id: &str) -> String {
    format!("import {{\nprovider = sparkfleet\nto = {address}\nid = \"{id}\"\n}}\n")
}

/// Acts on EMR from outside Terraform.
fn call(world: &World, operation: &str, input: Value) -> Value {
    let reply = world
        .sandbox
        .with(|emr: &mut Emr, context| emr.call(operation, REGION, &input, context));
    reply.unwrap()
}

fn control(world: &World, change: impl FnOnce(&mut Controls)) {
    world
        .sandbox
        .with(|emr: &mut Emr, _| change(&mut emr.controls));
}

fn permit(world: &World, operations: &[&str]) {
    let names = operations.iter().map(|name| name.to_string()).collect();
    control(world, |controls| {
        controls.permitted_operations = Some(names)
    });
}

/// Changes a fleet of the ready-made cluster from outside Terraform, and waits for it.
fn modify(world: &World, fleet_type: &str, mut change: Value) {
    change["InstanceFleetId"] = live(world, fleet_type)["Id"].take();
    call(
        world,
        MODIFY,
        json!({"ClusterId": CLUSTER_ID, "InstanceFleet": change}),
    );
    live(world, fleet_type);
    while live(world, fleet_type)["Status"]["State"] != "RUNNING" {}
}

fn add_cluster(world: &World, id: &str, region: &str) {
    world
        .sandbox
        .with(|emr: &mut Emr, context| emr.add_cluster(id, region, context));
}

/// A fleet of the ready-made cluster, as EMR lists it.
fn live(world: &World, fleet_type: &str) -> Value {
    let listed = call(world, LIST, json!({"ClusterId": CLUSTER_ID}));
    let mut fleets = listed["InstanceFleets"].as_array().unwrap().iter();
    fleets
        .find(|fleet| fleet["InstanceFleetType"] == fleet_type)
        .unwrap()
        .clone()
}

fn live_type(world: &World, name: &str) -> Value {
    let fleet = live(world, "TASK");
    let mut types = fleet["InstanceTypeSpecifications"]
        .as_array()
        .unwrap()
        .iter();
    types
        .find(|kind| kind["InstanceType"] == name)
        .unwrap()
        .clone()
}

fn import_id(world: &World, fleet_type: &str) -> String {
    format!(
        "{CLUSTER_ID}/{}",
        live(world, fleet_type)["Id"].as_str().unwrap()
    )
}

/// Gives the ready-made cluster a running TASK fleet that Terraform does not know.
fn add_foreign_fleet(world: &World, mut config: Value) {
    config["InstanceFleetType"] = json!("TASK");
    call(
        world,
        ADD,
        json!({"ClusterId": CLUSTER_ID, "InstanceFleet": config}),
    );
    while live(world, "TASK")["Status"]["State"] != "RUNNING" {}
}

/// Has managed scaling move the TASK fleet's Spot target.
fn scale_automatically(world: &World, units: u32) {
    let limits = json!({"UnitType": "InstanceFleetUnits", "MinimumCapacityUnits": units, "MaximumCapacityUnits": 50});
    let input = json!({"ClusterId": CLUSTER_ID, "ManagedScalingPolicy": {"ComputeLimits": limits}});
    call(world, "PutManagedScalingPolicy", input);
}

fn end_cluster(world: &World) {
    call(
        world,
        "TerminateJobFlows",
        json!({"JobFlowIds": [CLUSTER_ID]}),
    );
}
