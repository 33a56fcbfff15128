//! Retries, redirects, proxies, certificates and limits.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use sparkfleet::sandbox::{Fault, Moment, Options, Reply, Sandbox, When};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::tls::{identity, pem};
use super::*;

const GET: &str = "instance-pools/get";

fn world_with_pool() -> World {
    let world = World::new();
    world.try_apply(POOL).succeeded();
    world
}

fn redirect(status: u16, location: &str) -> Fault {
    Fault::Reply(Reply::text(status, "text/plain", "").with_header("location", location))
}

#[test]
fn a_read_is_repeated_after_each_passing_fault_and_waits_as_told() {
    let world = world_with_pool();
    let faults = [
        Fault::Throttled { retry_after: 1 },
        Fault::TruncatedReply,
        Fault::NotJson,
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        world
            .sandbox
            .inject(When::operation(GET).nth(index + 1), fault);
    }
    world.set_env("TF_LOG_PROVIDER", "warn");
    let plan = world.plan(POOL);
    plan.assert_empty();
    assert_eq!(plan.requests().len(), 4);
    plan.says("pause_ms=1000");
}

#[test]
fn a_request_that_stalls_is_given_up_and_repeated() {
    let world = world_with_pool();
    point_at(&world, &world.sandbox.url(), "http_timeout_seconds = 1");
    let _never_released = world.sandbox.hold(When::operation(GET), Moment::BeforeWork);
    world.plan(POOL).assert_empty();
}

#[test]
fn a_redirect_is_followed_only_on_the_same_host() {
    let world = world_with_pool();
    let path = format!(
        "/api/2.0/{GET}?instance_pool_id={}",
        world.state().id(ADDRESS)
    );
    world.sandbox.inject(When::any(), redirect(307, &path));
    world.plan(POOL).assert_empty();

    let elsewhere = Sandbox::start(Options::default()).unwrap();
    world
        .sandbox
        .inject(When::any(), redirect(307, &(elsewhere.url() + &path)));
    world
        .plan_error(POOL)
        .errors()
        .expect(&["redirected", &elsewhere.url()]);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_oversized_reply_is_refused_and_not_asked_for_again() {
    let world = world_with_pool();
    world.sandbox.inject(
        When::any(),
        Fault::Reply(Reply::text(200, "application/json", " ".repeat(33 << 20))),
    );
    let plan = world.plan_error(POOL);
    plan.errors().expect(&["over the limit of 32 MiB"]);
    assert_eq!(plan.requests().len(), 1);
}

#[test]
fn a_proxy_carries_every_request_but_those_for_loopback() {
    let world = World::new();
    world.unset_env("NO_PROXY");
    world.try_apply(POOL).succeeded();

    // The name is never resolved: the sandbox, as the proxy, answers for it.
    world.set_env("HTTP_PROXY", world.sandbox.url());
    point_at(&world, "http://workspace.invalid", "");
    let plan = world.plan(POOL);
    plan.assert_empty();
    assert_eq!(
        plan.requests()[0].request.header("host"),
        Some("workspace.invalid")
    );
}

#[test]
fn the_sandbox_is_reached_on_a_machine_without_trusted_roots() {
    let world = World::new();
    world.set_env("SSL_CERT_FILE", world.write("no-roots.pem", ""));
    assert_eq!(
        world.apply(POOL).write_operations(),
        ["instance-pools/create"]
    );
}

#[test]
fn requests_say_who_sends_them() {
    let world = World::new();
    world.set_env("TF_APPEND_USER_AGENT", "pipeline/7");
    let apply = world.try_apply(POOL).succeeded();
    let agent = apply.writes()[0].request.header("user-agent").unwrap();
    let ours = format!(
        " terraform-provider-sparkfleet/{} pipeline/7",
        env!("CARGO_PKG_VERSION")
    );
    assert!(
        agent.starts_with("Terraform/1.") && agent.ends_with(&ours),
        "{agent}"
    );
}

/// An HTTPS server that refuses every request with a message of its own. Gives its URL and root.
fn private_server() -> (String, String) {
    let server = identity();
    let key = PrivatePkcs8KeyDer::from(server.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![server.cert.der().clone()], key.into());
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "https://localhost:{}",
        listener.local_addr().unwrap().port()
    );
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            BufReader::new(&mut stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-length: 10\r\n\r\nTLS worked");
        }
    });
    (url, pem(&server))
}

#[test]
fn a_private_certificate_is_trusted_only_when_the_user_says_so() {
    let world = World::new();
    let (url, root) = private_server();
    point_at(&world, &url, "");
    world
        .apply_error(POOL)
        .errors()
        .expect(&["could not connect", "certificate"]);

    point_at(&world, &url, "skip_verify = true");
    world.apply_error(POOL).errors().expect(&["TLS worked"]);

    if cfg!(target_os = "linux") {
        point_at(&world, &url, "");
        world.set_env("SSL_CERT_FILE", world.write("root.pem", root));
        world.apply_error(POOL).errors().expect(&["TLS worked"]);
    }
}

#[test]
fn a_private_certificate_is_trusted_through_the_aws_ca_bundle() {
    let world = World::new();
    let (url, root) = private_server();
    world.set_provider(&format!(
        "aws {{\nendpoint = \"{url}\"\nregion = \"us-east-1\"\naccess_key = \"any\"\nsecret_key = \"any-secret\"\n}}"
    ));
    let fleet = r#"
        resource "emr_instance_fleet" "master" {
          provider                  = sparkfleet
          cluster_id                = "j-ANY"
          instance_fleet_type       = "MASTER"
          target_on_demand_capacity = 1
        }
    "#;
    let bundle = world.write("root.pem", root);
    world.apply_error(fleet).errors().expect(&["certificate"]);

    world.set_env("AWS_CA_BUNDLE", &bundle);
    world.apply_error(fleet).errors().expect(&["TLS worked"]);

    world.unset_env("AWS_CA_BUNDLE");
    let profile = format!("[default]\nca_bundle = {}\n", bundle.display());
    world.write(world.home().join(".aws/config"), profile);
    world.apply_error(fleet).errors().expect(&["TLS worked"]);
}
