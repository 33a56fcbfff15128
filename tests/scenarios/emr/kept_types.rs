//! A change sends every instance type, and must leave the ones that it does not edit as they are.

use super::*;
use crate::harness::{Action, Step};

fn of_types(types: &[(&str, &str)]) -> String {
    let blocks = types.iter().map(|(name, body)| instance_type(name, body));
    fleet(&format!(
        "target_spot_capacity = 2\n{}",
        blocks.collect::<String>()
    ))
}

fn attached(volume: Value, count: u32) -> Value {
    json!({"EbsBlockDeviceConfigs": [{"VolumeSpecification": volume, "VolumesPerInstance": count}]})
}

fn set_default_volumes(world: &World, gibibytes: u32, count: usize) {
    let volume =
        json!({"VolumeType": "gp3", "SizeInGB": gibibytes, "Iops": 3000, "Throughput": 125});
    control(world, |controls| {
        controls.default_volumes = Some(vec![volume; count])
    });
}

fn sizes(world: &World, name: &str) -> Vec<Value> {
    let kind = live_type(world, name);
    let devices = kind["EbsBlockDevices"].as_array().unwrap().iter();
    devices
        .map(|device| device["VolumeSpecification"]["SizeInGB"].clone())
        .collect()
}

fn sent_with(step: &Step, member: &str) -> Vec<Value> {
    let body = step.body(MODIFY);
    let types = body["InstanceFleet"]["InstanceTypeConfigs"]
        .as_array()
        .unwrap()
        .iter();
    types
        .filter(|kind| kind.get(member).is_some())
        .map(|kind| kind["InstanceType"].clone())
        .collect()
}

#[test]
fn a_new_type_leaves_the_others_what_the_config_does_not_or_cannot_say() {
    let world = World::new();
    control(&world, |controls| {
        controls.new_members = vec!["Tenancy".into(), "Zoned".into()]
    });
    let zoned = |size: u32| json!({"VolumeType": "gp3", "SizeInGB": size, "Zoned": true});
    let types = json!([
        {"InstanceType": "r5.xlarge", "EbsConfiguration": {"EbsOptimized": true}, "Tenancy": "host"},
        {"InstanceType": "r5.4xlarge", "EbsConfiguration": attached(zoned(32), 1)},
        {"InstanceType": "c5.large", "EbsConfiguration": attached(zoned(70), 2)},
    ]);
    add_foreign_fleet(
        &world,
        json!({"TargetSpotCapacity": 2, "InstanceTypeConfigs": types}),
    );
    let written = block(
        "ebs_config",
        "type = \"gp3\"\nsize = 70\nvolumes_per_instance = 2",
    );
    let all = [
        ("r5.xlarge", ""),
        ("r5.4xlarge", ""),
        ("c5.large", &written),
        ("m6i.large", ""),
    ];
    let kept = || Vec::from_iter(all[..3].iter().map(|(name, _)| live_type(&world, name)));
    let before = kept();
    let import = import_block(FLEET, &import_id(&world, "TASK"));
    let imported = world.apply(&(import + &of_types(&all[..3])));
    assert!(imported.writes().is_empty());
    imported.warnings().expect(&["does not serve", "Tenancy"]);

    world.apply(&of_types(&all));

    assert_eq!(kept(), before);
}

#[test]
fn an_imported_optimization_outlasts_a_first_edit_and_ends_once_written_and_removed() {
    let world = World::new();
    let types = json!([{"InstanceType": "r5.xlarge", "EbsConfiguration": {"EbsOptimized": true}}]);
    add_foreign_fleet(
        &world,
        json!({"TargetSpotCapacity": 2, "InstanceTypeConfigs": types}),
    );
    let with = |body: &str| of_types(&[("r5.xlarge", body), ("m6i.large", "")]);
    let is_optimized = || live_type(&world, "r5.xlarge")["EbsOptimized"] == true;
    world.import(&with(""), FLEET, &import_id(&world, "TASK"));
    world
        .step(&with(""), &["apply", "-refresh-only", "-auto-approve"])
        .succeeded();

    assert_eq!(world.apply(&with("")).write_operations(), [MODIFY]);
    assert!(is_optimized());

    let written = with(&block("ebs_configuration", "ebs_optimized = true"));
    assert!(world.try_apply(&written).succeeded().writes().is_empty());
    world.apply(&with(""));
    assert!(!is_optimized());
}

#[test]
fn only_new_types_and_edited_settings_are_sent_with_configurations() {
    let cores = |count: u32| {
        block(
            "configurations",
            &format!("classification = \"yarn-site\"\nproperties = {{ cores = \"{count}\" }}"),
        )
    };
    let (four, six) = (cores(4), cores(6));
    let world = World::new();
    world
        .try_apply(&of_types(&[("m5.large", &four), ("c5.large", &four)]))
        .succeeded();

    let added = world.apply(&of_types(&[
        ("m5.large", &four),
        ("c5.large", &four),
        ("r5.large", &four),
    ]));
    assert_eq!(sent_with(&added, "Configurations"), ["r5.large"]);
    assert!(added.warnings().is_empty());

    let edited = world.apply(&of_types(&[
        ("m5.large", &four),
        ("c5.large", &six),
        ("r5.large", &four),
    ]));
    assert_eq!(sent_with(&edited, "Configurations"), ["c5.large"]);

    world.destroy();
    let adopted = world.apply(&of_types(&[("m5.large", &six), ("c5.large", &six)]));
    assert_eq!(sent_with(&adopted, "Configurations"), ["m5.large"]);
}

#[test]
fn the_volumes_that_emr_gave_are_the_default_whatever_they_are() {
    let world = World::new();
    let (one, two) = (
        [("m7i.48xlarge", "")],
        [("m7i.48xlarge", ""), ("m7i.large", "")],
    );
    set_default_volumes(&world, 200, 5);
    world.apply(&of_types(&one));

    set_default_volumes(&world, 48, 3);
    world.apply(&of_types(&two));
    assert_eq!(sizes(&world, "m7i.48xlarge"), [200; 5]);
    assert_eq!(sizes(&world, "m7i.large"), [48; 3]);

    // Even volumes that are in AWS's table are drift now.
    let volume = |size: u32| json!({"VolumeType": "gp3", "SizeInGB": size});
    let types = json!([
        {"InstanceType": "m7i.48xlarge", "EbsConfiguration": attached(volume(200), 5)},
        {"InstanceType": "m7i.large", "EbsConfiguration": attached(volume(32), 1)},
    ]);
    modify(&world, "TASK", json!({"InstanceTypeConfigs": types}));
    set_default_volumes(&world, 56, 2);
    let plan = world.plan(&of_types(&two));
    assert_eq!(plan.action(FLEET), Action::Update);
    plan.apply();
    assert_eq!(sizes(&world, "m7i.48xlarge"), [200; 5]);
    assert_eq!(sizes(&world, "m7i.large"), [56; 2]);
}

#[test]
fn an_import_goes_by_the_table_and_one_apply_learns_a_default_beyond_it() {
    let world = World::new();
    set_default_volumes(&world, 32, 2);
    let types = json!([{"InstanceType": "m6a.xlarge"}, {"InstanceType": "m6a.32xlarge"}]);
    add_foreign_fleet(
        &world,
        json!({"TargetSpotCapacity": 2, "InstanceTypeConfigs": types}),
    );
    let config = of_types(&[("m6a.xlarge", ""), ("m6a.32xlarge", "")]);

    let plan = world.plan(&(import_block(FLEET, &import_id(&world, "TASK")) + &config));

    assert_eq!(plan.before(FLEET).to_string().matches("gp3").count(), 1);
    plan.apply().warnings().expect(&["same volumes as before"]);
}
