//! What is refused at plan, before any request.

use super::{address, cluster, configured, within, workers};
use crate::harness::World;

fn disks(body: &str) -> String {
    within("cluster_config.master_config.disk_config", body)
}

fn config(body: &str) -> String {
    within("cluster_config", body)
}

fn policy(uri: &str) -> String {
    let block = within(
        "cluster_config.autoscaling_config",
        &format!("policy_uri = \"{uri}\""),
    );
    format!("project = \"mine\"\nregion = \"us-east1\"\n{block}")
}

fn labels(count: usize) -> String {
    let entries: String = (0..count).map(|n| format!("key{n} = \"\"\n")).collect();
    format!("labels = {{\n{entries}}}")
}

#[test]
fn what_dataproc_would_refuse_is_refused_at_plan() {
    let lifecycle = |body| within("cluster_config.lifecycle_config", body);
    let cases = [
        (labels(33), ["labels", "32"]),
        (r#"labels = { Team = "a" }"#.into(), ["Team", "key"]),
        (
            r#"labels = { "1st" = "a" }"#.into(),
            ["1st", "starts with a letter"],
        ),
        (r#"labels = { team = "A b" }"#.into(), ["team", "value"]),
        (
            format!("labels = {{ team = \"{}\" }}", "a".repeat(64)),
            ["team", "63"],
        ),
        (
            config(&within("master_config", "num_instances = 2")),
            ["master_config.num_instances", "3 for high availability"],
        ),
        (
            config(&workers(0)),
            ["SINGLE_NODE", "dataproc:dataproc.allow.zero.workers"],
        ),
        (
            config(&workers(1)),
            ["worker_config.num_instances", "at least 2"],
        ),
        (
            config(&within(
                "worker_config",
                "num_instances = 2\nmin_num_instances = 3",
            )),
            ["min_num_instances", "above"],
        ),
        (
            disks("boot_disk_size_gb = 9"),
            ["boot_disk_size_gb", "at least 10"],
        ),
        (
            disks("boot_disk_type = \"pd-ssd\"\nboot_disk_provisioned_iops = 3000"),
            ["iops", "hyperdisk-balanced"],
        ),
        (
            disks("boot_disk_type = \"pd-ssd\"\nboot_disk_provisioned_throughput = 140"),
            ["throughput", "hyperdisk-balanced"],
        ),
        (
            disks("local_ssd_interface = \"sata\""),
            ["local_ssd_interface", "nvme"],
        ),
        (
            disks("num_local_ssds = -1"),
            ["num_local_ssds", "at least 0"],
        ),
        (
            config(&within(
                "gce_cluster_config",
                "network = \"a\"\nsubnetwork = \"b\"",
            )),
            ["subnetwork", "exclude"],
        ),
        ("region = \"global\"".into(), ["global", "zone"]),
        ("region = \"us/../east\"".into(), ["region", "letters"]),
        ("project = \"a?b\"".into(), ["project", "letters"]),
        (
            policy("projects/mine/locations/us-west1/autoscalingPolicies/p"),
            ["policy_uri", "us-west1"],
        ),
        (
            policy("projects/other/regions/us-east1/autoscalingPolicies/p"),
            ["policy_uri", "other"],
        ),
        (policy("busy"), ["policy_uri", "projects/PROJECT"]),
        (
            config("staging_bucket = \"gs://a\""),
            ["staging_bucket", "without gs://"],
        ),
        (
            config("temp_bucket = \"gs://a\""),
            ["temp_bucket", "without gs://"],
        ),
        (
            config("") + "virtual_cluster_config {}",
            ["virtual_cluster_config", "exclude"],
        ),
        (
            lifecycle("idle_delete_ttl = \"299s\""),
            ["idle_delete_ttl", "300s"],
        ),
        (
            lifecycle("idle_stop_ttl = \"1209601s\""),
            ["idle_stop_ttl", "14 days"],
        ),
        (
            lifecycle("auto_delete_time = \"tomorrow\""),
            ["auto_delete_time", "RFC 3339"],
        ),
        (
            config("master_flexible_config {}\nworker_config {}"),
            ["master_flexible_config", "exclude"],
        ),
        (
            config("worker_flexible_config {}"),
            ["worker_flexible_config", "Add master_flexible_config"],
        ),
        (
            config(&within(
                "gce_cluster_config",
                "zone = \"a\"\nauto_zone_exclude_zone_uris = [\"b\"]",
            )),
            ["auto_zone_exclude_zone_uris", "exclude each other"],
        ),
        (
            config(&within(
                "worker_config.instance_flexibility_policy",
                "instance_selection_list {}\ninstance_selection_list {\ndisk_config {}\n}",
            )),
            ["instance_selection_list", "in every"],
        ),
        (
            config(&within(
                "scheduling_config",
                "scheduling_timeout = \"soon\"",
            )),
            ["scheduling_timeout", "duration"],
        ),
    ];
    let names = ["Upper", "ends-", "under_score", &"a".repeat(52)];
    let numbered = cases
        .iter()
        .enumerate()
        .map(|(n, (body, _))| cluster(&format!("case{n}"), body));
    let config: String = numbered
        .chain(names.map(|name| cluster(name, "")))
        .collect();

    let errors = World::new().plan_error(&config).errors();

    for (n, (_, phrases)) in cases.iter().enumerate() {
        errors.about(&address(&format!("case{n}"))).expect(phrases);
    }
    for name in names {
        errors.about(&address(name)).expect(&["name", "51"]);
    }
    assert_eq!(errors.len(), cases.len() + names.len(), "{errors:#?}");
}

#[test]
fn settings_that_only_steer_the_provider_are_checked_at_validation() {
    let config = cluster("slow", "graceful_decommission_timeout = \"86401s\"")
        + &cluster("kept", "deletion_policy = \"KEEP\"");

    let errors = World::new().validate(&config).errors();

    errors.expect(&["graceful_decommission_timeout", "one day"]);
    errors.expect(&["deletion_policy", "ABANDON"]);
}

#[test]
fn doubtful_values_only_warn_and_values_at_the_limits_pass() {
    let config = [
        cluster("ssds", &disks("num_local_ssds = 9")),
        cluster("new-disk", &disks("boot_disk_type = \"hyperdisk-future\"")),
        cluster(&"a".repeat(51), &labels(32)),
        cluster("labels", r#"labels = { cost_centre = "42", empty = "" }"#),
        cluster(
            "smallest",
            &disks("boot_disk_size_gb = 10\nlocal_ssd_interface = \"NVME\""),
        ),
        cluster(
            "numbered",
            &policy("projects/1234/locations/us-east1/autoscalingPolicies/p"),
        ),
        configured(
            "ttl",
            &within(
                "lifecycle_config",
                "idle_delete_ttl = \"300s\"\nidle_stop_ttl = \"1209600s\"",
            ),
        ),
        configured("crowded", &(workers(2) + "cluster_type = \"ZERO_SCALE\"")),
        "variable \"later\" {}\n".into(),
        configured("unknown", &(workers(0) + "cluster_type = var.later")),
    ];

    let checked = World::new().validate(&config.concat());

    assert!(checked.errors().is_empty(), "{checked}");
    assert_eq!(checked.warnings().len(), 3, "{checked}");
    checked
        .warnings()
        .expect(&["num_instances", "no primary workers"]);
    checked.warnings().expect(&["num_local_ssds", "at most 8"]);
    checked
        .warnings()
        .expect(&["boot_disk_type", "hyperdisk-future"]);
}

#[test]
fn each_single_node_setting_allows_zero_workers() {
    let world = World::new();
    let property = within(
        "software_config",
        r#"override_properties = { "dataproc:dataproc.allow.zero.workers" = "true" }"#,
    );
    let config = [
        configured("property", &(workers(0) + &property)),
        configured("single", &(workers(0) + "cluster_type = \"SINGLE_NODE\"")),
        configured(
            "zero-scale",
            &(workers(0) + "cluster_type = \"ZERO_SCALE\""),
        ),
        configured("unwritten", &property),
        configured(
            "shaped",
            &(within(
                "worker_config",
                "num_instances = 0\nmachine_type = \"e2-standard-2\"",
            ) + &property),
        ),
    ];

    world.apply(&config.concat());

    let clusters = super::live_clusters(&world);
    assert_eq!(clusters.len(), 5);
    assert!(
        clusters
            .iter()
            .all(|cluster| cluster["config"]["workerConfig"].is_null())
    );
}
