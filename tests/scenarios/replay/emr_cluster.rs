//! EMR clusters. The edit is one more tag.

use serde_json::{Value, json};
use sparkfleet::sandbox::{Exchange, Reply};

use super::checks::{Check, GENERATED, Stage};
use super::emr::{self, DESCRIBE, Fleet};
use super::recording::Recording;
use super::subject::{Editable, Subject, items};

const LIST_GROUPS: &str = "ElasticMapReduce.ListInstanceGroups";
/// The config of the master that [`Cluster::answer`] makes up.
const MASTER: &str = "master_instance_group { instance_type = \"m5.xlarge\" }";

pub struct Cluster;

impl Subject for Cluster {
    fn cloud(&self) -> &'static str {
        "emr"
    }

    fn resource_type(&self) -> &'static str {
        "emr_cluster"
    }

    fn read_key(&self, id: &str) -> String {
        if id.contains('/') { "" } else { DESCRIBE }.into()
    }

    fn checks(&self, recording: &Recording) -> Vec<Check> {
        let mut checks: Vec<Check> = vec![("generated config", |stage| {
            stage.serve(emr::while_it_ran(stage.recording));
            stage.adopt(&stage.plan_generated());
            let generated = stage.read(GENERATED);
            let cluster = &stage.recording.body()["Cluster"];
            for member in [
                "LogUri",
                "SecurityConfiguration",
                "CustomAmiId",
                "ServiceRole",
            ] {
                let value = cluster[member].as_str().unwrap_or_default();
                assert!(generated.contains(value), "generated config lacks {member}");
            }
            stage.edit(&Cluster);
        })];
        if recording.hcl.is_some() {
            checks.push(("import under hcl", |stage| {
                stage.serve(emr::while_it_ran(stage.recording));
                let import = stage.import_block(&stage.recording.import_id);
                stage.adopt(&stage.plan(&(import + &hcl_with_nodes(stage))));
            }));
        }
        let state = recording.body()["Cluster"]["Status"]["State"].as_str();
        if state.is_some_and(|state| state.starts_with("TERMINAT")) {
            checks.push(("an ended cluster is gone", |stage| {
                emr::assert_gone(stage, stage.recording);
            }));
        }
        checks
    }

    fn place(&self, recording: &Recording, block: String) -> String {
        Fleet.place(recording, block)
    }

    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply> {
        Some(Reply::ok(match exchange.operation.as_str() {
            "AddTags" => {
                let tags = &mut live.body_mut()["Cluster"]["Tags"];
                let sent = items(&exchange.request.json["Tags"]);
                *tags = [items(tags), sent].concat().into();
                json!({})
            }
            "ListInstanceGroups" => json!({"InstanceGroups": [{
                "Id": "ig-REPLAYED", "InstanceGroupType": "MASTER", "InstanceType": "m5.xlarge",
                "RequestedInstanceCount": 1, "RunningInstanceCount": 1, "Status": {"State": "RUNNING"},
            }]}),
            "ListBootstrapActions" => json!({"BootstrapActions": []}),
            "GetAutoTerminationPolicy" | "GetManagedScalingPolicy" => json!({}),
            _ => return None,
        }))
    }
}

impl Editable for Cluster {
    fn edit(&self, stage: &Stage) {
        let listed = items(&stage.recording.body()["Cluster"]["Tags"]).iter();
        let own = listed.filter_map(|tag| Some((tag["Key"].as_str()?, tag["Value"].clone())));
        let mut tags: Value = own.filter(|(key, _)| !key.starts_with("aws:")).collect();
        tags["replayed"] = "yes".into();
        stage.set_attribute("tags", tags);
    }

    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String> {
        let id = &recording.body()["Cluster"]["Id"];
        let wanted = json!({"ResourceId": id, "Tags": [{"Key": "replayed", "Value": "yes"}]});
        let is_right = sent.operation == "AddTags" && sent.request.json == wanted;
        Vec::from_iter(
            (!is_right).then(|| format!("it is {} {}", sent.operation, sent.request.json)),
        )
    }
}

fn hcl_with_nodes(stage: &Stage) -> String {
    let replies = &stage.recording.replies.0;
    match replies.contains_key(LIST_GROUPS) || replies.contains_key(emr::LIST) {
        true => stage.hcl(),
        false => stage.hcl().replacen('{', &format!("{{\n{MASTER}"), 1),
    }
}
