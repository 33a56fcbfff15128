//! EMR fleets. The edit is one more instance type, which sends the whole list of types.

use serde_json::{Map, Value, json};
use sparkfleet::sandbox::{Exchange, Reply, emr};

use super::checks::{self, Check, GENERATED, Stage};
use super::recording::Recording;
use super::subject::{Editable, Subject, departures, items, leaves};
use crate::harness::Action;

pub const LIST: &str = "ElasticMapReduce.ListInstanceFleets";
pub const DESCRIBE: &str = "ElasticMapReduce.DescribeCluster";
/// The edit adds the first that the fleet lacks.
const SPARE_TYPES: [&str; 3] = ["m5.xlarge", "r5d.xlarge", "c5ad.xlarge"];

pub struct Fleet;

impl Subject for Fleet {
    fn cloud(&self) -> &'static str {
        "emr"
    }

    fn resource_type(&self) -> &'static str {
        "emr_instance_fleet"
    }

    fn read_key(&self, id: &str) -> String {
        if id.contains('/') { LIST } else { "" }.into()
    }

    fn checks(&self, recording: &Recording) -> Vec<Check> {
        if fleet(recording)["Status"]["State"] == "TERMINATED" {
            return vec![("an ended cluster's fleet is gone", |stage| {
                assert_gone(stage, stage.recording);
            })];
        }
        let generated: Check = ("generated config", |stage| {
            stage.adopt(&stage.plan_generated());
            stage.edit(&Fleet);
        });
        [vec![generated], checks::with_hcl(recording, &[])].concat()
    }

    fn place(&self, recording: &Recording, block: String) -> String {
        let region = recording.import_id.split_once('@');
        block.replace(emr::REGION, region.map_or(emr::REGION, |(_, it)| it))
    }

    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply> {
        match exchange.operation.as_str() {
            "ModifyInstanceFleet" => {
                let sent = &exchange.request.json["InstanceFleet"];
                let types = items(&sent["InstanceTypeConfigs"]).iter();
                let types = types.map(|config| as_listed(config, fleet(live))).collect();
                fleet_mut(live)["InstanceTypeSpecifications"] = types;
            }
            "GetManagedScalingPolicy" => {}
            _ => return None,
        }
        Some(Reply::ok(json!({})))
    }
}

impl Editable for Fleet {
    fn edit(&self, stage: &Stage) {
        let config = stage.read(GENERATED);
        let (body, _) = config.rsplit_once('}').unwrap();
        let added = spare_type(fleet(stage.recording));
        let block = format!("instance_type_configs {{\ninstance_type = {added:?}\n}}");
        stage.write(GENERATED, format!("{body}{block}\n}}\n"));
    }

    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String> {
        if sent.operation != "ModifyInstanceFleet" {
            return vec![format!("it is {}", sent.operation)];
        }
        let live = fleet(recording);
        let mut types = items(&live["InstanceTypeSpecifications"]).to_vec();
        types.push(json!({"InstanceType": spare_type(live)}));
        let mut wanted = json!({"InstanceFleetId": live["Id"]});
        wanted["InstanceTypeConfigs"] = by_type(types);

        let mut sent = sent.request.json["InstanceFleet"].clone();
        let types = items(&sent["InstanceTypeConfigs"]).iter();
        sent["InstanceTypeConfigs"] = by_type(types.map(|it| as_listed(it, live)).collect());

        // The fleet's other members stay if they are left out, and may be repeated.
        let kept = leaves(live);
        let is_implied = |pointer: &str, value: &Value| match pointer.rsplit('/').next() {
            Some("WeightedCapacity") => value == 1.0,
            Some("BidPriceAsPercentageOfOnDemandPrice") => value == 100.0,
            Some("EbsOptimized") => value == false,
            _ => kept.get(pointer).is_some_and(|kept| is_same(kept, value)),
        };
        departures(&leaves(&wanted), &leaves(&sent), is_implied)
    }
}

/// The recording, with its cluster or its fleet as it was before it ended.
pub fn while_it_ran(recording: &Recording) -> Recording {
    let mut running = recording.clone();
    if recording.read_key() == LIST {
        fleet_mut(&mut running)["Status"] = json!({"State": "RUNNING"});
    }
    if let Some(described) = running.replies.0.get_mut(DESCRIBE) {
        let status = &mut described.body["Cluster"]["Status"];
        if status["State"]
            .as_str()
            .is_some_and(|it| it.starts_with("TERMINAT"))
        {
            *status = json!({"State": "WAITING"});
        }
    }
    running
}

/// Imports the object as it was while it ran, and then lets it end.
pub fn assert_gone(stage: &Stage, ended: &Recording) {
    stage.serve(while_it_ran(ended));
    let flag = format!("-generate-config-out={GENERATED}");
    stage.adopt(&stage.plan_with(&stage.import_block(&ended.import_id), &[&flag]));

    stage.serve(ended.clone());
    assert_eq!(stage.plan("").action(&stage.address), Action::Create);
    assert_eq!(stage.destroy().write_operations(), [""; 0]);
}

fn position(recording: &Recording) -> usize {
    let id = recording.import_id.split(['/', '@']).nth(1).unwrap();
    let mut fleets = items(&recording.body()["InstanceFleets"]).iter();
    fleets.position(|fleet| fleet["Id"] == id).unwrap_or(0)
}

fn fleet(recording: &Recording) -> &Value {
    &recording.body()["InstanceFleets"][position(recording)]
}

fn fleet_mut(recording: &mut Recording) -> &mut Value {
    let position = position(recording);
    &mut recording.body_mut()["InstanceFleets"][position]
}

fn listed_type<'a>(fleet: &'a Value, name: &Value) -> Option<&'a Value> {
    let mut types = items(&fleet["InstanceTypeSpecifications"]).iter();
    types.find(|listed| listed["InstanceType"] == *name)
}

fn spare_type(fleet: &Value) -> &'static str {
    let is_spare = |name: &&str| listed_type(fleet, &json!(name)).is_none();
    SPARE_TYPES.into_iter().find(is_spare).unwrap()
}

/// A type of a request, as the fleet lists it afterwards.
fn as_listed(config: &Value, fleet: &Value) -> Value {
    let mut listed = config.as_object().cloned().unwrap_or_default();
    if let Some(ebs) = listed.remove("EbsConfiguration") {
        let devices = items(&ebs["EbsBlockDeviceConfigs"])
            .iter()
            .flat_map(|group| {
                let device = json!({"VolumeSpecification": group["VolumeSpecification"]});
                vec![device; group["VolumesPerInstance"].as_u64().unwrap_or(1) as usize]
            });
        listed.insert("EbsBlockDevices".into(), devices.collect());
        listed.insert("EbsOptimized".into(), json!(ebs["EbsOptimized"] == true));
    }
    // A type that is sent without configurations keeps those that it has.
    let before = listed_type(fleet, &config["InstanceType"]);
    if let Some(kept) = before.and_then(|before| before.get("Configurations")) {
        listed.entry("Configurations").or_insert(kept.clone());
    }
    listed.into()
}

/// Without what EMR chooses: the order of types and of volumes, and the names of devices.
fn by_type(types: Vec<Value>) -> Value {
    let named = types.into_iter().map(|mut listed| {
        let devices = items(&listed["EbsBlockDevices"]).iter();
        let mut volumes: Vec<_> = devices
            .map(|it| it["VolumeSpecification"].clone())
            .collect();
        volumes.sort_by_key(|volume| format!("{:?}", leaves(volume)));
        listed["EbsBlockDevices"] = volumes.into();
        (listed["InstanceType"].as_str().unwrap().to_owned(), listed)
    });
    named.collect::<Map<_, _>>().into()
}

/// EMR answers `CAPACITY_OPTIMIZED` where it was sent `capacity-optimized`.
fn is_same(listed: &Value, sent: &Value) -> bool {
    let folded = |value: &Value| value.to_string().to_lowercase().replace('_', "-");
    folded(listed) == folded(sent)
}
