//! EMR reads back in another shape than was written. None of that is a change; real drift is.

use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;
use crate::harness::Action;

const GP2_32: &str = "volume_type = \"gp2\"\nsize_in_gb = 32";

fn two_units(body: &str) -> String {
    fleet(&format!("target_spot_capacity = 2\n{body}"))
}

fn setting(classification: &str, attribute: &str) -> String {
    block(
        "configurations",
        &format!("classification = \"{classification}\"\n{attribute} = {{ key = \"value\" }}"),
    )
}

#[test]
fn what_emr_fills_in_is_no_change_whether_or_not_it_is_written() {
    let names = ["m4.large", "m5.2xlarge", "m5.12xlarge", "r5d.xlarge"];
    let others = names.map(|name| instance_type(name, "")).concat();
    let resize = |strategy: &str| {
        block(
            "resize_specifications.spot_resize_specification",
            &format!("timeout_duration_minutes = 9\n{strategy}"),
        )
    };
    let world = World::new();
    world.apply(&two_units(
        &(instance_type("m5.xlarge", "") + &others + &resize("")),
    ));

    let filled_in = live_type(&world, "m5.12xlarge");
    assert_eq!(
        filled_in["EbsBlockDevices"][3]["VolumeSpecification"]["SizeInGB"],
        192
    );
    assert_eq!(filled_in["BidPriceAsPercentageOfOnDemandPrice"], 100.0);
    assert_eq!(filled_in["EbsOptimized"], false);
    let state = world.state().attributes(FLEET);
    assert_eq!(state["target_on_demand_capacity"], 0);
    assert_eq!(state["instance_fleet_id"], state["id"]);
    assert_eq!(
        state["instance_type_configs"][0]["ebs_configuration"],
        json!([])
    );

    let ebs = volumes(GP2_32, 2).replace(
        "ebs_configuration {",
        "ebs_configuration {\nebs_optimized = false",
    );
    let defaults =
        format!("weighted_capacity = 1\nbid_price_as_percentage_of_on_demand_price = 100\n{ebs}");
    let spelled_out = instance_type("m5.xlarge", &defaults)
        + &others
        + &resize("allocation_strategy = \"price-capacity-optimized\"");
    assert_eq!(
        world.apply(&two_units(&spelled_out)).write_operations(),
        [""; 0]
    );
}

#[test]
fn order_grouping_and_spelling_mean_nothing() {
    let group = |size: u32, count: u32| {
        let volume = block(
            "volume_specification",
            &format!("volume_type = \"gp3\"\nsize_in_gb = {size}"),
        );
        block(
            "ebs_block_device_configs",
            &format!("volumes_per_instance = {count}\n{volume}"),
        )
    };
    let short = |size: u32, count: u32| {
        block(
            "ebs_config",
            &format!("type = \"gp3\"\nsize = {size}\nvolumes_per_instance = {count}"),
        )
    };
    let first = format!(
        "bid_price = \"0.50\"\n{}{}{}",
        block(
            "ebs_configuration",
            &(group(50, 1) + &group(80, 1) + &group(50, 1))
        ),
        setting("core-site", "configuration_properties"),
        setting("yarn-site", "configuration_properties"),
    );
    let second = format!(
        "bid_price = \"0.5\"\n{}{}{}{}",
        short(80, 1),
        short(50, 2),
        setting("yarn-site", "properties"),
        setting("core-site", "properties"),
    );
    let world = World::new();
    world.apply(&two_units(&instance_type("m5.xlarge", &first)));
    assert_eq!(
        live_type(&world, "m5.xlarge")["EbsBlockDevices"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    let respelled = world.apply(&two_units(&instance_type("m5.xlarge", &second)));
    assert_eq!(respelled.write_operations(), [""; 0]);
    assert!(respelled.warnings().is_empty());
}

#[test]
fn a_strategy_that_reads_back_in_capitals_is_folded() {
    let world = World::new();
    let config = fleet(&(spot(2) + &spot_launch("price-capacity-optimized")));
    world.apply(&config);
    let launch = &live(&world, "TASK")["LaunchSpecifications"]["SpotSpecification"];
    assert_eq!(launch["AllocationStrategy"], "PRICE_CAPACITY_OPTIMIZED");

    world.forget_state();
    world.import(&config, FLEET, &import_id(&world, "TASK"));
    world.plan(&config).assert_empty();
}

#[test]
fn zeros_written_for_the_official_provider_are_neither_refused_nor_sent() {
    let priced = "bid_price = \"0.2\"\nbid_price_as_percentage_of_on_demand_price = 0";
    let blank = format!(
        "bid_price = \"\"\n{}",
        block("ebs_config", "type = \"gp3\"\nsize = 40\niops = 0")
    );
    let launch = spot_launch("diversified").replace(
        "timeout_action",
        "block_duration_minutes = 0\ntimeout_action",
    );
    let body = format!(
        "name = \"\"\n{}{}{launch}",
        instance_type("m5.xlarge", priced),
        instance_type("c5.xlarge", &blank)
    );

    let applied = World::new().apply(&two_units(&body));

    assert!(applied.warnings().is_empty());
    let sent = applied.body(ADD).to_string();
    assert!(
        sent.contains(r#"{"InstanceType":"m5.xlarge","BidPrice":"0.2"}"#),
        "{sent}"
    );
    for member in [
        "Name",
        "Percentage",
        "Iops",
        "BlockDuration",
        r#""BidPrice":"""#,
    ] {
        assert!(!sent.contains(member), "{member} in {sent}");
    }
}

#[test]
fn drift_shows_in_written_and_unwritten_settings_and_is_put_right() {
    let written =
        block("ebs_config", "type = \"gp3\"\nsize = 40") + &setting("core-site", "properties");
    let config =
        two_units(&(instance_type("m5.xlarge", &written) + &instance_type("c5.xlarge", "")));
    let world = World::new();
    world.apply(&config);
    let original = live(&world, "TASK");

    let drifted = |name: &str| {
        json!({
            "InstanceType": name,
            "BidPrice": "1",
            "EbsConfiguration": {"EbsBlockDeviceConfigs": [{"VolumeSpecification": {"VolumeType": "st1", "SizeInGB": 500}}]},
            "Configurations": [{"Classification": "core-site", "Properties": {"key": "other"}}],
        })
    };
    let change = json!({"InstanceFleetId": original["Id"], "InstanceTypeConfigs": [drifted("m5.xlarge"), drifted("c5.xlarge")]});
    call(
        &world,
        MODIFY,
        json!({"ClusterId": CLUSTER_ID, "InstanceFleet": change}),
    );

    let plan = world.plan(&config);
    assert_eq!(plan.action(FLEET), Action::Update);
    let before = plan.before(FLEET).to_string();
    assert!(
        before.contains(r#""size":500"#) && before.contains(r#""size_in_gb":500"#),
        "{before}"
    );
    plan.apply();
    assert_eq!(
        live(&world, "TASK")["InstanceTypeSpecifications"],
        original["InstanceTypeSpecifications"]
    );
}

#[test]
fn the_speeds_of_every_gp3_volume_are_no_change_after_an_import() {
    let world = World::new();
    let gp3 = json!({"VolumeType": "gp3", "SizeInGB": 40, "Iops": 3000, "Throughput": 125});
    let ebs = json!({"EbsBlockDeviceConfigs": [{"VolumeSpecification": gp3}]});
    let types = ["m5.xlarge", "c5.xlarge"]
        .map(|name| json!({"InstanceType": name, "EbsConfiguration": ebs}));
    add_foreign_fleet(
        &world,
        json!({"TargetSpotCapacity": 2, "InstanceTypeConfigs": types}),
    );
    let volume = |speed: &str| block("ebs_config", &format!("type = \"gp3\"\nsize = 40\n{speed}"));
    let body = instance_type("m5.xlarge", &volume(""))
        + &instance_type("c5.xlarge", &volume("iops = 3000"));

    let imported =
        world.apply(&(import_block(FLEET, &import_id(&world, "TASK")) + &two_units(&body)));

    assert_eq!(imported.write_operations(), [""; 0]);
}

#[test]
fn a_reply_without_its_zeros_and_empty_members_is_no_change() {
    let world = World::new();
    let plain = block("ebs_configuration", "ebs_optimized = false");
    let config = two_units(&instance_type("r5d.xlarge", &plain));
    world.try_apply(&config).succeeded();
    let terse = json!({
        "Id": world.state().id(FLEET),
        "InstanceFleetType": "TASK",
        "Status": {"State": "RUNNING"},
        "TargetSpotCapacity": 2,
        "InstanceTypeSpecifications": [{"InstanceType": "r5d.xlarge"}],
    });
    let listed = Reply::ok(json!({"InstanceFleets": [terse]}));
    world
        .sandbox
        .inject(When::operation(LIST), Fault::Reply(listed));

    world.plan(&config).assert_empty();
}

#[test]
fn states_words_and_members_that_are_new_to_us_are_no_change() {
    let resize = block(
        "resize_specifications.spot_resize_specification",
        "timeout_duration_minutes = 9",
    );
    let config = |units| fleet(&(spot(units) + &spot_launch("diversified") + &resize));
    let world = World::new();
    control(&world, |controls| {
        controls.new_members = vec!["Patience".into()]
    });
    world.try_apply(&config(2)).succeeded();
    let mut newer = live(&world, "TASK");
    newer["Status"]["State"] = json!("DOZING");
    newer["Mood"] = json!({"Calm": true});
    newer["LaunchSpecifications"]["SpotSpecification"]["TimeoutAction"] = json!("KEEP_TRYING");
    newer["InstanceTypeSpecifications"][0]["EbsBlockDevices"][0]["Slot"] = json!(4);
    let spot_resize =
        json!({"AllocationStrategy": "greenest", "TimeoutDurationMinutes": 9, "Patience": 3});
    newer["ResizeSpecifications"]["SpotResizeSpecification"] = spot_resize.clone();
    let listed = Reply::ok(json!({"InstanceFleets": [newer]}));
    world
        .sandbox
        .inject(When::operation(LIST).always(), Fault::Reply(listed));

    world.plan(&config(2)).assert_empty();

    // The sandbox does not know that strategy either, so only the request counts.
    let sent = world.try_apply(&config(3)).body(MODIFY);
    assert_eq!(
        sent["InstanceFleet"]["ResizeSpecifications"]["SpotResizeSpecification"],
        spot_resize
    );
}

#[test]
fn a_core_or_master_fleet_that_is_listed_without_targets_is_not_read_as_empty() {
    let world = World::new();
    let launch = json!({"SpotSpecification": {"TimeoutDurationMinutes": 45, "TimeoutAction": "TERMINATE_CLUSTER"}});
    let terse = |kind: &str, on_demand: u32, spot: u32| {
        json!({
            "Id": live(&world, kind)["Id"],
            "InstanceFleetType": kind,
            "Status": {"State": "RUNNING", "StateChangeReason": {"Message": ""}},
            "ProvisionedOnDemandCapacity": on_demand,
            "ProvisionedSpotCapacity": spot,
            "LaunchSpecifications": launch,
            "InstanceTypeSpecifications": [{"InstanceType": "c3.2xlarge", "BidPrice": "0.7", "WeightedCapacity": 1}],
        })
    };
    let listed = Reply::ok(json!({"InstanceFleets": [terse("CORE", 3, 5), terse("MASTER", 0, 1)]}));
    world
        .sandbox
        .inject(When::operation(LIST).always(), Fault::Reply(listed));
    let address = |kind: &str| format!("emr_instance_fleet.{kind}");
    let imports =
        ["CORE", "MASTER"].map(|kind| import_block(&address(kind), &import_id(&world, kind)));
    world.plan_with(&imports.concat(), &["-generate-config-out=generated.tf"]);

    let applied = world.apply(&imports.concat());

    assert!(
        applied.actions().is_empty() && applied.warnings().is_empty(),
        "{applied}"
    );
    let core = world.state().attributes(&address("CORE"));
    assert_eq!(
        [
            &core["target_on_demand_capacity"],
            &core["target_spot_capacity"]
        ],
        [3, 5]
    );
}
