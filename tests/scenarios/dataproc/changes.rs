//! What changes in place, and what replaces the cluster.

use serde_json::json;

use super::{
    ETL, POLICY, POLICY_URI, PRIMARY, SECONDARY, address, cluster, configured, count, edit_outside,
    live, live_clusters, masks, request_faults, secondary_workers, stored, within, workers,
};
use crate::harness::{Action, World};

fn identity(account: &str, is_dynamic: bool) -> String {
    let property = format!(
        r#"override_properties = {{ "dataproc:dataproc.dynamic.multi.tenancy.enabled" = {is_dynamic} }}"#
    );
    let mapping = format!(r#"user_service_account_mapping = {{ "a@example.com" = "{account}" }}"#);
    within("software_config", &property) + &within("security_config.identity_config", &mapping)
}

#[test]
fn what_patch_cannot_change_replaces_and_the_plan_says_what_is_lost() {
    let world = World::new();
    let master = |body| within("master_config", body);
    let disk = |body| within("master_config.disk_config", body);
    let gpu = |count| {
        within(
            "master_config.accelerators",
            &format!("accelerator_type = \"t4\"\naccelerator_count = {count}"),
        )
    };
    let single_node = "cluster_type = \"SINGLE_NODE\"\n";
    let cases = [
        (
            "master_config.num_instances",
            master("num_instances = 3"),
            master("num_instances = 1"),
        ),
        (
            "master_config.machine_type",
            String::new(),
            master("machine_type = \"e2-standard-2\""),
        ),
        (
            "master_config.min_cpu_platform",
            master(""),
            master("min_cpu_platform = \"AMD Milan\""),
        ),
        (
            "master_config.image_uri",
            master("image_uri = \"a\""),
            master("image_uri = \"b\""),
        ),
        ("master_config.accelerators", gpu(1), gpu(2)),
        ("master_config.accelerators", gpu(1), String::new()),
        (
            "disk_config.boot_disk_size_gb",
            disk(""),
            disk("boot_disk_size_gb = 50"),
        ),
        (
            "disk_config.boot_disk_type",
            disk(""),
            disk("boot_disk_type = \"pd-ssd\""),
        ),
        (
            "disk_config.num_local_ssds",
            disk("num_local_ssds = 1"),
            disk("num_local_ssds = 0"),
        ),
        (
            "disk_config.local_ssd_interface",
            disk("local_ssd_interface = \"nvme\""),
            disk(""),
        ),
        (
            "provisioned_iops",
            disk("boot_disk_provisioned_iops = 3000"),
            disk("boot_disk_provisioned_iops = 4000"),
        ),
        (
            "provisioned_throughput",
            disk(""),
            disk("boot_disk_provisioned_throughput = 200"),
        ),
        (
            "min_num_instances",
            workers(3),
            within("worker_config", "num_instances = 3\nmin_num_instances = 2"),
        ),
        (
            "kms_key_name",
            within("encryption_config", "kms_key_name = \"a\""),
            within("encryption_config", "kms_key_name = \"b\""),
        ),
        (
            "internal_ip_only",
            String::new(),
            within("gce_cluster_config", "internal_ip_only = false"),
        ),
        (
            "override_properties",
            within("software_config", "override_properties = { a = \"b\" }"),
            String::new(),
        ),
        (
            "preemptibility",
            secondary_workers(0),
            within("preemptible_worker_config", "preemptibility = \"SPOT\""),
        ),
        (
            "initialization_action",
            within("initialization_action", "script = \"gs://a/b\""),
            String::new(),
        ),
        (
            "user_service_account_mapping",
            identity("one", false),
            identity("other", false),
        ),
        (
            "worker_config.num_instances",
            single_node.into(),
            workers(2),
        ),
        (
            "scheduling_config",
            "scheduling_config {}".into(),
            String::new(),
        ),
        (
            "master_flexible_config",
            String::new(),
            "master_flexible_config {}".into(),
        ),
        (
            "preemptible_worker_config.num_instances",
            single_node.into(),
            secondary_workers(2),
        ),
    ];
    let name = |n: usize| format!("case{n}");
    let before: String = cases
        .iter()
        .enumerate()
        .map(|(n, case)| configured(&name(n), &case.1))
        .collect();
    let after: String = cases
        .iter()
        .enumerate()
        .map(|(n, case)| configured(&name(n), &case.2))
        .collect();
    world.apply(&before);

    let plan = world.plan(&after);

    for (n, (field, ..)) in cases.iter().enumerate() {
        assert_eq!(plan.action(&address(&name(n))), Action::Replace, "{field}");
        plan.warnings().expect(&[
            &format!("will replace cluster \"{}\"", name(n)),
            field,
            "local data is lost",
        ]);
    }
    let apply = plan.apply();
    assert_eq!(
        ["delete", "create", "patch"].map(|call| count(&apply, &format!("clusters.{call}"))),
        [cases.len(), cases.len(), 0]
    );
    assert_eq!(
        live(&world, "case0")["config"]["masterConfig"]["instanceNames"],
        json!(["case0-m"])
    );
}

#[test]
fn each_kind_of_change_has_its_own_patch_and_removing_a_setting_undoes_it() {
    let world = World::new();
    let plain = configured("etl", &identity("one", true));
    let lifecycle = within(
        "lifecycle_config",
        "idle_delete_ttl = \"1h\"\nauto_stop_time = \"2099-01-01T00:00:00Z\"",
    );
    let blocks =
        workers(3) + &secondary_workers(2) + &lifecycle + &identity("other", true) + POLICY;
    let changed = cluster(
        "etl",
        &(within("cluster_config", &blocks) + "labels = { team = \"data\" }"),
    );
    let lifecycle =
        "config.lifecycle_config.idle_delete_ttl,config.lifecycle_config.auto_stop_time";
    let sizes = format!("{PRIMARY},{SECONDARY}");
    let mapping = "config.security_config.identity_config.user_service_account_mapping";
    world.apply(&plain);
    let original = live(&world, "etl");

    assert_eq!(
        masks(&world.apply(&changed), "etl"),
        [lifecycle, &sizes, POLICY_URI, mapping, "labels"]
    );
    assert_eq!(
        live(&world, "etl")["config"]["secondaryWorkerConfig"]["numInstances"],
        2
    );

    assert_eq!(
        masks(&world.apply(&plain), "etl"),
        [lifecycle, POLICY_URI, &sizes, mapping, "labels"]
    );
    for part in ["clusterUuid", "config", "labels"] {
        assert_eq!(live(&world, "etl")[part], original[part]);
    }
    let mut request_ids: Vec<_> = world
        .sandbox
        .writes()
        .iter()
        .map(|sent| sent.request.param("requestId").unwrap())
        .collect();
    request_ids.sort();
    request_ids.dedup();
    assert_eq!(request_ids.len(), 11);
    assert_eq!(request_faults(&world), [""; 0]);
}

#[test]
fn a_stopped_cluster_is_no_diff_and_a_change_to_it_fails_clearly() {
    let world = World::new();
    world.apply(&configured("etl", &workers(2)));
    edit_outside(&world, "etl", |cluster| {
        cluster["status"]["state"] = json!("STOPPED")
    });

    let plan = world.plan(&configured("etl", &workers(2)));
    plan.assert_empty();
    assert!(plan.warnings().is_empty());

    assert_eq!(plan.before(ETL)["state"], "STOPPED");

    let plan = world.plan(&configured("etl", &workers(3)));
    plan.warnings()
        .expect(&["cannot take this change", "STOPPED", "clusters start"]);
    let apply = plan.try_apply().failed();
    apply.errors().expect(&["etl", "STOPPED", "clusters start"]);
    assert!(apply.writes().is_empty());
    assert_eq!(
        stored(&world, "etl", "cluster_config.worker_config.num_instances"),
        2
    );
}

#[test]
fn the_deletion_policy_guards_or_abandons_the_cluster() {
    let world = World::new();
    let config = |policy: &str, masters: i64| {
        let masters = within(
            "cluster_config.master_config",
            &format!("num_instances = {masters}"),
        );
        cluster("etl", &format!("deletion_policy = \"{policy}\"\n{masters}"))
    };
    world.apply(&config("PREVENT", 1));
    world
        .plan_error("")
        .errors()
        .expect(&["cannot be destroyed", "PREVENT"]);
    world.plan_error(&config("DELETE", 3)).errors().expect(&[
        "cannot be replaced",
        "master_config.num_instances",
        "PREVENT",
    ]);
    let forced = world
        .step(
            &config("PREVENT", 1),
            &["apply", "-auto-approve", "-replace", ETL],
        )
        .failed();
    forced.errors().expect(&["PREVENT"]);

    world.apply(&config("ABANDON", 1));
    world
        .plan_error(&config("ABANDON", 3))
        .errors()
        .expect(&["cannot be replaced", "keep the name"]);
    world.apply("");

    assert_eq!(world.sandbox.writes().len(), 1);
    assert_eq!(live_clusters(&world).len(), 1);
}
