//! `dataproc_cluster`, `dataproc_master_config` and the `google` provider block.

mod changes;
mod examples;
mod failures;
mod fields;
mod hidden;
mod import;
mod limits;
mod login;
mod master_config;
mod moving;
mod official_bodies;
mod replies;
mod requests;
mod resizing;
mod sandbox;
mod settings;
mod spellings;
mod takeover;
mod unconfirmed;

use serde_json::{Value, json};
use sparkfleet::sandbox::dataproc::{Dataproc, TOKEN};
use sparkfleet::sandbox::{Fault, Reply};

use crate::harness::{Step, World, repository};

const ETL: &str = "dataproc_cluster.etl";
const PARENT: &str = "projects/sandbox-project/regions/us-central1";
const EVERY_FIELD: &str = include_str!("fixtures/every_field.tf");
const NEWER_FIELDS: &str = include_str!("fixtures/newer_fields.tf");
const POLICY: &str = r#"autoscaling_config {
  policy_uri = "projects/sandbox-project/locations/us-central1/autoscalingPolicies/busy"
}"#;

// Paths in an update mask.
const PRIMARY: &str = "config.worker_config.num_instances";
const SECONDARY: &str = "config.secondary_worker_config.num_instances";
const POLICY_URI: &str = "config.autoscaling_config.policy_uri";

/// A cluster whose resource name is its own name.
fn cluster(name: &str, body: &str) -> String {
    format!(
        "resource \"dataproc_cluster\" \"{name}\" {{\nprovider = sparkfleet\nname = \"{name}\"\n{body}\n}}\n"
    )
}

/// A cluster with this body in its `cluster_config`.
fn configured(name: &str, body: &str) -> String {
    cluster(name, &within("cluster_config", body))
}

/// Nests `body` in the blocks of a dotted path.
fn within(blocks: &str, body: &str) -> String {
    let nest = |body: String, block: &str| format!("{block} {{\n{body}\n}}\n");
    blocks.rsplit('.').fold(body.to_owned(), nest)
}

fn workers(count: i64) -> String {
    within("worker_config", &format!("num_instances = {count}"))
}

fn secondary_workers(count: i64) -> String {
    within(
        "preemptible_worker_config",
        &format!("num_instances = {count}"),
    )
}

fn driver_pool(count: i64) -> String {
    let vms = within("node_group_config", &format!("num_instances = {count}"));
    let group = within("node_group", &format!("roles = [\"DRIVER\"]\n{vms}"));
    within(
        "auxiliary_node_groups",
        &format!("node_group_id = \"drivers\"\n{group}"),
    )
}

fn by_name(name: &str) -> String {
    import_block(name, &format!("id = \"{name}\""))
}

fn set_google(world: &World, settings: &str) {
    let url = world.sandbox.url();
    world.set_provider(&within(
        "google",
        &format!("endpoint = \"{url}\"\naccess_token = \"{TOKEN}\"\n{settings}"),
    ));
}

fn refusal(code: u16, status: &str, message: &str) -> Fault {
    Fault::Reply(Reply::json(
        code,
        json!({"error": {"code": code, "status": status, "message": message}}),
    ))
}

fn address(name: &str) -> String {
    format!("dataproc_cluster.{name}")
}

fn import_block(name: &str, target: &str) -> String {
    format!("import {{\nprovider = sparkfleet\nto = dataproc_cluster.{name}\n{target}\n}}\n")
}

/// The value at a dotted path, through the first element of each block.
#[track_caller]
fn at<'a>(attributes: &'a Value, dotted: &str) -> &'a Value {
    let pointer = format!("/{}", dotted.replace('.', "/0/"));
    attributes
        .pointer(&pointer)
        .unwrap_or_else(|| panic!("no {dotted} in {attributes}"))
}

#[track_caller]
fn stored(world: &World, name: &str, dotted: &str) -> Value {
    at(&world.state().attributes(&address(name)), dotted).clone()
}

fn live_clusters(world: &World) -> Vec<Value> {
    world
        .sandbox
        .with(|cloud: &mut Dataproc, context| cloud.clusters(context))
}

#[track_caller]
fn live(world: &World, name: &str) -> Value {
    let mut clusters = live_clusters(world).into_iter();
    clusters
        .find(|cluster| cluster["clusterName"] == name)
        .expect(name)
}

/// Acts on the cloud as someone outside Terraform.
fn outside<T>(world: &World, act: impl FnOnce(&mut Dataproc) -> T) -> T {
    world.sandbox.with(|cloud: &mut Dataproc, _| act(cloud))
}

fn create_outside(world: &World, body: Value) {
    world
        .sandbox
        .with(|cloud: &mut Dataproc, context| cloud.create(&body, context).unwrap());
}

fn edit_outside(world: &World, name: &str, edit: impl FnOnce(&mut Value)) {
    outside(world, |cloud| edit(cloud.cluster_mut(name).unwrap()));
}

fn count(step: &Step, operation: &str) -> usize {
    step.bodies(operation).len()
}

/// The update mask of each patch to this cluster, in order.
fn masks(step: &Step, name: &str) -> Vec<String> {
    let requests = step.writes().into_iter().map(|sent| &sent.request);
    let to_cluster = requests.filter(|request| request.path.ends_with(&format!("/{name}")));
    to_cluster
        .filter_map(|request| request.param("updateMask"))
        .collect()
}

/// Where the requests so far depart from Google's discovery document.
pub fn request_faults(world: &World) -> Vec<String> {
    let describe = |sent: sparkfleet::sandbox::Exchange| {
        json!({
            "operation": sent.operation,
            "method": sent.request.method,
            "path": sent.request.path,
            "query": sent.request.params(),
            "body": sent.request.json,
        })
    };
    let requests: Value = world.sandbox.requests().into_iter().map(describe).collect();
    world.write("requests.json", requests.to_string());
    let script = repository("tests/scenarios/dataproc/python/check_requests.py");
    let output = world.python(script, &["requests.json"]);
    output.stdout.lines().map(String::from).collect()
}
