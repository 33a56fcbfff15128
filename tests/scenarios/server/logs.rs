//! Log lines, as the CLI shows them.

use serde_json::json;
use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;

/// The lines that came from the plugin during a failed apply.
fn plugin_log(variables: &[(&str, &str)]) -> Vec<String> {
    let world = World::new();
    world.set_env("TF_LOG_PATH", world.path("log"));
    for (name, value) in variables {
        world.set_env(name, value);
    }
    let echo = |status| {
        Fault::Reply(Reply::json(
            status,
            json!({"message": "You sent dapi-sandbox"}),
        ))
    };
    world
        .sandbox
        .inject(When::operation("instance-pools/create"), echo(429));
    world
        .sandbox
        .inject(When::operation("instance-pools/create").nth(2), echo(400));
    world
        .apply_error(POOL)
        .errors()
        .expect(&["You sent [redacted]"]);
    let log = world.read("log");
    log.lines()
        .filter(|line| line.contains("provider.terraform-provider-sparkfleet"))
        .map(String::from)
        .collect()
}

#[test]
fn the_cli_parses_our_lines_and_they_hold_no_token() {
    let log = plugin_log(&[("TF_LOG", "trace")]);
    let has = |parts: &[&str]| {
        log.iter()
            .any(|line| parts.iter().all(|part| line.contains(part)))
    };
    assert!(
        has(&[
            "[TRACE]",
            "tf_rpc=PlanResourceChange",
            "tf_resource_type=databricks_instance_pool"
        ]),
        "{log:#?}"
    );
    assert!(
        has(&[
            "[DEBUG]",
            "POST http://127.0.0.1",
            "/instance-pools/create",
            "status=429"
        ]),
        "{log:#?}"
    );
    assert!(
        has(&["[WARN]", "You sent [redacted]", "Trying again"]),
        "{log:#?}"
    );
    assert!(!has(&["@level"]) && !has(&["dapi-sandbox"]), "{log:#?}");
}

#[test]
fn the_most_specific_variable_sets_the_level() {
    let log = plugin_log(&[
        ("TF_LOG", "trace"),
        ("TF_LOG_PROVIDER", "debug"),
        ("TF_LOG_PROVIDER_SPARKFLEET", "WARN"),
    ]);
    assert_eq!(log.len(), 1, "{log:#?}");
    assert!(log[0].contains("[WARN]"));
}
