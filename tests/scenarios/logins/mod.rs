//! With the same variables, files and provider block, we log in as the vendors' tools do.

mod aws;
mod aws_settings;
mod blocks;
mod databricks;
mod google;
mod google_settings;
mod table;

use serde_json::Value;
use sparkfleet::sandbox::{Fault, Reply, When};

use crate::harness::World;

fn within(header: &str, body: &str) -> String {
    format!("{header} {{\n{body}\n}}\n")
}

/// Makes the sandbox stand in for one more service, and gives that service's URL.
fn canned(world: &World, name: &str, body: Value) -> String {
    // The sandbox takes faults only on routes of its clouds.
    let path = format!("/google/{name}");
    let reply = Fault::Reply(Reply::ok(body));
    world.sandbox.inject(When::path(&path).always(), reply);
    world.sandbox.url() + &path
}
