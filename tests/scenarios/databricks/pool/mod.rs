//! `databricks_instance_pool`.

mod adoption;
mod checks;
mod faults;
mod filled_in;
mod lifecycle;
mod refresh;
mod replacement;

use serde_json::{Value, json};
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::{Flavour, Options};

use crate::harness::World;

const WARM: &str = "databricks_instance_pool.warm";

/// A pool with nothing but this body.
fn bare(name: &str, body: &str) -> String {
    format!(
        "resource \"databricks_instance_pool\" \"{name}\" {{\nprovider = sparkfleet\n{body}\n}}\n"
    )
}

/// A pool with the required arguments, and `body`.
fn named(name: &str, body: &str) -> String {
    let required = format!(
        "instance_pool_name = \"{name}\"\nnode_type_id = \"i3.xlarge\"\nidle_instance_autotermination_minutes = 15"
    );
    bare(name, &format!("{required}\n{body}"))
}

fn pool(body: &str) -> String {
    named("warm", body)
}

fn address(name: &str) -> String {
    format!("databricks_instance_pool.{name}")
}

fn world_on(flavour: Flavour) -> World {
    World::with_options(Options {
        flavour,
        ..Options::default()
    })
}

/// The workspace's pools, less the deleted ones.
fn pools(world: &World) -> Vec<Value> {
    let listing = world.sandbox.databricks("instance-pools/list", json!({}));
    listing["instance_pools"]
        .as_array()
        .cloned()
        .unwrap_or_default()
}

/// Makes the pool that `named(name, "")` describes, as someone outside Terraform would.
fn create_outside(world: &World, name: &str, extra: Value) -> String {
    let mut body = json!({
        "instance_pool_name": name,
        "node_type_id": "i3.xlarge",
        "idle_instance_autotermination_minutes": 15,
        "enable_elastic_disk": true,
    });
    body.as_object_mut()
        .unwrap()
        .extend(extra.as_object().unwrap().clone());
    let reply = world.sandbox.databricks("instance-pools/create", body);
    reply["instance_pool_id"].as_str().unwrap().to_owned()
}

fn change_outside(world: &World, id: &str, change: impl FnOnce(&mut Value)) {
    world
        .sandbox
        .with(|workspace: &mut Databricks, _| change(workspace.pools.get_mut(id).unwrap()));
}

const EVERY_AWS_FIELD: &str = r#"
    min_idle_instances = 1
    max_capacity = 20
    enable_elastic_disk = false
    custom_tags = { team = "data" }
    preloaded_spark_versions = ["16.4.x-scala2.12"]
    node_type_flexibility { alternate_node_type_ids = ["i3.2xlarge", "i4i.xlarge"] }
    aws_attributes {
      availability = "ON_DEMAND"
      zone_id = "us-east-1a"
      spot_bid_price_percent = 80
      instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/spark"
    }
    disk_spec {
      disk_count = 2
      disk_size = 100
      disk_type { ebs_volume_type = "GENERAL_PURPOSE_SSD" }
    }
    preloaded_docker_image { url = "registry.example.com/public:1" }
    preloaded_docker_image {
      url = "registry.example.com/private:1"
      basic_auth {
        username = "robot"
        password = "correct-horse"
      }
    }
"#;

const FLEET: &str = r#"
    instance_pool_name = "fleet"
    idle_instance_autotermination_minutes = 0
    instance_pool_fleet_attributes {
      fleet_on_demand_option { allocation_strategy = "LOWEST_PRICE" }
      fleet_spot_option {
        allocation_strategy = "LOWEST_PRICE"
        instance_pools_to_use_count = 2
      }
      launch_template_override {
        availability_zone = "us-east-1b"
        instance_type = "m5.xlarge"
      }
      launch_template_override {
        availability_zone = "us-east-1a"
        instance_type = "m5.xlarge"
      }
    }
"#;
