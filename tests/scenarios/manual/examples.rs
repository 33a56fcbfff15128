//! Every example under examples/ is applied. The cdktf stacks have tests of their own.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use sparkfleet::sandbox::{Fault, When};

use super::files_under;
use crate::harness::{Cli, Output, World, repository};

fn examples(file_name: &str) -> Vec<PathBuf> {
    let mut files = files_under(&repository("examples"));
    files.retain(|path| path.ends_with(file_name));
    assert!(!files.is_empty(), "no example is named {file_name}");
    files
}

fn joined(file_name: &str) -> String {
    examples(file_name)
        .into_iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

/// Puts real values in place of the made-up ones on lines such as `id = "..."`.
fn with_values(example: &str, values: &Value) -> String {
    let line = |line: &str| {
        let name = line.split('=').next().unwrap().trim();
        values
            .get(name)
            .map_or(format!("{line}\n"), |value| format!("{name} = {value}\n"))
    };
    example.lines().map(line).collect()
}

#[test]
fn the_reference_examples_apply_and_are_found_and_imported() {
    let world = World::new();
    let resources = joined("resource.tf");
    world
        .sandbox
        .inject(When::write().every(2), Fault::LostReply);
    world.apply(&resources);
    world.sandbox.clear_faults();
    let state = world.state();

    let found = world
        .query(&joined("list-resource.tfquery.hcl"), &[])
        .found();
    let mut imports = [String::new(), String::new()];
    for address in state.addresses() {
        let (instance, kind) = (state.instance(&address), address.split('.').next().unwrap());
        assert!(
            found
                .iter()
                .any(|found| found["identity"] == instance["identity"]),
            "no query finds {address}"
        );

        let example = |name: &str| {
            fs::read_to_string(repository(&format!("examples/resources/{kind}/{name}"))).unwrap()
        };
        let by_id = example("import-by-string-id.tf");
        let made_up = by_id.split('"').nth(1).unwrap();
        assert!(example("import.sh").contains(&format!("terraform import {address} {made_up}\n")));
        let id = match kind {
            "emr_instance_fleet" => format!("j-SANDBOX/{}", state.id(&address)),
            _ => state.id(&address),
        };
        imports[0] += &with_values(&by_id, &json!({"id": id}));
        imports[1] += &with_values(&example("import-by-identity.tf"), &instance["identity"]);
    }

    for blocks in imports {
        world.forget_state();
        assert!(
            world
                .apply(&(blocks + &resources + &joined("data-source.tf")))
                .writes()
                .is_empty()
        );
    }
    world.destroy();
}

#[test]
fn the_realistic_setups_apply_and_are_destroyed() {
    for path in examples("main.tf") {
        let world = World::with_cli(Cli::Tofu);
        world.remove("versions.tf");
        world.apply(&fs::read_to_string(path).unwrap());
        world.destroy();
    }
}

#[test]
fn the_provider_example_plans_without_credentials() {
    let world = World::new();
    world.remove("versions.tf");
    world.write("provider.tf", joined("provider.tf"));
    assert!(world.plan(&joined("resource.tf")).requests().is_empty());
}

#[test]
fn examples_are_formatted() {
    let world = World::new();
    let mut command = world.command(Cli::Terraform.path());
    Output::of(
        command
            .args(["fmt", "-check", "-diff", "-recursive"])
            .arg(repository("examples")),
    )
    .succeeded();
}
