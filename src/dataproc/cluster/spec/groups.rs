//! The groups of VMs: masters, workers, secondary workers and auxiliary groups.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use super::{TextMap, chosen_text, text};
use crate::dataproc::cluster::entries::is_googles_label;
use crate::dataproc::cluster::spelling::{same_choice, same_name, same_resource};
use crate::dataproc::names;
use crate::model::{Cost, rule};

const BOOT_DISK_TYPES: &[&str] = &["pd-standard", "pd-balanced", "pd-ssd", "hyperdisk-balanced"];
const ATTACHED_DISK_TYPES: &[&str] = &[
    "HYPERDISK_BALANCED",
    "HYPERDISK_EXTREME",
    "HYPERDISK_ML",
    "HYPERDISK_THROUGHPUT",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MasterConfig {
    /// Number of masters: 1, or 3 for high availability.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().check(checks::master_count))]
    pub num_instances: Option<i64>,

    #[serde(flatten)]
    pub machines: Machines,

    #[serde(flatten)]
    pub boot: Boot,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct WorkerConfig {
    /// Number of primary workers: at least 2, which is also the default, or 0 in a single-node or
    /// zero-scale cluster. With an autoscaling policy attached, only a change to the written
    /// number resizes the group.
    #[schemars(transform = rule().cost(Cost::InPlace).cloud_derives().at_least(0))]
    pub num_instances: Option<i64>,

    /// Fewest workers with which creating the cluster still succeeds.
    #[schemars(transform = rule().server_chooses().unset_as(0).at_least(0).read_once())]
    pub min_num_instances: Option<i64>,

    #[serde(flatten)]
    pub machines: Machines,

    #[serde(flatten)]
    pub boot: Boot,
}

// Dataproc does not show this group while it is empty, so its shape is unreadable then.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SecondaryWorkerConfig {
    /// Number of secondary workers; none by default. With an autoscaling policy attached, only a
    /// change to the written number resizes the group.
    #[schemars(transform = rule().cost(Cost::InPlace).cloud_derives().at_least(0))]
    pub num_instances: Option<i64>,

    /// Whether Compute Engine may take these VMs back, and on which terms. Dataproc chooses
    /// `PREEMPTIBLE`, or `SPOT` for a group with an `instance_flexibility_policy`.
    #[schemars(transform = chosen_text()
        .keep_in_generated_config()
        .unreadable()
        .same_text(same_choice)
        .known_values(&["PREEMPTIBLE", "SPOT", "NON_PREEMPTIBLE"]))]
    pub preemptibility: Option<String>,

    /// Machine type of each secondary worker, if not that of the primary ones.
    #[schemars(transform = chosen_text().keep_in_generated_config().unreadable().api("machineTypeUri").same_text(same_name))]
    pub machine_type: Option<String>,

    /// Oldest CPU generation that the secondary workers may run on.
    #[schemars(transform = chosen_text().keep_in_generated_config().unreadable().same_text(str::eq_ignore_ascii_case))]
    pub min_cpu_platform: Option<String>,

    /// Custom image for the secondary workers, if not that of the primary ones.
    #[schemars(transform = chosen_text().keep_in_generated_config().unreadable().same_text(same_resource))]
    pub image_uri: Option<String>,

    /// GPUs attached to each secondary worker.
    #[schemars(transform = rule().set().unreadable())]
    pub accelerators: Vec<Accelerator>,

    /// When a create or a resize counts as done.
    #[schemars(transform = rule().unreadable())]
    pub startup_config: Option<StartupConfig>,

    /// Disks of each secondary worker.
    #[schemars(transform = rule().unreadable().check(checks::disks))]
    pub disk_config: Option<DiskConfig>,

    /// Machine types to choose from, and the share of standard VMs among Spot VMs.
    #[schemars(transform = rule().unreadable())]
    pub instance_flexibility_policy: Option<SecondaryFlexibility>,

    /// Names of the secondary workers.
    #[schemars(transform = rule().computed())]
    pub instance_names: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StartupConfig {
    /// Share of the secondary workers that must come up.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().between(0, 1))]
    pub required_registration_fraction: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AuxiliaryNodeGroup {
    /// Name of the group within the cluster.
    #[schemars(transform = chosen_text().length(3, 33))]
    pub node_group_id: Option<String>,

    /// What the group is for, and its VMs.
    pub node_group: NodeGroup,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeGroup {
    /// What runs on the group.
    #[schemars(transform = rule().unordered().known_values(&["DRIVER"]))]
    pub roles: Vec<String>,

    /// Labels of the group.
    #[schemars(transform = rule().service_adds(is_googles_label).check(names::check_labels))]
    pub labels: Option<TextMap>,

    /// The VMs of the group.
    pub node_group_config: Option<NodeGroupConfig>,

    /// Full resource name of the group.
    #[schemars(transform = rule().computed())]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeGroupConfig {
    /// Number of VMs in the group.
    #[schemars(transform = rule().cost(Cost::InPlace).server_chooses().keep_in_generated_config().unset_as(0).at_least(0))]
    pub num_instances: Option<i64>,

    #[serde(flatten)]
    pub machines: Machines,

    #[serde(flatten)]
    pub boot: Boot,
}

// The hardware of a group that Dataproc always shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Machines {
    /// Machine type of each VM, as a name such as `n2-standard-4` or as a URI.
    #[schemars(transform = chosen_text().keep_in_generated_config().api("machineTypeUri").same_text(same_name))]
    pub machine_type: Option<String>,

    /// Oldest CPU generation that the VMs may run on, such as `Intel Ice Lake`.
    #[schemars(transform = chosen_text().keep_in_generated_config().same_text(str::eq_ignore_ascii_case))]
    pub min_cpu_platform: Option<String>,

    /// GPUs attached to each VM.
    #[schemars(transform = rule().set())]
    pub accelerators: Vec<Accelerator>,

    /// Disks of each VM.
    #[schemars(transform = rule().check(checks::disks))]
    pub disk_config: Option<DiskConfig>,

    /// Names of the group's VMs.
    #[schemars(transform = rule().computed())]
    pub instance_names: Option<Vec<String>>,
}

// What such a group starts from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Boot {
    /// Custom image to boot from. A family (`.../images/family/NAME`) is resolved once, when the
    /// cluster is created.
    #[schemars(transform = chosen_text().keep_in_generated_config().same_text(same_resource))]
    pub image_uri: Option<String>,

    /// Machine types to choose from, in place of a single `machine_type`.
    pub instance_flexibility_policy: Option<Flexibility>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Accelerator {
    /// Model of GPU, as a name such as `nvidia-tesla-t4` or as a URI.
    #[schemars(transform = rule().api("acceleratorTypeUri").same_text(same_name))]
    pub accelerator_type: String,

    /// How many of this model each VM gets.
    #[schemars(transform = rule().at_least(0))]
    pub accelerator_count: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiskConfig {
    /// Kind of boot disk.
    #[schemars(transform = chosen_text().keep_in_generated_config().known_values(BOOT_DISK_TYPES))]
    pub boot_disk_type: Option<String>,

    /// Size of the boot disk, in GB.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as(0).at_least(10))]
    pub boot_disk_size_gb: Option<i64>,

    /// Operations a second that a `hyperdisk-balanced` boot disk is provisioned for.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as(0).at_least(1).quoted())]
    pub boot_disk_provisioned_iops: Option<i64>,

    /// MB a second that a `hyperdisk-balanced` boot disk is provisioned for.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as(0).at_least(1).quoted())]
    pub boot_disk_provisioned_throughput: Option<i64>,

    /// Number of local SSDs, usually at most 8. They take over HDFS and shuffle data.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().at_least(0))]
    pub num_local_ssds: Option<i64>,

    /// How the local SSDs are attached.
    #[schemars(transform = text()
        .cloud_default("scsi")
        .one_of(&["scsi", "nvme"])
        .same_text(str::eq_ignore_ascii_case))]
    pub local_ssd_interface: Option<String>,

    /// Further disks beside the boot disk.
    #[schemars(transform = rule().api("attachedDiskConfigs"))]
    pub attached_disk_config: Vec<AttachedDisk>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AttachedDisk {
    /// Kind of disk.
    #[schemars(transform = chosen_text()
        .keep_in_generated_config()
        .known_values(ATTACHED_DISK_TYPES))]
    pub disk_type: Option<String>,

    /// Size of the disk, in GB.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().at_least(1))]
    pub disk_size_gb: Option<i64>,

    /// Operations a second that the disk is provisioned for.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().at_least(1).quoted())]
    pub provisioned_iops: Option<i64>,

    /// MB a second that the disk is provisioned for.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().at_least(1).quoted())]
    pub provisioned_throughput: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Flexibility {
    /// Machine types that Dataproc may use, in tiers of preference.
    #[schemars(transform = rule().unordered())]
    pub instance_selection_list: Vec<InstanceSelection>,

    /// The machine types that the group got.
    #[schemars(transform = rule().computed())]
    pub instance_selection_results: Vec<InstanceSelectionResult>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SecondaryFlexibility {
    #[serde(flatten)]
    pub choices: Flexibility,

    /// How many of the VMs are standard ones. The rest are Spot VMs.
    pub provisioning_model_mix: Option<ProvisioningModelMix>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct InstanceSelection {
    /// Names of the machine types in this tier.
    #[schemars(transform = rule().unordered().same_text(same_name))]
    pub machine_types: Option<Vec<String>>,

    /// Place of this tier: the lowest is tried first.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub rank: Option<i64>,

    /// Disks of the VMs from this tier. If one tier has it, all need it, and the group has none.
    #[schemars(transform = rule().check(checks::disks))]
    pub disk_config: Option<DiskConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct InstanceSelectionResult {
    /// A machine type in use.
    pub machine_type: Option<String>,

    /// Number of VMs of that type.
    pub vm_count: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ProvisioningModelMix {
    /// Number of VMs that are always standard ones.
    #[schemars(transform = rule().cloud_default(0).at_least(0))]
    pub standard_capacity_base: Option<i64>,

    /// Percentage of standard VMs among those beyond the base.
    #[schemars(transform = rule().cloud_default(0).between(0, 100))]
    pub standard_capacity_percent_above_base: Option<i64>,
}
