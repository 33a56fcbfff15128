//! Faults that pass.

use serde_json::json;
use sparkfleet::sandbox::databricks::TOKEN;
use sparkfleet::sandbox::{Fault, Reply, When};

use super::cluster::workspace;

const ZONES: &str = "data \"databricks_zones\" \"all\" { provider = sparkfleet }";

#[test]
fn a_message_that_the_sdks_retry_is_retried_whatever_its_status() {
    let world = workspace();
    for (status, message) in [
        (404, "worker env WorkerEnvId(workerenv-7) not found"),
        (400, "Timed out after 20s"),
        (400, "rpc error: context deadline exceeded"),
        (403, "REQUEST_LIMIT_EXCEEDED: slow down"),
    ] {
        let reply = Reply::json(
            status,
            json!({"error_code": "BAD_REQUEST", "message": message}),
        );
        world.sandbox.inject(When::any(), Fault::Reply(reply));

        assert_eq!(world.plan(ZONES).requests().len(), 2, "{message}");
    }
}

#[test]
fn an_outage_is_borne_for_as_long_as_retry_timeout_seconds_allows() {
    let world = workspace();
    let limit = |seconds: i64| {
        let host = world.sandbox.url();
        world.set_provider(&format!("databricks {{\nhost = {host:?}\ntoken = {TOKEN:?}\nretry_timeout_seconds = {seconds}\n}}"));
    };
    // The pauses between five attempts add up to at least three seconds.
    limit(-1);
    world
        .sandbox
        .inject(When::any().times(4), Fault::Unavailable);
    assert_eq!(world.plan(ZONES).requests().len(), 5);

    limit(1);
    world
        .sandbox
        .inject(When::any().always(), Fault::Unavailable);
    world.plan_error(ZONES).errors().expect(&["HTTP 503"]);
}
