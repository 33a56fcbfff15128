//! `max_disruption`.

use super::*;
use crate::harness::Action;

const VARIABLE: &str = "SPARKFLEET_MAX_DISRUPTION";

fn limit(level: &str) -> String {
    format!("max_disruption = {level:?}")
}

#[test]
fn a_plan_past_the_limit_fails_and_names_only_the_fields_to_blame() {
    let world = World::new();
    world.apply(&(sized("4", &limit("none")) + &pool(&limit("restart"))));

    let refused = world.plan_error(
        &(sized("3", &limit("none")) + &pool(&limit("restart")).replace("m5.large", "i3.xlarge")),
    );
    for (address, words) in [
        (
            CLUSTER,
            ["would shrink cluster \"etl\"", "Because of: num_workers."],
        ),
        (
            FLEET,
            ["would shrink fleet", "Because of: target_spot_capacity."],
        ),
        (
            DATAPROC,
            ["set it to \"shrink\"", "worker_config.num_instances."],
        ),
        (POOL, ["would replace", "Because of: node_type_id."]),
    ] {
        let errors = refused.errors().about(address);
        assert_eq!(errors.len(), 1, "{refused}");
        errors.expect(&words);
    }

    let edit = |level| {
        let body = "num_workers = 3\nis_pinned = true\nspark_conf = { a = \"b\" }";
        cluster(&format!("{body}\n{}", limit(level)))
    };
    for (level, fields) in [
        ("none", "num_workers, spark_conf."),
        ("shrink", "spark_conf."),
    ] {
        let words = [
            "would restart",
            &format!("Because of: {fields}"),
            "set it to \"restart\"",
        ];
        world.plan_error(&edit(level)).errors().expect(&words);
    }
    // The limit that counts is the config's, and destroys are not guarded.
    world.apply(&edit("restart"));
}

#[test]
fn the_resource_comes_before_the_provider_and_that_before_the_variable() {
    let world = World::new();
    world.set_env(VARIABLE, " none\n");
    world.apply(&cluster("num_workers = 4"));
    let smaller = |more: &str| cluster(&format!("num_workers = 2\n{more}"));

    let refused = world.plan_error(&smaller(&limit("")));
    refused
        .errors()
        .expect(&[&format!("{VARIABLE} is \"none\"")]);

    set_top_level(&world, &limit("shrink"));
    world.plan(&smaller(""));
    let refused = world.plan_error(&smaller(&limit("none")));
    refused.errors().expect(&["This resource's max_disruption"]);
    let restarting = |more: &str| smaller(&format!("spark_conf = {{ a = \"b\" }}\n{more}"));
    let refused = world.plan_error(&restarting(""));
    refused
        .errors()
        .expect(&["The provider's max_disruption is \"shrink\""]);
    world.plan(&restarting(&limit("replace")));
}

#[test]
fn changing_a_limit_sends_nothing_and_replace_is_not_guarded() {
    let world = World::new();
    world.apply(&(sized("2", "") + &pool("")));
    let guarded = sized("2", &limit("none")) + &pool(&limit("none"));

    let plan = world.plan(&guarded);
    assert_eq!(
        disruptions(&plan, [POOL, CLUSTER, FLEET, DATAPROC]),
        ["none"; 4]
    );
    assert_eq!(plan.apply().write_operations(), [""; 0]);

    let plan = world.plan_with(&guarded, &["-replace", CLUSTER]);
    assert_eq!(plan.action(CLUSTER), Action::Replace);
    world.destroy();
}

#[test]
fn an_unknown_value_costs_the_most_that_it_could() {
    let world = World::new();
    world.apply(&sized("4", ""));

    let config = unknown("size", "9") + &sized("terraform_data.size.output", &limit("none"));
    let refused = world.plan_error(&config);
    for address in [CLUSTER, FLEET] {
        refused.errors().about(address).expect(&["could shrink"]);
    }

    let unknown_limit = |size| {
        let body = format!("num_workers = {size}\nmax_disruption = terraform_data.limit.output");
        unknown("limit", "\"replace\"") + &cluster(&body)
    };
    let refused = world.plan_error(&unknown_limit(3));
    refused.errors().expect(&["not known until apply"]);
    world.apply(&unknown_limit(5));
}

#[test]
fn another_value_is_an_error_that_names_the_setting() {
    let world = World::new();
    let words = ["max_disruption", "shrink"];
    world
        .validate(&pool(&limit("never")))
        .errors()
        .expect(&words);

    world.set_env(VARIABLE, "never");
    let refused = world.plan_error(&pool(""));
    refused.errors().expect(&[VARIABLE, "\"never\"", "shrink"]);

    set_top_level(&world, &limit("Restart"));
    world.plan_error(&pool("")).errors().expect(&words);
}
