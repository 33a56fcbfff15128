//! A create whose reply is lost ends with exactly one object, and never with someone else's.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::{address, all_resources, resource};
use crate::harness::World;
use crate::trials::{self, Kind};

fn forgetful_world() -> World {
    let world = World::new();
    world
        .sandbox
        .with(|workspace: &mut Databricks, _| workspace.quirks.ignores_idempotency_token = true);
    world
}

/// The ids of the objects beyond those that the sandbox starts with.
fn made(world: &World, kind: Kind) -> Vec<String> {
    let mut objects = kind.objects(&world.sandbox);
    objects.retain(|object| kind != Kind::Fleet || object.settings["InstanceFleetType"] == "TASK");
    objects.into_iter().map(|object| object.id).collect()
}

#[track_caller]
fn assert_one_in_state(world: &World, kind: Kind) {
    let id = world.state().attributes(&address(kind))[kind.id_attribute()].clone();
    assert_eq!(json!(made(world, kind)), json!([id]), "{kind}");
}

#[test]
fn a_gateways_status_after_the_work_is_no_refusal() {
    for status in [507, 524] {
        let world = forgetful_world();
        let mut struck = Vec::new();
        world.sandbox.intercept(move |exchange, serve| {
            let reply = serve(&exchange.request);
            if !exchange.is_write || struck.contains(&exchange.operation) {
                return reply;
            }
            struck.push(exchange.operation.clone());
            Reply::text(status, "text/html", "<h1>The origin took too long</h1>")
        });

        world.apply(&all_resources());

        Kind::ALL
            .into_iter()
            .for_each(|kind| assert_one_in_state(&world, kind));
    }
}

#[test]
fn a_list_that_lags_behind_a_lost_create_is_searched_again() {
    // The longer lag outlasts the first search, so the repeat is refused and the second one finds it.
    let cases = [
        (Kind::Pool, 2),
        (Kind::Cluster, 2),
        (Kind::Fleet, 2),
        (Kind::Pool, 13),
    ];
    trials::run_all(&[0, 1, 2, 3], cases.len(), |case| {
        let (kind, lag) = cases[*case];
        let (world, mut made_at) = (forgetful_world(), None);
        world.sandbox.intercept(move |exchange, serve| {
            let reply = serve(&exchange.request);
            if exchange.is_write && made_at.is_none() {
                made_at = Some(Instant::now());
                return Reply::text(502, "text/plain", "Bad Gateway");
            }
            let lags = made_at.is_some_and(|at| at.elapsed() < Duration::from_secs(lag));
            let mut body: Value = serde_json::from_str(&reply.body).unwrap_or_default();
            for list in ["instance_pools", "clusters", "InstanceFleets"] {
                if let Some(items) = body
                    .get_mut(list)
                    .and_then(Value::as_array_mut)
                    .filter(|_| lags)
                {
                    items.retain(|item| {
                        matches!(item["InstanceFleetType"].as_str(), Some("MASTER" | "CORE"))
                    });
                    return Reply::ok(body);
                }
            }
            reply
        });

        world.apply(&resource(kind, ""));

        assert_one_in_state(&world, kind);
    });
}

#[test]
fn a_lost_cluster_is_found_whatever_the_workspaces_clock_says() {
    for behind_ms in [1_000, 600_000] {
        let (world, mut is_lost) = (forgetful_world(), false);
        world.sandbox.intercept(move |exchange, serve| {
            let reply = serve(&exchange.request);
            if exchange.is_write && !std::mem::replace(&mut is_lost, true) {
                return Reply::text(502, "text/plain", "Bad Gateway");
            }
            let mut body: Value = serde_json::from_str(&reply.body).unwrap();
            let rows = body.get_mut("clusters").and_then(Value::as_array_mut);
            for row in rows.into_iter().flatten() {
                row["start_time"] = json!(row["start_time"].as_u64().unwrap() - behind_ms);
            }
            Reply::json(reply.status, body)
        });

        world.apply(&resource(Kind::Cluster, ""));

        assert_one_in_state(&world, Kind::Cluster);
    }
}

#[test]
fn a_new_namesake_that_differs_in_any_setting_is_left_alone() {
    let differences = [
        json!({"spark_version": "15.4.x-scala2.12"}),
        json!({"num_workers": 7}),
        json!({"spark_env_vars": {"STAGE": "theirs"}}),
    ];
    trials::run_all(&differences, differences.len(), |difference| {
        let (world, mut difference) = (forgetful_world(), Some(difference.clone()));
        // Our request is dropped, and the same login's other cluster is made in its place.
        world.sandbox.intercept(move |exchange, serve| {
            let mut request = exchange.request.clone();
            let Some(Value::Object(difference)) = difference.take_if(|_| exchange.is_write) else {
                return serve(&request);
            };
            request.json.as_object_mut().unwrap().extend(difference);
            request.body = request.json.to_string().into();
            assert_eq!(serve(&request).status, 200);
            Reply::text(503, "text/plain", "Service Unavailable")
        });

        let apply = world.apply(&resource(Kind::Cluster, "cluster_name = \"etl\""));

        assert_eq!(apply.write_operations(), ["clusters/create"; 2]);
        assert_eq!(
            made(&world, Kind::Cluster)[1..],
            [world.state().id(&address(Kind::Cluster))]
        );
    });
}

#[test]
fn a_wait_for_another_create_ends_at_the_time_limit_and_says_why() {
    let world = World::new();
    let slow = Fault::Stall(Moment::BeforeWork, Duration::from_secs(4));
    world
        .sandbox
        .inject(When::operation("AddInstanceFleet"), slow);
    let hurried = resource(Kind::Fleet, "count = 2\ntimeouts { create = \"2s\" }");

    let errors = world.apply_error(&hurried).errors();

    errors.expect(&["Timed out after 2s", "work on another fleet"]);
}
