//! The smaller blocks of a cluster, and the spellings that mean the same.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::emr::cluster::checks;
use crate::model::{Secret, rule};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Ec2 {
    /// Name or ARN of the nodes' IAM instance profile.
    #[schemars(transform = rule().api("IamInstanceProfile").same_text(same_role).read_once())]
    pub instance_profile: String,

    /// The EC2 key pair for SSH.
    #[schemars(transform = rule().api("Ec2KeyName").unset_as(""))]
    pub key_name: Option<String>,

    /// The subnet of all nodes. Excludes `subnet_ids`.
    #[schemars(transform = rule().api("Ec2SubnetId").unset_as("").server_chooses().keep_in_generated_config())]
    pub subnet_id: Option<String>,

    /// Subnets from which EMR picks one. Several need fleets.
    #[schemars(transform = rule().api("Ec2SubnetIds").set().server_chooses().keep_in_generated_config())]
    pub subnet_ids: Option<Vec<String>>,

    /// The master nodes' security group, whose rules EMR manages. Needs the next one too.
    #[schemars(transform = rule().unset_as("").server_chooses().keep_in_generated_config())]
    pub emr_managed_master_security_group: Option<String>,

    /// The same for core and task nodes.
    #[schemars(transform = rule().unset_as("").server_chooses().keep_in_generated_config())]
    pub emr_managed_slave_security_group: Option<String>,

    /// The security group through which EMR reaches a private subnet.
    #[schemars(transform = rule().unset_as("").server_chooses().keep_in_generated_config())]
    pub service_access_security_group: Option<String>,

    /// More security groups for the master nodes, separated by commas.
    #[schemars(transform = rule().custom_mapping().unset_as("").same_text(same_groups))]
    pub additional_master_security_groups: Option<String>,

    /// More security groups for core and task nodes, separated by commas.
    #[schemars(transform = rule().custom_mapping().unset_as("").same_text(same_groups))]
    pub additional_slave_security_groups: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Kerberos {
    /// The realm of the cluster's nodes, such as `EC2.INTERNAL`.
    pub realm: String,

    /// Password of the `kadmin` service. It is stored in state: prefer `kdc_admin_password_wo`.
    #[schemars(transform = rule().unset_as(""))]
    pub kdc_admin_password: Option<Secret>,

    /// `kdc_admin_password`, kept out of state.
    #[schemars(transform = rule().write_only().unset_as(""))]
    pub kdc_admin_password_wo: Option<Secret>,

    /// Change this number to launch a cluster with a new `kdc_admin_password_wo`.
    #[schemars(transform = rule().unreadable().custom_mapping())]
    pub kdc_admin_password_wo_version: Option<i64>,

    /// Password of the principal that two trusting realms share.
    #[schemars(transform = rule().unset_as(""))]
    pub cross_realm_trust_principal_password: Option<Secret>,

    /// `cross_realm_trust_principal_password`, kept out of state.
    #[schemars(transform = rule().write_only().unset_as(""))]
    pub cross_realm_trust_principal_password_wo: Option<Secret>,

    /// Change this number to launch a cluster with a new `cross_realm_trust_principal_password_wo`.
    #[schemars(transform = rule().unreadable().custom_mapping())]
    pub cross_realm_trust_principal_password_wo_version: Option<i64>,

    /// An Active Directory user who may join machines to the domain.
    #[schemars(transform = rule().api("ADDomainJoinUser").unreadable().unset_as(""))]
    pub ad_domain_join_user: Option<String>,

    /// That user's password.
    #[schemars(transform = rule().api("ADDomainJoinPassword").unset_as(""))]
    pub ad_domain_join_password: Option<Secret>,

    /// `ad_domain_join_password`, kept out of state.
    #[schemars(transform = rule().write_only().unset_as(""))]
    pub ad_domain_join_password_wo: Option<Secret>,

    /// Change this number to launch a cluster with a new `ad_domain_join_password_wo`.
    #[schemars(transform = rule().unreadable().custom_mapping())]
    pub ad_domain_join_password_wo_version: Option<i64>,
}

impl Kerberos {
    /// Moves each write-only password to where a request takes it from.
    pub fn resolve_write_only(&mut self) {
        let resolve = |plain: &mut Option<Secret>, write_only: &mut Option<Secret>| {
            *plain = write_only.take().or(plain.take());
        };
        resolve(
            &mut self.kdc_admin_password,
            &mut self.kdc_admin_password_wo,
        );
        resolve(
            &mut self.cross_realm_trust_principal_password,
            &mut self.cross_realm_trust_principal_password_wo,
        );
        resolve(
            &mut self.ad_domain_join_password,
            &mut self.ad_domain_join_password_wo,
        );
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AutoTermination {
    /// Idle seconds after which the cluster ends. In an empty block it is 3600.
    #[schemars(transform = rule().cloud_derives().between(60, 604_800))]
    pub idle_timeout: Option<i64>,
}

impl AutoTermination {
    pub const DEFAULT_SECONDS: i64 = 3600;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Placement {
    /// The nodes to place. EMR supports only `MASTER`.
    #[schemars(transform = rule().one_of(&["MASTER", "CORE", "TASK"]).check(checks::placement))]
    pub instance_role: String,

    /// How they are placed. EMR supports only `SPREAD`.
    #[schemars(transform = rule().unset_as("").cloud_default("SPREAD").one_of(&["SPREAD", "PARTITION", "CLUSTER", "NONE"])
        .check(checks::placement))]
    pub placement_strategy: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Monitoring {
    /// Logs that go to CloudWatch.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub cloud_watch_log_configuration: Option<CloudWatchLogs>,

    /// Logs that go to S3.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub s3_logging_configuration: Option<S3Logs>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CloudWatchLogs {
    /// Whether any are sent.
    pub enabled: bool,

    /// The log group that gets them.
    #[schemars(transform = rule().unset_as("").server_chooses().keep_in_generated_config())]
    pub log_group_name: Option<String>,

    /// Starts the name of each log stream.
    #[schemars(transform = rule().unset_as("").server_chooses().keep_in_generated_config())]
    pub log_stream_name_prefix: Option<String>,

    /// ARN of the KMS key that encrypts them.
    #[schemars(transform = rule().unset_as(""))]
    pub encryption_key_arn: Option<String>,

    /// The streams to send of each kind of log, such as `{ SPARK_DRIVER = ["STDOUT", "STDERR"] }`.
    #[schemars(transform = rule().unordered().server_chooses().keep_in_generated_config())]
    pub log_types: Option<BTreeMap<String, Vec<String>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct S3Logs {
    /// Where each kind of log is uploaded, such as `{ "application-logs" = "on-customer-s3only" }`.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config()
        .known_values(&["emr-managed", "on-customer-s3only", "disabled"]))]
    pub log_type_upload_policy: Option<BTreeMap<String, String>>,
}

/// The ids in a list that commas separate.
pub fn group_ids(list: &str) -> BTreeSet<&str> {
    let ids = list.split(',').map(str::trim);
    ids.filter(|id| !id.is_empty()).collect()
}

fn same_groups(written: &str, live: &str) -> bool {
    group_ids(written) == group_ids(live)
}

/// An ARN ends in the name. Two ARNs may be of two accounts.
pub fn same_role(written: &str, live: &str) -> bool {
    let names = |arn: &str, name| arn.starts_with("arn:") && arn.rsplit('/').next() == Some(name);
    names(written, live) || names(live, written)
}

/// EMR answers `s3n://b/p/` where it was sent `s3://b/p`.
pub fn same_log_uri(written: &str, live: &str) -> bool {
    fn folder(uri: &str) -> &str {
        let rest = match uri.split_once("://") {
            Some(("s3" | "s3n" | "s3a", rest)) => rest,
            _ => uri,
        };
        rest.trim_end_matches('/')
    }
    folder(written) == folder(live)
}

pub fn same_json(written: &str, live: &str) -> bool {
    let [written, live] = [written, live].map(|text| serde_json::from_str::<Json>(text).ok());
    written.is_some() && written == live
}
