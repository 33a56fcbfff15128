//! What changes in place, what is refused, and what EMR does not take.

use super::*;
use crate::harness::{Action, Cli};

fn with_type(body: &str) -> String {
    fleet(&format!(
        "target_spot_capacity = 2\n{}",
        instance_type("m5.xlarge", body)
    ))
}

fn memory(amount: &str) -> String {
    block(
        "configurations",
        &format!(
            "classification = \"spark-defaults\"\nproperties = {{ \"spark.executor.memory\" = \"{amount}\" }}"
        ),
    )
}

fn short_volume(volume_type: &str, size: u32) -> String {
    block(
        "ebs_config",
        &format!("type = \"{volume_type}\"\nsize = {size}"),
    )
}

#[test]
fn one_written_target_is_sent_with_the_other_and_nothing_else() {
    for cli in Cli::ALL {
        let world = World::with_cli(cli);
        world.apply(&fleet(&spot(2)));

        let resized = world.apply(&fleet(&spot(5)));

        let expected = json!({"InstanceFleetId": world.state().id(FLEET), "TargetOnDemandCapacity": 0, "TargetSpotCapacity": 5});
        assert_eq!(resized.body(MODIFY)["InstanceFleet"], expected);
        assert_eq!(
            world.state().attributes(FLEET)["provisioned_spot_capacity"],
            5
        );
    }
}

#[test]
fn types_bids_and_volumes_change_in_place_without_targets() {
    let world = World::new();
    world.apply(&with_type(&short_volume("gp3", 40)));

    let edited = format!("bid_price = \"0.3\"\n{}", short_volume("gp3", 80));
    let types = instance_type("m5.xlarge", &edited) + &instance_type("r6i.xlarge", &memory("8g"));
    let plan = world.plan(&fleet(&format!("target_spot_capacity = 2\n{types}")));
    assert_eq!(plan.action(FLEET), Action::Update);
    assert!(plan.warnings().is_empty());
    let applied = plan.apply();
    assert_eq!(applied.write_operations(), [MODIFY]);
    assert_eq!(
        applied.body(MODIFY)["InstanceFleet"].get("TargetSpotCapacity"),
        None
    );
    let changed = live_type(&world, "m5.xlarge");
    assert_eq!(changed["BidPrice"], "0.3");
    assert_eq!(
        changed["EbsBlockDevices"][0]["VolumeSpecification"]["SizeInGB"],
        80
    );

    world.apply(&with_type(""));
    let reset = live_type(&world, "m5.xlarge");
    assert_eq!(reset["BidPriceAsPercentageOfOnDemandPrice"], 100.0);
    assert_eq!(
        reset["EbsBlockDevices"][1]["VolumeSpecification"]["SizeInGB"],
        32
    );
}

#[test]
fn a_change_of_configurations_warns_of_the_restart_and_removal_clears_them() {
    let world = World::new();
    world.apply(&with_type(&memory("4g")));

    let plan = world.plan(&with_type(&memory("8g")));
    plan.warnings().expect(&[
        "will restart fleet",
        "instance_type_configs.configurations",
        "node by node",
    ]);
    plan.apply();
    let applied = &live_type(&world, "m5.xlarge")["Configurations"][0];
    assert_eq!(applied["Properties"]["spark.executor.memory"], "8g");

    world
        .apply(&with_type(""))
        .warnings()
        .expect(&["will restart fleet"]);
    assert_eq!(live_type(&world, "m5.xlarge")["Configurations"], json!([]));
}

#[test]
fn a_reconfiguration_that_emr_rolls_back_fails_and_state_keeps_the_truth() {
    let world = World::new();
    world.apply(&with_type(&memory("4g")));
    control(&world, |controls| controls.fail_reconfigurations = true);

    let failed = world.apply_error(&with_type(&memory("8g")));

    failed
        .errors()
        .expect(&["rolled it back", "reconfiguration failed"]);
    assert!(world.state().attributes(FLEET).to_string().contains("4g"));
    world.plan(&with_type(&memory("4g"))).assert_empty();
}

#[test]
fn a_volume_change_that_emr_silently_ignores_fails() {
    let world = World::new();
    world.apply(&with_type(&short_volume("gp2", 40)));

    let failed = world.apply_error(&with_type(&short_volume("gp3", 40)));

    failed
        .errors()
        .expect(&["instance_type_configs", "ignored the change"]);
    assert!(world.state().attributes(FLEET).to_string().contains("gp2"));
}

#[test]
fn resize_specifications_change_in_place_and_removing_them_says_that_they_stay() {
    let resize = |body: &str| {
        fleet(&(spot(2) + &block("resize_specifications.spot_resize_specification", body)))
    };
    let world = World::new();
    let live_resize =
        || live(&world, "TASK")["ResizeSpecifications"]["SpotResizeSpecification"].take();
    world.apply(&fleet(&spot(2)));

    for strategy in ["price-capacity-optimized", "diversified"] {
        world.apply(&resize(&format!("allocation_strategy = \"{strategy}\"")));
        assert_eq!(live_resize(), json!({"AllocationStrategy": strategy}));
    }
    world.apply(&resize("timeout_duration_minutes = 15"));
    assert_eq!(
        live_resize(),
        json!({"AllocationStrategy": "price-capacity-optimized", "TimeoutDurationMinutes": 15})
    );

    let removed = world.apply(&fleet("target_spot_capacity = 2"));
    for block in ["resize_specifications", "instance_type_configs"] {
        removed.warnings().expect(&[&format!("keeps its {block}")]);
    }
    assert!(removed.writes().is_empty());

    let other_market = block(
        "resize_specifications.on_demand_resize_specification",
        "timeout_duration_minutes = 20",
    );
    world.apply(&fleet(&(spot(2) + &other_market)));
    assert_eq!(live_resize()["TimeoutDurationMinutes"], 15);
}

#[test]
fn no_change_relies_on_what_emr_does_with_a_member_that_is_left_out() {
    let config = |units: u32, settings: &str, strategy: &str| {
        let resize = block(
            "resize_specifications.spot_resize_specification",
            &format!("timeout_duration_minutes = 15\n{strategy}"),
        );
        let types = instance_type("m5.xlarge", settings);
        fleet(&format!("target_spot_capacity = {units}\n{types}{resize}"))
    };
    let world = World::new();
    let settings = "weighted_capacity = 2\nbid_price = \"0.3\"";
    let diversified = "allocation_strategy = \"diversified\"";
    world
        .try_apply(&config(2, settings, diversified))
        .succeeded();
    let sent = |config: String| world.apply(&config).body(MODIFY)["InstanceFleet"].take();
    let resize = |strategy: &str| json!({"SpotResizeSpecification": {"AllocationStrategy": strategy, "TimeoutDurationMinutes": 15}});

    let resized = sent(config(4, settings, diversified));
    assert_eq!(resized["ResizeSpecifications"], resize("diversified"));

    let reset = sent(config(4, "", ""));
    assert_eq!(
        reset["ResizeSpecifications"],
        resize("price-capacity-optimized")
    );
    assert_eq!(
        reset["InstanceTypeConfigs"],
        json!([{"InstanceType": "m5.xlarge", "WeightedCapacity": 1, "BidPriceAsPercentageOfOnDemandPrice": 100.0, "EbsConfiguration": {
            "EbsBlockDeviceConfigs": [{"VolumeSpecification": {"VolumeType": "gp2", "SizeInGB": 32}, "VolumesPerInstance": 2}],
            "EbsOptimized": false,
        }}])
    );
}

#[test]
fn a_change_that_emr_cannot_make_is_refused_at_plan_with_a_way_out() {
    let body = |name: &str, strategy: &str| {
        format!("name = \"{name}\"\n{}{}", spot(2), spot_launch(strategy))
    };
    let world = World::new();
    world.apply(&fleet(&body("old", "diversified")));

    let edited = body("new", "lowest-price");
    let errors = world
        .plan_error(&fleet(&format!("instance_fleet_type = \"CORE\"\n{edited}")))
        .errors();
    errors.expect(&["cannot change the name", "ignore_changes"]);
    errors.expect(&[
        "cannot change the launch_specifications",
        "resize_specifications",
    ]);
    errors.expect(&["instance_fleet_type", "a resource of its own"]);

    let ignoring = block(
        "lifecycle",
        "ignore_changes = [name, launch_specifications]",
    );
    world
        .plan(&fleet(&(edited.clone() + &ignoring)))
        .assert_empty();

    assert!(
        errors
            .iter()
            .all(|error| error.mentions("destroy -refresh=false"))
    );
    let destroyed = world.step(
        &fleet(&edited),
        &["destroy", "-auto-approve", "-refresh=false"],
    );
    assert_eq!(destroyed.succeeded().write_operations(), [MODIFY]);
}

#[test]
fn a_name_that_is_unknown_at_plan_never_drains_the_fleet() {
    let named = |name: &str| {
        let source = format!("resource \"terraform_data\" \"name\" {{\ninput = \"{name}\"\n}}\n");
        source + &fleet(&format!("name = terraform_data.name.output\n{}", spot(2)))
    };
    let world = World::new();
    world.apply(&named("old"));

    let failed = world.apply_error(&named("new"));

    failed.errors().expect(&["cannot change the name"]);
    assert!(failed.writes().is_empty());
}

#[test]
fn another_cluster_is_another_fleet_with_any_name() {
    let world = World::new();
    add_cluster(&world, "j-IRELAND", "eu-west-1");
    world.apply(&fleet(&format!("name = \"old\"\n{}", spot(2))));

    let plan = world.plan(&fleet_on(
        "task",
        "j-IRELAND",
        &format!("name = \"new\"\nregion = \"eu-west-1\"\n{}", spot(2)),
    ));

    assert_eq!(plan.replace_paths(FLEET), ["cluster_id", "region"]);
    plan.warnings()
        .expect(&["will replace fleet", "scaled to zero"]);
    assert_eq!(plan.apply().write_operations(), [MODIFY, ADD]);
}

#[test]
fn managed_scaling_is_not_undone_under_ignore_changes() {
    let config = |body: &str| {
        fleet(&(body.to_owned() + &block("lifecycle", "ignore_changes = [target_spot_capacity]")))
    };
    let world = World::new();
    world.apply(&config(&spot(2)));
    scale_automatically(&world, 9);

    let retyped = spot(2).replace("m5", "m6i");
    let sent = world.apply(&config(&retyped)).body(MODIFY);
    assert_eq!(sent["InstanceFleet"].get("TargetSpotCapacity"), None);

    // Between plan and apply, too.
    let plan = world.plan(&config(&format!(
        "target_on_demand_capacity = 1\n{retyped}"
    )));
    scale_automatically(&world, 12);
    assert_eq!(
        plan.apply().body(MODIFY)["InstanceFleet"]["TargetSpotCapacity"],
        12
    );

    world
        .destroy()
        .warnings()
        .expect(&["Managed scaling may grow"]);
}

#[test]
fn types_volumes_and_settings_that_are_unknown_at_plan_change_in_place() {
    let config = |name: &str, size: u32| {
        let source = format!(
            "resource \"terraform_data\" \"from\" {{\ninput = {{ name = \"{name}\", size = {size} }}\n}}\n"
        );
        let sized = block(
            "ebs_config",
            "type = \"gp3\"\nsize = terraform_data.from.output.size",
        ) + &memory("${terraform_data.from.output.size}m");
        let types = instance_type("m5.xlarge", &sized)
            + &instance_type("${terraform_data.from.output.name}", "");
        source + &fleet(&format!("target_spot_capacity = 2\n{types}"))
    };
    let world = World::new();
    world.apply(&config("c5.xlarge", 500));

    let applied = world.apply(&config("c6i.xlarge", 600));

    applied.warnings().expect(&["may restart fleet"]);
    assert_eq!(applied.write_operations(), [MODIFY]);
    assert_eq!(
        live_type(&world, "m5.xlarge")["EbsBlockDevices"][0]["VolumeSpecification"]["SizeInGB"],
        600
    );
}

#[test]
fn a_sensitive_setting_shows_in_no_plan_or_warning() {
    let config = |text: &str| with_type(&memory(&format!("${{sensitive(\"{text}\")}}")));
    let world = World::new();
    world.try_apply(&config("hidden-one")).succeeded();

    for flag in ["-refresh=true", "-destroy", &format!("-replace={FLEET}")] {
        let plan = world.plan_with(&config("hidden-two"), &[flag]);
        let shown = plan.text() + &format!("{:?}", plan.warnings());
        assert!(
            shown.contains("sensitive") && !shown.contains("hidden-"),
            "{shown}"
        );
    }
}
