//! What `doctor` says of an account's objects and permissions.

use serde_json::{Value, json};
use sparkfleet::engine::{Configuration, Inspection};
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::emr::Emr;
use sparkfleet::sandbox::{Fault, Reply, When};

use super::{Account, each, having};
use crate::harness::{PROVIDER_BINARY, repository};

fn objects<'a>(report: &'a Value, type_name: &str) -> &'a Value {
    &having(&report["types"], "type", type_name)["objects"]
}

#[test]
fn every_type_belongs_to_one_cloud() {
    let configuration = Configuration::default();
    let inspections = Inspection::of_each_cloud(PROVIDER, &configuration).unwrap();
    let types = inspections.iter().flat_map(|it| &it.types);
    let mut names: Vec<_> = types.map(|it| it.type_name()).collect();
    names.sort();
    let catalog = (PROVIDER.catalog)(&configuration).unwrap();
    assert_eq!(names, Vec::from_iter(catalog.resources.into_keys()));
}

#[test]
fn it_reads_fifty_of_each_type_or_as_many_as_the_limit_says() {
    let account = Account::new();
    for number in 0..51 {
        account.add_pool(&format!("pool {number}"));
    }
    let output = account.doctor(&["databricks"]).succeeded();
    output.says("databricks_instance_pool: 50 read, 50 with an empty plan. There are more");
    for (limit, read, has_more) in [("0", 0, true), ("2", 2, true), ("51", 51, false)] {
        let report = account.report(0, &["databricks", "--limit", limit]);
        let pools = having(&report["types"], "type", "databricks_instance_pool");
        assert_eq!(each(&pools["objects"], "plan"), vec!["empty"; read]);
        assert_eq!(pools["has_more"], has_more);
    }
}

#[test]
fn a_terminal_is_shown_the_progress() {
    let account = Account::new();
    account.add_pool("warm");
    let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    let output = account.python("-c", &[on_terminal, PROVIDER_BINARY, "doctor"]);
    output.says("databricks_instance_pool: 1 of 1");
    output.says("All is well.");
}

#[test]
fn unknown_fields_and_unreadable_replies_are_named_with_their_objects() {
    let account = Account::new();
    for name in ["sound", "newer", "odd"] {
        account.add_cluster(json!({"cluster_name": name}));
        account.add_dataproc_cluster(json!({"clusterName": name, "config": {}}));
    }
    account.sandbox.intercept(|exchange, serve| {
        let reply = serve(&exchange.request);
        let Ok(mut body) = serde_json::from_str::<Value>(&reply.body) else {
            return reply;
        };
        match body["cluster_name"].as_str() {
            Some("newer") => {
                body["spec"]["warp_drive"] = true.into();
                body["warp_drive"] = true.into();
                body["warp_speed"] = 9.into();
            }
            Some("odd") => body["num_workers"] = "many".into(),
            _ => {}
        }
        if body["clusterName"] == "newer" {
            body["config"]["masterConfig"]["warpDrive"] = true.into();
        }
        if let Some(fleet) = body.pointer_mut("/InstanceFleets/1") {
            fleet["WarpDrive"] = true.into();
        }
        Reply::json(reply.status, body)
    });

    let output = account.doctor(&["--json"]).failed();
    let clouds = &output.json()["clouds"];
    let clusters = objects(&clouds[0], "databricks_cluster");
    let dataproc = objects(&clouds[2], "dataproc_cluster");
    let fleets = objects(&clouds[1], "emr_instance_fleet");
    for (objects, name, unknown) in [
        (clusters, "sound", json!([])),
        (clusters, "newer", json!(["warp_drive", "warp_speed"])),
        (dataproc, "sound", json!([])),
        (dataproc, "newer", json!(["config.masterConfig.warpDrive"])),
        (fleets, "sandbox MASTER", json!([])),
        (fleets, "sandbox CORE", json!(["WarpDrive"])),
    ] {
        let object = having(objects, "name", name);
        assert_eq!(object["unknown_fields"], unknown, "{object:#}");
        assert_eq!(object["changes"], json!([]), "{object:#}");
        assert_eq!(object["warnings"], json!([]), "{object:#}");
    }
    let odd = having(clusters, "name", "odd");
    assert_eq!(odd["plan"], "failed");
    assert!(odd["errors"][0].to_string().contains("num_workers"));

    let dataproc_text = account.doctor(&["google"]).failed();
    dataproc_text.says("shows one update, which changes only state: \"newer\" (projects/");
    let text = account.doctor(&["databricks"]).failed();
    text.says("has fields that this release does not know: warp_drive, warp_speed.");
    text.says("would not import.");
    assert!(!text.stdout.contains("PROBLEM    \"sound\""), "{text}");
}

#[test]
fn each_missing_read_permission_comes_with_its_remedy() {
    let account = Account::new();
    let policy = json!({"name": "team", "definition": "{}"});
    let policy = account
        .sandbox
        .databricks("policies/clusters/create", policy);
    account.add_cluster(json!({"cluster_name": "etl", "policy_id": policy["policy_id"]}));
    let deny = |operation: &str, body: &Value| {
        let denial = Fault::Reply(Reply::json(403, body.clone()));
        let when = When::operation(operation).always();
        account.sandbox.inject(when, denial);
    };
    let denied = json!({"error_code": "PERMISSION_DENIED", "message": "Not for you"});
    deny("preview/scim/v2/Me", &denied);
    deny("clusters/list-zones", &denied);
    deny("policies/clusters/get", &denied);
    let denied = json!({"error": {"status": "PERMISSION_DENIED", "message": "Not for you"}});
    for operation in ["clusters.get", "clusters.list", "operations.get"] {
        deny(operation, &denied);
    }
    account.sandbox.with(|emr: &mut Emr, _| {
        emr.controls.permitted_operations = Some(vec!["ListInstanceFleets".into()]);
    });

    let clouds = account.doctor(&["--json"]).failed().json()["clouds"].take();
    for (cloud, permission, remedy) in [
        (0, "preview/scim/v2/Me", "scopes"),
        (0, "clusters/list-zones", "access to the workspace"),
        (0, "policies/clusters/get", "CAN USE on the policy"),
        (1, "elasticmapreduce:DescribeCluster", "IAM policy"),
        (1, "elasticmapreduce:GetAutoTerminationPolicy", "IAM policy"),
        (1, "elasticmapreduce:ListClusters", "on \"*\""),
        (1, "elasticmapreduce:GetManagedScalingPolicy", "IAM policy"),
        (2, "dataproc.clusters.get", "roles/dataproc.viewer"),
        (2, "dataproc.clusters.list", "roles/dataproc.viewer"),
        (2, "dataproc.operations.get", "on project sandbox-project"),
    ] {
        let all = &clouds[cloud]["missing_permissions"];
        let missing = having(all, "permission", permission);
        assert!(missing["remedy"].as_str().unwrap().contains(remedy));
    }
    assert_eq!(each(&clouds[0]["missing_permissions"], "reason").len(), 3);
    let missing = each(&clouds[1]["missing_permissions"], "permission");
    assert!(!missing.contains(&"elasticmapreduce:ListInstanceFleets".into()));
    let text = account.doctor(&["google"]).failed();
    text.says("Permission is missing for dataproc.clusters.list. Google Cloud refused");
}

#[test]
fn a_read_is_tried_without_objects_and_one_without_an_answer_is_named() {
    let account = Account::new();
    account.doctor(&["--limit=0"]).succeeded();
    let requests = account.sandbox.requests();
    for read in [
        "clusters/get",
        "libraries/cluster-status",
        "instance-pools/get",
        "policies/clusters/get",
        "DescribeCluster",
        "clusters.get",
    ] {
        assert!(requests.iter().any(|it| it.operation == read), "{read}");
    }
    let moved = Fault::Reply(Reply::text(302, "text/plain", ""));
    account
        .sandbox
        .inject(When::operation("operations.get").always(), moved);
    account
        .doctor(&["google"])
        .failed()
        .says("Could not try every read.");
}

#[test]
fn an_api_that_is_off_is_no_missing_permission() {
    let account = Account::new();
    let off = json!({"error": {
        "status": "PERMISSION_DENIED", "message": "The API is disabled.\u{1b}[2J",
        "details": [{"reason": "SERVICE_DISABLED"}],
    }});
    let off = Fault::Reply(Reply::json(403, off));
    account.sandbox.inject(When::path("/v1/").always(), off);
    let text = account.doctor(&["google"]).failed();
    text.says("The API is disabled.");
    assert!(!text.stdout.contains("Permission is missing"), "{text}");
    assert!(!text.stdout.contains('\u{1b}'), "{text}");
}

/// The types see to the rest: an `Inspection` has no `apply`, and nothing else makes a `WriteOp`.
#[test]
fn its_code_never_touches_the_catalog() {
    let files = crate::manual::files_under(&repository("src/doctor"));
    for path in files.into_iter().chain([repository("src/cli/doctor.rs")]) {
        let text = std::fs::read_to_string(&path).unwrap();
        for word in ["Catalog", ".catalog", "DynResource", "WriteOp"] {
            assert!(!text.contains(word), "{path:?} has {word}");
        }
    }
}
