//! The workspace's OAuth service: client secrets, OIDC tokens and renewal.

use std::time::Duration;

use serde_json::json;
use sparkfleet::sandbox::databricks::{CLIENT_ID, CLIENT_SECRET, OIDC_TOKEN, TOKEN};
use sparkfleet::sandbox::{Fault, Moment, Reply, Request, When};

use super::{POOLS, configure, log_in, refusal, world};
use crate::harness::{IdentityServer, Step, World, repository};

const TOKEN_PATH: &str = "/oidc/v1/token";

fn service_principal(secret: &str) -> World {
    let world = world();
    configure(
        &world,
        &format!("client_id = {CLIENT_ID:?}\nclient_secret = {secret:?}"),
    );
    world
}

fn token_requests(step: &Step) -> Vec<&Request> {
    let requests = step.requests().iter().map(|sent| &sent.request);
    requests
        .filter(|request| request.path == TOKEN_PATH)
        .collect()
}

#[test]
fn the_vendors_sdk_logs_in_to_the_sandbox() {
    let world = world();
    world.write("id-token", OIDC_TOKEN);
    let script = repository("tests/scenarios/databricks/login/sdk.py");
    world.python(script, &[&world.sandbox.url(), CLIENT_ID, CLIENT_SECRET]);
    let requests = world.sandbox.requests();
    let granted = requests
        .iter()
        .filter(|sent| sent.request.path == TOKEN_PATH && sent.status == Some(200));
    assert_eq!(granted.count(), 2);
}

#[test]
fn a_service_principal_logs_in_once_and_leaves_no_secret_in_the_log() {
    let world = service_principal(CLIENT_SECRET);
    world.set_env("TF_LOG", "trace");
    let step = log_in(&world);
    assert_eq!(token_requests(&step).len(), 1);
    step.says("Logged in to Databricks with oauth-m2m");
    for secret in [CLIENT_SECRET, &super::token(&step)] {
        assert!(!step.stderr.contains(secret), "{secret} is in the log");
    }
}

#[test]
fn a_token_that_ends_during_an_apply_is_replaced() {
    let world = service_principal(CLIENT_SECRET);
    let create = When::operation("instance-pools/create");
    let gate = world.sandbox.hold(create, Moment::BeforeWork);
    let apply = world.start_apply(POOLS);
    gate.wait_for_request();
    world.sandbox.advance(Duration::from_secs(2 * 3600));
    gate.release();

    let step = apply.finish().succeeded();
    assert!(token_requests(&step).len() > 1, "{step}");
    let pools = world.sandbox.databricks("instance-pools/list", json!({}));
    assert_eq!(pools["instance_pools"].as_array().unwrap().len(), 3);
}

#[test]
fn a_token_is_renewed_when_its_time_is_up_without_waiting_for_a_refusal() {
    let world = service_principal(CLIENT_SECRET);
    let spent = Reply::ok(json!({"access_token": TOKEN, "expires_in": 0}));
    world
        .sandbox
        .inject(When::path(TOKEN_PATH), Fault::Reply(spent));

    let step = log_in(&world);
    assert_eq!(token_requests(&step).len(), 2);
    assert!(step.requests().iter().all(|sent| sent.status == Some(200)));
}

#[test]
fn a_passing_fault_of_the_token_service_is_ridden_out() {
    let world = service_principal(CLIENT_SECRET);
    world
        .sandbox
        .inject(When::path(TOKEN_PATH), Fault::Unavailable);
    assert_eq!(token_requests(&log_in(&world)).len(), 2);
}

#[test]
fn a_wrong_secret_is_tried_once_and_no_other_identity_is_used() {
    let world = service_principal("dose-wrong");
    world.stand_in(
        "databricks",
        &format!(r#"echo '{{"access_token": "{TOKEN}"}}'"#),
    );
    let step = world.apply_error(POOLS);
    step.errors()
        .expect(&["with oauth-m2m", "invalid_client", "Check client_id"]);
    assert_eq!(token_requests(&step).len(), 1);
    assert!(!step.stdout.contains("dose-wrong"));
}

#[test]
fn a_secret_is_not_sent_in_clear_to_another_host() {
    let (world, other) = (service_principal(CLIENT_SECRET), world());
    let endpoint = other.sandbox.url() + TOKEN_PATH;
    let discovery = Fault::Reply(Reply::ok(json!({"token_endpoint": endpoint})));
    world
        .sandbox
        .inject(When::path("oauth-authorization-server"), discovery);
    refusal(&world).expect(&[&endpoint, "without TLS"]);
    assert!(other.sandbox.requests().is_empty());
}

#[test]
fn an_oidc_token_in_a_variable_is_exchanged() {
    let world = world();
    configure(&world, "");
    world.set_env("DATABRICKS_OIDC_TOKEN", OIDC_TOKEN);
    assert_eq!(
        token_requests(&log_in(&world))[0].form_field("client_id"),
        None
    );

    world.set_env("DATABRICKS_OIDC_TOKEN_ENV", "JOB_TOKEN");
    world.set_env("JOB_TOKEN", "from-another-issuer");
    refusal(&world).expect(&[
        "with env-oidc",
        "invalid_grant",
        "federation policy accepts",
    ]);
}

#[test]
fn an_oidc_token_in_a_file_is_exchanged_and_read_again_at_renewal() {
    let world = world();
    configure(&world, &format!("client_id = {CLIENT_ID:?}"));
    world.set_env("DATABRICKS_OIDC_TOKEN_FILEPATH", "id-token");
    refusal(&world).expect(&["with file-oidc", "id-token cannot be read"]);

    world.write("id-token", format!("{OIDC_TOKEN}\r\n"));
    let step = log_in(&world);
    assert_eq!(
        token_requests(&step)[0].form_field("client_id").unwrap(),
        CLIENT_ID
    );

    let gate = world.sandbox.hold(When::write(), Moment::BeforeWork);
    let apply = world.start_apply(POOLS);
    gate.wait_for_request();
    world.write("id-token", "rotated");
    world.sandbox.advance(Duration::from_secs(2 * 3600));
    gate.release();
    let step = apply.finish();
    let renewal = token_requests(&step)[1];
    assert_eq!(renewal.form_field("subject_token").unwrap(), "rotated");
}

#[test]
fn a_github_job_asks_for_a_token_with_the_right_audience() {
    let world = world();
    let github = IdentityServer::start(&world);
    github.act_as_github(&world, OIDC_TOKEN);
    configure(&world, &format!("client_id = {CLIENT_ID:?}"));

    log_in(&world);
    let [request] = github.take_requests();
    assert_eq!(request.bearer_token(), Some("job-token"));
    assert_eq!(request.param("api-version").unwrap(), "2.0");
    assert_eq!(
        request.param("audience").unwrap(),
        world.sandbox.url() + TOKEN_PATH
    );

    world.set_env("DATABRICKS_TOKEN_AUDIENCE", "ours&theirs");
    log_in(&world);
    let [request] = github.take_requests();
    assert_eq!(request.param("audience").unwrap(), "ours&theirs");
}

#[test]
fn a_shared_host_names_its_oauth_service_and_audience_for_the_account() {
    let world = service_principal(CLIENT_SECRET);
    let server = IdentityServer::start(&world);
    let describe = |facts| {
        world.sandbox.clear_faults();
        let reply = Fault::Reply(Reply::ok(facts));
        world
            .sandbox
            .inject(When::path("databricks-config").always(), reply);
    };
    let template = format!("{}/oidc/accounts/{{account_id}}", server.url);
    for account in ["theirs", "ours"] {
        server.reply(
            &format!("/oidc/accounts/{account}/.well-known/oauth-authorization-server"),
            200,
            json!({"token_endpoint": world.sandbox.url() + TOKEN_PATH}),
        );
    }
    let asked_for = || {
        log_in(&world);
        let [request] = server.take_requests();
        request.path.split('/').nth(3).unwrap().to_owned()
    };

    describe(json!({"oidc_endpoint": template}));
    refusal(&world).expect(&["Set account_id"]);
    describe(json!({"oidc_endpoint": template, "account_id": "theirs"}));
    assert_eq!(asked_for(), "theirs");
    let host = format!("{}/?a=ours", world.sandbox.url());
    world.set_env("DATABRICKS_HOST", host);
    world.set_provider(&format!(
        "databricks {{\nclient_id = {CLIENT_ID:?}\nclient_secret = {CLIENT_SECRET:?}\n}}"
    ));
    assert_eq!(asked_for(), "ours");

    configure(&world, &format!("client_id = {CLIENT_ID:?}"));
    server.act_as_github(&world, OIDC_TOKEN);
    log_in(&world);
    let [_, github] = server.take_requests();
    assert_eq!(github.param("audience").unwrap(), "theirs");

    // An older host knows no such route.
    world.sandbox.clear_faults();
    let missing = Fault::Reply(Reply::json(404, json!({})));
    world
        .sandbox
        .inject(When::path("databricks-config"), missing);
    assert_eq!(token_requests(&log_in(&world)).len(), 1);
}

#[test]
fn an_azure_devops_job_exchanges_its_token() {
    let world = world();
    let server = IdentityServer::start(&world);
    let route = "/org/project/_apis/distributedtask/hubs/build/plans/7/jobs/8/oidctoken";
    server.reply(route, 200, json!({"oidcToken": OIDC_TOKEN}));
    for (name, value) in [
        ("ACCESSTOKEN", "job-token"),
        (
            "TEAMFOUNDATIONCOLLECTIONURI",
            &format!("{}/org/", server.url),
        ),
        ("TEAMPROJECTID", "project"),
        ("HOSTTYPE", "build"),
        ("PLANID", "7"),
        ("JOBID", "8"),
    ] {
        world.set_env(&format!("SYSTEM_{name}"), value);
    }
    configure(&world, &format!("client_id = {CLIENT_ID:?}"));

    assert_eq!(token_requests(&log_in(&world)).len(), 1);
    let [request] = server.take_requests();
    assert_eq!(request.bearer_token(), Some("job-token"));
}
