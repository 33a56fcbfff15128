//! Every way of logging in to a workspace, each against servers and programs of the test's own.

mod azure;
mod google;
mod oauth;
mod profiles;
mod settings;

use std::collections::BTreeSet;

use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::{Context, Flavour, Options};

use crate::harness::{Diagnostics, Step, World};

const POOLS: &str = r#"
resource "databricks_instance_pool" "warm" {
  provider                              = sparkfleet
  count                                 = 3
  instance_pool_name                    = "warm-${count.index}"
  node_type_id                          = "i3.xlarge"
  idle_instance_autotermination_minutes = 15
}"#;

/// A world whose provider block is empty, and in which no real `az` or `databricks` can run.
fn world_on(flavour: Flavour) -> World {
    let world = World::with_options(Options {
        flavour,
        ..Options::default()
    });
    world.set_provider("");
    world.set_env("PATH", world.root().join("bin"));
    world
}

fn world() -> World {
    world_on(Flavour::Aws)
}

/// Makes the `databricks` block the sandbox's host, and these further settings.
fn configure(world: &World, settings: &str) {
    let host = world.sandbox.url();
    world.set_provider(&format!("databricks {{\nhost = \"{host}\"\n{settings}\n}}"));
}

/// Makes the workspace accept a token that somebody else gave out.
fn accept(world: &World, token: &str) {
    let grant = |workspace: &mut Databricks, _: &Context| workspace.grant_token(token, u64::MAX);
    world.sandbox.with(grant);
}

/// Creates three pools at once, in one provider process, in a workspace that then forgets them.
#[track_caller]
fn log_in(world: &World) -> Step {
    let step = world.try_apply(POOLS).succeeded();
    world.forget_state();
    let clear = |workspace: &mut Databricks, _: &Context| workspace.pools.clear();
    world.sandbox.with(clear);
    step
}

#[track_caller]
fn refusal(world: &World) -> Diagnostics {
    world.apply_error(POOLS).errors()
}

/// The one value that a header had in all of the step's API requests.
#[track_caller]
fn header(step: &Step, name: &str) -> Option<String> {
    let requests = step.requests().iter().map(|sent| &sent.request);
    let to_api = requests.filter(|request| request.path.starts_with("/api/"));
    let mut values: BTreeSet<_> = to_api.map(|request| request.header(name)).collect();
    assert_eq!(values.len(), 1, "{name}: {values:?}\n{step}");
    values.pop_first().unwrap().map(String::from)
}

#[track_caller]
fn token(step: &Step) -> String {
    let value = header(step, "authorization").unwrap();
    value.strip_prefix("Bearer ").unwrap().to_owned()
}
