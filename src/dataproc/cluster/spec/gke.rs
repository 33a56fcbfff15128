//! A virtual cluster, which runs on Google Kubernetes Engine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use super::{MetastoreConfig, TextMap, chosen_text, text};
use crate::dataproc::cluster::entries::is_dataprocs_gke_property;
use crate::dataproc::cluster::spelling::{same_name, same_resource};
use crate::model::rule;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct VirtualClusterConfig {
    /// Name of the bucket for the virtual cluster's job files and driver output, without `gs://`.
    #[schemars(transform = chosen_text().keep_in_generated_config().check(checks::bucket))]
    pub staging_bucket: Option<String>,

    /// Services outside the cluster that it uses.
    pub auxiliary_services_config: Option<AuxiliaryServicesConfig>,

    /// Where on Kubernetes the cluster runs, and with which software.
    pub kubernetes_cluster_config: Option<KubernetesClusterConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AuxiliaryServicesConfig {
    /// Hive metastore for the virtual cluster's jobs.
    pub metastore_config: Option<MetastoreConfig>,

    /// Where the history of Spark jobs is shown.
    pub spark_history_server_config: Option<SparkHistoryServerConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SparkHistoryServerConfig {
    /// Cluster that serves the history, as `projects/P/regions/R/clusters/N`.
    #[schemars(transform = text().same_text(same_resource))]
    pub dataproc_cluster: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct KubernetesClusterConfig {
    /// Kubernetes namespace to run in, which is made if it is missing.
    #[schemars(transform = chosen_text().keep_in_generated_config())]
    pub kubernetes_namespace: Option<String>,

    /// The GKE cluster and its node pools.
    pub gke_cluster_config: GkeClusterConfig,

    /// What is installed, and its settings.
    pub kubernetes_software_config: KubernetesSoftwareConfig,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct KubernetesSoftwareConfig {
    /// Version of each component, such as `SPARK = "3.5-dataproc-17"`.
    #[schemars(transform = rule().read_once())]
    pub component_version: TextMap,

    /// Settings of the components, keyed `prefix:name`. Those that Dataproc adds are ignored.
    #[schemars(transform = rule().service_adds(is_dataprocs_gke_property).read_once())]
    pub properties: Option<TextMap>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GkeClusterConfig {
    /// GKE cluster to run on, as `projects/P/locations/L/clusters/N`.
    #[schemars(transform = text().same_text(same_resource))]
    pub gke_cluster_target: Option<String>,

    /// Node pools to run on. One of them needs the role `DEFAULT`.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().keyed_by(&["node_pool"]))]
    pub node_pool_target: Vec<NodePoolTarget>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodePoolTarget {
    /// Name of the node pool within the GKE cluster.
    #[schemars(transform = rule().same_text(same_name))]
    pub node_pool: String,

    /// What runs on the pool.
    #[schemars(transform = rule()
        .set()
        .known_values(&["DEFAULT", "CONTROLLER", "SPARK_DRIVER", "SPARK_EXECUTOR"]))]
    pub roles: Vec<String>,

    /// Shape of the pool, if Dataproc has to make it. The API never returns this, so drift in it
    /// does not show.
    #[schemars(transform = rule().unreadable())]
    pub node_pool_config: Option<NodePoolConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodePoolConfig {
    /// Zones of the pool's nodes.
    #[schemars(transform = rule().set())]
    pub locations: Vec<String>,

    /// Bounds on the pool's size.
    pub autoscaling: Option<NodePoolAutoscaling>,

    /// Hardware of the pool's nodes.
    pub config: Option<NodeConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodePoolAutoscaling {
    /// Fewest nodes in the pool.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub min_node_count: Option<i64>,

    /// Most nodes in the pool.
    #[schemars(transform = rule().unset_as(0).at_least(1))]
    pub max_node_count: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeConfig {
    /// Machine type of each node.
    #[schemars(transform = text())]
    pub machine_type: Option<String>,

    /// Oldest CPU generation that the nodes may run on.
    #[schemars(transform = text())]
    pub min_cpu_platform: Option<String>,

    /// Number of local SSDs on each node.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub local_ssd_count: Option<i64>,

    /// Whether the nodes are preemptible VMs.
    #[schemars(transform = rule().cloud_default(false))]
    pub preemptible: Option<bool>,

    /// Whether the nodes are Spot VMs.
    #[schemars(transform = rule().cloud_default(false))]
    pub spot: Option<bool>,

    /// GPUs attached to each node.
    #[schemars(transform = rule().unordered())]
    pub accelerators: Vec<NodeAccelerator>,

    /// Full resource name of a Cloud KMS key for the nodes' boot disks.
    #[schemars(transform = text())]
    pub boot_disk_kms_key: Option<String>,

    /// Email of the service account that the nodes act as.
    #[schemars(transform = text())]
    pub service_account: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeAccelerator {
    /// Model of GPU on the node, such as `nvidia-tesla-a100`.
    pub accelerator_type: String,

    /// How many of this model each node gets.
    #[schemars(transform = rule().at_least(1).quoted())]
    pub accelerator_count: i64,

    /// Size of the slices that each GPU is cut into, such as `1g.5gb`.
    #[schemars(transform = text())]
    pub gpu_partition_size: Option<String>,
}
