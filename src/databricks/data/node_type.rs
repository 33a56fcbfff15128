//! `databricks_node_type`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{fetch, is_on};
use crate::databricks::client::Workspace;
use crate::databricks::scope::ProviderConfig;
use crate::engine::{DataSource, Error, Op, Result};
use crate::model::rule;

const UNAVAILABLE: [&str; 2] = ["NotAvailableInRegion", "NotEnabledOnSubscription"];

pub struct NodeTypes(pub Arc<Workspace>);

/// Finds the smallest node type that meets your needs: the one with the fewest cores, then the
/// least memory, then the least local disk. Deprecated types come last.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Needs {
    /// The node type, such as `m5d.large`.
    #[schemars(transform = rule().computed())]
    id: Option<String>,

    /// Least memory, in whole GiB.
    #[schemars(transform = rule().at_least(0))]
    min_memory_gb: Option<i64>,

    /// Least memory for each core, in whole GiB.
    #[schemars(transform = rule().at_least(0))]
    gb_per_core: Option<i64>,

    /// Fewest cores.
    #[schemars(transform = rule().at_least(0))]
    min_cores: Option<i64>,

    /// Fewest GPUs. Unset or 0 leaves out the types that have any.
    #[schemars(transform = rule().at_least(0))]
    min_gpus: Option<i64>,

    /// Only types with a local disk.
    local_disk: Option<bool>,

    /// Least size of the local disks, in GB.
    #[schemars(transform = rule().at_least(0))]
    local_disk_min_size: Option<i64>,

    /// Only types of this category, such as `Memory Optimized`, in any letter case.
    #[schemars(transform = rule().unset_as(""))]
    category: Option<String>,

    /// Whether the type is an AWS fleet type, which stands for several similar ones.
    fleet: Option<bool>,

    /// Whether the type has Arm processors.
    arm: Option<bool>,

    /// The older name of `arm`.
    graviton: Option<bool>,

    /// Only types on which the disk cache is enabled.
    is_io_cache_enabled: Option<bool>,

    /// Only types that support port forwarding.
    support_port_forwarding: Option<bool>,

    /// Only types that can be Photon workers.
    photon_worker_capable: Option<bool>,

    /// Only types that can be the driver of a Photon cluster.
    photon_driver_capable: Option<bool>,

    /// Which workspace to ask.
    #[schemars(transform = rule().local())]
    provider_config: Option<ProviderConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Offer {
    node_types: Vec<NodeType>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeType {
    node_type_id: String,
    instance_type_id: String,
    category: String,
    num_cores: f64,
    memory_mb: i64,
    num_gpus: i64,
    is_deprecated: bool,
    is_graviton: bool,
    is_io_cache_enabled: bool,
    support_port_forwarding: bool,
    photon_worker_capable: bool,
    photon_driver_capable: bool,
    node_instance_type: Disks,
    node_info: Availability,
}

/// The fields are in the order in which they rank a type.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default)]
struct Disks {
    local_disks: i64,
    local_disk_size_gb: i64,
    local_nvme_disks: i64,
    local_nvme_disk_size_gb: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Availability {
    status: Vec<String>,
}

#[async_trait]
impl DataSource for NodeTypes {
    const NAME: &'static str = "databricks_node_type";
    type Spec = Needs;

    async fn read(&self, op: &Op, needs: Needs) -> Result<Needs> {
        let offer: Offer = fetch(
            &self.0,
            op,
            &needs.provider_config,
            "/api/2.1/clusters/list-node-types",
        )
        .await?;
        let usable = offer.node_types.iter().filter(|node| node.is_available());
        let fitting = usable.filter(|node| needs.fit_size_of(node) && needs.fit_features_of(node));
        let Some(smallest) = fitting.min_by_key(|node| node.rank()) else {
            return Err(Error::failed(format!(
                "No node type matches: none of the workspace's {} is available and fits all the arguments. \
                 Loosen or remove some.",
                offer.node_types.len()
            )));
        };
        Ok(Needs {
            id: Some(smallest.node_type_id.clone()),
            ..needs
        })
    }
}

impl Needs {
    fn fit_size_of(&self, node: &NodeType) -> bool {
        let gib = node.memory_mb / 1024;
        let disks = node.node_instance_type;
        let minimums = [
            (self.min_memory_gb, gib),
            (self.gb_per_core, (gib as f64 / node.num_cores) as i64),
            (self.min_cores, node.num_cores as i64),
            (self.min_gpus, node.num_gpus),
            (
                self.local_disk_min_size,
                disks
                    .local_disk_size_gb
                    .saturating_add(disks.local_nvme_disk_size_gb),
            ),
        ];
        minimums
            .iter()
            .all(|(least, actual)| least.unwrap_or(0) <= *actual)
            && (node.num_gpus == 0 || self.min_gpus.unwrap_or(0) > 0)
    }

    fn fit_features_of(&self, node: &NodeType) -> bool {
        let disks = node.node_instance_type;
        let features = [
            (
                self.local_disk,
                disks.local_disks > 0 || disks.local_nvme_disks > 0,
            ),
            (self.is_io_cache_enabled, node.is_io_cache_enabled),
            (self.support_port_forwarding, node.support_port_forwarding),
            (self.photon_worker_capable, node.photon_worker_capable),
            (self.photon_driver_capable, node.photon_driver_capable),
        ];
        features.iter().all(|(needed, has)| *has || !is_on(*needed))
            && is_on(self.fleet) == node.node_type_id.contains("-fleet.")
            && (is_on(self.arm) || is_on(self.graviton)) == node.is_graviton
            && self
                .category
                .as_ref()
                .is_none_or(|name| name.eq_ignore_ascii_case(&node.category))
    }
}

impl NodeType {
    fn is_available(&self) -> bool {
        !self
            .node_info
            .status
            .iter()
            .any(|status| UNAVAILABLE.contains(&status.as_str()))
    }

    fn rank(&self) -> impl Ord {
        let millicores = (self.num_cores * 1000.0) as i64;
        (
            self.is_deprecated,
            millicores,
            self.memory_mb,
            self.node_instance_type,
            self.num_gpus,
            &self.instance_type_id,
        )
    }
}
