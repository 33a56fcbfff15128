//! A cluster on Compute Engine VMs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use super::flexible::{FlexibleMasters, FlexibleWorkers};
use super::gce::GceClusterConfig;
use super::groups::{AuxiliaryNodeGroup, MasterConfig, SecondaryWorkerConfig, WorkerConfig};
use super::security::SecurityConfig;
use super::{MetastoreConfig, TextMap, chosen_text, text};
use crate::dataproc::cluster::entries::is_default_property;
use crate::dataproc::cluster::spelling::{
    same_choice, same_duration, same_image_version, same_name, same_time,
};
use crate::model::{Cost, Rule, rule};

const COMPONENTS: &[&str] = &[
    "ALLOYDB_CONNECTOR",
    "ANACONDA",
    "DELTA",
    "DOCKER",
    "DRUID",
    "FLINK",
    "HBASE",
    "HIVE_WEBHCAT",
    "HUDI",
    "ICEBERG",
    "JUPYTER",
    "JUPYTER_KERNEL_GATEWAY",
    "PIG",
    "PRESTO",
    "RANGER",
    "SOLR",
    "TRINO",
    "ZEPPELIN",
    "ZOOKEEPER",
];
const METRIC_SOURCES: &[&str] = &[
    "MONITORING_AGENT_DEFAULTS",
    "HDFS",
    "SPARK",
    "YARN",
    "SPARK_HISTORY_SERVER",
    "HIVESERVER2",
    "HIVEMETASTORE",
    "FLINK",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClusterConfig {
    /// The masters. Dataproc can change nothing about them in place.
    pub master_config: Option<MasterConfig>,

    /// The primary workers, which run jobs and hold HDFS.
    pub worker_config: Option<WorkerConfig>,

    /// The secondary workers, which run jobs and hold no HDFS data.
    #[schemars(transform = rule().api("secondaryWorkerConfig"))]
    pub preemptible_worker_config: Option<SecondaryWorkerConfig>,

    /// The master in High Obtainability mode, where Dataproc picks the machines. The three
    /// flexible blocks exclude `master_config`, `worker_config` and `preemptible_worker_config`.
    pub master_flexible_config: Option<FlexibleMasters>,

    /// The primary workers in High Obtainability mode.
    pub worker_flexible_config: Option<FlexibleWorkers>,

    /// The secondary workers in High Obtainability mode.
    pub secondary_worker_flexible_config: Option<FlexibleWorkers>,

    /// Lets the cluster wait in a queue until Compute Engine has its VMs.
    pub scheduling_config: Option<SchedulingConfig>,

    /// Further groups of VMs, such as a pool for job drivers.
    pub auxiliary_node_groups: Vec<AuxiliaryNodeGroup>,

    /// Zone, network and identity of all the VMs.
    pub gce_cluster_config: Option<GceClusterConfig>,

    /// Image version, components and their settings.
    pub software_config: Option<SoftwareConfig>,

    /// Scripts that each VM runs, in this order, once it is set up.
    #[schemars(transform = rule().api("initializationActions"))]
    pub initialization_action: Vec<InitializationAction>,

    /// How users and services prove who they are.
    pub security_config: Option<SecurityConfig>,

    /// Lets a policy resize both groups of workers.
    #[schemars(transform = rule().cost(Cost::InPlace))]
    pub autoscaling_config: Option<AutoscalingConfig>,

    /// When the cluster stops or deletes itself.
    #[schemars(transform = rule().cost(Cost::InPlace))]
    pub lifecycle_config: Option<LifecycleConfig>,

    /// Encrypts the cluster's data with a key of your own.
    pub encryption_config: Option<EncryptionConfig>,

    /// Access to the components' web pages.
    pub endpoint_config: Option<EndpointConfig>,

    /// Hive metastore to use in place of the cluster's own.
    pub metastore_config: Option<MetastoreConfig>,

    /// Metrics to send to Cloud Monitoring.
    pub dataproc_metric_config: Option<MetricConfig>,

    /// Whether the cluster has primary workers (`STANDARD`), only a master (`SINGLE_NODE`), or
    /// only secondary workers (`ZERO_SCALE`).
    #[schemars(transform = choice(&["STANDARD", "SINGLE_NODE", "ZERO_SCALE"]))]
    pub cluster_type: Option<String>,

    /// Level of service, which sets features and price.
    #[schemars(transform = choice(&["CLUSTER_TIER_STANDARD", "CLUSTER_TIER_PREMIUM"]))]
    pub cluster_tier: Option<String>,

    /// Spark engine that runs the jobs.
    #[schemars(transform = choice(&["DEFAULT", "LIGHTNING"]))]
    pub engine: Option<String>,

    /// Name of the bucket for job files and driver output, without `gs://`.
    #[schemars(transform = chosen_text().keep_in_generated_config().api("configBucket").check(checks::bucket))]
    pub staging_bucket: Option<String>,

    /// Name of the bucket for short-lived data such as job history, without `gs://`.
    #[schemars(transform = chosen_text().keep_in_generated_config().check(checks::bucket))]
    pub temp_bucket: Option<String>,

    /// Name of the bucket for diagnostic checkpoints, without `gs://`, if not `temp_bucket`.
    #[schemars(transform = chosen_text().keep_in_generated_config().check(checks::bucket))]
    pub diagnostic_bucket: Option<String>,

    /// The staging bucket in use, whether you or Dataproc chose it.
    #[schemars(transform = rule().computed().api("configBucket"))]
    pub bucket: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SoftwareConfig {
    /// Version of the Dataproc image, such as `2.2` or `2.2-debian12`. Parts left out match any.
    #[schemars(transform = chosen_text().keep_in_generated_config().same_text(same_image_version))]
    pub image_version: Option<String>,

    /// Components to install beyond the standard ones.
    #[schemars(transform = rule().set().known_values(COMPONENTS))]
    pub optional_components: Option<Vec<String>>,

    /// Settings that replace the image's defaults, keyed `prefix:name`, such as
    /// `spark:spark.executor.cores`.
    #[schemars(transform = rule().service_adds(is_default_property).read_once().api("properties"))]
    pub override_properties: Option<TextMap>,

    /// The settings in effect, apart from the keys of `override_properties`, whose values may be
    /// sensitive.
    #[schemars(transform = rule().computed())]
    pub properties: Option<TextMap>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct InitializationAction {
    /// The script, as a `gs://` URI.
    #[schemars(transform = rule().api("executableFile"))]
    pub script: String,

    /// Seconds after which the script, and with it the cluster, has failed.
    #[schemars(transform = rule().default_to(300).at_least(1).api("executionTimeout"))]
    pub timeout_sec: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AutoscalingConfig {
    /// The policy, as `projects/P/locations/R/autoscalingPolicies/N` in the cluster's project and
    /// region.
    #[schemars(transform = text().same_text(same_name))]
    pub policy_uri: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LifecycleConfig {
    /// Time without jobs after which the cluster is deleted: from `300s` to 14 days.
    #[schemars(transform = idle_ttl())]
    pub idle_delete_ttl: Option<String>,

    /// Time without jobs after which the cluster is stopped: from `300s` to 14 days.
    #[schemars(transform = idle_ttl())]
    pub idle_stop_ttl: Option<String>,

    /// When the cluster is deleted, in RFC 3339 form.
    #[schemars(transform = time())]
    pub auto_delete_time: Option<String>,

    /// When the cluster is stopped, in RFC 3339 form.
    #[schemars(transform = time())]
    pub auto_stop_time: Option<String>,

    /// When the last job ended.
    #[schemars(transform = rule().computed().volatile())]
    pub idle_start_time: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SchedulingConfig {
    /// How long the cluster needs its VMs, after which it is deleted: from `600s` to 7 days.
    #[schemars(transform = chosen_duration())]
    pub requested_run_duration: Option<String>,

    /// How long the create may wait for VMs: at most 13 days. Keep `timeouts.create` above it.
    #[schemars(transform = chosen_duration())]
    pub scheduling_timeout: Option<String>,
}

fn chosen_duration() -> Rule {
    chosen_text()
        .keep_in_generated_config()
        .same_text(same_duration)
        .check(checks::duration)
}

fn choice(known: &'static [&'static str]) -> Rule {
    chosen_text()
        .keep_in_generated_config()
        .same_text(same_choice)
        .known_values(known)
}

fn idle_ttl() -> Rule {
    text().same_text(same_duration).check(checks::idle_ttl)
}

fn time() -> Rule {
    text().same_text(same_time).check(checks::time)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct EncryptionConfig {
    /// Full resource name of a Cloud KMS key for the disks and for the arguments of jobs.
    #[schemars(transform = text())]
    pub kms_key: Option<String>,

    /// Full resource name of a Cloud KMS key for the disks alone.
    #[schemars(transform = text().api("gcePdKmsKeyName"))]
    pub kms_key_name: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct EndpointConfig {
    /// Whether the pages are served through the Component Gateway.
    #[schemars(transform = rule().cloud_default(false))]
    pub enable_http_port_access: Option<bool>,

    /// URL of each page, by its title.
    #[schemars(transform = rule().computed())]
    pub http_ports: Option<TextMap>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MetricConfig {
    /// One block for each source to collect from.
    #[schemars(transform = rule().min_items(1).keyed_by(&["metric_source"]))]
    pub metrics: Vec<Metric>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    /// The component that gives the metrics.
    #[schemars(transform = rule().known_values(METRIC_SOURCES))]
    pub metric_source: String,

    /// Metrics to collect in place of the source's usual ones.
    #[schemars(transform = rule().set())]
    pub metric_overrides: Option<Vec<String>>,
}
