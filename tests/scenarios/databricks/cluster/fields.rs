//! Every setting reaches the request under its API name, and leaves the cluster when it is removed.

use super::*;

/// Applies `body`, which must send `expected`; then removes it all.
fn round_trip(flavour: Flavour, body: &str, mut expected: Value) -> Step {
    let world = workspace_on(Cli::Terraform, flavour);
    let created = world.apply(&etl(body));
    let basics = json!({
        "cluster_name": "etl",
        "spark_version": RUNTIME,
        "node_type_id": "i3.xlarge",
        "num_workers": 0,
        "autotermination_minutes": 60,
    });
    for (field, value) in basics.as_object().unwrap() {
        expected
            .as_object_mut()
            .unwrap()
            .entry(field)
            .or_insert(value.clone());
    }
    assert_eq!(world.live("etl")["spec"], expected);

    world.apply(&etl(""));
    assert_eq!(world.live("etl")["spec"], basics);
    created
}

#[test]
fn the_common_settings_are_sent_and_removed() {
    let body = r#"
        num_workers                  = 3
        autotermination_minutes      = 0
        driver_node_type_id          = "m5.large"
        runtime_engine               = "PHOTON"
        data_security_mode           = "SINGLE_USER"
        single_user_name             = "analysts"
        kind                         = "CLASSIC_PREVIEW"
        use_ml_runtime               = true
        dependency_mode              = "DEPENDENCY_MODE_AUTO"
        enable_elastic_disk          = true
        enable_local_disk_encryption = true
        spark_conf                   = { "spark.speculation" = "true" }
        spark_env_vars               = { EMPTY = "" }
        custom_tags                  = { "a/b?c" = "\"quoted\"\n" }
        ssh_public_keys              = ["ssh-ed25519 B", "ssh-ed25519 A"]
        worker_node_type_flexibility { alternate_node_type_ids = ["i4i.xlarge"] }
        driver_node_type_flexibility { aws_context_id = "context" }
        workload_type {
          clients { notebooks = false }
        }
        docker_image {
          url = "registry.example.com/spark"
          basic_auth {
            username = "robot"
            password = "{{secrets/registry/password}}"
          }
        }"#;
    let expected = json!({
        "num_workers": 3,
        "autotermination_minutes": 0,
        "driver_node_type_id": "m5.large",
        "runtime_engine": "PHOTON",
        "data_security_mode": "SINGLE_USER",
        "single_user_name": "analysts",
        "kind": "CLASSIC_PREVIEW",
        "use_ml_runtime": true,
        "dependency_mode": "DEPENDENCY_MODE_AUTO",
        "enable_elastic_disk": true,
        "enable_local_disk_encryption": true,
        "spark_conf": {"spark.speculation": "true"},
        "spark_env_vars": {"EMPTY": ""},
        "custom_tags": {"a/b?c": "\"quoted\"\n"},
        "ssh_public_keys": ["ssh-ed25519 B", "ssh-ed25519 A"],
        "worker_node_type_flexibility": {"alternate_node_type_ids": ["i4i.xlarge"]},
        "driver_node_type_flexibility": {"aws_context_id": "context"},
        "workload_type": {"clients": {"jobs": true, "notebooks": false}},
        "docker_image": {
            "url": "registry.example.com/spark",
            "basic_auth": {"username": "robot", "password": "{{secrets/registry/password}}"},
        },
    });
    round_trip(Flavour::Aws, body, expected);
}

#[test]
fn logs_scripts_mounts_and_libraries_are_sent_and_removed() {
    let plain_kinds = ["workspace", "volumes", "abfss", "gcs", "file", "dbfs"];
    let scripts = plain_kinds
        .map(|kind| format!("init_scripts {{\n{kind} {{ destination = \"/{kind}.sh\" }}\n}}\n"));
    let body = scripts.concat()
        + r#"
        init_scripts {
          s3 {
            destination = "s3://ops/setup.sh"
            endpoint    = "https://s3.example.com"
          }
        }
        cluster_log_conf {
          s3 {
            destination       = "s3://ops/logs"
            region            = "us-east-1"
            enable_encryption = true
            encryption_type   = "sse-kms"
            kms_key           = "alias/logs"
            canned_acl        = "bucket-owner-full-control"
          }
        }
        cluster_mount_info {
          local_mount_dir_path  = "/mnt/nfs"
          remote_mount_dir_path = "/export"
          network_filesystem_info {
            server_address = "nfs.example.com"
            mount_options  = "ro"
          }
        }
        library { jar = "/a.jar" }
        library { whl = "/b.whl" }
        library { egg = "/c.egg" }
        library { requirements = "/requirements.txt" }
        library {
          cran { package = "dplyr" }
        }
        library {
          pypi {
            package = "tqdm"
            repo    = "https://index.example.com"
          }
        }
        library {
          maven {
            coordinates = "a:b:1"
            exclusions  = ["c:d"]
          }
        }
        library {
          maven {
            coordinates = "e:f:1"
            exclusions  = []
            repo        = ""
          }
        }"#;
    let mut scripts = plain_kinds
        .map(|kind| json!({kind: {"destination": format!("/{kind}.sh")}}))
        .to_vec();
    scripts.push(
        json!({"s3": {"destination": "s3://ops/setup.sh", "endpoint": "https://s3.example.com"}}),
    );
    let expected = json!({
        "init_scripts": scripts,
        "cluster_log_conf": {"s3": {
            "destination": "s3://ops/logs",
            "region": "us-east-1",
            "enable_encryption": true,
            "encryption_type": "sse-kms",
            "kms_key": "alias/logs",
            "canned_acl": "bucket-owner-full-control",
        }},
        "cluster_mount_infos": [{
            "local_mount_dir_path": "/mnt/nfs",
            "remote_mount_dir_path": "/export",
            "network_filesystem_info": {"server_address": "nfs.example.com", "mount_options": "ro"},
        }],
    });

    let installed = round_trip(Flavour::Aws, &body, expected).body("libraries/install");

    let installed = installed["libraries"].as_array().unwrap();
    let libraries = [
        json!({"jar": "/a.jar"}),
        json!({"whl": "/b.whl"}),
        json!({"egg": "/c.egg"}),
        json!({"requirements": "/requirements.txt"}),
        json!({"cran": {"package": "dplyr"}}),
        json!({"pypi": {"package": "tqdm", "repo": "https://index.example.com"}}),
        json!({"maven": {"coordinates": "a:b:1", "exclusions": ["c:d"]}}),
        json!({"maven": {"coordinates": "e:f:1"}}),
    ];
    assert_eq!(installed.len(), libraries.len());
    assert!(
        libraries.iter().all(|library| installed.contains(library)),
        "{installed:?}"
    );
}

/// A block with these attributes, since JSON's scalars are also HCL's.
fn block(name: &str, attributes: &Value) -> String {
    let line = |(field, value): (&String, &Value)| match value {
        Value::Object(_) => block(field, value),
        _ => format!("{field} = {value}\n"),
    };
    let lines: String = attributes.as_object().unwrap().iter().map(line).collect();
    format!("{name} {{\n{lines}}}\n")
}

#[test]
fn each_clouds_block_is_sent_and_removed() {
    let aws = json!({
        "availability": "SPOT",
        "first_on_demand": 1,
        "spot_bid_price_percent": 80,
        "zone_id": "us-east-1b",
        "instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/etl",
        "ebs_volume_type": "GENERAL_PURPOSE_SSD",
        "ebs_volume_count": 2,
        "ebs_volume_size": 100,
        "ebs_volume_iops": 4000,
        "ebs_volume_throughput": 250,
    });
    round_trip(
        Flavour::Aws,
        &block("aws_attributes", &aws),
        json!({"aws_attributes": aws}),
    );

    let azure = json!({
        "availability": "SPOT_WITH_FALLBACK_AZURE",
        "first_on_demand": 2,
        "spot_bid_max_price": 0.1,
        "capacity_reservation_group": "/subscriptions/1/groups/etl",
        "log_analytics_info": {"log_analytics_workspace_id": "logs", "log_analytics_primary_key": "agent-key"},
    });
    round_trip(
        Flavour::Azure,
        &block("azure_attributes", &azure),
        json!({"azure_attributes": azure}),
    );

    let gcp = json!({
        "availability": "PREEMPTIBLE_GCP",
        "first_on_demand": 2,
        "use_preemptible_executors": true,
        "zone_id": "AUTO",
        "google_service_account": "etl@example.com",
        "boot_disk_size": 200,
        "local_ssd_count": 0,
        "confidential_compute_type": "SEV_SNP",
    });
    let body = block("gcp_attributes", &gcp)
        + "remote_disk_throughput = 300\ntotal_initial_remote_disk_size = 500";
    let expected = json!({"gcp_attributes": gcp, "remote_disk_throughput": 300, "total_initial_remote_disk_size": 500});
    round_trip(Flavour::Gcp, &body, expected);
}

#[test]
fn removing_any_one_setting_is_a_change() {
    let settings = [
        "autotermination_minutes = 0",
        "autotermination_minutes = 30",
        "driver_node_type_id = \"m5.large\"",
        "enable_elastic_disk = true",
        "enable_local_disk_encryption = true",
        "runtime_engine = \"PHOTON\"",
        "data_security_mode = \"USER_ISOLATION\"",
        "spark_conf = { a = \"b\" }",
        "custom_tags = { a = \"b\" }",
        "ssh_public_keys = [\"ssh-ed25519 A\"]",
        "aws_attributes { zone_id = \"us-east-1a\" }",
        "docker_image { url = \"registry.example.com/spark\" }",
        "cluster_log_conf {\nvolumes { destination = \"/Volumes/logs\" }\n}",
        "init_scripts {\nworkspace { destination = \"/setup.sh\" }\n}",
        "workload_type {\nclients { jobs = false }\n}",
    ];
    let config = |bodies: &[&str]| -> String {
        bodies
            .iter()
            .enumerate()
            .map(|(index, body)| cluster(&format!("c{index}"), body))
            .collect()
    };
    let world = workspace();
    world.apply(&config(&settings));

    let plan = world.plan(&config(&settings.map(|_| "")));

    assert_eq!(restart_warnings(&plan).len(), settings.len());
    assert_eq!(
        plan.apply().write_operations(),
        settings.map(|_| "clusters/edit")
    );
}
