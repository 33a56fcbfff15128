//! Starting and stopping clusters: the actions, `initial_state` and `desired_state`.

mod actions;
mod examples;
mod states;

use std::time::Duration;

use serde_json::{Value, json};
use sparkfleet::sandbox::databricks::{Databricks, TOKEN};
use sparkfleet::sandbox::dataproc::Dataproc;

use crate::harness::{Cli, Step, World};

/// Long enough for the provider to see each passing state.
const NOTICEABLE: Duration = Duration::from_millis(400);
const ENDLESS: Duration = Duration::from_secs(600);
const NOTHING: [&str; 0] = [];

/// A world without the provider's rate limit, which would only make the tests wait.
fn world_of(cli: Cli) -> World {
    let (world, token) = (World::with_cli(cli), format!("{TOKEN:?}"));
    let settings = world.read("provider.tf");
    let unlimited = format!("{token}\nrate_limit = 10000");
    world.write("provider.tf", settings.replace(&token, &unlimited));
    world
}

fn world() -> World {
    world_of(Cli::Terraform)
}

/// The writes to one cloud, in order.
fn writes_to<'a>(step: &'a Step, cloud: &str) -> Vec<&'a str> {
    let writes = step.writes().into_iter().filter(|sent| sent.cloud == cloud);
    writes.map(|sent| sent.operation.as_str()).collect()
}

/// What someone with the clouds' consoles can see and do.
trait Console {
    fn set_pace(&self, transition: Duration);
    fn call(&self, operation: &str, id: &str) -> Value;
    fn restarts(&self, id: &str) -> u32;
    fn run_out_of_capacity(&self, is_out: bool);
    fn dataproc<T>(&self, act: impl FnOnce(&mut Dataproc) -> T) -> T;
    fn dataproc_state(&self, name: &str) -> Value;

    fn databricks_state(&self, id: &str) -> Value {
        self.call("clusters/get", id)["state"].take()
    }

    fn set_dataproc_state(&self, name: &str, state: &str) {
        self.dataproc(|cloud| cloud.cluster_mut(name).unwrap()["status"]["state"] = state.into());
    }
}

impl Console for World {
    fn set_pace(&self, transition: Duration) {
        self.sandbox
            .configure(|options| options.transition = transition);
    }

    fn call(&self, operation: &str, id: &str) -> Value {
        self.sandbox
            .databricks(operation, json!({"cluster_id": id}))
    }

    fn restarts(&self, id: &str) -> u32 {
        self.sandbox
            .with(|cloud: &mut Databricks, _| cloud.clusters[id].restarts)
    }

    fn run_out_of_capacity(&self, is_out: bool) {
        let node_types = is_out.then(|| "i3.xlarge".to_owned()).into_iter().collect();
        self.sandbox
            .with(|cloud: &mut Databricks, _| cloud.quirks.out_of_capacity = node_types);
    }

    fn dataproc<T>(&self, act: impl FnOnce(&mut Dataproc) -> T) -> T {
        self.sandbox.with(|cloud: &mut Dataproc, _| act(cloud))
    }

    fn dataproc_state(&self, name: &str) -> Value {
        let clusters = self
            .sandbox
            .with(|cloud: &mut Dataproc, context| cloud.clusters(context));
        let cluster = clusters.iter().find(|it| it["clusterName"] == name);
        cluster.expect(name)["status"]["state"].clone()
    }
}
