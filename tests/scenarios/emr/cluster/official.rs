//! The aws provider applies clusters against the sandbox, and `moved` blocks hand them to us.

use super::super::takeover::official_provider;
use super::*;
use crate::harness::Official;

const NAMES: [&str; 2] = ["groups", "fleets"];

/// Our bodies of every field, less what the official resource lacks.
fn bodies() -> String {
    let mut text = include_str!("every_field.tf").to_owned();
    for (start, end) in [
        ("    resize_specifications {", "\n    }\n"),
        ("  monitoring_configuration {", "\n  }\n"),
    ] {
        let from = text.find(start).unwrap();
        let to = from + text[from..].find(end).unwrap() + end.len();
        text.replace_range(from..to, "");
    }
    let is_ours = |line: &&str| {
        ["root_volume_iops", "root_volume_throughput", "priority"]
            .iter()
            .any(|it| line.contains(it))
    };
    let text: String = text
        .split_inclusive('\n')
        .filter(|line| !is_ours(line))
        .collect();
    // The official resource sends its default percentage beside a bid, which EMR refuses.
    text.replace(
        "bid_price         = \"0.25\"",
        "bid_price_as_percentage_of_on_demand_price = 80",
    )
}

/// The official resources that stay, on the clusters of the type `kind`.
fn neighbours(kind: &str) -> String {
    format!(
        r#"
        resource "aws_emr_instance_group" "task" {{
          cluster_id     = {kind}.groups.id
          instance_type  = "i3.xlarge"
          instance_count = 2
        }}
        resource "aws_emr_managed_scaling_policy" "fleets" {{
          cluster_id = {kind}.fleets.id
          compute_limits {{
            unit_type              = "InstanceFleetUnits"
            minimum_capacity_units = 2
            maximum_capacity_units = 20
          }}
        }}
        "#
    )
}

#[test]
fn official_bodies_and_state_move_over_and_work_beside_the_official_resources_that_stay() {
    let world = World::builder().official(Official::Aws).build();
    let provider = official_provider(&world.sandbox.url());
    let with_defaults = provider.replace(
        "endpoints {",
        "default_tags { tags = { env = \"dev\" } }\nendpoints {",
    );
    let official = bodies()
        .replace("\"emr_cluster\"", "\"aws_emr_cluster\"")
        .replace("= sparkfleet", "= aws");
    world
        .try_apply(&format!(
            "{with_defaults}{official}{}",
            neighbours("aws_emr_cluster")
        ))
        .succeeded();
    let id = world.state().id("aws_emr_cluster.groups");
    add_foreign_steps(&world, &id, 3);

    let moves = NAMES.map(|name| {
        format!("moved {{\nfrom = aws_emr_cluster.{name}\nto = emr_cluster.{name}\n}}\n")
    });
    let ours = |bodies: &str| {
        format!(
            "{provider}{}{bodies}{}",
            moves.concat(),
            neighbours("emr_cluster")
        )
    };
    let moved = world.try_apply(&ours(&bodies())).succeeded();
    assert!(moved.writes().is_empty(), "{moved}");
    let updated = NAMES.map(|name| (format!("emr_cluster.{name}"), Action::Update));
    assert_eq!(moved.actions(), updated.into(), "{moved}");
    moved.warnings().expect(&["no longer managed", "env"]);
    assert_eq!(world.state().id("emr_cluster.groups"), id);

    let edited = bodies()
        .replace("instance_count = 4", "instance_count = 5")
        .replace("\"metastore\"", "\"rotated\"")
        .replace("team =", "owner =");
    let apply = world.apply(&ours(&edited));
    assert_eq!(
        apply.write_operations(),
        ["RemoveTags", "AddTags", MODIFY_GROUPS, MODIFY_GROUPS]
    );
    assert_eq!(apply.body("RemoveTags")["TagKeys"], json!(["team"]));
    let task = world.state().id("aws_emr_instance_group.task");
    assert!(
        !json!(apply.bodies(MODIFY_GROUPS))
            .to_string()
            .contains(&task)
    );
}
