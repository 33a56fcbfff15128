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
    let official = r#"
        resource "databricks_instance_pool" "a" {
          instance_pool_name                    = "a"
          node_type_id                          = "i3.xlarge"
          idle_instance_autotermination_minutes = 5
        }
        resource "databricks_cluster_policy" "a" {
          name       = "a"
          definition = jsonencode({ "custom_tags.team" = { type = "fixed", value = "data" } })
          libraries {
            pypi { package = "tqdm" }
          }
        }
        resource "databricks_cluster" "a" {
          spark_version    = "16.4.x-scala2.12"
          instance_pool_id = databricks_instance_pool.a.id
          policy_id        = databricks_cluster_policy.a.id
          num_workers      = 1
        }
    "#;
    world.write("main.tf", official);
    write(&world, 0, &[]).says("Converted 3 resources");
    world.apply(&world.read("main.tf"));
    let addresses = world.state().addresses();
    let [cluster, policy, pool] = [0, 1, 2].map(|index| addresses[index].as_str());
    let state = world.state();

    world
        .run(&["state", "rm", cluster, policy, pool])
        .succeeded();

    let live = json!({"cluster_id": state.id(cluster)});
    let live = world.sandbox.databricks("clusters/get", live);
    assert_eq!(live["state"], "RUNNING");
    assert_eq!(live["policy_id"], state.id(policy));
    assert_eq!(live["instance_pool_id"], state.id(pool));
}
