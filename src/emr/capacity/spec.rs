//! The body of `emr_instance_fleet`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use super::instance_type::InstanceType;
use super::role::{FLEET_TYPES, TASK};
use super::strategy::{Launch, Resize};
use crate::emr::endpoint::check_region;
use crate::engine::Timeouts;
use crate::model::{Cost, rule};

pub const TARGETS: [&str; 2] = ["target_on_demand_capacity", "target_spot_capacity"];

/// An instance fleet of an Amazon EMR cluster. A TASK fleet is added to the cluster, and scaled to
/// zero on destroy, because EMR cannot delete one. A MASTER or CORE fleet comes with its cluster:
/// it is adopted, and destroy only forgets it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Fleet {
    /// The fleet's id, such as `if-2ABCDEFGHIJKL`.
    #[schemars(transform = rule().computed())]
    pub id: Option<String>,

    /// The same as `id`, under CloudFormation's name for it.
    #[schemars(transform = rule().computed().api("Id"))]
    pub instance_fleet_id: Option<String>,

    /// The cluster that the fleet belongs to, such as `j-2ABCDEFGHIJKL`.
    #[schemars(transform = rule().cost(Cost::Replace).custom_mapping().length(1, 256))]
    pub cluster_id: String,

    /// The cluster's region. A new fleet defaults to the provider's.
    #[schemars(transform = rule().cost(Cost::Replace).custom_mapping().unset_as("").server_chooses().keep_in_generated_config()
        .check(check_region))]
    pub region: Option<String>,

    /// The nodes' role. A new fleet defaults to `TASK`. It is fixed for the life of the cluster, so
    /// a change is refused.
    #[schemars(transform = rule().change_refused().server_chooses().keep_in_generated_config().one_of(FLEET_TYPES))]
    pub instance_fleet_type: Option<String>,

    /// A name for people. It is fixed for the life of the cluster, so a change is refused.
    #[schemars(transform = rule().change_refused().unset_as("").length(1, 256))]
    pub name: Option<String>,

    /// Units to fill with On-Demand instances. See `weighted_capacity`.
    #[schemars(transform = rule().default_to(0).between(0, i32::MAX.into()))]
    pub target_on_demand_capacity: Option<i64>,

    /// Units to fill with Spot instances. See `weighted_capacity`.
    #[schemars(transform = rule().default_to(0).between(0, i32::MAX.into()))]
    pub target_spot_capacity: Option<i64>,

    /// On-Demand units that are running. Whole instances can take it above the target.
    #[schemars(transform = rule().computed().volatile())]
    pub provisioned_on_demand_capacity: Option<i64>,

    /// Spot units that are running. It stays below the target when Spot capacity is short.
    #[schemars(transform = rule().computed().volatile())]
    pub provisioned_spot_capacity: Option<i64>,

    /// The instance types that EMR may choose from, one block for each. A new TASK fleet needs at
    /// least one. A change applies to instances that start after it.
    #[serde(default)]
    #[schemars(transform = rule().set().keyed_by(&["instance_type"]).server_chooses().keep_in_generated_config()
        .max_items(30).check(checks::instance_type))]
    pub instance_type_configs: Vec<InstanceType>,

    /// How the fleet gets its first instances. It is fixed for the life of the cluster, so a change
    /// is refused.
    #[schemars(transform = rule().change_refused())]
    pub launch_specifications: Option<Launch>,

    /// How the fleet gets instances when it grows. EMR has no way to remove these settings, so
    /// leaving a block out keeps what the fleet has.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub resize_specifications: Option<Resize>,

    /// Time limits, each 75 minutes by default.
    #[schemars(transform = rule().single().provider_only())]
    pub timeouts: Option<Timeouts>,
}

/// Capacity in each of the two markets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units {
    pub on_demand: i64,
    pub spot: i64,
}

impl Units {
    pub const NONE: Self = Self {
        on_demand: 0,
        spot: 0,
    };

    /// Whether either market has less.
    pub fn falls_below(self, other: Self) -> bool {
        self.on_demand < other.on_demand || self.spot < other.spot
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} On-Demand and {} Spot units",
            self.on_demand, self.spot
        )
    }
}

impl Fleet {
    pub fn fleet_type(&self) -> &str {
        self.instance_fleet_type.as_deref().unwrap_or(TASK)
    }

    pub fn targets(&self) -> Units {
        Units {
            on_demand: self.target_on_demand_capacity.unwrap_or(0),
            spot: self.target_spot_capacity.unwrap_or(0),
        }
    }

    pub fn set_targets(&mut self, targets: Units) {
        self.target_on_demand_capacity = Some(targets.on_demand);
        self.target_spot_capacity = Some(targets.spot);
    }

    pub fn provisioned(&self) -> Units {
        Units {
            on_demand: self.provisioned_on_demand_capacity.unwrap_or(0),
            spot: self.provisioned_spot_capacity.unwrap_or(0),
        }
    }

    pub fn instance_type(&self, name: &str) -> Option<&InstanceType> {
        self.instance_type_configs
            .iter()
            .find(|config| config.instance_type == name)
    }
}
