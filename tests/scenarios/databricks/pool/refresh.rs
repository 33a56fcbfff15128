//! Many pools share one list.

use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;
use crate::harness::{Action, Step};

fn many(world: &World, count: usize) -> String {
    let settings = format!(
        "databricks {{\nhost = \"{}\"\ntoken = \"dapi-sandbox\"\nrate_limit = 5000\n}}",
        world.sandbox.url()
    );
    world.set_provider(&settings);
    pool(&format!("count = {count}")).replace("= \"warm\"", "= \"warm-${count.index}\"")
}

fn operations(step: &Step) -> Vec<&str> {
    let mut operations: Vec<_> = step
        .requests()
        .iter()
        .map(|request| request.operation.as_str())
        .collect();
    operations.sort();
    operations
}

#[test]
fn two_hundred_pools_refresh_in_three_requests() {
    let world = World::new();
    let config = many(&world, 200);
    world.try_apply(&config).succeeded();
    let plan = world.plan(&config);
    plan.assert_empty();
    assert_eq!(
        operations(&plan),
        [
            "instance-pools/get",
            "instance-pools/get",
            "instance-pools/list"
        ]
    );
}

#[test]
fn one_pool_does_not_list_the_workspace() {
    let world = World::new();
    world.apply(&pool(""));
    assert_eq!(operations(&world.plan(&pool(""))), ["instance-pools/get"]);
}

#[test]
fn a_list_that_is_denied_or_incomplete_falls_back_on_direct_reads() {
    let world = World::new();
    let config = many(&world, 6);
    world.apply(&config);
    let denied = Reply::json(
        403,
        json!({"error_code": "PERMISSION_DENIED", "message": "No listing."}),
    );
    for reply in [denied, Reply::ok(json!({}))] {
        world
            .sandbox
            .inject(When::operation("instance-pools/list"), Fault::Reply(reply));
        let plan = world.plan(&config);
        plan.assert_empty();
        assert_eq!(plan.requests().len(), 7);
    }

    for pool in pools(&world) {
        world.sandbox.databricks(
            "instance-pools/delete",
            json!({"instance_pool_id": pool["instance_pool_id"]}),
        );
    }
    assert_eq!(
        world
            .plan(&config)
            .actions()
            .into_values()
            .collect::<Vec<_>>(),
        [Action::Create; 6]
    );
}
