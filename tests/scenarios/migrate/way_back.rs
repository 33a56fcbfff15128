//! The rows of "The way back" in docs/guides/switching.md.

use serde_json::{Value, json};

use super::*;

const EMR_CLUSTER: &str = "module.research.module.fleet.emr_cluster.etl";
const EMR_FLEET: &str = "module.research.module.fleet.emr_instance_fleet.task[0]";

/// `world` has taken over the platform, and has `before.tfstate`.
pub fn try_each_row(world: &World) {
    let switched = world.state();
    let lock_file = ".terraform.lock.hcl";
    let kept = [
        "terraform.tfstate",
        "before.tfstate",
        "terraform.tfvars.json",
        lock_file,
    ];
    for name in snapshot(&world.path(""))
        .keys()
        .filter(|it| !kept.contains(&it.as_str()))
    {
        world.remove(name);
    }
    put(world, &platform());
    world.sandbox.clear_log();
    let plans_nothing = || world.run(&["plan", "-detailed-exitcode"]).succeeded();

    // Row by row, with the copy serving only for the Dataproc clusters.
    let ours = switched
        .addresses()
        .into_iter()
        .filter(|it| !it.starts_with("terraform_data"));
    let ours: Vec<_> = ours.collect();
    let remove = ["state", "rm"]
        .into_iter()
        .chain(ours.iter().map(String::as_str));
    world.run(&remove.collect::<Vec<_>>()).succeeded();
    copy_entries_back(world, "google_dataproc_cluster");
    let cluster = switched.id(EMR_CLUSTER);
    let fleet = format!("{cluster}/{}", switched.id(EMR_FLEET));
    for (address, id) in [(EMR_CLUSTER, cluster), (EMR_FLEET, fleet)] {
        let official = address.replace("emr_", "aws_emr_");
        world.run(&["import", &official, &id]).succeeded();
    }
    plans_nothing();

    world.write("terraform.tfstate", switched.json.to_string());
    world
        .run(&["state", "push", "-force", "before.tfstate"])
        .succeeded();
    plans_nothing();

    assert!(world.sandbox.writes().is_empty());
}

fn copy_entries_back(world: &World, official_type: &str) {
    let before: Value = serde_json::from_str(&world.read("before.tfstate")).unwrap();
    let mut state = world.run(&["state", "pull"]).succeeded().json();
    let entries = before["resources"].as_array().unwrap().iter();
    let entries = entries.filter(|entry| entry["type"] == official_type);
    state["resources"]
        .as_array_mut()
        .unwrap()
        .extend(entries.cloned());
    state["serial"] = json!(state["serial"].as_u64().unwrap() + 1);
    world.write("edited.tfstate", state.to_string());
    world.run(&["state", "push", "edited.tfstate"]).succeeded();
}

/// The official Databricks provider is not among the tools, so this stops at the id that it imports by.
#[test]
fn databricks_objects_leave_state_untouched_and_keep_the_ids_of_the_api() {
    let world = World::new();
    let official = "resource \"databricks_instance_pool\" \"a\" {\ninstance_pool_name = \"a\"\n\
                    node_type_id = \"i3.xlarge\"\nidle_instance_autotermination_minutes = 5\n}\n\
                    resource \"databricks_cluster\" \"a\" {\nspark_version = \"16.4.x-scala2.12\"\n\
                    instance_pool_id = databricks_instance_pool.a.id\nnum_workers = 1\n}\n";
    world.write("main.tf", official);
    write(&world, 0, &[]);
    world.apply(&world.read("main.tf"));
    let state = world.state();

    world
        .run(&[
            "state",
            "rm",
            "databricks_cluster.a",
            "databricks_instance_pool.a",
        ])
        .succeeded();

    let cluster = json!({"cluster_id": state.id("databricks_cluster.a")});
    let cluster = world.sandbox.databricks("clusters/get", cluster);
    assert_eq!(cluster["state"], "RUNNING");
    assert_eq!(
        cluster["instance_pool_id"],
        state.id("databricks_instance_pool.a")
    );
}
