//! The examples work as they are printed.

use super::*;
use crate::harness::repository;

fn example(path: &str) -> String {
    std::fs::read_to_string(repository("examples").join(path)).unwrap()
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
            .all(|warning| warning.mentions("the CORE fleet"))
    );
    assert_eq!(world.state().output("spot_vcpus"), 96);
}
