//! What the official provider's plans hide is no change at a takeover.

use super::adoption::official_state;
use super::*;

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

    let apply = world.apply(&(cluster("unwritten", "") + &cluster("written", &body)));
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
