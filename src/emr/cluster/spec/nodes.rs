//! The master and core nodes, as groups or as fleets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::emr::capacity::checks;
use crate::emr::capacity::instance_type::{
    EbsConfiguration, InstanceType, VOLUME_TYPES, Volume, VolumeGroup, same_price,
};
use crate::emr::capacity::spec::Fleet;
use crate::emr::capacity::strategy::{Launch, Resize};
use crate::emr::cluster::autoscaling;
use crate::emr::cluster::checks::group_bid;
use crate::model::{Cost, rule};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Group {
    /// The group's id, such as `ig-2ABCDEFGHIJKL`.
    #[schemars(transform = rule().computed())]
    pub id: Option<String>,

    /// A name for people.
    #[schemars(transform = rule().cost(Cost::Replace).unset_as("").server_chooses().keep_in_generated_config().length(1, 256))]
    pub name: Option<String>,

    /// EC2 instance type, such as `m6g.xlarge`.
    #[schemars(transform = rule().cost(Cost::Replace).length(1, 256))]
    pub instance_type: String,

    /// Number of nodes. A master group has 1, or 3 for high availability.
    #[schemars(transform = rule().default_to(1).between(1, i32::MAX.into()))]
    pub instance_count: Option<i64>,

    /// Most to pay for a node, in US dollars an hour. With it the nodes are Spot instances.
    #[schemars(transform = rule().cost(Cost::Replace).unset_as("").same_text(same_price).read_once().check(group_bid))]
    pub bid_price: Option<String>,

    /// EBS volumes of each node, one block for each kind. Without any, EMR attaches gp2 or gp3
    /// volumes to types that have no local disks.
    #[serde(default)]
    #[schemars(transform = rule().cost(Cost::Replace).set().custom_mapping().server_chooses().keep_in_generated_config()
        .check(checks::group_volume))]
    pub ebs_config: Vec<GroupVolume>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CoreGroup {
    #[serde(flatten)]
    pub nodes: Group,

    /// Rules that resize the group on CloudWatch alarms, as the JSON that EMR's API takes. Needs
    /// `autoscaling_role`.
    #[schemars(transform = rule().unset_as("").same_text(autoscaling::is_same).check(autoscaling::check))]
    pub autoscaling_policy: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GroupVolume {
    /// EBS volume type.
    #[serde(rename = "type")]
    #[schemars(transform = rule().one_of(VOLUME_TYPES))]
    pub volume_type: String,

    /// Size in GiB.
    #[schemars(transform = rule().at_least(1).check(checks::volume_size))]
    pub size: i64,

    /// Provisioned I/O operations a second.
    #[schemars(transform = rule().unset_as(0).at_least(1))]
    pub iops: Option<i64>,

    /// Throughput of a gp3 volume, in MiB a second.
    #[schemars(transform = rule().unset_as(0).at_least(125).check(checks::throughput))]
    pub throughput: Option<i64>,

    /// How many such volumes each node gets.
    #[schemars(transform = rule().cloud_default(1).between(1, 25))]
    pub volumes_per_instance: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClusterFleet {
    /// The fleet's id, such as `if-2ABCDEFGHIJKL`.
    #[schemars(transform = rule().computed())]
    pub id: Option<String>,

    /// A name for people.
    #[schemars(transform = rule().cost(Cost::Replace).unset_as("").server_chooses().keep_in_generated_config().length(1, 256))]
    pub name: Option<String>,

    /// Units to fill with On-Demand instances. See `weighted_capacity`.
    #[schemars(transform = rule().default_to(0).between(0, i32::MAX.into()))]
    pub target_on_demand_capacity: Option<i64>,

    /// Units to fill with Spot instances. See `weighted_capacity`.
    #[schemars(transform = rule().default_to(0).between(0, i32::MAX.into()))]
    pub target_spot_capacity: Option<i64>,

    /// On-Demand units that are running.
    #[schemars(transform = rule().computed().volatile())]
    pub provisioned_on_demand_capacity: Option<i64>,

    /// Spot units that are running.
    #[schemars(transform = rule().computed().volatile())]
    pub provisioned_spot_capacity: Option<i64>,

    /// The instance types that EMR may choose from, one block for each.
    #[serde(default)]
    #[schemars(transform = rule().set().keyed_by(&["instance_type"]).max_items(30).check(checks::instance_type))]
    pub instance_type_configs: Vec<InstanceType>,

    /// How the fleet gets its first instances.
    #[schemars(transform = rule().cost(Cost::Replace).server_chooses().keep_in_generated_config().read_once())]
    pub launch_specifications: Option<Launch>,

    /// How the fleet gets instances when it grows. EMR has no way to remove these settings, so
    /// leaving a block out keeps what the fleet has.
    #[schemars(transform = rule().cost(Cost::InPlace).server_chooses().keep_in_generated_config())]
    pub resize_specifications: Option<Resize>,
}

impl Group {
    pub fn count(&self) -> i64 {
        self.instance_count.unwrap_or(1)
    }

    /// The group's type and volumes, in the form that fleets have.
    pub fn as_type(&self) -> InstanceType {
        let long = |short: &GroupVolume| VolumeGroup {
            volume_specification: Volume {
                volume_type: short.volume_type.clone(),
                size_in_gb: short.size,
                iops: short.iops,
                throughput: short.throughput.filter(|rate| *rate != 0),
            },
            volumes_per_instance: short.volumes_per_instance,
        };
        let ebs = EbsConfiguration {
            ebs_block_device_configs: self.ebs_config.iter().map(long).collect(),
            ebs_optimized: None,
        };
        InstanceType {
            instance_type: self.instance_type.clone(),
            ebs_configuration: (!self.ebs_config.is_empty()).then_some(ebs),
            ..InstanceType::default()
        }
    }
}

impl From<(Volume, i64)> for GroupVolume {
    fn from((volume, count): (Volume, i64)) -> Self {
        Self {
            volume_type: volume.volume_type,
            size: volume.size_in_gb,
            iops: volume.iops,
            throughput: volume.throughput,
            volumes_per_instance: Some(count),
        }
    }
}

impl From<&ClusterFleet> for Fleet {
    fn from(block: &ClusterFleet) -> Self {
        Self {
            name: block.name.clone(),
            target_on_demand_capacity: block.target_on_demand_capacity,
            target_spot_capacity: block.target_spot_capacity,
            instance_type_configs: block.instance_type_configs.clone(),
            launch_specifications: block.launch_specifications.clone(),
            resize_specifications: block.resize_specifications.clone(),
            ..Self::default()
        }
    }
}

impl From<Fleet> for ClusterFleet {
    fn from(fleet: Fleet) -> Self {
        Self {
            id: fleet.id,
            name: fleet.name,
            target_on_demand_capacity: fleet.target_on_demand_capacity,
            target_spot_capacity: fleet.target_spot_capacity,
            provisioned_on_demand_capacity: fleet.provisioned_on_demand_capacity,
            provisioned_spot_capacity: fleet.provisioned_spot_capacity,
            instance_type_configs: fleet.instance_type_configs,
            launch_specifications: fleet.launch_specifications,
            resize_specifications: fleet.resize_specifications,
        }
    }
}
