//! Turns a fleet as EMR lists it into the shape in which it is written.

use serde_json::{Value as Json, json};

use super::app_settings::AppSettings;
use super::default_volumes::DefaultVolumes;
use super::instance_type::InstanceType;
use super::role::{CORE, MASTER};
use super::spec::{Fleet, Units};
use super::unconfirmed::Unconfirmed;
use super::volumes;
use crate::emr::client::ClusterRef;
use crate::engine::{Op, Result};
use crate::model::json::{Case, from_api, unknown_members};

/// One fleet at one moment.
#[derive(Clone, Debug)]
pub struct FleetStatus {
    pub id: String,
    /// With everything that EMR filled in.
    pub fleet: Fleet,
    /// The same in the shape of a request, with the members that `fleet` has no field for.
    pub held: Json,
    /// Empty until `with_notes`.
    pub defaults: DefaultVolumes,
    pub phase: Phase,
    /// EMR's words on why the fleet is in this state, or nothing.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    /// Getting or shedding instances.
    Resizing,
    Reconfiguring,
    Suspended,
    Ended,
    /// A state that is newer than this release.
    Unfamiliar,
}

impl FleetStatus {
    pub fn all(listed: &[Json], cluster: &ClusterRef) -> Result<Vec<Self>> {
        listed
            .iter()
            .map(|fleet| Self::of(fleet, cluster))
            .collect()
    }

    pub fn find(listed: &[Json], cluster: &ClusterRef, id: &str) -> Result<Option<Self>> {
        let found = listed.iter().find(|fleet| fleet["Id"] == id);
        found.map(|fleet| Self::of(fleet, cluster)).transpose()
    }

    fn of(listed: &Json, cluster: &ClusterRef) -> Result<Self> {
        let mut listed = listed.clone();
        fold_enums(&mut listed);
        let held = as_request(&listed);
        let mut fleet: Fleet = from_api(&held, Case::Pascal)?;
        fleet.cluster_id = cluster.id.clone();
        fleet.region = Some(cluster.region.clone());
        fleet.provisioned_on_demand_capacity.get_or_insert(0);
        fleet.provisioned_spot_capacity.get_or_insert(0);
        // These two are never empty, so a reply without their targets does not mean 0.
        if matches!(fleet.fleet_type(), MASTER | CORE) && fleet.targets() == Units::NONE {
            fleet.set_targets(fleet.provisioned());
        }
        for live in &mut fleet.instance_type_configs {
            let ebs = live.ebs_configuration.get_or_insert_default();
            ebs.ebs_optimized.get_or_insert(false);
        }
        Ok(Self::with_status(fleet, held, &listed["Status"]))
    }

    pub fn with_status(fleet: Fleet, held: Json, status: &Json) -> Self {
        Self {
            id: fleet.id.clone().unwrap_or_default(),
            fleet,
            held,
            defaults: DefaultVolumes::default(),
            phase: phase(status["State"].as_str().unwrap_or_default()),
            reason: reason(&status["StateChangeReason"]),
        }
    }

    /// Puts the secrets that `known` has in place of EMR's masks.
    pub fn unmask(&mut self, known: &Fleet, unconfirmed: &Unconfirmed) -> Result<()> {
        for live in &mut self.fleet.instance_type_configs {
            let listed = AppSettings::of_type(live)?;
            if let (Some(known), Some(_)) =
                (known.instance_type(&live.instance_type), listed.masked())
            {
                listed
                    .unmasked(&unconfirmed.trusted(&AppSettings::of_type(known)?))
                    .give_to(live)?;
            }
        }
        Ok(())
    }

    /// Adds what is noted about the fleet, and notes the default volumes that this reading shows.
    pub fn with_notes(mut self, op: &Op) -> Result<Self> {
        self.defaults = DefaultVolumes::recall(op)?;
        self.defaults.learn(&self.fleet);
        if op.is_refresh() {
            self.defaults.keep_types_of(&self.fleet);
        }
        self.defaults.save(op);
        Ok(self)
    }

    /// One element of `held`'s instance types, or null.
    pub fn held_type(&self, name: &str) -> &Json {
        let found = items(&self.held["InstanceTypeConfigs"]).find(|it| it["InstanceType"] == name);
        found.unwrap_or(&Json::Null)
    }

    /// The fleet's members that no config can hold.
    pub fn unserved(&self) -> Vec<String> {
        let mut names = unknown_members::<Fleet>(&self.held, Case::Pascal);
        names.sort();
        names.dedup();
        names
    }

    /// The fleet as `written` would spell it, without what EMR filled in.
    pub fn spelled_like(&self, written: &Fleet) -> Fleet {
        let mut fleet = self.fleet.clone();
        let unwritten = InstanceType::default();
        for live in &mut fleet.instance_type_configs {
            let are_default = self.defaults.explain(live);
            let spelling = written.instance_type(&live.instance_type);
            volumes::respell(live, spelling.unwrap_or(&unwritten), are_default);
        }
        if let Some(live) = &mut fleet.resize_specifications {
            live.hide_new_words(&written.resize_specifications.clone().unwrap_or_default());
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

fn as_request(listed: &Json) -> Json {
    let mut fleet = listed.as_object().cloned().unwrap_or_default();
    fleet.remove("Status");
    let types = fleet
        .remove("InstanceTypeSpecifications")
        .unwrap_or_default();
    let types = items(&types).map(type_config).collect();
    fleet.insert("InstanceTypeConfigs".into(), types);
    let mut fleet = fleet.into();
    drop_empty_lists(&mut fleet);
    fleet
}

/// A reply lists each volume, where a request counts the equal ones.
pub fn type_config(specification: &Json) -> Json {
    let mut config = specification.as_object().cloned().unwrap_or_default();
    let devices = config.remove("EbsBlockDevices").unwrap_or_default();
    let mut counts: Vec<(&Json, usize)> = Vec::new();
    for volume in items(&devices).map(|device| &device["VolumeSpecification"]) {
        match counts.iter_mut().find(|(counted, _)| *counted == volume) {
            Some((_, count)) => *count += 1,
            None => counts.push((volume, 1)),
        }
    }
    let group =
        |(volume, count)| json!({"VolumeSpecification": volume, "VolumesPerInstance": count});
    let mut ebs = json!({"EbsBlockDeviceConfigs": Json::from_iter(counts.into_iter().map(group))});
    if let Some(is_optimized) = config.remove("EbsOptimized") {
        ebs["EbsOptimized"] = is_optimized;
    }
    config.insert("EbsConfiguration".into(), ebs);
    config.into()
}

/// They say nothing in a reply, and could clear something in a request.
fn drop_empty_lists(json: &mut Json) {
    match json {
        Json::Array(elements) => elements.iter_mut().for_each(drop_empty_lists),
        Json::Object(members) => {
            members.retain(|_, member| !member.as_array().is_some_and(Vec::is_empty));
            members.values_mut().for_each(drop_empty_lists);
        }
        _ => {}
    }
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
        "TERMINATING" | "TERMINATED" | "SHUTTING_DOWN" | "ENDED" => Phase::Ended,
        "PROVISIONING" | "BOOTSTRAPPING" | "RESIZING" => Phase::Resizing,
        _ => Phase::Unfamiliar,
    }
}

pub fn reason(reason: &Json) -> String {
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
