//! The examples work as they are printed.

use super::*;
use crate::harness::repository;

fn example(path: &str) -> String {
    std::fs::read_to_string(repository("examples").join(path)).unwrap()
}

#[test]
fn the_resource_example_applies_and_both_import_examples_find_it() {
    let world = World::new();
    let resource = example("resources/emr_instance_fleet/resource.tf");
    world.apply(&resource);
    let id = world.state().id(FLEET);

    for name in ["import-by-string-id.tf", "import-by-identity.tf"] {
        let import = example(&format!("resources/emr_instance_fleet/{name}"))
            .replace("j-2ABCDEFGHIJKL", CLUSTER_ID)
            .replace("if-3ABCDEFGHIJKL", &id);
        world.forget_state();
        assert!(
            world
                .try_apply(&(import + &resource))
                .succeeded()
                .writes()
                .is_empty()
        );
        assert_eq!(world.state().id(FLEET), id);
    }
}

#[test]
fn the_spot_fleet_example_applies_and_warns_only_of_adopting_core() {
    let world = World::new();
    world.remove("versions.tf");

    let applied = world.apply(&example("emr-spot-fleet/main.tf"));

    let warnings = applied.warnings();
    assert!(
        warnings
            .iter()
            .all(|warning| warning.mentions("Adopting the CORE fleet"))
    );
    assert_eq!(world.state().output("spot_vcpus"), 96);
}
