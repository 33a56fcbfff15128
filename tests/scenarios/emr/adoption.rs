//! MASTER and CORE fleets, which exist before any config does.

use super::*;
use crate::harness::Action;

fn adopted(kind: &str, body: &str) -> String {
    fleet(&format!("instance_fleet_type = \"{kind}\"\n{body}"))
}

fn core(units: u32) -> String {
    adopted("CORE", &format!("target_on_demand_capacity = {units}"))
}

fn grow_core(world: &World, on_demand: u32, spot: u32) {
    let targets = json!({"TargetOnDemandCapacity": on_demand, "TargetSpotCapacity": spot});
    modify(world, "CORE", targets);
}

#[test]
fn the_plan_of_an_adoption_gives_the_live_and_the_new_numbers() {
    let world = World::new();
    grow_core(&world, 7, 4);
    let numbers = "from 7 On-Demand and 4 Spot units to 3 On-Demand and 0 Spot units";

    let settings = block(
        "configurations",
        "classification = \"hdfs-site\"\nproperties = { a = \"1\" }",
    );
    let body = format!(
        "target_on_demand_capacity = 3\n{}",
        instance_type("m5.xlarge", &settings)
    );
    let warnings = world.plan(&adopted("CORE", &body)).warnings();
    warnings.expect(&["will shrink", numbers]);
    warnings.expect(&["will restart", "configurations differ"]);

    let same = format!("target_on_demand_capacity = 7\n{}", spot(4));
    assert!(world.plan(&adopted("CORE", &same)).warnings().is_empty());

    permit(&world, &[LIST]);
    world
        .plan(&core(3))
        .warnings()
        .expect(&[numbers, "is not known", "GetManagedScalingPolicy"]);

    permit(&world, &[]);
    world
        .plan(&core(3))
        .warnings()
        .expect(&["may shrink", "could not read"]);
}

#[test]
fn under_managed_scaling_no_apply_touches_the_targets_until_they_are_edited() {
    let world = World::new();
    scale_automatically(&world, 2);
    grow_core(&world, 9, 0);

    let adoption = world.apply(&core(3));

    assert!(adoption.writes().is_empty());
    assert!(
        adoption
            .warnings()
            .iter()
            .all(|it| it.mentions("leaves its targets")),
        "{adoption}"
    );
    adoption.warnings().expect(&["keeps its 9 On-Demand"]);
    assert_eq!(
        world.state().attributes(FLEET)["provisioned_on_demand_capacity"],
        9
    );

    let edit = world.apply(&core(4));
    edit.warnings()
        .expect(&["overrides managed scaling", "9 On-Demand"]);
    assert_eq!(live(&world, "CORE")["TargetOnDemandCapacity"], 4);

    grow_core(&world, 11, 0);
    world.plan(&core(4)).assert_empty();

    call(
        &world,
        "RemoveManagedScalingPolicy",
        json!({"ClusterId": CLUSTER_ID}),
    );
    let plan = world.plan(&core(4));
    assert_eq!(plan.action(FLEET), Action::Update);
    assert_eq!(plan.before(FLEET)["target_on_demand_capacity"], 11);
}

#[test]
fn a_core_fleet_that_keeps_its_targets_need_not_write_them() {
    let world = World::new();
    let ignoring = block(
        "lifecycle",
        "ignore_changes = [target_on_demand_capacity, target_spot_capacity]",
    );
    let config = |more: &str| adopted("CORE", &format!("name = \"core\"\n{more}"));
    let import = import_block(FLEET, &import_id(&world, "CORE"));
    assert!(
        world
            .apply(&(import + &config(&ignoring)))
            .writes()
            .is_empty()
    );

    world
        .plan_error(&config(""))
        .errors()
        .expect(&["cannot be empty"]);

    // The type is known from the fleet, where the config leaves it out.
    let small = instance_type(
        "m5.xlarge",
        &block("ebs_config", "type = \"gp2\"\nsize = 4"),
    );
    let untyped = fleet(&format!("name = \"core\"\n{small}{ignoring}"));
    world
        .plan(&untyped)
        .warnings()
        .expect(&["CORE fleet has at least 5 GiB"]);

    end_cluster(&world);
    world.write("main.tf", config(&ignoring));
    world.destroy();
}

#[test]
fn a_master_fleet_of_three_is_adopted_and_never_resized() {
    let world = World::new();
    let master = json!({"InstanceFleetType": "MASTER", "TargetOnDemandCapacity": 3, "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}]});
    let started = call(
        &world,
        "RunJobFlow",
        json!({"Name": "ha", "Instances": {"InstanceFleets": [master], "KeepJobFlowAliveWhenNoSteps": true}}),
    );
    let config = |units: u32| {
        adopted("MASTER", &format!("target_on_demand_capacity = {units}"))
            .replace(CLUSTER_ID, started["JobFlowId"].as_str().unwrap())
    };
    let one_is_refused = || {
        world
            .plan_error(&config(1))
            .errors()
            .expect(&["has 3 On-Demand", "fixed for the life"]);
    };

    one_is_refused();
    assert!(world.apply(&config(3)).writes().is_empty());
    one_is_refused();
}
