//! Apply returns when EMR has finished, and says how it went.

use std::time::Duration;

use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::*;

fn on_demand(units: u32) -> String {
    fleet(&spot(units).replace("target_spot", "target_on_demand"))
}

#[test]
fn a_swap_of_markets_is_awaited_past_the_stale_state() {
    let world = World::new();
    world.apply(&fleet(&spot(4)));
    world
        .sandbox
        .configure(|options| options.transition = Duration::from_millis(600));

    world.try_apply(&on_demand(4)).succeeded();

    let state = world.state().attributes(FLEET);
    assert_eq!(state["provisioned_on_demand_capacity"], 4);
    assert_eq!(state["provisioned_spot_capacity"], 0);
}

#[test]
fn a_change_that_is_slow_to_show_is_not_taken_for_ignored() {
    let world = World::new();
    world.try_apply(&fleet(&spot(2))).succeeded();
    let stale = json!({"InstanceFleets": [live(&world, "TASK")]});
    // The refresh, the read before the change, and seven after it.
    let reply = Fault::Reply(Reply::ok(stale));
    world.sandbox.inject(When::operation(LIST).times(9), reply);

    let applied = world.apply(&fleet(&spot(2).replace("m5", "c5")));

    assert_eq!(applied.write_operations(), [MODIFY]);
    assert!(applied.bodies(LIST).len() > 9);
}

#[test]
fn heavy_instances_may_overshoot_and_a_spot_shortfall_only_warns() {
    let world = World::new();
    control(&world, |controls| controls.spot_units_available = Some(4));
    let config = |spot: u32| {
        let heavy = instance_type("m5.4xlarge", "weighted_capacity = 4");
        fleet(&format!(
            "target_on_demand_capacity = 9\ntarget_spot_capacity = {spot}\n{heavy}"
        ))
    };
    assert!(world.apply(&config(3)).warnings().is_empty());
    assert_eq!(
        world.state().attributes(FLEET)["provisioned_on_demand_capacity"],
        12
    );

    // The sum of the two markets is still met.
    let short = world.apply(&config(6));
    assert!(short.warnings().only().mentions("4 of 6 Spot units"));
}

#[test]
fn a_suspended_resize_fails_and_the_next_one_gets_past_the_stale_suspension() {
    let world = World::new();
    world.apply(&fleet(&spot(2)));
    control(&world, |controls| controls.suspend_resizes = true);

    let failed = world.apply_error(&fleet(&spot(4)));
    failed
        .errors()
        .expect(&["SUSPENDED", "failed to bootstrap", "INSTANCE_FAILURE"]);

    control(&world, |controls| controls.suspend_resizes = false);
    world
        .apply(&fleet(&spot(5)))
        .warnings()
        .expect(&["is suspended"]);
    assert_eq!(
        world.state().attributes(FLEET)["provisioned_spot_capacity"],
        5
    );
}

#[test]
fn a_new_fleet_that_is_arrested_fails_and_is_in_state() {
    let world = World::new();
    let gate = world.sandbox.hold(When::operation(ADD), Moment::AfterWork);
    let apply = world.start_apply(&fleet(&spot(2)));
    gate.wait_for_request();
    let mut arrested = live(&world, "TASK");
    arrested["Status"]["State"] = json!("ARRESTED");
    let listed = Reply::ok(json!({"InstanceFleets": [arrested]}));
    world
        .sandbox
        .inject(When::operation(LIST), Fault::Reply(listed));
    gate.release();

    apply.finish().failed().errors().expect(&["SUSPENDED"]);
    assert!(world.state().is_tainted(FLEET));
}

#[test]
fn a_cluster_that_is_still_starting_is_waited_for() {
    let world = World::new();
    let running = |kind: &str| json!({"InstanceFleetType": kind, "TargetOnDemandCapacity": 1, "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}]});
    world
        .sandbox
        .configure(|options| options.transition = Duration::from_secs(3600));
    let started = call(
        &world,
        "RunJobFlow",
        json!({"Name": "slow", "Instances": {"InstanceFleets": [running("MASTER"), running("CORE")], "KeepJobFlowAliveWhenNoSteps": true}}),
    );
    world
        .sandbox
        .configure(|options| options.transition = Duration::ZERO);
    let body = "instance_fleet_type = \"CORE\"\ntarget_on_demand_capacity = 3";
    let gate = world
        .sandbox
        .hold(When::operation(MODIFY).nth(2), Moment::BeforeWork);

    let apply = world.start_apply(&fleet_on(
        "task",
        started["JobFlowId"].as_str().unwrap(),
        body,
    ));
    gate.wait_for_request();
    world.sandbox.advance(Duration::from_secs(4000));
    gate.release();

    let applied = apply.finish().succeeded();
    let statuses: Vec<_> = applied
        .writes()
        .iter()
        .flat_map(|write| write.status)
        .collect();
    assert_eq!(statuses, [400, 200]);
}

#[test]
fn a_long_resize_is_polled_ever_less_often_until_the_time_limit() {
    let world = World::new();
    let config = |units: u32| fleet(&(spot(units) + &block("timeouts", "update = \"4s\"")));
    world.apply(&config(2));
    world
        .sandbox
        .configure(|options| options.transition = Duration::from_secs(3600));

    let failed = world.apply_error(&config(4));

    failed
        .errors()
        .expect(&["Timed out after 4s", "EMR to finish"]);
    // Three reads around the wait, and seven polls where a steady 0.1 s would make forty.
    assert!(failed.bodies(LIST).len() <= 10);
    assert_eq!(world.state().attributes(FLEET)["target_spot_capacity"], 4);
}
