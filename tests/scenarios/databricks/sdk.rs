//! Databricks' own SDK checks the sandbox, which we wrote ourselves, and our fields.

use std::collections::{BTreeMap, BTreeSet};

use sparkfleet::engine::Configuration;
use sparkfleet::model::{Block, Field, Origin};
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::databricks::TOKEN;
use sparkfleet::sandbox::{Flavour, Options, Sandbox};

use crate::harness::{Scratch, repository};

const NOT_OFFICIAL: &str =
    "The official resource lacks it. An edit leaves the pool's value in place.";

/// The members of the SDK's requests that no config can set, each with its reason.
const LEFT_OUT: [(&str, &str, &str); 8] = [
    (
        "cluster",
        "clone_from",
        "It is an action at creation, and no read shows it.",
    ),
    ("cluster", "clone_from.source_cluster_id", "The same."),
    (
        "pool",
        "azure_attributes.capacity_reservation_group",
        NOT_OFFICIAL,
    ),
    ("pool", "disk_spec.disk_iops", NOT_OFFICIAL),
    ("pool", "disk_spec.disk_throughput", NOT_OFFICIAL),
    ("pool", "node_type_flexibility.aws_context_id", NOT_OFFICIAL),
    ("pool", "remote_disk_throughput", NOT_OFFICIAL),
    ("pool", "total_initial_remote_disk_size", NOT_OFFICIAL),
];

/// Each field that a request may hold, by its path in the API, and whether a read must show it.
fn sent(block: &Block) -> Vec<(String, bool)> {
    let is_sent = |field: &&Field| {
        let rule = &field.rule;
        matches!(rule.origin, Origin::Setting | Origin::Unreadable)
            && !rule.custom_mapping
            && rule.alias_of.is_none()
    };
    let mut paths = Vec::new();
    for field in block.fields.iter().filter(is_sent) {
        let name = field.rule.api_name.unwrap_or(&field.name);
        let is_read = field.rule.origin == Origin::Setting;
        paths.push((name.to_owned(), is_read));
        let inner = field
            .nested()
            .into_iter()
            .flat_map(|nested| sent(&nested.block));
        paths.extend(
            inner.map(|(path, is_read_too)| (format!("{name}.{path}"), is_read && is_read_too)),
        );
    }
    paths
}

#[test]
fn our_fields_match_the_sdks_types_both_ways() {
    let printed = Scratch::new().python(repository("tests/scenarios/databricks/members.py"), &[]);
    let sdk: BTreeMap<String, BTreeMap<String, BTreeSet<String>>> =
        serde_json::from_str(&printed.stdout).unwrap();
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    let [pool, cluster, policy] = [
        "databricks_instance_pool",
        "databricks_cluster",
        "databricks_cluster_policy",
    ]
    .map(|name| catalog.resources[name].schema());
    let library = &cluster.field("library").unwrap().nested().unwrap().block;

    for (name, block) in [
        ("pool", pool),
        ("cluster", cluster),
        ("policy", policy),
        ("library", library),
    ] {
        let ours: BTreeMap<_, _> = sent(block).into_iter().collect();
        for (path, is_read) in &ours {
            assert!(
                !is_read || sdk[name]["reply"].contains(path),
                "no reply shows {name}'s {path}"
            );
        }
        let lacking: Vec<_> = sdk[name]["request"]
            .iter()
            .filter(|path| !ours.contains_key(*path))
            .collect();
        let listed = LEFT_OUT.iter().filter(|(owner, ..)| *owner == name);
        assert_eq!(
            lacking,
            listed.map(|(_, path, _)| *path).collect::<Vec<_>>()
        );
    }
}

#[test]
fn the_python_sdk_drives_the_sandbox_on_each_cloud() {
    let script = repository("tests/scenarios/databricks/sdk.py");
    for (flavour, name) in [
        (Flavour::Aws, "aws"),
        (Flavour::Azure, "azure"),
        (Flavour::Gcp, "gcp"),
    ] {
        let options = Options {
            flavour,
            ..Options::default()
        };
        let sandbox = Sandbox::start(options).unwrap();
        Scratch::new().python(&script, &[&sandbox.url(), TOKEN, name]);
        assert!(sandbox.writes().len() > 20);
    }
}

#[test]
fn the_python_sdk_drives_the_sandboxs_policies() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let script = repository("tests/scenarios/databricks/sdk_policies.py");
    Scratch::new().python(&script, &[&sandbox.url(), TOKEN]);
    assert!(sandbox.writes().len() > 10);
}
