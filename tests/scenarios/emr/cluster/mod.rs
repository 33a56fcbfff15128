//! `emr_cluster`.

mod changes;
mod checks;
mod creation;
mod import;
mod lost;
mod official;
mod scaling;
mod sdk;
mod settings;
mod steps;

use serde_json::{Value, json};
use sparkfleet::sandbox::emr::{CLUSTER_ID, Emr};
use sparkfleet::sandbox::{Fault, Reply, When};

use super::{MODIFY, WHO_AM_I, block, call, control, import_block, instance_type};
use crate::harness::{Action, Step, World};

const CLUSTER: &str = "emr_cluster.etl";
const RUN: &str = "RunJobFlow";
const DESCRIBE: &str = "DescribeCluster";
const MODIFY_GROUPS: &str = "ModifyInstanceGroups";
const TERMINATE: &str = "TerminateJobFlows";

const MASTER_GROUP: &str = "master_instance_group { instance_type = \"m5.xlarge\" }\n";
const MASTER_FLEET: &str = "master_instance_fleet {\ntarget_on_demand_capacity = 1\n\
    instance_type_configs { instance_type = \"m5.xlarge\" }\n}\n";

/// [`CLUSTER`].
fn cluster(body: &str) -> String {
    named("etl", body)
}

fn named(name: &str, body: &str) -> String {
    format!(
        "resource \"emr_cluster\" \"{name}\" {{\nprovider = sparkfleet\nname = \"{name}\"\n\
         release_label = \"emr-7.5.0\"\nservice_role = \"EMR_DefaultRole\"\n{body}\n}}\n"
    )
}

/// A master group, and a core group with `more` in it.
fn groups(count: u32, more: &str) -> String {
    let core = format!("instance_type = \"m5.xlarge\"\ninstance_count = {count}\n{more}");
    MASTER_GROUP.to_owned() + &block("core_instance_group", &core)
}

/// A master fleet, and a core fleet of m5.xlarge with `more` in it.
fn fleets(units: u32, more: &str) -> String {
    let types = instance_type("m5.xlarge", "");
    let core = format!("target_on_demand_capacity = {units}\n{types}{more}");
    MASTER_FLEET.to_owned() + &block("core_instance_fleet", &core)
}

fn step(name: &str) -> String {
    let run = format!("jar = \"command-runner.jar\"\nargs = [\"run\", \"{name}\"]");
    let run = block("hadoop_jar_step", &run);
    block(
        "step",
        &format!("name = \"{name}\"\naction_on_failure = \"CONTINUE\"\n{run}"),
    )
}

/// An `autoscaling_policy` that leaves out all that has a default.
fn policy(most: u32) -> String {
    let rule = json!({
        "Name": "grow",
        "Action": {"SimpleScalingPolicyConfiguration": {"ScalingAdjustment": 1}},
        "Trigger": {"CloudWatchAlarmDefinition": {
            "ComparisonOperator": "LESS_THAN", "MetricName": "YARNMemoryAvailablePercentage",
            "Period": 300, "Threshold": 15,
        }},
    });
    let policy = json!({"constraints": {"minCapacity": 1, "maxCapacity": most}, "rules": [rule]});
    format!("autoscaling_policy = jsonencode({policy})\n")
}

fn described(world: &World, id: &str) -> Value {
    call(world, DESCRIBE, json!({"ClusterId": id}))["Cluster"].take()
}

/// The ids of the clusters that have not ended, but for the ready-made one.
fn running(world: &World) -> Vec<String> {
    let states = json!({"ClusterStates": ["STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING"]});
    let listed = call(world, "ListClusters", states)["Clusters"].take();
    let ids = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["Id"].as_str().unwrap());
    ids.filter(|id| *id != CLUSTER_ID)
        .map(String::from)
        .collect()
}

fn rescale(world: &World, id: &str, size: u64) {
    world
        .sandbox
        .with(|emr: &mut Emr, _| emr.rescale_core(id, size));
}

/// Someone adds this many steps, as a scheduler would.
fn add_foreign_steps(world: &World, id: &str, count: usize) {
    let step = json!({"Name": "theirs", "ActionOnFailure": "CONTINUE", "HadoopJarStep": {"Jar": "theirs.jar"}});
    call(
        world,
        "AddJobFlowSteps",
        json!({"JobFlowId": id, "Steps": vec![step; count]}),
    );
}

fn refusal(kind: &str, message: &str) -> Fault {
    Fault::Reply(Reply::json(
        400,
        json!({"__type": kind, "message": message}),
    ))
}

/// The calls to EMR.
fn operations(step: &Step) -> Vec<&str> {
    let all = step.requests().iter().map(|sent| sent.operation.as_str());
    all.filter(|operation| *operation != WHO_AM_I).collect()
}
