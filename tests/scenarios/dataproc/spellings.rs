//! Nothing that Dataproc adds or respells is a diff. `apply` checks that the next plan is empty.

use serde_json::json;

use super::{ETL, POLICY, address, cluster, configured, edit_outside, live, stored, within};
use crate::harness::{Action, World};

const COMPUTE: &str = "https://www.googleapis.com/compute/v1/projects/sandbox-project";

/// The same cluster in any spelling: `prefix` goes before each path, or `None` for short names.
fn spelled(name: &str, prefix: Option<&str>) -> String {
    let uri = |path: &str| match prefix {
        Some(prefix) => format!("{prefix}/{path}"),
        None => path.rsplit('/').next().unwrap().to_owned(),
    };
    let body = format!(
        r#"gce_cluster_config {{
          zone       = "{}"
          subnetwork = "{}"
        }}
        master_config {{
          machine_type = "{}"
          image_uri    = "{}"
          accelerators {{
            accelerator_type  = "{}"
            accelerator_count = 1
          }}
        }}"#,
        uri("zones/us-central1-a"),
        uri("regions/us-central1/subnetworks/data"),
        uri("zones/us-central1-a/machineTypes/n1-standard-8"),
        uri("global/images/custom"),
        uri("zones/us-central1-a/acceleratorTypes/nvidia-tesla-t4"),
    );
    configured(name, &body)
}

#[test]
fn names_partial_uris_and_urls_mean_the_same() {
    let world = World::new();
    let config = |prefixes: [Option<&str>; 3]| {
        ["a", "b", "c"]
            .iter()
            .zip(prefixes)
            .map(|(name, prefix)| spelled(name, prefix))
            .collect::<String>()
    };
    let (short, partial, url) = (None, Some("projects/sandbox-project"), Some(COMPUTE));
    world.apply(&config([short, partial, url]));
    assert_eq!(
        live(&world, "a")["config"]["gceClusterConfig"]["zoneUri"],
        format!("{COMPUTE}/zones/us-central1-a")
    );
    assert_eq!(
        stored(&world, "a", "cluster_config.gce_cluster_config.subnetwork"),
        "data"
    );

    assert!(
        world
            .apply(&config([url, short, partial]))
            .writes()
            .is_empty()
    );
}

#[test]
fn what_dataproc_adds_is_no_diff() {
    let world = World::new();
    let gce = |body| within("gce_cluster_config", body);
    let software = |body| within("software_config", body);
    let cases = [
        ("version", software(r#"image_version = "2.2""#)),
        ("system", software(r#"image_version = "2.1-rocky8""#)),
        (
            "current",
            software(r#"image_version = "2.2.prodcurrent-debian12""#),
        ),
        (
            "old-scopes",
            software(r#"image_version = "2.0""#) + &gce(""),
        ),
        (
            "properties",
            software(r#"override_properties = { "spark:spark.executor.cores" = 4 }"#),
        ),
        (
            "family",
            within(
                "master_config",
                r#"image_uri = "projects/images/global/images/family/spark""#,
            ),
        ),
        (
            "hyperdisk",
            within(
                "master_config",
                "machine_type = \"n4-standard-4\"\ndisk_config {}",
            ),
        ),
        (
            "auto-zone",
            within(
                "master_config",
                r#"machine_type = "zones/us-central1-a/machineTypes/e2-standard-2""#,
            ),
        ),
        (
            "scopes",
            gce(
                r#"service_account_scopes = ["storage-ro", "logging-write", "https://www.googleapis.com/auth/pubsub"]"#,
            ),
        ),
        ("metadata", gce(r#"metadata = { mine = "yes" }"#)),
        ("network", gce(r#"network = "data""#)),
        ("policy", POLICY.to_owned()),
        ("preview", software(r#"image_version = "preview""#)),
        (
            "unspecified",
            within(
                "preemptible_worker_config",
                "num_instances = 1\npreemptibility = \"PREEMPTIBILITY_UNSPECIFIED\"",
            ) + "engine = \"ENGINE_UNSPECIFIED\"",
        ),
        (
            "times",
            within(
                "lifecycle_config",
                "idle_delete_ttl = \"10m\"\nauto_delete_time = \"2099-01-01T02:00:00.5+02:00\"",
            ),
        ),
        (
            "script",
            within("initialization_action", r#"script = "gs://scripts/a.sh""#),
        ),
        (
            "no-secondary",
            within(
                "preemptible_worker_config",
                "num_instances = 0\npreemptibility = \"SPOT\"\ndisk_config {\nboot_disk_size_gb = 50\n}",
            ),
        ),
        (
            "zeros",
            within("worker_config.disk_config", "num_local_ssds = 0")
                + &within("endpoint_config", "enable_http_port_access = false"),
        ),
        (
            "blanks",
            gce(
                "zone = \"\"\nnetwork = \"\"\nsubnetwork = \"data\"\ntags = []\nservice_account_scopes = []\nmetadata = {}",
            ) + &within("autoscaling_config", "policy_uri = \"\""),
        ),
    ];
    let config: String = cases
        .iter()
        .map(|(name, body)| configured(name, body))
        .collect();
    world.apply(&(config + &cluster("bare", "")));

    let config = |name| live(&world, name)["config"].clone();
    assert_eq!(
        config("version")["softwareConfig"]["imageVersion"],
        "2.2.47-debian12"
    );
    assert!(
        !config("family")["masterConfig"]["imageUri"]
            .to_string()
            .contains("family")
    );
    assert_eq!(
        config("scopes")["gceClusterConfig"]["serviceAccountScopes"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    assert_eq!(config("times")["lifecycleConfig"]["idleDeleteTtl"], "600s");
    assert_eq!(
        config("script")["initializationActions"][0]["executionTimeout"],
        "300s"
    );
    assert!(config("no-secondary")["secondaryWorkerConfig"].is_null());

    let field = |name, path| stored(&world, name, &format!("cluster_config.{path}"));
    assert_eq!(
        field("hyperdisk", "master_config.disk_config.boot_disk_type"),
        "hyperdisk-balanced"
    );
    assert_eq!(
        field("properties", "software_config.override_properties"),
        json!({"spark:spark.executor.cores": "4"})
    );
    assert_eq!(
        field("properties", "software_config.properties")["spark:spark.executor.memory"],
        "5739m"
    );
    assert!(
        field("version", "bucket")
            .as_str()
            .unwrap()
            .starts_with("dataproc-staging-")
    );
    assert_eq!(stored(&world, "bare", "cluster_config"), json!([]));
}

#[test]
fn what_cannot_change_never_drifts_however_dataproc_returns_it() {
    let world = World::new();
    let config = |cores: i64| {
        let properties = format!(r#"override_properties = {{ "spark:a" = "{cores}" }}"#);
        let blocks = within("software_config", &properties)
            + &within(
                "gce_cluster_config",
                r#"resource_manager_tags = { "p/env" = "prod" }"#,
            );
        configured("etl", &blocks) + &cluster("bare", "")
    };
    world.try_apply(&config(1)).succeeded();
    for name in ["etl", "bare"] {
        edit_outside(&world, name, |cluster| {
            let config = &mut cluster["config"];
            config["softwareConfig"]["properties"]["spark:a"] = json!("1,appended");
            config["softwareConfig"]["optionalComponents"] = json!(["ZOOKEEPER"]);
            config["masterConfig"]["diskConfig"]["localSsdInterface"] = json!("NVME");
            let gce = &mut config["gceClusterConfig"];
            gce["resourceManagerTags"] = json!({"tagKeys/1": "tagValues/2"});
            gce["serviceAccount"] = json!("default@example.com");
        });
    }

    world.plan(&config(1)).assert_empty();
    assert_eq!(world.plan(&config(2)).action(ETL), Action::Replace);
}

#[test]
fn empty_blocks_give_the_computed_values_and_leave_the_choices_to_dataproc() {
    let world = World::new();
    let blocks = [
        "master_config.disk_config",
        "worker_config",
        "gce_cluster_config.shielded_instance_config",
    ];
    let apply = world.apply(&configured(
        "etl",
        &blocks.map(|block| within(block, "")).concat(),
    ));

    let sent = &apply.body("clusters.create")["config"];
    assert_eq!(
        sent["gceClusterConfig"],
        json!({"shieldedInstanceConfig": {}})
    );
    assert_eq!(sent["masterConfig"], json!({"diskConfig": {}}));
    let expected = [
        ("master_config.num_instances", json!(1)),
        ("master_config.machine_type", json!("n2-standard-4")),
        ("master_config.min_cpu_platform", json!("AUTOMATIC")),
        ("master_config.instance_names", json!(["etl-m"])),
        ("master_config.disk_config.boot_disk_size_gb", json!(1000)),
        ("worker_config.num_instances", json!(2)),
        (
            "worker_config.instance_names",
            json!(["etl-w-0", "etl-w-1"]),
        ),
        ("gce_cluster_config.zone", json!("us-central1-b")),
        ("gce_cluster_config.internal_ip_only", json!(true)),
        (
            "gce_cluster_config.shielded_instance_config.enable_secure_boot",
            json!(true),
        ),
    ];
    for (field, value) in expected {
        assert_eq!(
            stored(&world, "etl", &format!("cluster_config.{field}")),
            value,
            "{field}"
        );
    }
}

#[test]
fn writing_down_what_dataproc_chose_changes_nothing() {
    let world = World::new();
    let version = |version| within("software_config", &format!("image_version = \"{version}\""));
    world.apply(&(cluster("etl", "") + &configured("pinned", &version("2.2"))));

    let chosen = within(
        "master_config",
        "num_instances = 1\nmachine_type = \"n2-standard-4\"",
    ) + &within("worker_config", "num_instances = 2")
        + &within(
            "gce_cluster_config",
            "zone = \"us-central1-b\"\ninternal_ip_only = true",
        )
        + "cluster_type = \"STANDARD\"";
    let written = configured("etl", &chosen) + &configured("pinned", &version("2.2.47-debian12"));
    assert!(world.apply(&written).writes().is_empty());
}

#[test]
fn a_real_difference_behind_a_loose_spelling_still_shows() {
    let world = World::new();
    let image = |path| {
        within(
            "master_config",
            &format!("image_uri = \"projects/images/global/images/{path}\""),
        )
    };
    let version = |version| within("software_config", &format!("image_version = \"{version}\""));
    let scopes = |scopes| {
        within(
            "gce_cluster_config",
            &format!("service_account_scopes = [{scopes}]"),
        )
    };
    let network = |project| {
        within(
            "gce_cluster_config",
            &format!("network = \"projects/{project}/global/networks/data\""),
        )
    };
    let cases = [
        ("families", image("family/a"), image("family/b")),
        ("to-family", image("pinned"), image("family/a")),
        ("from-family", image("family/a"), image("pinned")),
        ("to-preview", version("2.2"), version("preview")),
        ("subminor", version("2.2"), version("2.2.40")),
        (
            "scope-dropped",
            scopes(r#""pubsub", "bigquery""#),
            scopes(r#""pubsub""#),
        ),
        ("host-project", network("one"), network("other")),
    ];
    world.apply(
        &cases
            .iter()
            .map(|(name, before, _)| configured(name, before))
            .collect::<String>(),
    );

    let plan = world.plan(
        &cases
            .iter()
            .map(|(name, _, after)| configured(name, after))
            .collect::<String>(),
    );
    for (name, ..) in cases {
        assert_eq!(plan.action(&address(name)), Action::Replace, "{name}");
    }
}

#[test]
fn labels_that_others_set_survive() {
    let world = World::new();
    world.apply(&cluster(
        "etl",
        r#"labels = { team = "data", old = "yes" }"#,
    ));
    edit_outside(&world, "etl", |cluster| {
        cluster["labels"]["cost-centre"] = json!("42")
    });
    world
        .plan(&cluster(
            "etl",
            r#"labels = { team = "data", old = "yes" }"#,
        ))
        .assert_empty();

    let config = cluster("etl", r#"labels = { team = "ml" }"#);
    world.apply(&config);

    let labels = live(&world, "etl")["labels"].clone();
    assert_eq!(
        [&labels["team"], &labels["old"], &labels["cost-centre"]],
        [&json!("ml"), &json!(null), &json!("42")]
    );
    assert_eq!(stored(&world, "etl", "labels"), json!({"team": "ml"}));
    assert_eq!(stored(&world, "etl", "effective_labels"), labels);

    edit_outside(&world, "etl", |cluster| {
        cluster["labels"]["team"] = json!("other")
    });
    assert_eq!(world.plan(&config).action(ETL), Action::Update);
}

#[test]
fn a_sensitive_override_shows_in_no_plan() {
    let world = World::new();
    let overrides = r#"override_properties = {
      "hive:javax.jdo.option.ConnectionSecret" = sensitive(var.hidden)
      "spark:spark.executor.memory"            = sensitive(var.hidden)
    }"#;
    let config = configured("etl", &within("software_config", overrides))
        + "variable \"hidden\" {\ndefault = \"open-sesame\"\n}";
    world.apply(&config);

    for flag in ["-destroy", &format!("-replace={ETL}")] {
        let text = world.plan_with(&config, &[flag]).text();
        assert!(
            text.contains("core:fs.gs.block.size") && !text.contains("open-sesame"),
            "{text}"
        );
    }
}
