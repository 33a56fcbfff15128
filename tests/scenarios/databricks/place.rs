//! "Not found" from another workspace does not mean gone, and a status does not prove a delete.

use serde_json::json;
use sparkfleet::sandbox::databricks::TOKEN;
use sparkfleet::sandbox::{Fault, Options, Reply, Sandbox, When};

use super::cluster::workspace;
use crate::harness::World;

const BOTH: [&str; 2] = ["databricks_cluster.etl", "databricks_instance_pool.warm"];
const CONFIG: &str = r#"
    resource "databricks_instance_pool" "warm" {
      provider                              = sparkfleet
      instance_pool_name                    = "warm"
      node_type_id                          = "i3.xlarge"
      idle_instance_autotermination_minutes = 15
    }
    resource "databricks_cluster" "etl" {
      provider      = sparkfleet
      spark_version = "16.4.x-scala2.12"
      node_type_id  = "i3.xlarge"
    }
"#;

fn point_at(world: &World, host: &str, workspace_id: &str) {
    world.set_provider(&format!(
        "databricks {{\nhost = {host:?}\ntoken = {TOKEN:?}\nworkspace_id = {workspace_id:?}\n}}"
    ));
}

fn delete_outside(world: &World) {
    let [cluster, pool] = BOTH.map(|address| world.state().id(address));
    world
        .sandbox
        .databricks("clusters/permanent-delete", json!({"cluster_id": cluster}));
    world.sandbox.with(
        |cloud: &mut sparkfleet::sandbox::databricks::Databricks, _| cloud.pools.remove(&pool),
    );
}

#[test]
fn another_host_fails_the_plan_and_the_destroy_and_names_both() {
    let world = workspace();
    world.apply(CONFIG);
    let other = Sandbox::start(Options::default()).unwrap();
    point_at(&world, &other.url(), "");

    let plan = world.plan_error(CONFIG);
    let destroy = world
        .run(&["destroy", "-auto-approve", "-refresh=false", "-json"])
        .failed();

    for address in BOTH {
        let id = world.state().id(address);
        for step in [&plan, &destroy] {
            step.errors()
                .expect(&[&id, &world.sandbox.url(), &other.url(), "state rm"]);
        }
    }
    assert_eq!(world.state().addresses(), BOTH);
}

#[test]
fn another_workspace_behind_the_same_host_is_another_place() {
    let world = workspace();
    point_at(&world, &world.sandbox.url(), "11");
    world.apply(CONFIG);
    delete_outside(&world);

    point_at(&world, &world.sandbox.url(), "22");
    let errors = world.plan_error(CONFIG).errors();
    for address in BOTH {
        errors.expect(&[address, "workspace 11", "workspace 22"]);
    }

    point_at(&world, &world.sandbox.url(), "11");
    assert_eq!(world.apply(CONFIG).writes().len(), 2);
}

#[test]
fn at_a_takeover_only_a_clusters_url_can_prove_the_place() {
    let world = workspace();
    let official = |kind: &str, name: &str, attributes| {
        json!({
            "mode": "managed", "type": kind, "name": name,
            "provider": "provider[\"terraform.local/local/sparkfleet\"]",
            "instances": [{"schema_version": 0, "attributes": attributes}],
        })
    };
    let cluster = |host: &str| {
        official(
            "databricks_cluster",
            "etl",
            json!({"id": "gone", "url": format!("{host}/#setting/clusters/gone")}),
        )
    };
    let pool = official("databricks_instance_pool", "warm", json!({"id": "gone"}));

    world.seed_state(json!([cluster("https://other.example.com"), pool]));
    let errors = world.plan_error(CONFIG).errors();
    errors.expect(&[BOTH[0], "https://other.example.com", "state rm"]);
    errors.expect(&[BOTH[1], "does not say where it was"]);

    world.seed_state(json!([cluster(&world.sandbox.url())]));
    assert_eq!(world.apply(CONFIG).writes().len(), 2);
}

#[test]
fn a_delete_that_deleted_nothing_leaves_both_in_state() {
    let world = workspace();
    world.apply(CONFIG);
    let refusal = json!({"error_code": "PERMISSION_DENIED", "message": "Not yours"});
    for (body, phrase) in [(refusal, "Not yours"), (json!({}), "is still there")] {
        world.sandbox.clear_faults();
        world
            .sandbox
            .inject(When::write().always(), Fault::Reply(Reply::json(200, body)));

        let errors = world.try_destroy().failed().errors();

        assert_eq!(errors.len(), 2);
        errors.expect(&["delete cluster", phrase]);
        errors.expect(&["delete instance pool", phrase]);
        assert_eq!(world.state().addresses(), BOTH);
    }
}

#[test]
fn a_pool_whose_state_names_no_place_leaves_with_a_warning() {
    let world = workspace();
    let released = include_str!("../compatibility/v100/resources.json");
    let mut resources: Vec<serde_json::Value> = serde_json::from_str(released).unwrap();
    resources.retain(|resource| resource["type"] == "databricks_instance_pool");
    for command in [
        &["plan"][..],
        &["destroy", "-auto-approve", "-refresh=false"],
    ] {
        world.seed_state(json!(resources));
        let warnings = world.step("", command).succeeded().warnings();
        warnings.expect(&["taken for gone", &world.sandbox.url()]);
    }
}
