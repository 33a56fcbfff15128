//! What is refused, doubted or let through at plan.

use super::*;
use crate::harness::{Diagnostics, Step};

/// A body, and words that its diagnostic must hold.
type Case = (String, &'static str);

fn of_type(body: &str) -> String {
    format!(
        "target_spot_capacity = 1\n{}",
        instance_type("m5.xlarge", body)
    )
}

fn of_volume(volume_type: &str, more: &str) -> String {
    of_type(&volumes(
        &format!("volume_type = \"{volume_type}\"\n{more}"),
        1,
    ))
}

fn of_launch(from: &str, to: &str) -> String {
    spot(1) + &spot_launch("diversified").replace(from, to)
}

fn of_resize(market: &str, body: &str) -> String {
    spot(1)
        + &block(
            &format!("resize_specifications.{market}_resize_specification"),
            body,
        )
}

fn of_reservations(body: &str) -> String {
    of_resize("on_demand", &block("capacity_reservation_options", body))
}

fn many_types(count: u32) -> String {
    let types = (1..=count).map(|n| instance_type(&format!("m{n}.xlarge"), ""));
    format!("target_spot_capacity = 1\n{}", types.collect::<String>())
}

fn config<'a>(bodies: impl IntoIterator<Item = &'a String>) -> String {
    let resources = bodies.into_iter().enumerate();
    resources
        .map(|(index, body)| fleet_on(&format!("case{index}"), CLUSTER_ID, body))
        .collect()
}

fn plan(cases: &[Case]) -> Step {
    World::new().step(&config(cases.iter().map(|(body, _)| body)), &["plan"])
}

#[track_caller]
fn assert_one_for_each(diagnostics: &Diagnostics, cases: &[Case]) {
    for (index, (body, words)) in cases.iter().enumerate() {
        let found = diagnostics.about(&format!("emr_instance_fleet.case{index}"));
        assert!(
            found.len() == 1 && found[0].mentions(words),
            "{body}\nshould give {words:?}, not {found:#?}"
        );
    }
}

#[test]
fn bad_targets_types_and_bids_are_refused() {
    let long = "x".repeat(257);
    let cases = [
        ("target_spot_capacity = -1".into(), "target_spot_capacity"),
        ("instance_fleet_type = \"MASTER\"".into(), "one instance"),
        (
            format!("instance_fleet_type = \"MASTER\"\n{}", spot(2)),
            "one instance",
        ),
        ("instance_fleet_type = \"CORE\"".into(), "cannot be empty"),
        (
            format!("instance_fleet_type = \"task\"\n{}", spot(1)),
            "MASTER, CORE, TASK",
        ),
        (
            spot(1) + &instance_type("m5.xlarge", "priority = 1"),
            "listed twice",
        ),
        (of_type("weighted_capacity = 0"), "weighted_capacity"),
        (of_type("priority = -1"), "priority"),
        (
            spot(1) + &spot_launch("capacity-optimized-prioritized"),
            "none has one",
        ),
        (
            of_resize("on_demand", "allocation_strategy = \"prioritized\""),
            "none has one",
        ),
        (
            of_type("bid_price = \"1\"\nbid_price_as_percentage_of_on_demand_price = 50"),
            "exclude each other",
        ),
        (of_type("bid_price = \"$0.25\""), "not a decimal number"),
        (of_type("bid_price = \"1e3\""), "not a decimal number"),
        (format!("name = \"{long}\"\n{}", spot(1)), "257 characters"),
        (
            of_type(&format!("custom_ami_id = \"{long}\"")),
            "257 characters",
        ),
        (
            of_reservations(&format!(
                "capacity_reservation_resource_group_arn = \"{long}\""
            )),
            "257 characters",
        ),
        (
            format!("region = \"example.com/\"\n{}", spot(1)),
            "not the name of a region",
        ),
    ];
    assert_one_for_each(&plan(&cases).errors(), &cases);
}

#[test]
fn bad_volumes_and_two_spellings_at_once_are_refused() {
    let gp2 = "volume_type = \"gp2\"\nsize_in_gb = 10";
    let short = |size: u32, count: u32| {
        block(
            "ebs_config",
            &format!("type = \"gp2\"\nsize = {size}\nvolumes_per_instance = {count}"),
        )
    };
    let cases = [
        (of_type(&volumes(gp2, 26)), "volumes_per_instance"),
        (of_type(&(short(10, 13) + &short(20, 13))), "26 volumes"),
        (of_volume("gp2", "size_in_gb = 0"), "size_in_gb"),
        (of_type(&short(0, 1)), "ebs_config.size"),
        (of_volume("gp3", "size_in_gb = 10\nthroughput = 124"), "125"),
        (
            of_volume("gp2", "size_in_gb = 10\nthroughput = 125"),
            "Only gp3",
        ),
        (of_volume("gp4", "size_in_gb = 10"), "io2"),
        (
            of_type(&(volumes(gp2, 1) + &short(10, 1))),
            "exclude each other",
        ),
    ];
    assert_one_for_each(&plan(&cases).errors(), &cases);
}

#[test]
fn errors_of_form_come_at_validation() {
    let both_maps = "properties = { a = \"1\" }\nconfiguration_properties = { a = \"1\" }";
    let cases = [
        ("target_on_demand_capacity = 1.5".into(), "whole number"),
        (
            of_type(&block("configurations", both_maps)),
            "exclude each other",
        ),
    ];
    assert_one_for_each(&plan(&cases).errors(), &cases);
}

#[test]
fn bad_launch_and_resize_settings_are_refused() {
    let cases = [
        (of_launch("= 10", "= 4"), "1440"),
        (of_launch("= 10", "= 1441"), "1440"),
        (
            of_launch("SWITCH_TO_ON_DEMAND", "WAIT"),
            "TERMINATE_CLUSTER",
        ),
        (
            of_launch("= 10", "= 10\nblock_duration_minutes = 90"),
            "steps of 60",
        ),
        (
            of_launch("= 10", "= 10\nblock_duration_minutes = 420"),
            "steps of 60",
        ),
        (
            of_launch("diversified", "cheapest"),
            "price-capacity-optimized",
        ),
        (of_resize("spot", "timeout_duration_minutes = 4"), "10080"),
        (
            of_resize("on_demand", "timeout_duration_minutes = 10081"),
            "10080",
        ),
        (
            of_resize("on_demand", "allocation_strategy = \"diversified\""),
            "lowest-price",
        ),
        (
            of_reservations("usage_strategy = \"first\""),
            "use-capacity-reservations-first",
        ),
        (
            of_reservations("capacity_reservation_preference = \"closed\""),
            "open, none",
        ),
    ];
    assert_one_for_each(&plan(&cases).errors(), &cases);
}

#[test]
fn more_than_thirty_types_are_refused() {
    let planned = World::new().plan_error(&fleet(&(many_types(31) + &spot_launch("diversified"))));
    planned.errors().expect(&["instance_type_configs", "30"]);
}

#[test]
fn limits_of_volumes_and_weights_warn_at_the_attribute_in_both_spellings() {
    let mut cases: Vec<Case> = Vec::new();
    let mut in_both = |role: &str, kind: &str, size: u32, iops: &str, words: [&'static str; 2]| {
        let short = block(
            "ebs_config",
            &format!("type = \"{kind}\"\nsize = {size}\n{iops}"),
        );
        let bodies = [
            of_volume(kind, &format!("size_in_gb = {size}\n{iops}")),
            of_type(&short),
        ];
        let role = format!("instance_fleet_type = \"{role}\"\n");
        cases.extend(
            bodies
                .map(|body| role.clone() + &body)
                .into_iter()
                .zip(words),
        );
    };
    let (size, iops) = (
        ["specification.size_in_gb", "ebs_config.size"],
        ["specification.iops", "ebs_config.iops"],
    );
    in_both("CORE", "gp3", 4, "", size);
    in_both("TASK", "st1", 124, "", size);
    in_both("TASK", "sc1", 100, "", size);
    in_both("TASK", "io2", 3, "iops = 100", size);
    in_both("TASK", "io1", 50, "iops = 99", iops);
    in_both("TASK", "io2", 50, "", iops);
    in_both("TASK", "gp3", 50, "iops = 2999", iops);
    in_both("TASK", "gp2", 50, "iops = 300", iops);
    let optimized = "ebs_configuration {\nebs_optimized = true";
    cases.push((
        of_volume("gp3", "size_in_gb = 9").replace("ebs_configuration {", optimized),
        size[0],
    ));
    cases.push((
        format!(
            "instance_fleet_type = \"MASTER\"\n{}",
            of_type("weighted_capacity = 2")
        ),
        "weighted_capacity",
    ));

    // On a cluster that EMR does not know, so that no adoption adds a warning of its own.
    let config = config(cases.iter().map(|(body, _)| body)).replace(CLUSTER_ID, "j-NOWHERE");
    assert_one_for_each(&World::new().plan(&config).warnings(), &cases);
}

#[test]
fn doubtful_limits_only_warn() {
    let cases = [
        (spot(0), "Both targets are 0"),
        ("target_spot_capacity = 1".into(), "needs instance types"),
        (many_types(6), "without an allocation strategy"),
        (of_volume("gp3", "size_in_gb = 1025"), "1024"),
        (
            of_volume("gp3", "size_in_gb = 10\nthroughput = 1001"),
            "1000",
        ),
        (
            of_launch("= 10", "= 10\nblock_duration_minutes = 120"),
            "withdrew",
        ),
    ];
    assert_one_for_each(&plan(&cases).succeeded().warnings(), &cases);
}

#[test]
fn values_at_the_limits_and_unknown_values_pass_in_silence() {
    let (number, text) = (
        "terraform_data.later.output.number",
        "terraform_data.later.output.text",
    );
    let unknown_blocks = |name: &str, body: &str| {
        format!(
            "dynamic \"{name}\" {{\nfor_each = terraform_data.later.output.list\ncontent {{\n{body}\n}}\n}}\n"
        )
    };
    let bodies = [
        many_types(5),
        many_types(30) + &spot_launch("lowest-price"),
        of_type("priority = 0") + &spot_launch("capacity-optimized-prioritized"),
        of_type(&volumes(
            "volume_type = \"io2\"\nsize_in_gb = 1024\niops = 100",
            25,
        )),
        of_volume("st1", "size_in_gb = 125"),
        of_volume("gp3", "size_in_gb = 1\niops = 3000"),
        of_volume("io1", &format!("size_in_gb = 4\niops = {number}")),
        of_launch("= 10", "= 1440"),
        of_resize("spot", "timeout_duration_minutes = 10080"),
        "instance_fleet_type = \"MASTER\"\ntarget_on_demand_capacity = 1".into(),
        format!("instance_fleet_type = \"MASTER\"\ntarget_spot_capacity = {number}"),
        of_type(&format!("priority = {number}\nbid_price = {text}"))
            + &spot_launch("capacity-optimized-prioritized"),
        of_type(&volumes(
            &format!("volume_type = {text}\nsize_in_gb = {number}\nthroughput = 200"),
            1,
        )),
        of_type(&unknown_blocks("ebs_config", "type = \"gp3\"\nsize = 10")),
        format!(
            "target_spot_capacity = 1\n{}",
            unknown_blocks("instance_type_configs", "instance_type = \"m5.xlarge\"")
        ),
    ];
    let later = "resource \"terraform_data\" \"later\" {\ninput = { number = 1, text = \"gp3\", list = [1] }\n}\n";
    let world = World::new();
    let plan = world.plan(&(config(&bodies) + later));
    assert!(plan.warnings().is_empty(), "{:#?}", plan.warnings());
    // The two adoptions share one look at the cluster.
    assert_eq!(plan.requests().len(), 1);
}
