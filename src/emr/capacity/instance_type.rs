//! One instance type of a fleet, with its volumes and its application settings.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use crate::engine::describes;
use crate::model::{Cost, Mismatch, rule};

/// The bid of a type that has none, as a percentage.
pub const FULL_PRICE: f64 = 100.0;

pub const VOLUME_TYPES: &[&str] = &["gp2", "gp3", "io1", "io2", "st1", "sc1", "standard"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstanceType {
    /// EC2 instance type, such as `m6g.xlarge`.
    #[schemars(transform = rule().length(1, 256))]
    pub instance_type: String,

    /// Units of the fleet's targets that one instance of this type fills.
    #[schemars(transform = rule().cloud_default(1).at_least(1))]
    pub weighted_capacity: Option<i64>,

    /// Most to pay for a Spot instance, in US dollars an hour, such as `"0.25"`.
    #[schemars(transform = rule().unset_as("").same_text(same_price).check(checks::bid_price))]
    pub bid_price: Option<String>,

    /// Most to pay for a Spot instance, as a percentage of the On-Demand price. Excludes
    /// `bid_price`.
    #[schemars(transform = rule().unset_as(0).cloud_default(100).at_least(0))]
    pub bid_price_as_percentage_of_on_demand_price: Option<f64>,

    /// Rank of this type under a `prioritized` or `capacity-optimized-prioritized` strategy. 0 is
    /// the highest.
    #[schemars(transform = rule().at_least(0))]
    pub priority: Option<f64>,

    /// Machine image for this type, in place of EMR's own.
    #[schemars(transform = rule().unset_as("").length(1, 256))]
    pub custom_ami_id: Option<String>,

    /// EBS volumes of each instance. Without any, EMR attaches gp2 or gp3 volumes to types that
    /// have no local disks.
    pub ebs_configuration: Option<EbsConfiguration>,

    /// EBS volumes as `aws_emr_instance_fleet` spells them. Excludes `ebs_configuration`.
    #[serde(default)]
    #[schemars(transform = rule().set().custom_mapping().check(checks::short_volume))]
    pub ebs_config: Vec<EbsConfig>,

    /// Settings for Spark, YARN and the other applications on instances of this type. A change
    /// restarts those applications, node by node.
    #[serde(default)]
    #[schemars(transform = rule().set().keyed_by(&["classification"]).cost(Cost::Restart))]
    pub configurations: Vec<Configuration>,
}

impl InstanceType {
    pub fn weight(&self) -> i64 {
        self.weighted_capacity.unwrap_or(1)
    }

    /// Whether the two give applications the same settings.
    pub fn is_configured_like(&self, live: &Self) -> Result<bool, Mismatch> {
        let settings = |of: &Self| Self {
            configurations: of.configurations.clone(),
            ..Self::default()
        };
        describes(&settings(self), &settings(live))
    }

    /// With their properties under the name that a read gives them.
    pub fn configurations_as_listed(&self) -> Vec<Configuration> {
        let mut groups = self.configurations.clone();
        for group in &mut groups {
            if let Some(aliased) = group.properties.take().filter(|it| !it.is_empty()) {
                group.configuration_properties = Some(aliased);
            }
        }
        groups
    }

    pub fn ebs_optimized(&self) -> Option<bool> {
        self.ebs_configuration.as_ref()?.ebs_optimized
    }

    pub fn has_own_bid(&self) -> bool {
        let percentage = self.bid_price_as_percentage_of_on_demand_price;
        self.bid_price.is_some() || percentage.is_some_and(|percentage| percentage != FULL_PRICE)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EbsConfiguration {
    /// Volumes of one kind. Repeat the block for each kind.
    #[serde(default)]
    #[schemars(transform = rule().unordered())]
    pub ebs_block_device_configs: Vec<VolumeGroup>,

    /// Whether instances get bandwidth of their own for EBS. Unset, a type keeps what it has.
    pub ebs_optimized: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VolumeGroup {
    /// Size, type and speed of each of these volumes.
    #[schemars(transform = rule().check(checks::volume))]
    pub volume_specification: Volume,

    /// How many such volumes each instance gets.
    #[schemars(transform = rule().cloud_default(1).between(1, 25))]
    pub volumes_per_instance: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Volume {
    /// EBS volume type.
    #[schemars(transform = rule().one_of(VOLUME_TYPES))]
    pub volume_type: String,

    /// Size in GiB.
    #[schemars(transform = rule().api("SizeInGB").at_least(1).check(checks::volume_size))]
    pub size_in_gb: i64,

    /// Provisioned I/O operations a second.
    #[schemars(transform = rule().unset_as(0).at_least(1))]
    pub iops: Option<i64>,

    /// Throughput of a gp3 volume, in MiB a second.
    #[schemars(transform = rule().at_least(125).check(checks::throughput))]
    pub throughput: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EbsConfig {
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

    /// How many such volumes each instance gets.
    #[schemars(transform = rule().cloud_default(1).between(1, 25))]
    pub volumes_per_instance: Option<i64>,
}

pub type Properties = BTreeMap<String, String>;

// Terraform has no recursive schemas, so each of the three levels is a struct of its own.

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Configuration {
    /// The file or group of settings, such as `spark-defaults`.
    #[schemars(transform = rule().unset_as(""))]
    pub classification: Option<String>,

    /// The settings, by name.
    #[schemars(transform = rule().api("Properties"))]
    pub configuration_properties: Option<Properties>,

    /// `configuration_properties`, as `aws_emr_instance_fleet` spells it.
    #[schemars(transform = rule().alias_of("configuration_properties"))]
    pub properties: Option<Properties>,

    /// Groups within this one, such as `export` within `spark-env`.
    #[serde(default)]
    #[schemars(transform = rule().set().keyed_by(&["classification"]))]
    pub configurations: Vec<InnerConfiguration>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InnerConfiguration {
    /// The group of settings, such as `export`.
    #[schemars(transform = rule().unset_as(""))]
    pub classification: Option<String>,

    /// The settings, by name.
    #[schemars(transform = rule().api("Properties"))]
    pub configuration_properties: Option<Properties>,

    /// Groups within this one: the third and last level.
    #[serde(default)]
    #[schemars(transform = rule().set().keyed_by(&["classification"]))]
    pub configurations: Vec<InnermostConfiguration>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InnermostConfiguration {
    /// The group of settings.
    #[schemars(transform = rule().unset_as(""))]
    pub classification: Option<String>,

    /// The settings, by name.
    #[schemars(transform = rule().api("Properties"))]
    pub configuration_properties: Option<Properties>,
}

pub fn same_price(written: &str, live: &str) -> bool {
    matches!((written.parse::<f64>(), live.parse::<f64>()), (Ok(a), Ok(b)) if a == b)
}
