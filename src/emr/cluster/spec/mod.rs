//! The body of `emr_cluster`.

mod jobs;
mod launch;
mod nodes;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use jobs::{BootstrapAction, Step};
pub use launch::{AutoTermination, Ec2, Kerberos, Monitoring, Placement, group_ids};
pub use nodes::{ClusterFleet, CoreGroup, Group, GroupVolume};

use super::checks;
use super::settings_source::{self, Source};
use crate::emr::endpoint::check_region;
use crate::engine::Timeouts;
use crate::engine::default_labels::Labels;
use crate::model::{Cost, Value, rule};
use launch::{same_json, same_log_uri, same_role};

const STEP_STATES: &[&str] = &[
    "PENDING",
    "CANCEL_PENDING",
    "RUNNING",
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "INTERRUPTED",
];

/// An Amazon EMR cluster, with its master and core nodes. Task nodes belong to
/// `emr_instance_fleet` or `aws_emr_instance_group`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    /// The cluster's id, such as `j-2ABCDEFGHIJKL`.
    #[schemars(transform = rule().computed())]
    pub id: Option<String>,

    /// The cluster's ARN.
    #[schemars(transform = rule().computed().api("ClusterArn"))]
    pub arn: Option<String>,

    /// The state at the last refresh, such as `WAITING`.
    #[schemars(transform = rule().computed().volatile().custom_mapping())]
    pub cluster_state: Option<String>,

    /// DNS name of the master node. In a private subnet it is the private name.
    #[schemars(transform = rule().computed().api("MasterPublicDnsName"))]
    pub master_public_dns: Option<String>,

    /// The cluster's region. A new cluster defaults to the provider's.
    #[schemars(transform = rule().custom_mapping().unset_as("").server_chooses().keep_in_generated_config().check(check_region))]
    pub region: Option<String>,

    /// A name for people. It need not be unique.
    #[schemars(transform = rule().length(1, 256).check(checks::name))]
    pub name: String,

    /// The EMR release, such as `emr-7.5.0`.
    #[schemars(transform = rule().check(checks::release_label))]
    pub release_label: String,

    /// The Amazon Linux release of the nodes.
    #[schemars(transform = rule().api("OSReleaseLabel").unset_as("").server_chooses().read_once())]
    pub os_release_label: Option<String>,

    /// The applications to install, such as `Spark`, in any letter case.
    #[schemars(transform = rule().set().custom_mapping().read_once().same_text(str::eq_ignore_ascii_case)
        .cloud_default(Value::List(vec!["Hadoop".into()])))]
    pub applications: Option<Vec<String>>,

    /// Name or ARN of the IAM role under which EMR acts in your account.
    #[schemars(transform = rule().same_text(same_role).read_once())]
    pub service_role: String,

    /// Name or ARN of the IAM role that carries out an `autoscaling_policy`.
    #[schemars(transform = rule().api("AutoScalingRole").unset_as("").same_text(same_role).read_once())]
    pub autoscaling_role: Option<String>,

    /// Name of an EMR security configuration.
    #[schemars(transform = rule().unset_as(""))]
    pub security_configuration: Option<String>,

    /// The S3 folder that gets the cluster's logs.
    #[schemars(transform = rule().unset_as("").same_text(same_log_uri).read_once())]
    pub log_uri: Option<String>,

    /// The KMS key that encrypts those logs.
    #[schemars(transform = rule().unset_as("").read_once())]
    pub log_encryption_kms_key_id: Option<String>,

    /// Machine image of all nodes, in place of EMR's own.
    #[schemars(transform = rule().unset_as(""))]
    pub custom_ami_id: Option<String>,

    /// Size of each node's root volume, in GiB.
    #[schemars(transform = rule().unset_as(0).server_chooses().keep_in_generated_config().between(1, i32::MAX.into())
        .check(checks::root_volume_size))]
    pub ebs_root_volume_size: Option<i64>,

    /// I/O operations a second of each root volume, from release 6.15.0.
    #[schemars(transform = rule().unset_as(0).server_chooses().keep_in_generated_config().between(3000, 16000))]
    pub ebs_root_volume_iops: Option<i64>,

    /// Throughput of each root volume in MiB a second, from release 6.15.0.
    #[schemars(transform = rule().unset_as(0).server_chooses().keep_in_generated_config().between(125, 1000))]
    pub ebs_root_volume_throughput: Option<i64>,

    /// When a node that is no longer wanted ends.
    #[schemars(transform = rule().unset_as("").server_chooses()
        .one_of(&["TERMINATE_AT_TASK_COMPLETION", "TERMINATE_AT_INSTANCE_HOUR"]))]
    pub scale_down_behavior: Option<String>,

    /// JSON that turns on extra features at launch. EMR never shows it again.
    #[schemars(transform = rule().unreadable().unset_as("").same_text(same_json).check(checks::json))]
    pub additional_info: Option<String>,

    /// Settings for Spark, YARN and the other applications, as the JSON list that EMR's API takes.
    /// Removing a property that the cluster was launched with forces replacement.
    #[schemars(transform = rule().cost(Cost::Restart).custom_mapping().unset_as("")
        .same_text(settings_source::same_inline).check(settings_source::check_inline))]
    pub configurations_json: Option<String>,

    /// The same JSON, or the path of a `.json` file or a URL that holds it. Prefer
    /// `configurations_json`, which it excludes.
    #[schemars(transform = rule().cost(Cost::Restart).custom_mapping().unset_as("")
        .same_text(settings_source::same_inline).check(settings_source::check_any))]
    pub configurations: Option<String>,

    /// Whether the cluster goes on once its steps are done. Turning it off ends an idle cluster.
    #[schemars(transform = rule().cost(Cost::InPlace).custom_mapping().default_to(true))]
    pub keep_job_flow_alive_when_no_steps: Option<bool>,

    /// Whether EMR refuses to end the cluster. Apply it as `false` before a destroy or a replacement.
    #[schemars(transform = rule().cost(Cost::InPlace).custom_mapping().default_to(false).set_after_create())]
    pub termination_protection: Option<bool>,

    /// Whether EMR replaces core nodes that have become unhealthy.
    #[schemars(transform = rule().cost(Cost::InPlace).custom_mapping().unreadable().default_to(false))]
    pub unhealthy_node_replacement: Option<bool>,

    /// How many steps may run at once.
    #[schemars(transform = rule().cost(Cost::InPlace).default_to(1).between(1, 256))]
    pub step_concurrency_level: Option<i64>,

    /// AWS has withdrawn this setting: IAM policies alone decide who sees a cluster.
    #[schemars(transform = rule().provider_only().default_to(true).check(checks::visibility))]
    pub visible_to_all_users: Option<bool>,

    /// Accepted so that bodies carry over. It has no effect, since steps are never read back.
    #[schemars(transform = rule().provider_only().set().one_of(STEP_STATES))]
    pub list_steps_states: Option<Vec<String>>,

    /// Tags of the cluster and its instances. Tags that others add are left alone.
    #[schemars(transform = rule().cost(Cost::InPlace).custom_mapping().others_add().check(checks::tags))]
    pub tags: Option<Labels>,

    /// `tags`, with the provider's `default_tags`. A value written here is not sent.
    #[schemars(transform = rule().provider_only().server_chooses().check(checks::tags_all))]
    pub tags_all: Option<Labels>,

    /// All the tags that the cluster has, whoever set them.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub effective_tags: Option<Labels>,

    /// The nodes' network, instance profile and key pair.
    #[schemars(transform = rule().api("Ec2InstanceAttributes").server_chooses().keep_in_generated_config())]
    pub ec2_attributes: Option<Ec2>,

    /// The master nodes, all of one type. Excludes the fleet blocks.
    #[schemars(transform = rule().custom_mapping())]
    pub master_instance_group: Option<Group>,

    /// The core nodes, all of one type. Adding or removing the block forces replacement.
    #[schemars(transform = rule().cost(Cost::InPlace).custom_mapping())]
    pub core_instance_group: Option<CoreGroup>,

    /// The master nodes, chosen from several types. Excludes the group blocks.
    #[schemars(transform = rule().custom_mapping())]
    pub master_instance_fleet: Option<ClusterFleet>,

    /// The core nodes, chosen from several types. Adding or removing the block forces replacement.
    #[schemars(transform = rule().cost(Cost::InPlace).custom_mapping())]
    pub core_instance_fleet: Option<ClusterFleet>,

    /// Scripts that each node runs before its applications start, in this order.
    #[serde(default)]
    #[schemars(transform = rule().custom_mapping().max_items(16))]
    pub bootstrap_action: Vec<BootstrapAction>,

    /// Jobs to run, in this order. A step that is appended is sent to the running cluster, and
    /// one that is removed only leaves state. It may be written as blocks.
    #[serde(default)]
    #[schemars(transform = rule().cost(Cost::InPlace).as_attribute().custom_mapping().unreadable())]
    pub step: Vec<Step>,

    /// Spreads the master nodes over separate hardware. It may be written as blocks.
    #[serde(default)]
    #[schemars(transform = rule().api("PlacementGroupConfigs").as_attribute().unordered().read_once())]
    pub placement_group_config: Vec<Placement>,

    /// Ends the cluster once it has been idle for a while.
    // A login may lack the right to read it, so it cannot tell a lost create's cluster from another.
    #[schemars(transform = rule().cost(Cost::InPlace).set_after_create())]
    pub auto_termination_policy: Option<AutoTermination>,

    /// Kerberos, for a `security_configuration` that turns it on.
    pub kerberos_attributes: Option<Kerberos>,

    /// Where logs go, beside `log_uri`.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().read_once())]
    pub monitoring_configuration: Option<Monitoring>,

    /// Time limits, each 75 minutes by default.
    #[schemars(transform = rule().single().provider_only())]
    pub timeouts: Option<Timeouts>,
}

impl Cluster {
    pub fn settings(&self) -> Source<'_> {
        let (inline, any) = (&self.configurations_json, &self.configurations);
        Source::among(inline.as_deref(), any.as_deref())
    }
}
