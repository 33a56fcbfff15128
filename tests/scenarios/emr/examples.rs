//! The examples work as they are printed.

use super::*;
use crate::harness::repository;

fn example(path: &str) -> String {
    std::fs::read_to_string(repository("examples").join(path)).unwrap()
}

#[test]
fn the_spot_fleet_example_makes_its_own_cluster() {
    let world = World::new();
    world.remove("versions.tf");

    let applied = world.apply(&example("emr-spot-fleet/main.tf"));

    assert!(applied.warnings().is_empty(), "{applied}");
    assert_eq!(applied.write_operations(), ["RunJobFlow", ADD]);
    assert_eq!(world.state().output("spot_vcpus"), 96);
}
