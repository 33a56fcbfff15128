//! A cluster's master and core nodes, as EMR lists them. Task nodes are someone else's.

use super::api::{Api, Description};
use super::group::GroupStatus;
use crate::emr::capacity::app_settings::AppSettings;
use crate::emr::capacity::reading::FleetStatus;
use crate::emr::capacity::role::{CORE, MASTER};
use crate::emr::refusal::Refusal;
use crate::engine::{Error, Result};

/// Either the groups or the fleets are there.
#[derive(Default)]
pub struct Nodes {
    pub master_group: Option<GroupStatus>,
    pub core_group: Option<GroupStatus>,
    pub master_fleet: Option<FleetStatus>,
    pub core_fleet: Option<FleetStatus>,
}

impl Nodes {
    pub async fn read(api: &Api<'_>, described: &Description) -> Result<Self> {
        let mut nodes = Self::default();
        let groups = match described.has_fleets() {
            true => None,
            // Older replies do not say which kind it is.
            false => match api.groups().await {
                Err(failure) if failure.is(Refusal::InstanceGroups) => None,
                listed => Some(listed?),
            },
        };
        if let Some(listed) = groups {
            nodes.master_group = GroupStatus::find(&listed, MASTER)?;
            nodes.core_group = GroupStatus::find(&listed, CORE)?;
        } else {
            let listed = api.client.fleets(api.op, &api.cluster).await?;
            let mut fleets = FleetStatus::all(&listed, &api.cluster)?;
            // A cluster's image excludes those of its types, so one that they list is the cluster's.
            let image = described.0["CustomAmiId"].as_str();
            for live in fleets
                .iter_mut()
                .flat_map(|it| &mut it.fleet.instance_type_configs)
            {
                live.custom_ami_id
                    .take_if(|own| Some(own.as_str()) == image);
            }
            let find = |role: &str| {
                fleets
                    .iter()
                    .find(|it| it.fleet.fleet_type() == role)
                    .cloned()
            };
            (nodes.master_fleet, nodes.core_fleet) = (find(MASTER), find(CORE));
        }
        // Read as it stands, this would plan a replacement.
        if nodes.master_group.is_none() && nodes.master_fleet.is_none() {
            let id = &api.cluster.id;
            let detail = format!("EMR lists no master nodes of cluster {id}. Try again.");
            return Err(Error::failed(detail));
        }
        Ok(nodes)
    }

    pub fn groups(&self) -> impl Iterator<Item = &GroupStatus> {
        self.master_group.iter().chain(&self.core_group)
    }

    pub fn fleets(&self) -> impl Iterator<Item = &FleetStatus> {
        self.master_fleet.iter().chain(&self.core_fleet)
    }

    /// Every property that some group or type lays over the launch settings.
    pub fn overrides(&self) -> Result<AppSettings> {
        let mut all = AppSettings::default();
        for group in self.groups() {
            all = all.under(&group.settings);
        }
        for live in self.fleets().flat_map(|it| &it.fleet.instance_type_configs) {
            all = all.under(&AppSettings::of_type(live)?);
        }
        Ok(all)
    }
}
