//! The plugin process and its way to the network, with a pool as the payload.

mod debugger;
mod lifetime;
mod logs;
mod network;
mod panics;
mod protocol;
mod tls;

use crate::harness::World;

const ADDRESS: &str = "databricks_instance_pool.warm";

const POOL: &str = r#"
    resource "databricks_instance_pool" "warm" {
      provider                              = sparkfleet
      instance_pool_name                    = "warm"
      node_type_id                          = "i3.xlarge"
      idle_instance_autotermination_minutes = 15
    }
"#;

fn point_at(world: &World, host: &str, settings: &str) {
    world.set_provider(&format!(
        "databricks {{\nhost = \"{host}\"\ntoken = \"dapi-sandbox\"\n{settings}\n}}"
    ));
}
