//! The realistic example gives what it promises.

use serde_json::json;

use crate::harness::{World, repository};

#[test]
fn the_high_availability_example_has_three_masters() {
    let world = World::new();
    world.remove("versions.tf");
    let example = repository("examples/dataproc-high-availability/main.tf");
    world.apply(&std::fs::read_to_string(example).unwrap());
    assert_eq!(
        world.state().output("masters"),
        json!(["warehouse-m-0", "warehouse-m-1", "warehouse-m-2"])
    );
}
