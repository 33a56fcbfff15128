//! The stand-in itself, and the check of requests against Google's own description of the API.

use std::time::Duration;

use serde_json::{Value, json};
use sparkfleet::sandbox::Options;
use sparkfleet::sandbox::dataproc::TOKEN;

use super::{PARENT, request_faults};
use crate::harness::{World, repository};

fn call(world: &World, method: &str, path: &str, body: Value) -> (u16, Value) {
    let client = reqwest::blocking::Client::builder()
        .no_proxy()
        .build()
        .unwrap();
    let url = format!("{}/v1/{PARENT}/{path}", world.sandbox.url());
    let request = client
        .request(method.parse().unwrap(), url)
        .bearer_auth(TOKEN);
    let reply = request.json(&body).send().unwrap();
    (reply.status().as_u16(), reply.json().unwrap())
}

#[test]
fn googles_own_client_drives_the_sandbox() {
    let world = World::new();
    let script = repository("tests/scenarios/dataproc/python/drive_sandbox.py");
    world.python(script, &[&world.sandbox.url(), TOKEN]);
}

#[test]
fn the_sandbox_and_the_discovery_check_both_refuse_what_the_api_lacks() {
    let world = World::new();
    let configs = [
        json!({"masterConfig": {"machineType": "n2-standard-4"}}),
        json!({"lifecycleConfig": {"idleDeleteTtl": "10m"}}),
        json!({"softwareConfig": {"optionalComponents": ["jupyter"]}}),
    ];
    for config in configs {
        let (status, reply) = call(
            &world,
            "POST",
            "clusters",
            json!({"clusterName": "a", "config": config}),
        );
        assert_eq!(
            (status, &reply["error"]["status"]),
            (400, &json!("INVALID_ARGUMENT"))
        );
    }
    assert_eq!(call(&world, "GET", "clusters?size=1", Value::Null).0, 400);

    assert_eq!(
        request_faults(&world),
        [
            "clusters.create.config.masterConfig.machineType is unknown",
            "clusters.create.config.lifecycleConfig.idleDeleteTtl cannot be 10m",
            "clusters.create.config.softwareConfig.optionalComponents cannot be jupyter",
            "clusters.list?size is unknown",
        ]
    );
}

#[test]
fn a_busy_cluster_refuses_a_patch_and_a_second_delete() {
    let transition = Duration::from_secs(600);
    let world = World::with_options(Options {
        transition,
        ..Options::default()
    });
    let patch = || call(&world, "PATCH", "clusters/a?updateMask=labels", json!({})).0;
    let delete = || call(&world, "DELETE", "clusters/a", Value::Null).0;
    let read = || call(&world, "GET", "clusters/a", Value::Null);

    call(&world, "POST", "clusters", json!({"clusterName": "a"}));
    assert_eq!(read().1["status"]["state"], "CREATING");
    assert_eq!(patch(), 400);
    world.sandbox.advance(transition);
    assert_eq!(patch(), 200);

    assert_eq!([delete(), delete()], [200, 400]);
    world.sandbox.advance(transition);
    assert_eq!(read().0, 404);
}
