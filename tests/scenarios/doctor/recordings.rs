//! `doctor --record`. Every private value here holds the word "planted", or is listed in `PRIVATE`.

use serde_json::{Value, json};
use sparkfleet::sandbox::emr::Emr;
use sparkfleet::sandbox::{Reply, databricks, dataproc, emr};

use super::Account;
use crate::replay;

const PRIVATE: [&str; 14] = [
    "planted",
    "444455556666",
    "7777888899990000",
    "987654321",
    "31337",
    "172.31.9.9",
    "172-31-9-9",
    "2600:1f18",
    "deadbeef-",
    "reports-m",
    "127.0.0.1",
    databricks::USER,
    dataproc::PROJECT,
    emr::ACCOUNT,
];

fn plant_databricks(account: &Account) {
    let rules = json!({
        "custom_tags.owner": {"type": "fixed", "value": "planted team"},
        "spark_conf.spark.sql.shuffle.partitions": {"type": "unlimited", "defaultValue": 31337, "isOptional": true},
        "spark_env_vars.STAGE": {"type": "allowlist", "values": ["planted-a", "planted-b"], "isOptional": true},
        "single_user_name": {"type": "regex", "pattern": ".*@planted\\.org"},
    });
    let policy =
        json!({"name": "team", "description": "Ask planted", "definition": rules.to_string()});
    let sandbox = &account.sandbox;
    let policy = sandbox.databricks("policies/clusters/create", policy);
    let pool = json!({
        "instance_pool_name": "warm", "node_type_id": "i3.xlarge",
        "idle_instance_autotermination_minutes": 15,
        "custom_tags": {"owner": "planted team"},
        "preloaded_docker_images": [{
            "url": "444455556666.dkr.ecr.us-east-1.amazonaws.com/spark:1",
            "basic_auth": {"username": "planted", "password": "planted-password"},
        }],
    });
    sandbox.databricks("instance-pools/create", pool);
    let id = account.add_cluster(json!({
        "cluster_name": "etl", "policy_id": policy["policy_id"],
        "data_security_mode": "SINGLE_USER", "single_user_name": "jo.planted@planted.org",
        "custom_tags": {"Key": "planted key", "contact": "jo.planted@planted.org"},
        "spark_conf": {"fs.azure.account.key.planted.dfs.core.windows.net": "PLANTED==", "spark.hadoop.fs.s3a.bucket.planted.access.key": "planted"},
        "spark_env_vars": {"STAGE": "planted-a", "WORKSPACE": "7777888899990000"},
        "ssh_public_keys": ["ssh-rsa planted"],
        "aws_attributes": {"instance_profile_arn": "arn:aws:iam::444455556666:instance-profile/etl"},
        "docker_image": {
            "url": "planted:5000/planted/spark:1",
            "basic_auth": {"username": "planted", "password": "planted-password"},
        },
        "init_scripts": [
            {"workspace": {"destination": "/Users/jo.planted@planted.org/init.sh"}},
            {"s3": {"destination": "s3://planted-bucket/init.sh", "region": "us-east-1"}},
            {"s3": {"destination": "s3://planted:planted/planted@planted/more.sh", "endpoint": "planted.sh"}},
        ],
    }));
    let libraries = json!([
        {"pypi": {"package": "pandas==2.2.0", "repo": "https://planted:planted@planted/planted?planted"}},
        {"jar": "dbfs:/jars/extra.jar?sig=planted"},
        {"maven": {"coordinates": "org.apache.sedona:sedona-spark:1.6.0"}},
    ]);
    let install = json!({"cluster_id": id, "libraries": libraries});
    sandbox.databricks("libraries/install", install);
    sandbox.databricks("clusters/pin", json!({"cluster_id": id}));
}

fn plant_emr(account: &Account) {
    let properties = json!({"spark.hadoop.javax.jdo.option.ConnectionURL": "planted"});
    let fleet = json!({"ClusterId": emr::CLUSTER_ID, "InstanceFleet": {
        "InstanceFleetType": "TASK", "Name": "spot", "TargetSpotCapacity": 1,
        "InstanceTypeConfigs": [{
            "InstanceType": "m5.xlarge",
            "Configurations": [{"Classification": "spark-defaults", "Properties": properties}],
        }],
    }});
    let script = json!({"Path": "s3://planted-scripts/setup.sh", "Args": ["--key=planted"]});
    let group =
        |role| json!({"InstanceRole": role, "InstanceType": "m5.xlarge", "InstanceCount": 1});
    let cluster = json!({
        "Name": "nightly", "ReleaseLabel": "emr-7.5.0", "Applications": [{"Name": "Spark"}],
        "ServiceRole": "arn:aws:iam::444455556666:role/emr", "JobFlowRole": "EMR_EC2_DefaultRole",
        "LogUri": "s3://planted-logs/emr/", "Tags": [{"Key": "team", "Value": "planted"}],
        "Configurations": [{"Classification": "hive-site", "Properties": properties}],
        "BootstrapActions": [{"Name": "setup", "ScriptBootstrapAction": script}],
        "SecurityConfiguration": "kerberos",
        "KerberosAttributes": {"Realm": "PLANTED.ORG", "KdcAdminPassword": "planted-password"},
        "Instances": {
            "KeepJobFlowAliveWhenNoSteps": true, "InstanceGroups": [group("MASTER"), group("CORE")],
        },
    });
    account.sandbox.with(|emr: &mut Emr, context| {
        emr.call("RunJobFlow", emr::REGION, &cluster, context)
            .unwrap();
        emr.controls.fleets_per_page = Some(2);
        emr.call("AddInstanceFleet", emr::REGION, &fleet, context)
            .unwrap();
    });
}

fn plant_dataproc(account: &Account) {
    account.add_dataproc_cluster(json!({
        "clusterName": "reports", "labels": {"team": "planted"},
        "config": {
            "configBucket": "planted-staging",
            "gceClusterConfig": {
                "serviceAccount": "987654321-compute@developer.gserviceaccount.com",
                "subnetworkUri": "projects/planted-host/regions/us-central1/subnetworks/shared",
                "tags": ["planted-tag"], "metadata": {"startup": "planted"},
            },
            "softwareConfig": {"properties": {"spark:spark.app.owner": "planted"}},
            "initializationActions": [{"executableFile": "gs://planted-staging/setup.sh"}],
            "securityConfig": {"identityConfig": {"userServiceAccountMapping": {"planted": "sa@planted.iam.gserviceaccount.com"}}},
            "endpointConfig": {"enableHttpPortAccess": true},
        },
    }));
}

/// What only the services put in a reply.
fn plant_in_replies(account: &Account) {
    account.sandbox.intercept(|exchange, serve| {
        let reply = serve(&exchange.request);
        let Ok(mut body) = serde_json::from_str::<Value>(&reply.body) else {
            return reply;
        };
        if exchange.operation == "clusters/get" {
            body["state_message"] = "A script printed planted".into();
            body["spec"]["newer_setting"] = json!({"level": "planted"});
            body["newer_report"] = json!(["planted"]);
            body["driver"] = json!({
                "private_ip": "172.31.9.9", "public_dns": "planted",
                "note": "ip-172-31-9-9 is 2600:1f18::9, deadbeef-0000-4000-8000-123456789abc",
                "owner_id": 7_777_888_899_990_000_i64, "session_token": "planted",
            });
        }
        if let Some(cluster) = body.get_mut("Cluster") {
            cluster["MasterPublicDnsName"] = "ip-172-31-9-9.planted.internal".into();
        }
        Reply::json(reply.status, body)
    });
}

fn planted() -> Account {
    let account = Account::new();
    plant_databricks(&account);
    plant_emr(&account);
    plant_dataproc(&account);
    plant_in_replies(&account);
    account
}

/// Each file's name and text.
fn record(account: &Account) -> Vec<(String, String)> {
    let report = account.doctor(&["--record=saved", "--json"]).json();
    let files = report["recordings"]["files"].as_array().unwrap().iter();
    let names = files.map(|name| name.as_str().unwrap());
    names
        .map(|name| (name.into(), account.read(format!("saved/{name}"))))
        .collect()
}

/// The body of the first reply with this in its key, in the first recording of the type.
fn reply(files: &[(String, String)], type_name: &str, key: &str) -> Value {
    let ending = format!("-{type_name}.json");
    let (_, text) = files.iter().find(|it| it.0.ends_with(&ending)).unwrap();
    let recording: Value = serde_json::from_str(text).unwrap();
    let mut replies = recording["replies"].as_object().unwrap().iter();
    replies.find(|it| it.0.contains(key)).unwrap().1["body"].clone()
}

#[test]
fn nothing_private_survives_and_equal_values_stay_equal() {
    let files = record(&planted());
    let credentials = [databricks::TOKEN, emr::ACCESS_KEY, dataproc::TOKEN];
    for (name, text) in &files {
        for private in PRIVATE.iter().chain(&credentials) {
            let mut lines = text.lines();
            let leak = lines.find(|line| line.to_lowercase().contains(&private.to_lowercase()));
            assert_eq!(leak, None, "{private} is in {name}");
        }
    }

    let cluster = reply(&files, "databricks_cluster", "clusters/get?cluster_id");
    let pool = reply(&files, "databricks_instance_pool", "get");
    let rules = reply(&files, "databricks_cluster", "policies")["definition"].take();
    let rules: Value = serde_json::from_str(rules.as_str().unwrap()).unwrap();
    let tags = &cluster["custom_tags"];
    assert!(tags["owner"].is_string() && tags["owner"] != tags["Key"]);
    assert_eq!(tags["owner"], pool["custom_tags"]["owner"]);
    assert_eq!(tags["owner"], rules["custom_tags.owner"]["value"]);
    assert_eq!(tags["contact"], cluster["single_user_name"]);
    assert!(tags["contact"].to_string().contains("@example.com"));

    // What a bug may depend on is still there.
    assert_eq!(cluster["node_type_id"], "i3.xlarge");
    assert_eq!(cluster["spark_version"], "16.4.x-scala2.12");
    let libraries = reply(&files, "databricks_cluster", "libraries").to_string();
    assert!(libraries.contains("org.apache.sedona:sedona-spark:1.6.0"));
    let pinned = reply(&files, "databricks_cluster", "is_pinned");
    assert_eq!(pinned["clusters"][0]["cluster_id"], cluster["cluster_id"]);
    let fleets = reply(&files, "emr_instance_fleet", "ListInstanceFleets");
    assert_eq!(fleets["InstanceFleets"].as_array().unwrap().len(), 3);
    let config = &reply(&files, "dataproc_cluster", "reports")["config"];
    let bucket = config["configBucket"].as_str().unwrap();
    let script = &config["initializationActions"][0]["executableFile"];
    assert_eq!(*script, format!("gs://{bucket}/setup.sh"));
}

#[test]
fn a_recording_of_each_type_holds_in_a_replay() {
    let account = planted();
    let files = record(&account);
    let fleets = files.iter().filter(|it| it.0.contains("instance_fleet"));
    // The MASTER and CORE fleets would show nothing more.
    for (name, _) in fleets.take(2) {
        account.remove(format!("saved/{name}"));
    }
    let report = replay::run(&account.path("saved")).unwrap();
    let text = report.to_string();
    assert!(!report.has_failures(), "{text}");
    let catalog = (sparkfleet::provider::PROVIDER.catalog)(&Default::default()).unwrap();
    for type_name in catalog.resources.keys() {
        let holds =
            |line: &str| line.starts_with("holds") && line.ends_with(&format!("-{type_name}.json"));
        assert!(text.lines().any(holds), "{type_name}\n{text}");
    }
}

#[test]
fn it_asks_the_user_to_read_the_files_and_overwrites_none() {
    let account = Account::new();
    account.add_pool("warm");
    let run = || account.doctor(&["databricks", "--record=new/saved"]);
    let first = run().succeeded();
    // The other is the built-in policy.
    first.says("saved 2 in new/saved");
    first.says("Read these files before you share them.");
    account.sandbox.clear_log();
    run().failed().says("needs a new or empty folder");
    assert_eq!(account.sandbox.requests().len(), 0);
}
