//! The settings that belong to one cloud.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::databricks::limits::{EBS_VOLUME_TYPES, GCP_AVAILABILITY, check_azure_price};
use crate::model::{Secret, rule};

const AWS_AVAILABILITY: &[&str] = &["SPOT", "ON_DEMAND", "SPOT_WITH_FALLBACK"];
const AZURE_AVAILABILITY: &[&str] = &["SPOT_AZURE", "ON_DEMAND_AZURE", "SPOT_WITH_FALLBACK_AZURE"];
const NOT_CONFIDENTIAL: &str = "CONFIDENTIAL_COMPUTE_TYPE_NONE";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AwsAttributes {
    /// How the nodes after the first `first_on_demand` are bought.
    #[schemars(transform = rule().cloud_default("SPOT_WITH_FALLBACK").unset_as("").one_of(AWS_AVAILABILITY))]
    pub availability: Option<String>,

    /// How many nodes, counting from the driver, are always On-Demand.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub first_on_demand: Option<i64>,

    /// Highest Spot bid, as a percentage of the On-Demand price.
    #[schemars(transform = rule().cloud_default(100).between(0, 10_000))]
    pub spot_bid_price_percent: Option<i64>,

    /// Availability zone, such as `us-east-1a`. `auto` picks one with capacity at each start.
    #[schemars(transform = rule().cloud_default("auto").unset_as("").same_text(str::eq_ignore_ascii_case))]
    pub zone_id: Option<String>,

    /// Instance profile of the nodes. It must be registered in the workspace.
    #[schemars(transform = rule().unset_as(""))]
    pub instance_profile_arn: Option<String>,

    /// Kind of the extra EBS volumes.
    #[schemars(transform = rule().unset_as("").one_of(EBS_VOLUME_TYPES))]
    pub ebs_volume_type: Option<String>,

    /// Extra EBS volumes on each node, for Spark's scratch data.
    #[schemars(transform = rule().cloud_default(0).between(0, 10))]
    pub ebs_volume_count: Option<i64>,

    /// Size of each volume in GiB. The documented sizes are 100 to 4096 for an SSD and 500 to 4096
    /// for an HDD; others earn a warning.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub ebs_volume_size: Option<i64>,

    /// I/O operations a second of each gp3 volume.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub ebs_volume_iops: Option<i64>,

    /// Throughput of each gp3 volume in MiB a second.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub ebs_volume_throughput: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AzureAttributes {
    /// Whether the nodes after the first `first_on_demand` are Spot virtual machines.
    #[schemars(transform = rule().cloud_default("ON_DEMAND_AZURE").unset_as("").one_of(AZURE_AVAILABILITY))]
    pub availability: Option<String>,

    /// How many nodes, counting from the driver, are never Spot ones.
    #[schemars(transform = rule().cloud_default(1).at_least(0))]
    pub first_on_demand: Option<i64>,

    /// Highest Spot price, in US dollars an hour. -1 pays up to the on-demand price.
    #[schemars(transform = rule().cloud_default(-1).unset_as(0).check(check_azure_price))]
    pub spot_bid_max_price: Option<f64>,

    /// Resource id of the capacity reservation group to launch the nodes in.
    #[schemars(transform = rule().unset_as("").same_text(str::eq_ignore_ascii_case))]
    pub capacity_reservation_group: Option<String>,

    /// Runs the Log Analytics agent on the nodes.
    pub log_analytics_info: Option<LogAnalytics>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LogAnalytics {
    /// The Log Analytics workspace that the agent reports to.
    pub log_analytics_workspace_id: Option<String>,

    /// That workspace's primary key. It is stored in state.
    pub log_analytics_primary_key: Option<Secret>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GcpAttributes {
    /// Whether the nodes after the first `first_on_demand` are preemptible.
    #[schemars(transform = rule().cloud_default("ON_DEMAND_GCP").unset_as("").one_of(GCP_AVAILABILITY))]
    pub availability: Option<String>,

    /// How many nodes, counting from the driver, are never preemptible.
    #[schemars(transform = rule().cloud_default(1).at_least(0))]
    pub first_on_demand: Option<i64>,

    /// The older way to ask for preemptible workers. Prefer `availability`.
    #[schemars(transform = rule().cloud_default(false))]
    pub use_preemptible_executors: Option<bool>,

    /// Zone, such as `us-central1-a`. `HA` spreads the nodes over the region, and `AUTO` picks one.
    #[schemars(transform = rule().cloud_default("HA").unset_as("").same_text(str::eq_ignore_ascii_case))]
    pub zone_id: Option<String>,

    /// Service account that the nodes act as towards Google's services.
    #[schemars(transform = rule().unset_as(""))]
    pub google_service_account: Option<String>,

    /// Size of each node's boot disk in GB.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub boot_disk_size: Option<i64>,

    /// Local SSDs of 375 GB on each node. 0 means none; unset leaves it to the node type.
    #[schemars(transform = rule().at_least(0))]
    pub local_ssd_count: Option<i64>,

    /// The confidential computing technology of the nodes.
    #[schemars(transform = rule().cloud_default(NOT_CONFIDENTIAL).unset_as("").known_values(&[NOT_CONFIDENTIAL, "SEV_SNP"]))]
    pub confidential_compute_type: Option<String>,
}
