//! The body of `databricks_instance_pool`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::databricks::docker::DockerImage;
use crate::databricks::limits::{EBS_VOLUME_TYPES, GCP_AVAILABILITY, check_azure_price};
use crate::databricks::scope::ProviderConfig;
use crate::model::{Cost, rule};

/// A pool of warm cloud instances from which Databricks clusters start and grow faster.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    /// The pool's id, which is also its import id.
    #[schemars(transform = rule().computed().api("instance_pool_id"))]
    pub id: Option<String>,

    /// The same as `id`. Databricks assigns it, so leave it out.
    #[schemars(transform = rule().server_chooses().custom_mapping().cost(Cost::StateOnly))]
    pub instance_pool_id: Option<String>,

    /// The pool's name, which no other pool in the workspace may have.
    #[schemars(transform = rule().cost(Cost::InPlace).length(1, 100))]
    pub instance_pool_name: String,

    /// Instances that stay warm, and billed by your cloud, while no cluster uses them.
    #[schemars(transform = rule().cost(Cost::InPlace).cloud_default(0).at_least(0))]
    pub min_idle_instances: Option<i64>,

    /// Most instances in the pool, idle and busy together. Unset means no cap, or 1000 on GCP.
    #[schemars(transform = rule().cost(Cost::InPlace).unset_as(0).at_least(0))]
    pub max_capacity: Option<i64>,

    /// Minutes that an idle instance beyond `min_idle_instances` lives. 0 ends it at once.
    #[schemars(transform = rule().cost(Cost::InPlace).between(0, 10_000))]
    pub idle_instance_autotermination_minutes: i64,

    /// Type of the instances, such as `i3.xlarge`. Needed unless `instance_pool_fleet_attributes`
    /// names the types.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as(""))]
    pub node_type_id: Option<String>,

    /// Other node types to fall back on when the cloud is out of `node_type_id`.
    pub node_type_flexibility: Option<NodeTypeFlexibility>,

    /// Tags for the pool's instances and disks. The API cannot remove a pool's last tag, so
    /// removing all of them replaces the pool.
    #[schemars(transform = rule().cost(Cost::InPlace).max_items(45))]
    pub custom_tags: Option<BTreeMap<String, String>>,

    /// Whether instances get more disk when they run low. A new pool gets `true`.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unreadable())]
    pub enable_elastic_disk: Option<bool>,

    /// Remote disks to attach to each instance.
    pub disk_spec: Option<DiskSpec>,

    /// A runtime, such as `16.4.x-scala2.12`, to put on idle instances so that clusters start faster.
    #[schemars(transform = rule().max_items(1))]
    pub preloaded_spark_versions: Option<Vec<String>>,

    /// Container images to pull onto idle instances. Their order means nothing.
    #[schemars(transform = rule().keyed_by(&["url"]).api("preloaded_docker_images"))]
    pub preloaded_docker_image: Vec<DockerImage>,

    /// Purchasing and placement, for a workspace on AWS.
    pub aws_attributes: Option<AwsAttributes>,

    /// Purchasing, for a workspace on Azure.
    pub azure_attributes: Option<AzureAttributes>,

    /// Purchasing and placement, for a workspace on GCP.
    pub gcp_attributes: Option<GcpAttributes>,

    /// Draws the instances from an EC2 fleet of several types and zones.
    #[schemars(transform = rule().unreadable())]
    pub instance_pool_fleet_attributes: Option<FleetAttributes>,

    /// Which workspace holds the pool.
    #[schemars(transform = rule().provider_only())]
    pub provider_config: Option<ProviderConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeTypeFlexibility {
    /// The node types to try, in order.
    pub alternate_node_type_ids: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AwsAttributes {
    /// How instances are bought. A new pool gets `SPOT`.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as("").one_of(&["SPOT", "ON_DEMAND"]))]
    pub availability: Option<String>,

    /// Availability zone, such as `us-east-1a`. `auto` has Databricks pick one when the pool is
    /// created, or for each cluster if the node type is a fleet type.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as("").same_text(zone_covers))]
    pub zone_id: Option<String>,

    /// Highest Spot bid, as a percentage of the On-Demand price. A new pool gets 100.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().between(0, 10_000))]
    pub spot_bid_price_percent: Option<i64>,

    /// Instance profile of the instances. Clusters on the pool inherit it, and cannot set their own.
    #[schemars(transform = rule().unset_as(""))]
    pub instance_profile_arn: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AzureAttributes {
    /// Whether the virtual machines are Spot ones. A new pool gets `ON_DEMAND_AZURE`.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as("").one_of(&["SPOT_AZURE", "ON_DEMAND_AZURE"]))]
    pub availability: Option<String>,

    /// Highest Spot price, in US dollars an hour. -1 pays up to the on-demand price.
    #[schemars(transform = rule().cloud_default(-1).unset_as(0).check(check_azure_price))]
    pub spot_bid_max_price: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GcpAttributes {
    /// Whether the virtual machines are preemptible.
    #[schemars(transform = rule().cloud_default("ON_DEMAND_GCP").one_of(GCP_AVAILABILITY))]
    pub gcp_availability: Option<String>,

    /// The older name of `gcp_availability`.
    #[schemars(transform = rule().alias_of("gcp_availability").one_of(GCP_AVAILABILITY))]
    pub availability: Option<String>,

    /// Local SSDs of 375 GB on each instance.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().at_least(0))]
    pub local_ssd_count: Option<i64>,

    /// Zone, such as `us-central1-a`, or `HA` to spread over the region's zones.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as("").same_text(zone_covers))]
    pub zone_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiskSpec {
    /// Kind of the disks.
    pub disk_type: Option<DiskType>,

    /// Disks on each instance.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub disk_count: Option<i64>,

    /// Size of each disk in GiB. The documented sizes are 100 to 4096 for an EBS SSD, 500 to 4096
    /// for an EBS HDD, and 1 to 1023 on Azure; others earn a warning.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub disk_size: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiskType {
    /// Volume type on AWS.
    #[schemars(transform = rule().unset_as("").one_of(EBS_VOLUME_TYPES))]
    pub ebs_volume_type: Option<String>,

    /// Managed disk type on Azure.
    #[schemars(transform = rule().unset_as("").one_of(&["PREMIUM_LRS", "STANDARD_LRS"]))]
    pub azure_disk_volume_type: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FleetAttributes {
    /// How the fleet picks On-Demand instances.
    pub fleet_on_demand_option: Option<FleetOption>,

    /// How the fleet picks Spot instances.
    pub fleet_spot_option: Option<FleetOption>,

    /// A pair of instance type and zone that the fleet may use.
    #[schemars(transform = rule().set().min_items(1).api("launch_template_overrides"))]
    pub launch_template_override: Vec<LaunchTemplateOverride>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FleetOption {
    /// The EC2 fleet's allocation strategy, such as `LOWEST_PRICE` or `CAPACITY_OPTIMIZED`.
    pub allocation_strategy: String,

    /// Number of the cheapest capacity pools to spread over.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub instance_pools_to_use_count: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LaunchTemplateOverride {
    /// Availability zone, such as `us-east-1a`.
    pub availability_zone: String,

    /// EC2 instance type, such as `m5.xlarge`.
    pub instance_type: String,
}

/// `auto` is resolved once, at creation, and reads back as the zone that was picked.
fn zone_covers(written: &str, _live: &str) -> bool {
    written.eq_ignore_ascii_case("auto")
}
