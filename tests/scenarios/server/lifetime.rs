//! Start-up, shutdown and signals.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use sparkfleet::sandbox::{Moment, When};

use super::*;
use crate::harness::{Action, Cli};

/// A plugin removes its socket's folder as the last thing it does.
fn plugins_running(world: &World) -> usize {
    let entries = std::fs::read_dir(world.root().join("tmp")).unwrap();
    entries
        .filter(|entry| {
            entry
                .as_ref()
                .unwrap()
                .file_name()
                .to_string_lossy()
                .starts_with("sparkfleet-")
        })
        .count()
}

fn log_to_file(world: &World) {
    world.set_env("TF_LOG", "debug");
    world.set_env("TF_LOG_PATH", world.path("log"));
}

#[test]
fn the_plugin_exits_when_asked() {
    for cli in Cli::ALL {
        let world = World::with_cli(cli);
        log_to_file(&world);
        world.plan(POOL);
        let log = world.read("log");
        assert!(log.contains("plugin exited"), "{log}");
        assert!(!log.contains("failed to exit gracefully"), "{log}");
        assert_eq!(plugins_running(&world), 0);
    }
}

#[test]
fn the_plugin_exits_when_the_cli_is_killed() {
    let world = World::new();
    let gate = world.sandbox.hold(When::write(), Moment::BeforeWork);
    let running = world.start_apply(POOL);
    gate.wait_for_request();
    assert_eq!(plugins_running(&world), 1);

    running.kill();
    let patience = Instant::now() + Duration::from_secs(50);
    while plugins_running(&world) > 0 {
        assert!(Instant::now() < patience, "the plugin outlived the CLI");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_signal_to_the_plugin_does_not_cut_a_create_short() {
    let world = World::new();
    log_to_file(&world);
    let gate = world.sandbox.hold(When::write(), Moment::AfterWork);
    let running = world.start_apply(POOL);
    gate.wait_for_request();

    let log = world.read("log");
    let started = log
        .lines()
        .rfind(|line| line.contains("plugin started"))
        .unwrap();
    let plugin = Pid::from_raw(started.rsplit("pid=").next().unwrap().parse().unwrap()).unwrap();
    for signal in [Signal::INT, Signal::TERM] {
        kill_process(plugin, signal).unwrap();
    }
    gate.release();
    running.finish().succeeded();
    assert_eq!(world.state().addresses(), [ADDRESS]);
}

#[test]
fn the_cli_can_turn_tls_off() {
    let world = World::new();
    world.set_env("TF_DISABLE_PLUGIN_TLS", "1");
    assert_eq!(world.plan(POOL).action(ADDRESS), Action::Create);
}

#[test]
fn an_unknown_provider_setting_stops_a_read_but_not_a_create() {
    let world = World::new();
    let config = |generation| {
        let url = world.sandbox.url();
        format!(
            "resource \"terraform_data\" \"workspace\" {{\ninput = \"{url}\"\ntriggers_replace = {generation}\n}}\n{POOL}"
        )
    };
    point_at(&world, "${terraform_data.workspace.output}", "");
    world.apply(&config(1));

    // The environment must not stand in for a setting that is merely not known yet.
    world.set_env("DATABRICKS_HOST", world.sandbox.url());
    let plan = world.plan_error(&config(2));
    plan.errors()
        .expect(&["databricks.host", "not known until apply"]);
    assert!(plan.requests().is_empty());
}
