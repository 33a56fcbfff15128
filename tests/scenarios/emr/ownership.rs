//! EMR cannot delete a fleet, so fleets are emptied, adopted and sometimes left alone.

use sparkfleet::sandbox::{Fault, Moment, When};

use super::*;
use crate::harness::{Action, Cli};

fn foreign(units: u32) -> Value {
    json!({"TargetSpotCapacity": units, "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}]})
}

#[test]
fn destroy_scales_to_zero_and_a_later_create_takes_the_fleet_back() {
    let world = World::new();
    world.apply(&fleet(&format!("name = \"first\"\n{}", spot(2))));
    let id = world.state().id(FLEET);

    assert_eq!(world.destroy().write_operations(), [MODIFY]);
    assert_eq!(live(&world, "TASK")["ProvisionedSpotCapacity"], 0);

    let other = format!(
        "name = \"second\"\n{}{}",
        spot(3).replace("m5", "c5"),
        spot_launch("diversified")
    );
    let again = world.apply(&fleet(&other));
    assert_eq!(again.write_operations(), [MODIFY]);
    again.warnings().expect(&["keeps its own name"]);
    again
        .warnings()
        .expect(&["keeps its own launch_specifications"]);
    assert_eq!(world.state().id(FLEET), id);
    assert_eq!(live_type(&world, "c5.xlarge")["WeightedCapacity"], 1);
    assert_eq!(live(&world, "TASK")["ProvisionedSpotCapacity"], 3);
}

#[test]
fn master_and_core_are_adopted_and_resized_and_destroy_only_forgets_them() {
    let config = |core_units: u32| {
        let adopted = |kind: &str, units: u32| {
            fleet_on(
                kind,
                CLUSTER_ID,
                &format!("instance_fleet_type = \"{kind}\"\ntarget_on_demand_capacity = {units}"),
            )
        };
        adopted("MASTER", 1) + &adopted("CORE", core_units)
    };
    let world = World::new();
    assert_eq!(world.apply(&config(3)).write_operations(), [MODIFY]);
    world
        .plan_error(&config(5).replace("on_demand_capacity = 1", "spot_capacity = 1"))
        .errors()
        .expect(&["MASTER", "cannot move"]);
    let resized = world.apply(&config(5));
    assert_eq!(resized.actions()["emr_instance_fleet.CORE"], Action::Update);

    let destroyed = world.destroy();

    assert!(destroyed.writes().is_empty());
    destroyed.warnings().expect(&["will keep running", "CORE"]);
    assert_eq!(live(&world, "CORE")["ProvisionedOnDemandCapacity"], 5);
}

#[test]
fn an_adoption_that_emr_rolls_back_fails() {
    let world = World::new();
    control(&world, |controls| controls.fail_reconfigurations = true);
    let settings = block(
        "configurations",
        "classification = \"hdfs-site\"\nproperties = { a = \"1\" }",
    );
    let core = format!(
        "instance_fleet_type = \"CORE\"\ntarget_on_demand_capacity = 2\n{}",
        instance_type("m5.xlarge", &settings)
    );

    let failed = world.apply_error(&fleet(&core));

    failed
        .warnings()
        .expect(&["will restart fleet", "configurations"]);
    failed.errors().expect(&["rolled it back"]);
}

#[test]
fn someone_elses_running_fleet_is_left_alone_and_its_import_id_is_given() {
    let world = World::new();
    add_foreign_fleet(&world, foreign(7));

    let refused = world.apply_error(&fleet(&spot(2)));

    refused
        .errors()
        .expect(&["someone else's", &import_id(&world, "TASK")]);
    assert!(refused.writes().is_empty());
    assert!(world.state().addresses().is_empty());
}

#[test]
fn a_fleet_that_appears_between_the_list_and_the_add_is_judged_the_same_way() {
    let world = World::new();
    let gate = world.sandbox.hold(When::operation(ADD), Moment::BeforeWork);
    let apply = world.start_apply(&fleet(&spot(2)));
    gate.wait_for_request();
    add_foreign_fleet(&world, foreign(7));
    gate.release();

    apply.finish().failed().errors().expect(&["someone else's"]);
    assert_eq!(live(&world, "TASK")["TargetSpotCapacity"], 7);
}

#[test]
fn a_lost_reply_makes_no_second_request() {
    let world = World::new();
    world.sandbox.inject(When::operation(ADD), Fault::LostReply);

    assert_eq!(
        world
            .apply(include_str!("every_field.tf"))
            .write_operations(),
        [ADD]
    );
    assert_eq!(
        world.state().attributes(FLEET)["provisioned_spot_capacity"],
        6
    );
}

#[test]
fn a_fleet_that_a_killed_apply_left_behind_is_adopted_untouched() {
    let world = World::new();
    let config = fleet(&spot(2));
    let gate = world.sandbox.hold(When::operation(ADD), Moment::AfterWork);
    let apply = world.start_apply(&config);
    gate.wait_for_request();
    apply.kill();
    gate.release();
    assert!(world.state().addresses().is_empty());

    assert!(world.apply(&config).writes().is_empty());
    assert_eq!(live(&world, "TASK")["Id"], world.state().id(FLEET));
}

#[test]
fn ctrl_c_during_the_add_leaves_the_fleet_in_state() {
    let world = World::new();
    let gate = world.sandbox.hold(When::operation(ADD), Moment::AfterWork);

    world
        .start_apply(&fleet(&spot(2)))
        .interrupt_at(gate)
        .failed();

    assert_eq!(live(&world, "TASK")["Id"], world.state().id(FLEET));
    world.apply(&fleet(&spot(2)));
    assert_eq!(live(&world, "TASK")["ProvisionedSpotCapacity"], 2);
}

#[test]
fn create_before_destroy_does_not_empty_the_fleet_that_it_has_just_adopted() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        let config = fleet(&(spot(2) + &block("lifecycle", "create_before_destroy = true")));
        world.apply(&config);

        let replaced = world
            .plan_with(&config, &[&format!("-replace={FLEET}")])
            .apply();

        assert!(replaced.writes().is_empty());
    }
}

#[test]
fn a_rename_without_a_moved_block_ends_with_the_fleet_running() {
    let world = World::new();
    world.apply(&fleet(&spot(2)));

    world.apply(&fleet_on("renamed", CLUSTER_ID, &spot(2)));

    assert_eq!(live(&world, "TASK")["TargetSpotCapacity"], 2);
}

#[test]
fn two_resources_cannot_share_one_fleet() {
    let world = World::new();
    let refused = world.apply_error(&(fleet(&spot(2)) + &fleet_on("twin", CLUSTER_ID, &spot(2))));
    refused.errors().expect(&["only one fleet of each type"]);
    assert_eq!(world.state().addresses().len(), 1);
}

#[test]
fn an_ended_cluster_means_gone_and_the_next_create_says_so() {
    let world = World::new();
    let config = fleet(&spot(2));
    world.apply(&config);
    let stale_destroy = world.plan_with(&config, &["-destroy"]);
    end_cluster(&world);

    assert_eq!(world.plan(&config).action(FLEET), Action::Create);
    assert!(stale_destroy.try_apply().succeeded().writes().is_empty());
    world
        .apply_error(&config)
        .errors()
        .expect(&["j-SANDBOX has ended"]);
}

#[test]
fn a_cluster_that_ends_during_the_destroy_does_not_fail_it() {
    let world = World::new();
    world.apply(&fleet(&spot(2)));
    let gate = world
        .sandbox
        .hold(When::operation(MODIFY), Moment::BeforeWork);
    let apply = world.start_apply("");
    gate.wait_for_request();
    end_cluster(&world);
    gate.release();

    apply.finish().succeeded();
    assert!(world.state().addresses().is_empty());
}

#[test]
fn a_cluster_that_cannot_take_the_fleet_is_named_with_the_reason() {
    let world = World::new();
    let run = |fleets: Value| {
        let started = call(
            &world,
            "RunJobFlow",
            json!({"Name": "other", "Instances": {"InstanceFleets": fleets, "KeepJobFlowAliveWhenNoSteps": true}}),
        );
        started["JobFlowId"].as_str().unwrap().to_owned()
    };
    let mut master = foreign(1);
    master["InstanceFleetType"] = json!("MASTER");
    let config = fleet_on("groups", &run(json!([])), &spot(1))
        + &fleet_on(
            "core",
            &run(json!([master])),
            &format!("instance_fleet_type = \"CORE\"\n{}", spot(1)),
        )
        + &fleet_on("unknown", "j-NOWHERE", &spot(1));

    let errors = world.apply_error(&config).errors();

    errors.expect(&["emr_instance_fleet.groups", "can never have a fleet"]);
    errors.expect(&["emr_instance_fleet.core", "has no CORE fleet"]);
    errors.expect(&["emr_instance_fleet.unknown", "j-NOWHERE", "region"]);
}

#[test]
fn a_task_fleet_without_types_takes_back_an_emptied_fleet_and_no_other() {
    let (world, config) = (World::new(), fleet("target_spot_capacity = 2"));
    let refused = world.apply_error(&config);
    refused.errors().expect(&["no TASK fleet to adopt"]);
    assert!(refused.writes().is_empty());

    add_foreign_fleet(&world, foreign(2));
    world
        .apply_error(&config)
        .errors()
        .expect(&["someone else's"]);

    modify(
        &world,
        "TASK",
        json!({"TargetOnDemandCapacity": 0, "TargetSpotCapacity": 0}),
    );
    let sent = world.apply(&config).body(MODIFY);
    assert_eq!(sent["InstanceFleet"].get("InstanceTypeConfigs"), None);
    assert_eq!(live(&world, "TASK")["ProvisionedSpotCapacity"], 2);

    end_cluster(&world);
    world.destroy();
}
