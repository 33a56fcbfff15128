//! The replayer must be able to fail. These recordings are made up.

use serde_json::{Value, json};
use sparkfleet::sandbox::{Exchange, Request};

use crate::harness::Scratch;
use crate::replay::recording::Recording;
use crate::replay::subject::Editable;
use crate::replay::{self, databricks, dataproc, emr};

fn recording(import_id: &str, key: &str, body: Value) -> Value {
    json!({"import_id": import_id, "replies": {key: {"status": 200, "body": body}}})
}

fn pool() -> Value {
    let key = "GET /api/2.0/instance-pools/get?instance_pool_id=p1";
    let pool = json!({
        "instance_pool_id": "p1", "instance_pool_name": "spare", "node_type_id": "m5.large",
        "idle_instance_autotermination_minutes": 25, "max_capacity": 7, "min_idle_instances": 0,
        "enable_elastic_disk": true, "state": "ACTIVE",
    });
    recording("p1", key, pool)
}

fn fleet() -> Value {
    let fleet = json!({
        "Id": "if-1", "InstanceFleetType": "TASK", "Status": {"State": "RUNNING"},
        "TargetOnDemandCapacity": 0, "TargetSpotCapacity": 3, "ProvisionedSpotCapacity": 3,
        "InstanceTypeSpecifications": [{"InstanceType": "c4.large", "WeightedCapacity": 3}],
    });
    let fleets = json!({"InstanceFleets": [fleet]});
    recording(
        "j-1/if-1@eu-west-1",
        "ElasticMapReduce.ListInstanceFleets",
        fleets,
    )
}

#[test]
fn a_replay_counts_what_holds_and_what_fails() {
    let scratch = Scratch::new();
    scratch.write("databricks/pool.json", pool().to_string());
    let mut resized = fleet();
    resized["hcl"] = json!([
        "resource \"emr_instance_fleet\" \"main\" {",
        "cluster_id = \"j-1\"",
        "target_spot_capacity = 3",
        "instance_type_configs { instance_type = \"c4.large\" }",
        "}",
    ]);
    scratch.write("emr/other-weight.json", resized.to_string());
    let cluster = json!({"Cluster": {"Id": "j-1", "Name": "etl", "ReleaseLabel": "emr-7.5.0", "Status": {"State": "WAITING"}}});
    let cluster = recording("j-1", "ElasticMapReduce.DescribeCluster", cluster);
    scratch.write("emr/cluster.json", cluster.to_string());

    let report = replay::run(&scratch.path("")).unwrap();
    assert!(report.has_failures());
    let text = report.to_string();
    for line in [
        "FAILS  emr/other-weight.json",
        "Terraform, import under hcl: the import sends ModifyInstanceFleet",
        "Tofu, import under hcl: the import sends ModifyInstanceFleet",
        "databricks: 1 hold, 0 fail, 0 not applicable",
        "emr: 1 hold, 1 fail, 0 not applicable",
    ] {
        assert!(text.contains(line), "{line}\n{text}");
    }
    assert!(!text.contains("generated config:"), "{text}");
}

#[test]
fn a_folder_without_sound_recordings_is_an_error() {
    let scratch = Scratch::new();
    let error = |folder| format!("{:#}", replay::run(&scratch.path(folder)).err().unwrap());
    assert!(error("missing").contains("is not a folder"));
    scratch.write("empty/README.md", "");
    assert!(error("empty").contains("holds no recording"));
    let stray = recording("p2", "GET /elsewhere", json!({}));
    scratch.write("stray/pool.json", stray.to_string());
    assert!(error("stray").contains("no reply reads the object"));
}

fn faults(subject: &dyn Editable, recorded: Value, operation: &str, sent: Value) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("it.json", recorded.to_string());
    let recordings = Recording::all_under(&scratch.path("")).unwrap();
    let sent = Exchange {
        cloud: "any",
        operation: operation.into(),
        is_write: true,
        request: Request {
            query: "updateMask=labels".into(),
            json: sent,
            ..Request::default()
        },
        status: Some(200),
        injected: false,
    };
    subject.faults(&recordings[0], &sent)
}

#[test]
fn an_edit_that_loses_changes_or_adds_a_setting_is_named() {
    let cluster = json!({
        "cluster_id": "c1", "cluster_name": "etl", "num_workers": 2, "state": "RUNNING",
        "aws_attributes": {"zone_id": "eu-west-1b", "spot_bid_price_percent": 100},
    });
    let cluster = recording("c1", "GET /api/2.1/clusters/get?cluster_id=c1", cluster);
    let sent = json!({
        "cluster_id": "c1", "cluster_name": "renamed in a replay", "num_workers": 3,
        "state": "RUNNING",
    });
    assert_eq!(
        faults(&databricks::Cluster, cluster, "clusters/edit", sent),
        [
            "it loses /aws_attributes/zone_id = \"eu-west-1b\"",
            "it sends /num_workers as 3.0, not 2.0",
            "it adds /state = \"RUNNING\"",
        ]
    );

    let sent = json!({
        "instance_pool_id": "p1", "instance_pool_name": "renamed in a replay",
        "node_type_id": "m5.large", "idle_instance_autotermination_minutes": 25,
    });
    assert_eq!(
        faults(&databricks::Pool, pool(), "instance-pools/edit", sent),
        ["it loses /max_capacity = 7.0"]
    );

    let types = json!([{"InstanceType": "m5.xlarge"}, {"InstanceType": "c4.large"}]);
    let sent = json!({"InstanceFleet": {"InstanceFleetId": "if-1", "InstanceTypeConfigs": types}});
    assert_eq!(
        faults(&emr::Fleet, fleet(), "ModifyInstanceFleet", sent),
        ["it loses /InstanceTypeConfigs/c4.large/WeightedCapacity = 3.0"]
    );

    let id = "projects/p/regions/r/clusters/c";
    let cluster = recording(
        id,
        &format!("GET /v1/{id}"),
        json!({"labels": {"team": "ml"}}),
    );
    let sent = json!({"labels": {"replayed": "yes"}});
    assert_eq!(
        faults(&dataproc::Cluster, cluster, "clusters.patch", sent),
        ["it loses /team = \"ml\""]
    );
}
