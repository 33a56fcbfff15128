//! What earlier releases offered and wrote still works. Never edit a fixture to make these pass.

mod private_data;

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use sparkfleet::engine::{Configuration, SCHEMA_VERSION};
use sparkfleet::model::{Block, Shape};
use sparkfleet::provider::PROVIDER;

use crate::harness::{Cli, World, repository};

fn fixture(path: &str) -> String {
    let path = repository("tests/scenarios/compatibility").join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Later releases may add attributes, but must keep every stored value.
fn holds(now: &Value, stored: &Value) -> bool {
    match (now, stored) {
        (Value::Object(_), Value::Object(members)) => {
            members.iter().all(|(name, value)| holds(&now[name], value))
        }
        (Value::Array(now), Value::Array(stored)) => {
            now.len() == stored.len()
                && stored
                    .iter()
                    .all(|value| now.iter().any(|candidate| holds(candidate, value)))
        }
        _ => now == stored,
    }
}

#[test]
fn state_of_every_released_version_opens_whole() {
    for (version, cli) in
        (100..=SCHEMA_VERSION).flat_map(|version| [(version, Cli::Terraform), (version, Cli::Tofu)])
    {
        let config = fixture(&format!("v{version}/main.tf"));
        let stored: Value =
            serde_json::from_str(&fixture(&format!("v{version}/resources.json"))).unwrap();
        let world = World::with_cli(cli);
        world.seed_state(stored.clone());

        // No request is needed only if the private data has opened too.
        let plan = world.plan_with(&config, &["-refresh=false"]);
        plan.assert_empty();
        assert!(plan.requests().is_empty());
        for resource in stored.as_array().unwrap() {
            let address = format!(
                "{}.{}",
                resource["type"].as_str().unwrap(),
                resource["name"].as_str().unwrap()
            );
            let attributes = &resource["instances"][0]["attributes"];
            assert!(
                holds(plan.before(&address), attributes),
                "{address}: {}",
                json!([plan.before(&address), attributes])
            );
        }
    }
}

fn surface(block: &Block, prefix: &str, lines: &mut BTreeSet<String>) {
    for field in &block.fields {
        let path = format!("{prefix}.{}", field.name);
        let access = if field.is_computed() { "read" } else { "set" };
        match &field.shape {
            Shape::Attribute(kind) => lines.insert(format!("{path} {kind:?} {access}")),
            Shape::Block(nested) => {
                surface(&nested.block, &path, lines);
                lines.insert(format!("{path} Block({:?}) {access}", nested.nesting))
            }
        };
    }
}

#[test]
fn everything_ever_served_is_still_served() {
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    let mut served = BTreeSet::new();
    surface((PROVIDER.settings)(), "provider", &mut served);
    for (name, resource) in &catalog.resources {
        surface(resource.schema(), name, &mut served);
        surface(
            resource.identity_schema(),
            &format!("identity.{name}"),
            &mut served,
        );
        surface(
            resource.filter_schema(),
            &format!("list.{name}"),
            &mut served,
        );
    }
    for (name, source) in &catalog.data_sources {
        surface(source.schema(), &format!("data.{name}"), &mut served);
    }
    for (name, action) in &catalog.actions {
        surface(action.schema(), &format!("action.{name}"), &mut served);
    }

    let mut promised: BTreeSet<String> = fixture("served.txt").lines().map(String::from).collect();
    if std::env::var_os("SPARKFLEET_WRITE_DOCS").is_some() {
        promised.extend(served.iter().cloned());
        let text: String = promised.iter().map(|line| format!("{line}\n")).collect();
        fs::write(repository("tests/scenarios/compatibility/served.txt"), text).unwrap();
    }
    assert_eq!(
        promised.difference(&served).collect::<Vec<_>>(),
        [""; 0],
        "no longer served"
    );
    assert_eq!(
        served.difference(&promised).collect::<Vec<_>>(),
        [""; 0],
        "new: run `make docs`"
    );
}
