//! What the `google` block's settings do.

use std::time::Duration;

use serde_json::json;
use sparkfleet::sandbox::dataproc::{SUBJECT_TOKEN, TOKEN};
use sparkfleet::sandbox::{Fault, Moment, When};

use super::google::{AUDIENCE, READ, ROBOT, person, prepare, step, with};
use super::within;
use crate::harness::{Step, World};

fn world() -> World {
    let world = World::new();
    prepare(&world);
    world
}

fn read_with(world: &World, settings: &str) -> Step {
    let services = ["dataproc", "iam_credentials", "sts"];
    let url = world.sandbox.url();
    let endpoints = services.map(|name| format!("{name}_custom_endpoint = \"{url}/v1/\"\n"));
    world.set_provider(&within("google", &(endpoints.concat() + settings)));
    world.step(READ, &["plan"])
}

#[test]
fn external_credentials_outrank_the_environment_and_ask_for_the_scopes() {
    let world = world();
    world.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN);
    let scopes = json!(["https://www.googleapis.com/auth/cloud-platform", "email"]);
    let settings = |token: &str| {
        let body = format!(
            "audience = {AUDIENCE:?}\nservice_account_email = {ROBOT:?}\nidentity_token = {token:?}"
        );
        within("external_credentials", &body) + &format!("scopes = {scopes}")
    };

    let read = read_with(&world, &settings(SUBJECT_TOKEN)).succeeded();

    let steps: Vec<_> = read.requests().iter().filter_map(step).collect();
    assert_eq!(steps, ["exchange", "borrow for 3600s", "robot reads"]);
    assert_eq!(
        read.requests()[0].request.form_field("audience").unwrap(),
        AUDIENCE
    );
    assert_eq!(read.body("iam.generateAccessToken")["scope"], scopes);

    let refused = read_with(&world, &settings("from-a-stranger")).failed();
    refused
        .errors()
        .expect(&["google.external_credentials", "invalid_grant"]);
}

#[test]
fn a_request_carries_its_reason_and_a_stalled_one_ends_at_its_timeout() {
    let world = world();
    world.set_env(
        "GOOGLE_OAUTH_ACCESS_TOKEN",
        format!(
            " {}",
            world.write("token", format!("{TOKEN}\r\n")).display()
        ),
    );
    world.set_env("CLOUDSDK_CORE_REQUEST_REASON", "ticket 7");
    let read = read_with(&world, "").succeeded();
    let reason = read.requests()[0].request.header("x-goog-request-reason");
    assert_eq!(reason, Some("ticket 7"));

    world.sandbox.inject(
        When::operation("clusters.get").always(),
        Fault::Stall(Moment::BeforeWork, Duration::from_secs(60)),
    );
    let stalled = read_with(&world, "request_timeout = \"50ms\"").failed();
    stalled.errors().expect(&["no reply within 50ms"]);
}

#[test]
fn credentials_serve_only_their_own_universe() {
    let world = world();
    let foreign = with(person(&world, "app"), "universe_domain", "example.invalid");
    let refused_by = |read: Step, advice: &str| {
        assert!(read.requests().is_empty());
        read.failed().errors().expect(&[advice]);
    };

    world.set_env("GOOGLE_CREDENTIALS", foreign.to_string());
    refused_by(
        read_with(&world, "universe_domain = \"googleapis.com\""),
        "Set universe_domain = \"example.invalid\"",
    );

    world.set_env("GOOGLE_CREDENTIALS", person(&world, "app").to_string());
    let other = "universe_domain = \"example.invalid\"";
    refused_by(
        read_with(&world, other),
        "for the universe \"googleapis.com\"",
    );
    refused_by(
        read_with(&world, "universe_domain = \"a@b/c\""),
        "bare domain",
    );

    let account = json!({
        "type": "external_account",
        "audience": AUDIENCE,
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": world.sandbox.url() + "/v1/token",
        "credential_source": {"file": world.write("token", SUBJECT_TOKEN)},
        "universe_domain": "example.invalid",
    });
    world.set_env("GOOGLE_CREDENTIALS", account.to_string());
    read_with(&world, other).succeeded();
    // With every host named, no token can stray.
    read_with(&world, "").succeeded();
}
