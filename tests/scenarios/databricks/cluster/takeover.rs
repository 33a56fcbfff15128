//! What the official provider's plans hide is no change at a takeover.

use super::adoption::official_state;
use super::*;
use crate::harness::Action;

const PREVIEW: &str = "spark.databricks.delta.preview.enabled";
const PROFILE: &str = "arn:aws:iam::123456789012:instance-profile/reader";

/// Makes each cluster with these settings, and official state that holds them.
fn take_over<const N: usize>(world: &World, clusters: [(&str, Value); N]) -> [String; N] {
    let mut states = Vec::new();
    let ids = clusters.map(|(name, mut settings)| {
        settings["node_type_id"] = "i3.xlarge".into();
        settings["num_workers"] = 0.into();
        settings["autotermination_minutes"] = 60.into();
        let id = world.create(name, settings.clone());
        let mut state = official_state(Cli::Terraform, name, &id, settings);
        state["provider"] = "provider[\"terraform.local/local/sparkfleet\"]".into();
        states.push(state);
        id
    });
    world.seed_state(states.into());
    ids
}

fn save_a_refresh(world: &World, config: &str) {
    let flags = ["apply", "-auto-approve", "-refresh-only"];
    world.step(config, &flags).succeeded();
}

#[test]
fn a_picked_placement_plans_empty_and_outlasts_edits_until_it_is_written() {
    for omits_spec in [false, true] {
        let world = workspace();
        world.set_quirks(|quirks| quirks.omits_spec = omits_spec);
        let placement = json!({"zone_id": "us-east-1b", "first_on_demand": 1});
        take_over(&world, [("etl", json!({"aws_attributes": placement}))]);

        world.plan(&etl("")).assert_empty();

        for config in [renamed(&etl("")), etl("")] {
            assert_eq!(
                world.apply(&config).body("clusters/edit")["aws_attributes"],
                placement
            );
        }
        assert_no_writes(&world.apply(&etl("aws_attributes { zone_id = \"us-east-1b\" }")));
        let edit = world.apply(&etl("")).body("clusters/edit");
        assert_eq!(edit["aws_attributes"], json!({"first_on_demand": 1}));
    }
}

#[test]
fn an_unwritten_value_is_kept_and_a_written_one_can_be_removed_later() {
    let world = workspace();
    let settings = json!({
        "data_security_mode": "LEGACY_TABLE_ACL",
        "aws_attributes": {"availability": "ON_DEMAND", "instance_profile_arn": PROFILE},
    });
    let [unwritten, written] = take_over(
        &world,
        [
            ("unwritten", settings.clone()),
            ("written", settings.clone()),
        ],
    );
    let body = format!(
        "data_security_mode = \"LEGACY_TABLE_ACL\"
         aws_attributes {{\navailability = \"ON_DEMAND\"\ninstance_profile_arn = {PROFILE:?}\n}}"
    );

    let config = cluster("unwritten", "") + &cluster("written", &body);
    save_a_refresh(&world, &config);
    let apply = world.apply(&config);
    assert_no_writes(&apply);
    assert_no_restart_warning(&apply);
    apply.warnings().expect(&[
        "keeps what the config lacks",
        "aws_attributes.instance_profile_arn",
    ]);

    let apply = world.apply(&(renamed(&cluster("unwritten", "")) + &cluster("written", "")));
    for field in ["data_security_mode", "aws_attributes"] {
        assert_eq!(edit_of(&apply, &unwritten)[field], settings[field]);
        assert_eq!(edit_of(&apply, &written).get(field), None);
    }
}

#[test]
fn the_delta_preview_key_is_no_change_on_either_side_and_goes_with_the_next_edit() {
    let world = workspace();
    world.set_quirks(|quirks| quirks.omits_delta_preview = true);
    let [lacks, has] = take_over(
        &world,
        [
            ("lacks", json!({})),
            ("has", json!({"spark_conf": {PREVIEW: "false"}})),
        ],
    );
    let config = cluster(
        "lacks",
        &format!("spark_conf = {{ {PREVIEW:?} = \"true\" }}"),
    ) + &cluster("has", "");

    let apply = world.apply(&config);
    assert_no_writes(&apply);
    assert_no_restart_warning(&apply);

    let apply = world.apply(&renamed(&config));
    assert_eq!(edit_of(&apply, &lacks)["spark_conf"][PREVIEW], "true");
    assert_eq!(edit_of(&apply, &has)["spark_conf"][PREVIEW], "false");

    let apply = world.apply(&renamed(&(cluster("lacks", "") + &cluster("has", ""))));
    assert_eq!(edit_of(&apply, &lacks).get("spark_conf"), None);
}

#[test]
fn the_workspace_in_official_state_is_still_asked_once_it_has_left_state() {
    let world = workspace();
    take_over(&world, [("etl", json!({}))]);
    world.apply(&etl(""));

    let apply = world.apply(&etl("num_workers = 1"));

    assert_eq!(world.state().attributes(ETL)["provider_config"], json!([]));
    assert_eq!(apply.write_operations(), ["clusters/resize"]);
    for exchange in apply.requests() {
        assert_eq!(
            exchange.request.header("x-databricks-workspace-id"),
            Some("1234567890")
        );
    }
}

#[test]
fn what_the_official_plan_would_show_is_still_a_change() {
    let world = workspace();
    take_over(
        &world,
        [(
            "etl",
            json!({"aws_attributes": {"zone_id": "us-east-1b"}, "spark_conf": {"spark.speculation": "true"}}),
        )],
    );

    let plan = world.plan(&etl("aws_attributes { zone_id = \"us-east-1a\" }"));

    plan.warnings().expect(&[
        "will restart",
        "Because of: aws_attributes.zone_id, spark_conf.",
    ]);
}

#[test]
fn disks_and_a_driver_that_the_config_lacks_plan_empty_and_outlast_edits_until_written() {
    let world = workspace();
    let settings = json!({
        "enable_elastic_disk": true,
        "enable_local_disk_encryption": true,
        "driver_node_type_id": "m5.large",
    });
    let body = "enable_elastic_disk = true
        enable_local_disk_encryption = true
        driver_node_type_id = \"m5.large\"";
    let [unwritten, written] = take_over(
        &world,
        [
            ("unwritten", settings.clone()),
            ("written", settings.clone()),
        ],
    );
    let config =
        |first: &str, second: &str| cluster("unwritten", first) + &cluster("written", second);

    save_a_refresh(&world, &config("", body));
    let apply = world.apply(&config("", body));
    assert_no_writes(&apply);
    assert_eq!(
        apply.actions(),
        [(address("written"), Action::Update)].into()
    );

    let apply = world.apply(&renamed(&config("", "")));
    for (field, value) in settings.as_object().unwrap() {
        assert_eq!(edit_of(&apply, &unwritten).get(field), Some(value));
        assert_eq!(edit_of(&apply, &written).get(field), None);
    }

    assert_no_writes(&world.apply(&renamed(&config(body, ""))));
    let edit = world.apply(&renamed(&config("", ""))).body("clusters/edit");
    assert_eq!(edit.get("driver_node_type_id"), None);
}

#[test]
fn a_drivers_own_pool_is_kept_until_the_cluster_leaves_its_pools() {
    let world = workspace();
    let [workers, driver] = ["workers", "driver"].map(|name| {
        let pool = json!({"instance_pool_name": name, "node_type_id": "m5.large"});
        world.sandbox.databricks("instance-pools/create", pool)["instance_pool_id"].take()
    });
    let settings = json!({
        "instance_pool_id": workers, "driver_instance_pool_id": driver,
        "num_workers": 0, "autotermination_minutes": 60,
    });
    let id = world.create("etl", settings.clone());
    world.seed_state(json!([official_state(
        Cli::Terraform,
        "etl",
        &id,
        settings
    )]));
    world.replace_provider("databricks/databricks");
    let config = bare("etl", &format!("instance_pool_id = {workers}"));

    world.plan(&config).assert_empty();

    let driver_pool =
        |config: &str| world.apply(config).body("clusters/edit")["driver_instance_pool_id"].take();
    assert_eq!(driver_pool(&renamed(&config)), driver);
    assert_eq!(driver_pool(&etl("")), Value::Null);
}

#[test]
fn a_written_auto_keeps_the_zone_that_the_cluster_has() {
    let world = workspace();
    take_over(
        &world,
        [("etl", json!({"aws_attributes": {"zone_id": "us-east-1b"}}))],
    );
    let auto = etl("aws_attributes { zone_id = \"auto\" }");
    let zone_sent = |config: &str| {
        world.apply(config).body("clusters/edit")["aws_attributes"]["zone_id"].take()
    };

    save_a_refresh(&world, &auto);
    let apply = world.apply(&auto);
    assert_no_writes(&apply);
    assert_no_restart_warning(&apply);

    assert_eq!(zone_sent(&renamed(&auto)), "us-east-1b");
    assert_no_writes(&world.apply(&renamed(&etl(""))));
    // Now it is an edit.
    assert_eq!(zone_sent(&renamed(&auto)), "auto");
}

#[test]
fn a_kept_value_ends_only_with_an_edit_that_was_taken() {
    let world = workspace();
    take_over(
        &world,
        [("etl", json!({"data_security_mode": "USER_ISOLATION"}))],
    );
    let other_mode = |rest: &str| etl(&format!("data_security_mode = \"SINGLE_USER\"\n{rest}"));

    // Once as the takeover's first apply, and once after it.
    for _ in 0..2 {
        let refused = world.apply_error(&other_mode("policy_id = \"NOPE\""));
        assert_eq!(refused.write_operations(), ["clusters/edit"]);
        assert_no_writes(&world.apply(&etl("")));
    }
    let edit = world.apply(&renamed(&etl(""))).body("clusters/edit");
    assert_eq!(edit["data_security_mode"], "USER_ISOLATION");

    // This apply fails only after its edit, so the new mode is ours to take away.
    world.apply_error(&other_mode(&pypi("does-not-exist")));
    let edit = world.apply(&etl("")).body("clusters/edit");
    assert_eq!(edit.get("data_security_mode"), None);
}

#[test]
fn what_is_set_outside_after_an_empty_takeover_is_drift() {
    let world = workspace();
    let usual = json!({"aws_attributes": {"availability": "SPOT_WITH_FALLBACK"}});
    take_over(&world, [("etl", usual)]);
    assert_eq!(world.apply(&etl("")).actions(), [].into());
    let mut spec = world.live("etl")["spec"].take();
    spec["aws_attributes"] = json!({"instance_profile_arn": PROFILE, "availability": "ON_DEMAND"});
    spec["spark_conf"] = json!({PREVIEW: "false"});
    spec["enable_elastic_disk"] = true.into();
    world.call("clusters/edit", "etl", spec);

    save_a_refresh(&world, &etl(""));
    let edit = world.apply(&etl("")).body("clusters/edit");

    for field in ["aws_attributes", "spark_conf", "enable_elastic_disk"] {
        assert_eq!(edit.get(field), None, "{field}");
    }
}
