//! `databricks_cluster`.

mod access;
mod adoption;
mod changes;
mod creation;
mod examples;
mod fields;
mod filled_in;
mod libraries;
mod newer;
mod policies;
mod pools;
mod scale;
mod takeover;
mod validation;

use std::time::Duration;

use serde_json::{Value, json};
use sparkfleet::sandbox::databricks::{Databricks, Quirks, TOKEN};
use sparkfleet::sandbox::{Flavour, Options};

use crate::harness::{Cli, Step, World};

const ETL: &str = "databricks_cluster.etl";
const RUNTIME: &str = "16.4.x-scala2.12";

/// Long enough for the provider to see each passing state, the stale one after an edit included.
const NOTICEABLE: Duration = Duration::from_millis(300);
const ENDLESS: Duration = Duration::from_secs(3600);

pub(super) fn workspace() -> World {
    workspace_on(Cli::Terraform, Flavour::Aws)
}

/// A world without the provider's rate limit, which would only make the tests wait.
pub(super) fn workspace_on(cli: Cli, flavour: Flavour) -> World {
    let options = Options {
        flavour,
        ..Options::default()
    };
    let world = World::builder().cli(cli).options(options).build();
    let host = world.sandbox.url();
    world.set_provider(&format!(
        "databricks {{\nhost = {host:?}\ntoken = {TOKEN:?}\nrate_limit = 10000\n}}"
    ));
    world
}

/// A cluster with a name and a runtime, and nothing else but `body`.
fn bare(name: &str, body: &str) -> String {
    format!(
        "resource \"databricks_cluster\" {name:?} {{
           provider      = sparkfleet
           cluster_name  = {name:?}
           spark_version = {RUNTIME:?}
           {body}
         }}\n"
    )
}

fn cluster(name: &str, body: &str) -> String {
    bare(name, &format!("node_type_id = \"i3.xlarge\"\n{body}"))
}

fn etl(body: &str) -> String {
    cluster("etl", body)
}

fn address(name: &str) -> String {
    format!("databricks_cluster.{name}")
}

fn pypi(package: &str) -> String {
    format!("library {{\npypi {{ package = {package:?} }}\n}}\n")
}

fn renamed(config: &str) -> String {
    config.replace("cluster_name  = \"", "cluster_name  = \"new-")
}

/// The body of the one edit that this cluster got.
#[track_caller]
fn edit_of(apply: &Step, id: &str) -> Value {
    let mut edits = apply.bodies("clusters/edit");
    edits.retain(|edit| edit["cluster_id"] == id);
    assert_eq!(edits.len(), 1, "{apply}");
    edits.remove(0)
}

/// What someone with the workspace's UI can see and do. Clusters go by their resource's name.
trait Console {
    fn id(&self, name: &str) -> String;
    /// Calls a route, such as `clusters/get`, with the cluster's id beside `fields`.
    fn call(&self, operation: &str, name: &str, fields: Value) -> Value;
    /// Creates a cluster outside Terraform, and gives its id.
    fn create(&self, name: &str, fields: Value) -> String;
    fn create_policy(&self, definition: Value) -> String;
    fn restarts(&self, name: &str) -> u32;
    fn cluster_ids(&self) -> Vec<String>;
    fn set_quirks(&self, change: impl FnOnce(&mut Quirks));
    fn set_pace(&self, transition: Duration);

    fn live(&self, name: &str) -> Value {
        self.call("clusters/get", name, json!({}))
    }

    fn stop(&self, name: &str) {
        self.call("clusters/delete", name, json!({}));
    }

    fn start(&self, name: &str) {
        self.call("clusters/start", name, json!({}));
    }

    /// Each PyPI package with its status.
    fn packages(&self, name: &str) -> Vec<String> {
        let reply = self.call("libraries/cluster-status", name, json!({}));
        let describe = |entry: &Value| {
            format!(
                "{} {}",
                entry["library"]["pypi"]["package"], entry["status"]
            )
        };
        let entries = reply["library_statuses"].as_array().into_iter().flatten();
        entries
            .map(|entry| describe(entry).replace('"', ""))
            .collect()
    }
}

impl Console for World {
    fn id(&self, name: &str) -> String {
        self.state().id(&address(name))
    }

    fn call(&self, operation: &str, name: &str, mut fields: Value) -> Value {
        fields["cluster_id"] = self.id(name).into();
        self.sandbox.databricks(operation, fields)
    }

    fn create(&self, name: &str, mut fields: Value) -> String {
        fields["cluster_name"] = name.into();
        fields["spark_version"] = RUNTIME.into();
        let created = self.sandbox.databricks("clusters/create", fields);
        created["cluster_id"].as_str().unwrap().into()
    }

    fn create_policy(&self, definition: Value) -> String {
        let policy = json!({"definition": definition.to_string()});
        let created = self.sandbox.databricks("policies/clusters/create", policy);
        created["policy_id"].as_str().unwrap().into()
    }

    fn restarts(&self, name: &str) -> u32 {
        let id = self.id(name);
        self.sandbox
            .with(|cloud: &mut Databricks, _| cloud.clusters[&id].restarts)
    }

    fn cluster_ids(&self) -> Vec<String> {
        self.sandbox
            .with(|cloud: &mut Databricks, _| cloud.clusters.keys().cloned().collect())
    }

    fn set_quirks(&self, change: impl FnOnce(&mut Quirks)) {
        self.sandbox
            .with(|cloud: &mut Databricks, _| change(&mut cloud.quirks));
    }

    fn set_pace(&self, transition: Duration) {
        self.sandbox
            .configure(|options| options.transition = transition);
    }
}

/// The summaries of the warnings that speak of a restart, sorted, each without its cluster's id.
fn restart_warnings(step: &Step) -> Vec<String> {
    let warnings = step.warnings();
    let restarts = warnings
        .iter()
        .filter(|warning| warning.mentions("restart"));
    let without_id = |summary: &str| summary.split(" (0101-").next().unwrap().to_owned();
    let mut summaries: Vec<_> = restarts
        .map(|warning| without_id(&warning.summary))
        .collect();
    summaries.sort();
    summaries
}

#[track_caller]
fn assert_no_restart_warning(step: &Step) {
    assert_eq!(restart_warnings(step), [""; 0]);
}

#[track_caller]
fn assert_no_writes(step: &Step) {
    assert_eq!(step.write_operations(), [""; 0]);
}
