//! `databricks_cluster_policy`, and the clusters under one.

mod adoption;
mod clusters;
mod lifecycle;

use serde_json::{Value, json};
use sparkfleet::sandbox::{Fault, Reply, When};

use super::cluster::workspace;
use crate::harness::{Action, Step, World};

const SMALL: &str = "databricks_cluster_policy.small";
const CREATE: &str = "policies/clusters/create";
const EDIT: &str = "policies/clusters/edit";
const GET: &str = "policies/clusters/get";

fn resource(label: &str, body: &str) -> String {
    format!(
        "resource \"databricks_cluster_policy\" {label:?} {{\nprovider = sparkfleet\n{body}\n}}\n"
    )
}

fn policy(name: &str, body: &str) -> String {
    resource(name, &format!("name = {name:?}\n{body}"))
}

fn definition(rules: Value) -> String {
    format!("definition = jsonencode({rules})\n")
}

fn small(rules: Value) -> String {
    policy("small", &definition(rules))
}

fn at_most(workers: u32) -> Value {
    json!({"num_workers": {"type": "range", "maxValue": workers}})
}

fn overriding(rules: Value) -> String {
    format!(
        "policy_family_id = \"personal-vm\"\npolicy_family_definition_overrides = jsonencode({rules})\n"
    )
}

/// Creates a policy outside Terraform, and gives its id.
fn create(world: &World, policy: Value) -> String {
    let created = world.sandbox.databricks(CREATE, policy);
    created["policy_id"].as_str().unwrap().into()
}

fn live(world: &World, id: &str) -> Value {
    world.sandbox.databricks(GET, json!({"policy_id": id}))
}

fn parsed(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

fn deny(world: &World, operation: &str) {
    let denied = json!({"error_code": "PERMISSION_DENIED", "message": "Not for you"});
    let fault = Fault::Reply(Reply::json(403, denied));
    world
        .sandbox
        .inject(When::operation(operation).always(), fault);
}

#[track_caller]
fn assert_quiet(step: &Step) {
    assert!(step.warnings().is_empty(), "{:#?}", step.warnings());
}
