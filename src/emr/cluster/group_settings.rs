//! Properties that only one group had when its cluster was imported or taken over.
//!
//! No field can hold them, so they are kept out of the cluster's settings and outlast its edits.

use serde::{Deserialize, Serialize};

use super::group::GroupStatus;
use super::nodes::Nodes;
use crate::emr::capacity::app_settings::{AppSettings, Property};
use crate::emr::capacity::role::MASTER;
use crate::engine::{Note, Op, Result};

#[derive(Default, Serialize, Deserialize)]
pub struct GroupSettings {
    master: Vec<Property>,
    core: Vec<Property>,
}

impl Note for GroupSettings {
    const KEY: &'static str = "group_properties";
}

impl GroupSettings {
    pub fn recall(op: &Op) -> Result<Self> {
        Ok(op.recall()?.unwrap_or_default())
    }

    /// Where both groups have a property, the master's value is the cluster's.
    pub fn learn(op: &Op, nodes: &Nodes, is_first_read: bool) -> Result<Self> {
        let mut own = Self::recall(op)?;
        if let (Some(master), Some(core)) = (&nodes.master_group, &nodes.core_group) {
            let (master, core) = (&master.settings, &core.settings);
            if is_first_read {
                own.master = master.properties().cloned().collect();
                own.core = core.properties().cloned().collect();
            }
            own.master.retain(|it| master.has(it) && !core.has(it));
            own.core
                .retain(|it| core.has(it) && core.get(it) != master.get(it));
        }
        match own.is_empty() {
            true => op.forget::<Self>(),
            false => op.remember(&own),
        }
        Ok(own)
    }

    pub fn is_empty(&self) -> bool {
        self.master.is_empty() && self.core.is_empty()
    }

    pub fn of(&self, group: &GroupStatus) -> AppSettings {
        let own = match group.listed["InstanceGroupType"] == MASTER {
            true => &self.master,
            false => &self.core,
        };
        group.settings.only(|property, _| own.contains(property))
    }

    /// Each group's override, with the cluster's values in place of its own.
    pub fn shared(&self, nodes: &Nodes) -> Vec<AppSettings> {
        let master = nodes.master_group.as_ref().map(|it| &it.settings);
        let hidden = master.map(|all| all.only(|it, _| self.core.contains(it)));
        let hidden = hidden.unwrap_or_default();
        let shared = |group: &GroupStatus| {
            let own = self.of(group);
            hidden.under(&group.settings.only(|it, _| !own.has(it)))
        };
        nodes.groups().map(shared).collect()
    }
}
