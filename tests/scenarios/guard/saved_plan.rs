//! An apply never does more than its saved plan said.

use super::*;

#[test]
fn a_growth_that_has_become_a_shrink_is_not_sent() {
    let world = World::new();
    world.apply(&sized("2", ""));
    // Each has a harmless change too, which would go first.
    let grown = cluster("num_workers = 4\nis_pinned = true")
        + &fleet("target_spot_capacity = 4", "")
        + &dataproc("4", "0", "").replace(
            "cluster_config {",
            "cluster_config {\nlifecycle_config { idle_delete_ttl = \"3600s\" }",
        );
    let plan = world.plan(&grown);
    assert_eq!(disruptions(&plan, WITH_WORKERS), ["none"; 3]);
    resize_by_hand(&world, 6);

    let apply = plan.try_apply().failed();

    assert_eq!(apply.write_operations(), [""; 0]);
    for address in WITH_WORKERS {
        let errors = apply.errors().about(address);
        errors.expect(&["6", "would now shrink it", "Plan again"]);
    }
    let next = world.plan(&grown);
    assert_eq!(disruptions(&next, WITH_WORKERS), ["shrink"; 3]);
    next.apply();
}

#[test]
fn a_cluster_that_has_been_started_is_not_shrunk() {
    let world = World::new();
    world.apply(&cluster("num_workers = 4"));
    by_hand(&world, "clusters/delete", json!({}));
    let plan = world.plan(&cluster("num_workers = 2"));
    by_hand(&world, "clusters/start", json!({}));

    let apply = plan.try_apply().failed();

    apply.errors().expect(&["would now shrink it"]);
    assert_eq!(apply.write_operations(), [""; 0]);
}

#[test]
fn a_plan_that_only_records_a_desired_state_fails_once_that_takes_a_stop() {
    let world = World::new();
    world.apply(&cluster("initial_state = \"stopped\""));
    let plan = world.plan(&cluster("desired_state = \"stopped\""));
    by_hand(&world, "clusters/start", json!({}));

    let apply = plan.try_apply().failed();

    apply.errors().expect(&["has been started since"]);
    assert_eq!(apply.write_operations(), [""; 0]);
}

#[test]
fn a_fleet_that_has_been_reconfigured_is_not_restarted() {
    let world = World::new();
    let with = |value: &str, more: &str| {
        let settings =
            format!("classification = \"spark-defaults\"\nproperties = {{ a = {value:?} }}");
        fleet(
            "target_spot_capacity = 2",
            &format!("{more}\nconfigurations {{\n{settings}\n}}"),
        )
    };
    world.apply(&with("1", ""));
    let plan = world.plan(&with("1", "bid_price = \"0.5\""));
    assert_eq!(disruptions(&plan, [FLEET]), ["none"]);
    let settings = json!([{"Classification": "spark-defaults", "Properties": {"a": "2"}}]);
    let types = json!([{"InstanceType": "m5.xlarge", "Configurations": settings}]);
    modify_fleet(
        &world,
        json!({"InstanceFleetId": world.state().id(FLEET), "InstanceTypeConfigs": types}),
    );

    let apply = plan.try_apply().failed();

    apply.errors().expect(&["would now restart it"]);
    assert_eq!(apply.write_operations(), [""; 0]);
}
