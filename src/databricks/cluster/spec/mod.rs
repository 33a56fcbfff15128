//! The body of `databricks_cluster`.

mod clouds;
mod library;
mod storage;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use crate::databricks::access_modes;
use crate::databricks::docker::DockerImage;
use crate::databricks::scope::ProviderConfig;
use crate::engine::{Stoppable, Timeouts, run_state};
use crate::model::{Cost, rule};
use clouds::{AwsAttributes, AzureAttributes, GcpAttributes};
pub use library::Library;
use storage::{InitScript, LogDelivery, Mount};

/// What we send for an unset `autotermination_minutes`. The API's own default is never to stop.
pub const DEFAULT_AUTOTERMINATION: i64 = 60;

const DEPENDENCY_MODES: &[&str] = &[
    "DEPENDENCY_MODE_AUTO",
    "DEPENDENCY_MODE_CLUSTER_LIBRARIES",
    "DEPENDENCY_MODE_ENVIRONMENTS",
];

/// An all-purpose Databricks cluster. A change that restarts it is announced in the plan, and a
/// stopped cluster stays stopped unless `desired_state` starts it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    /// The cluster's id, which is also its import id.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub id: Option<String>,

    /// The same as `id`, under the API's name.
    #[schemars(transform = rule().computed())]
    pub cluster_id: Option<String>,

    /// Address of the cluster's page in the workspace.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub url: Option<String>,

    /// The state when the cluster was last read, such as `RUNNING` or `TERMINATED`.
    #[schemars(transform = rule().computed().volatile().instead(run_state::HOW_TO_SET))]
    pub state: Option<String>,

    /// The tags that Databricks, the workspace and the pool put on the cluster's instances.
    #[schemars(transform = rule().computed())]
    pub default_tags: Option<BTreeMap<String, String>>,

    /// Libraries that have been uninstalled and stay loaded until the cluster next starts. Each
    /// is given as its kind and two digests, as its name may be sensitive. Adding another version of one restarts a running cluster.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub lingering_libraries: Option<Vec<String>>,

    /// The name that the workspace shows. Several clusters may have the same one.
    pub cluster_name: Option<String>,

    /// Key of the Databricks Runtime, such as `16.4.x-scala2.12`. The `databricks_spark_version`
    /// data source finds one. Needed unless the cluster's policy gives it.
    #[schemars(transform = rule().cloud_derives().unset_as(""))]
    pub spark_version: Option<String>,

    /// Whether queries run on Photon. A runtime whose key has `-photon-` does unless this is set.
    #[schemars(transform = rule().cloud_default("STANDARD").unset_as("").one_of(&["STANDARD", "PHOTON"]))]
    pub runtime_engine: Option<String>,

    /// Fixed number of workers, beside the one driver. `autoscale` outranks it.
    #[schemars(transform = rule().cost(Cost::InPlace).cloud_default(0).at_least(0))]
    pub num_workers: Option<i64>,

    /// Lets Databricks add and remove workers as the load changes.
    #[schemars(transform = rule().cost(Cost::InPlace).check(checks::autoscale))]
    pub autoscale: Option<Autoscale>,

    /// Idle minutes after which the cluster stops: 10 to 43200, or 0 for never. Unset means 60,
    /// unless the cluster's policy decides it.
    #[schemars(transform = rule().cloud_derives().check(checks::autotermination))]
    pub autotermination_minutes: Option<i64>,

    /// Type of the workers, such as `i3.xlarge`. Needed unless a pool or a policy gives it.
    #[schemars(transform = rule().cloud_derives().unset_as(""))]
    pub node_type_id: Option<String>,

    /// Type of the driver. Unset, it follows `node_type_id`.
    #[schemars(transform = rule().cloud_derives().unset_as(""))]
    pub driver_node_type_id: Option<String>,

    /// Other types for the workers, for when the cloud is out of the first choice.
    pub worker_node_type_flexibility: Option<NodeTypeFlexibility>,

    /// Other types for the driver, for when the cloud is out of the first choice.
    pub driver_node_type_flexibility: Option<NodeTypeFlexibility>,

    /// The pool that the workers come from. It decides their type, disks and placement.
    #[schemars(transform = rule().unset_as(""))]
    pub instance_pool_id: Option<String>,

    /// The pool that the driver comes from. Unset, it follows `instance_pool_id`.
    #[schemars(transform = rule().cloud_derives().unset_as(""))]
    pub driver_instance_pool_id: Option<String>,

    /// The cluster policy to obey. The plan checks the cluster against it, and what it fills in is
    /// never a diff.
    #[schemars(transform = rule().unset_as(""))]
    pub policy_id: Option<String>,

    /// Whether the policy's default values fill what this resource leaves out. Its fixed values
    /// always do.
    #[schemars(transform = rule().cloud_default(false))]
    pub apply_policy_default_values: Option<bool>,

    /// Who may use the cluster, and how users are isolated. `DATA_SECURITY_MODE_DEDICATED` is the
    /// same as `SINGLE_USER`, and `DATA_SECURITY_MODE_STANDARD` as `USER_ISOLATION`. Unset means the
    /// workspace's default security, and `NONE` turns security off.
    #[schemars(transform = rule().unset_as("").known_values(access_modes::KNOWN).same_text(access_modes::covers))]
    pub data_security_mode: Option<String>,

    /// The user, group or service principal that a dedicated cluster is for. Unset, a new cluster
    /// is for whoever applies, and an edit keeps its user.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as("").same_text(str::eq_ignore_ascii_case))]
    pub single_user_name: Option<String>,

    /// The generation of the cluster's settings. `is_single_node` and `use_ml_runtime` need
    /// `CLASSIC_PREVIEW`.
    #[schemars(transform = rule().unset_as("").known_values(&[checks::CLASSIC_PREVIEW]))]
    pub kind: Option<String>,

    /// Runs Spark on the driver alone. Databricks adds the Spark settings and the tag for that.
    #[schemars(transform = rule().cloud_default(false))]
    pub is_single_node: Option<bool>,

    /// Runs the machine learning edition of `spark_version`.
    #[schemars(transform = rule().cloud_default(false))]
    pub use_ml_runtime: Option<bool>,

    /// Whether dependencies come from cluster libraries or from environments.
    #[schemars(transform = rule().unset_as("").known_values(DEPENDENCY_MODES))]
    pub dependency_mode: Option<String>,

    /// Spark properties, such as `spark.sql.shuffle.partitions`.
    pub spark_conf: Option<BTreeMap<String, String>>,

    /// Environment variables for the driver and the workers.
    pub spark_env_vars: Option<BTreeMap<String, String>>,

    /// Tags for the cluster's instances and disks. They cannot repeat a key of the pool's tags.
    #[schemars(transform = rule().max_items(45))]
    pub custom_tags: Option<BTreeMap<String, String>>,

    /// Public keys that may log in to the nodes. Their order means nothing.
    #[schemars(transform = rule().unordered().max_items(10))]
    pub ssh_public_keys: Option<Vec<String>>,

    /// Whether nodes get more disk when they run low. Unset, it is on for Azure and off elsewhere.
    #[schemars(transform = rule().cloud_derives())]
    pub enable_elastic_disk: Option<bool>,

    /// Whether the nodes' local disks are encrypted. Unset means no.
    #[schemars(transform = rule().cloud_derives())]
    pub enable_local_disk_encryption: Option<bool>,

    /// Throughput of each remote disk in MB a second, for Hyperdisk on GCP.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub remote_disk_throughput: Option<i64>,

    /// Size in GB that a node's remote disks start with, all together, on GCP.
    #[schemars(transform = rule().unset_as(0).at_least(0))]
    pub total_initial_remote_disk_size: Option<i64>,

    /// Purchasing, placement and disks, for a workspace on AWS.
    #[schemars(transform = rule().check(checks::ebs_volumes))]
    pub aws_attributes: Option<AwsAttributes>,

    /// Purchasing and monitoring, for a workspace on Azure.
    pub azure_attributes: Option<AzureAttributes>,

    /// Purchasing, placement and disks, for a workspace on GCP.
    pub gcp_attributes: Option<GcpAttributes>,

    /// A container image for the nodes to run.
    pub docker_image: Option<DockerImage>,

    /// Where the driver's and the workers' logs are copied. It holds one kind of destination.
    #[schemars(transform = rule().check(checks::log_delivery))]
    pub cluster_log_conf: Option<LogDelivery>,

    /// A script that each node runs as it starts, in the order written. Each block holds one kind
    /// of location.
    #[schemars(transform = rule().max_items(10).check(checks::init_script))]
    pub init_scripts: Vec<InitScript>,

    /// A network file system to mount on each node. The current API no longer documents this, and
    /// may ignore it.
    #[schemars(transform = rule().unreadable().api("cluster_mount_infos").check(checks::mount))]
    pub cluster_mount_info: Vec<Mount>,

    /// Limits what may run on the cluster.
    pub workload_type: Option<WorkloadType>,

    /// A library to install. Each block holds one kind. Libraries that others install are left
    /// alone. Swapping one version for another restarts a running cluster; a library that is only
    /// removed stays loaded until the cluster next starts.
    #[schemars(transform = rule().cost(Cost::InPlace).set_after_create().set().others_add().custom_mapping().check(checks::library))]
    pub library: Vec<Library>,

    /// Keeps the cluster from being purged 30 days after it stops. Only an admin may pin, and at
    /// most 100 clusters.
    #[schemars(transform = rule().cost(Cost::InPlace).cloud_default(false).set_after_create().custom_mapping())]
    pub is_pinned: Option<bool>,

    /// If an active cluster was created with this token, create fails and names that cluster.
    /// Retries are safe without one. Adding or removing a token changes only state.
    #[schemars(transform = rule().cost(Cost::Replace).unreadable().custom_mapping().unset_as("").length(1, 64))]
    pub idempotency_token: Option<String>,

    /// The state in which a create leaves the cluster. Later starts and stops are no diff.
    /// Excludes `desired_state`.
    #[schemars(transform = run_state::initial_rule())]
    pub initial_state: Option<String>,

    /// The state in which every apply leaves the cluster. A stop ends the jobs on it. Excludes
    /// `initial_state`.
    #[schemars(transform = run_state::desired_rule())]
    pub desired_state: Option<String>,

    /// Ends the apply without waiting for the cluster to run or for its libraries to install. An
    /// apply always waits for an `initial_state` or a `desired_state`.
    #[schemars(transform = rule().provider_only())]
    pub no_wait: Option<bool>,

    /// Accepted for configs written for the official provider. Removing a cloud's block always
    /// resets its settings.
    #[schemars(transform = rule().provider_only())]
    pub clear_cloud_attributes_on_remove: Option<bool>,

    /// Which workspace holds the cluster.
    #[schemars(transform = rule().provider_only())]
    pub provider_config: Option<ProviderConfig>,

    /// Time limits, each 30 minutes unless set.
    #[schemars(transform = rule().single().provider_only())]
    pub timeouts: Option<Timeouts>,
}

impl Stoppable for Cluster {
    fn written_states(&self) -> [Option<&str>; 2] {
        [self.initial_state.as_deref(), self.desired_state.as_deref()]
    }
}

impl Cluster {
    pub fn takes_policy_defaults(&self) -> bool {
        self.apply_policy_default_values == Some(true) && self.policy_id.is_some()
    }

    pub fn runtime(&self) -> &str {
        self.spark_version.as_deref().unwrap_or_default()
    }

    pub fn has_size(&self) -> bool {
        self.autoscale.is_some() || self.num_workers.is_some()
    }

    /// Only an edit lets the policy supply a size: a resize has to name one.
    pub fn leaves_size_to_policy(&self) -> bool {
        self.policy_id.is_some() && !self.has_size()
    }

    pub fn has_no_libraries(&self) -> bool {
        self.library.is_empty() && self.lingering_libraries.as_ref().is_none_or(Vec::is_empty)
    }

    pub fn waits(&self) -> bool {
        self.no_wait != Some(true)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Autoscale {
    /// Fewest workers, which is also how many the cluster starts with.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub min_workers: Option<i64>,

    /// Most workers.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub max_workers: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeTypeFlexibility {
    /// The node types to try, in order.
    pub alternate_node_type_ids: Option<Vec<String>>,

    /// The context id to pass to EC2 when it creates the fleet.
    #[schemars(transform = rule().unset_as(""))]
    pub aws_context_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct WorkloadType {
    /// The kinds of client that may use the cluster.
    pub clients: Clients,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Clients {
    /// Whether jobs may run on the cluster.
    #[schemars(transform = rule().default_to(true))]
    pub jobs: Option<bool>,

    /// Whether notebooks may attach to the cluster.
    #[schemars(transform = rule().default_to(true))]
    pub notebooks: Option<bool>,
}
