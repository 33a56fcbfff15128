//! Every field reaches the API under its own name.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{EVERY_FIELD, request_faults, stored};
use crate::harness::World;

/// Written from the API's reference, not from what the provider sends.
const EXPECTED: &str = include_str!("fixtures/every_field.json");

#[test]
fn every_settable_field_reaches_the_request() {
    let world = World::new();
    let plan = world.plan(EVERY_FIELD);
    assert!(plan.warnings().is_empty(), "{:?}", plan.warnings());

    let mut written = BTreeSet::new();
    for resource in plan.json()["configuration"]["root_module"]["resources"]
        .as_array()
        .unwrap()
    {
        written_fields(&resource["expressions"], "", &mut written);
    }
    let schemas = world
        .run(&["providers", "schema", "-json"])
        .succeeded()
        .json();
    let provider = &schemas["provider_schemas"]["terraform.local/local/sparkfleet"];
    let mut settable = BTreeSet::new();
    settable_fields(
        &provider["resource_schemas"]["dataproc_cluster"]["block"],
        "",
        &mut settable,
    );
    assert!(settable.len() > 130, "{settable:?}");
    assert_eq!(settable.difference(&written).collect::<Vec<_>>(), [""; 0]);

    let mut sent = plan.apply().bodies("clusters.create");
    sent.sort_by_key(|body| body["clusterName"].to_string());
    let expected: Vec<Value> = serde_json::from_str(EXPECTED).unwrap();
    assert_eq!(sent.len(), expected.len());
    for (sent, expected) in sent.iter().zip(&expected) {
        assert_eq!(sent, expected);
    }

    let computed = [
        ("bucket", json!("staging")),
        (
            "master_config.instance_names",
            json!(["full-m-0", "full-m-1", "full-m-2"]),
        ),
        (
            "auxiliary_node_groups.node_group.node_group_config.instance_names",
            json!(["full-drivers-0", "full-drivers-1"]),
        ),
        (
            "preemptible_worker_config.instance_flexibility_policy.instance_selection_results",
            json!([{"machine_type": "n2d-standard-8", "vm_count": 5}]),
        ),
    ];
    for (field, value) in computed {
        assert_eq!(
            stored(&world, "full", &format!("cluster_config.{field}")),
            value
        );
    }
    let pages = stored(&world, "full", "cluster_config.endpoint_config.http_ports");
    assert!(pages["YARN ResourceManager"].is_string());

    world.destroy();
    assert_eq!(request_faults(&world), [""; 0]);
}

fn written_fields(expressions: &Value, prefix: &str, found: &mut BTreeSet<String>) {
    for (name, expression) in expressions.as_object().unwrap() {
        let blocks = match expression {
            Value::Array(blocks) => &blocks[..],
            attribute if attribute.get("constant_value").is_some() => &[],
            block => std::slice::from_ref(block),
        };
        found.insert(format!("{prefix}{name}"));
        for block in blocks {
            written_fields(block, &format!("{prefix}{name}."), found);
        }
    }
}

fn settable_fields(block: &Value, prefix: &str, found: &mut BTreeSet<String>) {
    for (name, attribute) in block["attributes"].as_object().into_iter().flatten() {
        if attribute["optional"] == true || attribute["required"] == true {
            found.insert(format!("{prefix}{name}"));
        }
    }
    for (name, nested) in block["block_types"].as_object().into_iter().flatten() {
        settable_fields(&nested["block"], &format!("{prefix}{name}."), found);
    }
}
