//! Turns a fleet as EMR lists it into the shape in which it is written.

use serde_json::Value as Json;

use super::instance_type::{EbsConfiguration, InstanceType};
use super::spec::Fleet;
use super::volumes;
use crate::emr::client::Cluster;
use crate::engine::Result;
use crate::model::json::{Case, from_api};

/// One fleet at one moment.
#[derive(Clone, Debug)]
pub struct Reading {
    pub id: String,
    /// With everything that EMR filled in.
    pub fleet: Fleet,
    pub phase: Phase,
    /// EMR's words on why the fleet is in this state, or nothing.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    /// Getting or shedding instances, or in a state that is new to us.
    Resizing,
    Reconfiguring,
    Suspended,
    Ended,
}

impl Reading {
    pub fn all(listed: &[Json], cluster: &Cluster) -> Result<Vec<Self>> {
        listed
            .iter()
            .map(|fleet| Self::of(fleet, cluster))
            .collect()
    }

    pub fn find(listed: &[Json], cluster: &Cluster, id: &str) -> Result<Option<Self>> {
        let found = listed.iter().find(|fleet| fleet["Id"] == id);
        found.map(|fleet| Self::of(fleet, cluster)).transpose()
    }

    fn of(listed: &Json, cluster: &Cluster) -> Result<Self> {
        let mut listed = listed.clone();
        fold_enums(&mut listed);
        let mut fleet: Fleet = from_api(&listed, Case::Pascal)?;
        fleet.cluster_id = cluster.id.clone();
        fleet.region = Some(cluster.region.clone());
        fleet.provisioned_on_demand_capacity.get_or_insert(0);
        fleet.provisioned_spot_capacity.get_or_insert(0);
        fleet.instance_type_configs = items(&listed["InstanceTypeSpecifications"])
            .map(instance_type)
            .collect::<Result<_>>()?;
        let status = &listed["Status"];
        Ok(Self {
            id: fleet.id.clone().unwrap_or_default(),
            fleet,
            phase: phase(status["State"].as_str().unwrap_or_default()),
            reason: reason(&status["StateChangeReason"]),
        })
    }

    /// The fleet as `written` would spell it, without what EMR filled in.
    pub fn spelled_like(&self, written: &Fleet) -> Fleet {
        let mut fleet = self.fleet.clone();
        let unwritten = InstanceType::default();
        for live in &mut fleet.instance_type_configs {
            volumes::respell(
                live,
                written
                    .instance_type(&live.instance_type)
                    .unwrap_or(&unwritten),
            );
        }
        let written_spot = written
            .resize_specifications
            .as_ref()
            .and_then(|resize| resize.spot_resize_specification.as_ref());
        let live_spot = fleet
            .resize_specifications
            .as_mut()
            .and_then(|resize| resize.spot_resize_specification.as_mut());
        if let Some(live) = live_spot
            .filter(|_| written_spot.is_some_and(|spot| spot.allocation_strategy.is_none()))
        {
            // The default of older releases.
            live.allocation_strategy
                .take_if(|strategy| strategy == "capacity-optimized");
        }
        fleet
    }

    /// The reason as a sentence to append, if there is one.
    pub fn because(&self) -> String {
        match self.reason.as_str() {
            "" => String::new(),
            reason => format!(" EMR says: {reason}."),
        }
    }
}

fn instance_type(specification: &Json) -> Result<InstanceType> {
    let devices = items(&specification["EbsBlockDevices"]);
    let attached = devices.map(|device| from_api(&device["VolumeSpecification"], Case::Pascal));
    let ebs = EbsConfiguration {
        ebs_block_device_configs: volumes::grouped(attached.collect::<Result<Vec<_>, _>>()?),
        ebs_optimized: Some(specification["EbsOptimized"] == true),
    };
    Ok(InstanceType {
        ebs_configuration: Some(ebs),
        ..from_api(specification, Case::Pascal)?
    })
}

/// EMR answers `CAPACITY_OPTIMIZED` where it was sent `capacity-optimized`.
fn fold_enums(json: &mut Json) {
    for (name, member) in json.as_object_mut().into_iter().flatten() {
        match (name.as_str(), member) {
            (
                "AllocationStrategy" | "UsageStrategy" | "CapacityReservationPreference",
                Json::String(word),
            ) => {
                *word = word.to_lowercase().replace('_', "-");
            }
            ("TimeoutAction" | "InstanceFleetType" | "State", Json::String(word)) => {
                *word = word.to_uppercase().replace('-', "_");
            }
            // Lists are not entered, so users' own properties are left alone.
            (_, member) => fold_enums(member),
        }
    }
}

fn phase(state: &str) -> Phase {
    match state {
        "RUNNING" => Phase::Running,
        "RECONFIGURING" => Phase::Reconfiguring,
        "SUSPENDED" | "ARRESTED" => Phase::Suspended,
        "TERMINATING" | "TERMINATED" => Phase::Ended,
        _ => Phase::Resizing,
    }
}

fn reason(reason: &Json) -> String {
    let message = reason["Message"]
        .as_str()
        .unwrap_or_default()
        .trim_end_matches('.');
    match reason["Code"].as_str() {
        Some(code) => format!("{message} ({code})"),
        None => message.to_owned(),
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
