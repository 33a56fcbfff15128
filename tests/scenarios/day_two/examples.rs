//! The examples of the guide and of the actions' reference pages, run as they are.

use std::fs;

use super::*;
use crate::harness::{Output, repository};

const GUIDE: &str = "docs/guides/day-two.md";

fn example(path: &str) -> String {
    fs::read_to_string(repository(&format!("examples/{path}"))).unwrap()
}

/// A world for an example that has its own `terraform` block.
fn folder() -> World {
    let world = world();
    world.remove("versions.tf");
    world
}

#[test]
fn the_guide_quotes_the_examples() {
    let quoted = [
        "actions/databricks_cluster_restart/action.tf",
        "team-clusters/main.tf",
        "weekend-pause/main.tf",
        "maintenance-window/apply.sh",
    ];
    let guide = fs::read_to_string(repository(GUIDE)).unwrap();
    let blocks: Vec<_> = guide.split("```").skip(1).step_by(2).collect();
    for path in quoted {
        let text = example(path);
        let is_its_end = |block: &&str| text.ends_with(block.split_once('\n').unwrap().1);
        assert!(blocks.iter().any(is_its_end), "{GUIDE} departs from {path}");
    }
}

#[test]
fn each_member_gets_a_stopped_cluster_that_no_apply_restarts() {
    let (world, config) = (folder(), example("team-clusters/main.tf"));
    world.apply(&config);
    let (state, addresses) = (world.state(), world.state().addresses());
    let ids = [0, 1].map(|index| state.id(&addresses[index]));
    let states = || ids.each_ref().map(|id| world.databricks_state(id));
    assert_eq!(states(), ["TERMINATED"; 2]);

    world.call("clusters/start", &ids[0]);
    world.plan(&config).assert_empty();
    let upgraded = config.replace("16.4.x", "17.3.x");
    let refused = world.plan_error(&upgraded);
    assert_eq!(refused.errors().only().address, addresses[0]);

    world.call("clusters/delete", &ids[0]);
    assert_eq!(
        world.apply(&upgraded).write_operations(),
        ["clusters/edit"; 2]
    );
    assert_eq!(states(), ["TERMINATED"; 2]);
}

#[test]
fn the_weekend_pause_stops_both_clusters_and_starts_them_again() {
    let (world, config) = (folder(), example("weekend-pause/main.tf"));
    world.apply(&config);
    let id = world.state().id("databricks_cluster.dashboards");
    let states = || [world.databricks_state(&id), world.dataproc_state("reports")];

    let friday = ["apply", "-auto-approve", "-var", "paused=true"];
    world.step(&config, &friday).succeeded();
    assert_eq!(states(), ["TERMINATED", "STOPPED"]);
    world.apply(&config);
    assert_eq!(states(), ["RUNNING"; 2]);
}

#[test]
fn the_pipeline_grows_a_cluster_by_day_and_restarts_it_only_in_the_window() {
    let (world, config) = (folder(), example("maintenance-window/main.tf"));
    let cli = format!("exec '{}' \"$@\"", Cli::Terraform.path().display());
    world.stand_in("terraform", &cli);
    let pipeline = |config: &str, arguments: &[&str]| {
        world.write("main.tf", config);
        let mut command = world.command(repository("examples/maintenance-window/apply.sh"));
        Output::of(command.args(arguments).env("TF_CLI_ARGS", "-no-color"))
    };
    pipeline(&config, &[]).succeeded();
    let id = world.state().id("databricks_cluster.etl");

    let grown = config.replace("= 4", "= 8");
    pipeline(&grown, &[]).succeeded();
    assert_eq!(world.call("clusters/get", &id)["num_workers"], 8);

    let tuned = grown.replace("\"200\"", "\"400\"");
    pipeline(&tuned, &[])
        .failed()
        .says("Because of: spark_conf");
    assert_eq!(world.restarts(&id), 0);
    pipeline(&tuned, &["window"]).succeeded();
    assert_eq!(world.restarts(&id), 1);
}

#[test]
fn the_action_examples_run_by_their_commands_and_by_the_trigger() {
    let world = world();
    let actions = [
        ("databricks_cluster_restart", "clusters/restart"),
        ("databricks_cluster_stop", "clusters/delete"),
        ("databricks_cluster_start", "clusters/start"),
        ("dataproc_cluster_stop", "clusters.stop"),
        ("dataproc_cluster_start", "clusters.start"),
    ];
    let actions =
        actions.map(|(kind, write)| (example(&format!("actions/{kind}/action.tf")), write));
    let mut config = ["databricks_cluster", "dataproc_cluster"]
        .map(|kind| example(&format!("resources/{kind}/resource.tf")))
        .concat();
    config.extend(actions.iter().map(|(text, _)| text.as_str()));
    world.write("init.sh", "one");
    world.apply(&config);

    world.write("init.sh", "two");
    assert_eq!(
        world.apply(&config).write_operations(),
        ["clusters/restart"]
    );
    for (text, write) in &actions {
        let flag = text
            .lines()
            .next()
            .unwrap()
            .strip_prefix("# terraform apply ");
        let step = world.step(&config, &["apply", "-auto-approve", flag.unwrap()]);
        assert_eq!(step.succeeded().write_operations(), [*write]);
    }
}
