//! High Obtainability mode, in which a group is given by its size and Dataproc picks the machines.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chosen_text;
use crate::model::{Cost, rule};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FlexibleMasters {
    /// Number of masters in this mode.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().between(1, 1))]
    pub num_instances: Option<i64>,

    #[serde(flatten)]
    pub size: VmSize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FlexibleWorkers {
    /// Number of VMs that the group should have. With an autoscaling policy attached, only a
    /// change to the written number resizes the group.
    #[schemars(transform = rule().cost(Cost::InPlace).server_chooses().keep_in_generated_config().at_least(0))]
    pub num_instances: Option<i64>,

    #[serde(flatten)]
    pub size: VmSize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct VmSize {
    /// Number of vCPUs of each VM: 2, 4, 8, 16 or 32.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().at_least(2))]
    pub core_count: Option<i64>,

    /// Grade of the machines that Dataproc picks from.
    #[schemars(transform = chosen_text().keep_in_generated_config().known_values(&["STANDARD", "PERFORMANCE"]))]
    pub hardware_class: Option<String>,

    /// Size of each VM's boot disk, in GB.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config().unset_as(0).at_least(10))]
    pub boot_disk_size_gb: Option<i64>,
}
