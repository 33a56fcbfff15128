//! Every field reaches the API under its own name.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use serde_json::{Value, json};
use sparkfleet::model::Origin;

use super::{EVERY_FIELD, NEWER_FIELDS, request_faults, stored};
use crate::harness::{World, repository};
use crate::trials::Kind;

/// Written from the API's reference, not from what the provider sends.
fn expected_requests() -> Vec<Value> {
    let files = [
        include_str!("fixtures/every_field.json"),
        include_str!("fixtures/newer_fields.json"),
    ];
    let mut requests = files
        .map(|file| serde_json::from_str::<Vec<Value>>(file).unwrap())
        .concat();
    requests.sort_by_key(|body| body["clusterName"].to_string());
    requests
}

const SECONDARY_ONLY: &str = "The API takes it only for secondary workers.";
const PRIMARY_ONLY: &str = "The API takes it only for primary workers.";
const AS_A_TIME: &str = "Dataproc stores and returns it as a time, which is served.";

/// The members of a create request that no config can set, by the end of their path.
const LEFT_OUT: [(&str, &str); 18] = [
    (
        "config.gkeClusterConfig",
        "Deprecated: virtualClusterConfig took its place.",
    ),
    (
        ".namespacedGkeDeploymentTarget",
        "Deprecated: gkeClusterTarget took its place.",
    ),
    (
        ".attachedDiskConfigs.type",
        "Another spelling of diskType, and read into it.",
    ),
    (".nodeGroup.name", "Dataproc makes it from the group's id."),
    (".autoDeleteTtl", AS_A_TIME),
    (".autoStopTtl", AS_A_TIME),
    ("masterConfig.minNumInstances", PRIMARY_ONLY),
    ("secondaryWorkerConfig.minNumInstances", PRIMARY_ONLY),
    ("nodeGroupConfig.minNumInstances", PRIMARY_ONLY),
    ("masterConfig.preemptibility", SECONDARY_ONLY),
    ("workerConfig.preemptibility", SECONDARY_ONLY),
    ("nodeGroupConfig.preemptibility", SECONDARY_ONLY),
    ("masterConfig.startupConfig", SECONDARY_ONLY),
    ("workerConfig.startupConfig", SECONDARY_ONLY),
    ("nodeGroupConfig.startupConfig", SECONDARY_ONLY),
    (
        "masterConfig.instanceFlexibilityPolicy.provisioningModelMix",
        SECONDARY_ONLY,
    ),
    (
        "workerConfig.instanceFlexibilityPolicy.provisioningModelMix",
        SECONDARY_ONLY,
    ),
    (
        "nodeGroupConfig.instanceFlexibilityPolicy.provisioningModelMix",
        SECONDARY_ONLY,
    ),
];

/// The test below shows that the expected requests are all that a config can send.
#[test]
fn our_fields_and_the_members_of_the_api_are_the_same_but_for_those_listed() {
    let world = World::new();
    world.write("sent.json", Value::from(expected_requests()).to_string());
    let script = repository("tests/scenarios/dataproc/python/compare_members.py");
    let output = world.python(script, &["sent.json"]);
    let found = |kind| {
        output
            .stdout
            .lines()
            .filter_map(move |line| line.strip_prefix(kind))
    };

    for member in found("left out ") {
        assert!(
            LEFT_OUT.iter().any(|(end, _)| member.ends_with(end)),
            "{member} is not served"
        );
    }
    for (end, reason) in LEFT_OUT {
        assert!(
            found("left out ").any(|member| member.ends_with(end)),
            "{end} is served or gone: {reason}"
        );
    }

    // Requests and replies have one type, so all else that we send can be read back.
    let pools = "virtualClusterConfig.kubernetesClusterConfig.gkeClusterConfig.nodePoolTarget.nodePoolConfig";
    assert_eq!(found("input only ").collect::<Vec<_>>(), [pools]);
    let mut block = Kind::Dataproc.schema();
    let mut origin = Origin::Setting;
    for name in pools.split('.') {
        let field = block.field(&name.to_snake_case()).unwrap();
        (block, origin) = (&field.nested().unwrap().block, field.rule.origin);
    }
    assert_eq!(origin, Origin::Unreadable);
}

#[test]
fn every_settable_field_reaches_the_request() {
    let world = World::new();
    let plan = world.plan(&[EVERY_FIELD, NEWER_FIELDS].concat());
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
    let in_no_create = ["desired_state", "initial_state", "max_disruption"];
    assert_eq!(
        settable.difference(&written).collect::<Vec<_>>(),
        in_no_create
    );

    let mut sent = plan.apply().bodies("clusters.create");
    sent.sort_by_key(|body| body["clusterName"].to_string());
    let expected = expected_requests();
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
