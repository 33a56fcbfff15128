//! Dataproc clusters. The edit is one more label.

use serde_json::{Value, json};
use sparkfleet::sandbox::{Exchange, Reply, dataproc};

use super::checks::{self, Check, Stage};
use super::recording::Recording;
use super::subject::{Editable, Subject, departures, items, leaves};
use crate::harness::Plan;

const LABEL: &str = "replayed";
/// Where a cluster that is still to be created keeps its reply.
const UNBORN: &str = "unborn";

pub struct Cluster;

impl Subject for Cluster {
    fn cloud(&self) -> &'static str {
        "dataproc"
    }

    fn resource_type(&self) -> &'static str {
        "dataproc_cluster"
    }

    fn read_key(&self, id: &str) -> String {
        format!("GET /v1/{id}")
    }

    fn checks(&self, recording: &Recording) -> Vec<Check> {
        let generated: Check = ("generated config", |stage| {
            stage.adopt(&stage.plan_generated());
            assert_warns_of_error(stage);
            // Dataproc changes only a cluster that runs.
            let mut running = stage.recording.clone();
            running.body_mut()["status"]["state"] = "RUNNING".into();
            stage.serve(running);
            stage.edit(&Cluster);
        });
        let written = checks::with_hcl(recording, &[("create from hcl", create)]);
        [vec![generated], written].concat()
    }

    fn place(&self, recording: &Recording, block: String) -> String {
        let project = recording.import_id.split('/').nth(1).unwrap_or_default();
        block.replace(dataproc::PROJECT, project)
    }

    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply> {
        match exchange.operation.as_str() {
            "clusters.patch" => {
                live.body_mut()["labels"] = exchange.request.json["labels"].clone();
            }
            "clusters.create" => {
                let cluster = live.replies.0.remove(UNBORN)?;
                live.replies.0.insert(live.read_key(), cluster);
                if let Some(reply) = live.replies.to(&exchange.request) {
                    return Some(Reply::json(reply.status, reply.body.clone()));
                }
            }
            _ => return None,
        }
        let (region, _) = live.import_id.split_once("/clusters/")?;
        Some(Reply::ok(json!({
            "name": format!("{region}/operations/replayed"),
            "metadata": {"clusterUuid": live.body()["clusterUuid"]},
            "done": true,
        })))
    }
}

impl Editable for Cluster {
    fn edit(&self, stage: &Stage) {
        let mut labels = stage.state().attributes(&stage.address)["labels"].take();
        labels[LABEL] = "yes".into();
        stage.set_attribute("labels", labels);
    }

    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String> {
        let mask = sent.request.param("updateMask").unwrap_or_default();
        if mask != "labels" {
            return vec![format!("it is {} of {mask:?}", sent.operation)];
        }
        let mut wanted = recording.body()["labels"].clone();
        wanted[LABEL] = "yes".into();
        let sent = &sent.request.json["labels"];
        departures(&leaves(&wanted), &leaves(sent), |_, _| false)
    }
}

fn create(stage: &Stage) {
    let mut live = stage.recording.clone();
    let cluster = live.replies.0.remove(&live.read_key()).unwrap();
    live.replies.0.insert(UNBORN.into(), cluster);
    stage.serve(live);

    let plan = stage.plan(&stage.hcl());
    let created = plan.apply();
    assert_eq!(created.write_operations(), ["clusters.create"]);
    for warning in created.warnings().iter() {
        let is_expected = is_about_state(stage, &warning.summary)
            || is_announced(&plan, &warning.summary)
            || recorded_warnings(stage.recording).any(|text| warning.detail.contains(text));
        assert!(is_expected, "the create warns {warning:?}");
    }
}

fn is_announced(plan: &Plan, summary: &str) -> bool {
    let warnings = plan.warnings();
    warnings.iter().any(|warning| warning.summary == summary)
}

fn is_about_state(stage: &Stage, summary: &str) -> bool {
    let state = stage.recording.body()["status"]["state"].as_str();
    state.is_some_and(|state| summary.contains(state))
}

fn recorded_warnings(recording: &Recording) -> impl Iterator<Item = &str> {
    let replies = recording.replies.0.values();
    let warnings = replies.flat_map(|reply| items(&reply.body["metadata"]["warnings"]));
    warnings.filter_map(Value::as_str)
}

fn assert_warns_of_error(stage: &Stage) {
    if stage.recording.body()["status"]["state"] == "ERROR" {
        stage.plan("").warnings().expect(&["ERROR"]);
    }
}
