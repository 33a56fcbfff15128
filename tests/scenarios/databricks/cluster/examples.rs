//! The examples, applied as they are.

use super::*;
use crate::harness::repository;

fn example(path: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/{path}"))).unwrap()
}

#[test]
fn the_cluster_example_applies_and_imports_in_each_way() {
    let world = workspace();
    let config = example("resources/databricks_cluster/resource.tf");
    world.apply(&config);
    let id = world.id("shared");
    let import = |file: &str| {
        example(&format!("resources/databricks_cluster/{file}"))
            .replace("0101-120000-abcd1234", &id)
    };

    for file in ["import-by-string-id.tf", "import-by-identity.tf"] {
        world.forget_state();
        assert_no_writes(&world.apply(&(import(file) + &config)));
    }

    world.forget_state();
    world.write("main.tf", &config);
    let script = import("import.sh");
    let command: Vec<_> = script.lines().last().unwrap().split(' ').collect();
    world.run(&command[1..]).succeeded();
    assert_eq!(world.id("shared"), id);
}

#[test]
fn the_data_source_examples_give_their_outputs() {
    let world = workspace();
    let kinds = ["spark_version", "node_type", "zones"];
    world.apply(
        &kinds
            .map(|kind| example(&format!("data-sources/databricks_{kind}/data-source.tf")))
            .concat(),
    );

    let state = world.state();
    assert_eq!(state.output("runtime"), RUNTIME);
    assert_eq!(state.output("node_type"), "i3.xlarge");
    assert_eq!(state.output("zones")[0], "us-east-1a");
}

#[test]
fn the_pooled_setup_applies_grows_without_a_restart_and_is_destroyed() {
    let world = workspace_on(Cli::OldestTerraform, Flavour::Aws);
    world.remove("versions.tf");
    let config = example("databricks-pooled-clusters/main.tf");
    world.apply(&config);
    assert_eq!(world.cluster_ids().len(), 3);

    let grown = world.apply(&config.replace("max_workers = 12", "max_workers = 20"));
    assert_eq!(
        grown.write_operations(),
        ["instance-pools/edit", "clusters/resize"]
    );
    assert!(grown.warnings().is_empty());

    world.destroy();
    assert!(world.cluster_ids().is_empty());
}
