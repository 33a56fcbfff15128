//! `databricks_node_type`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{fetch, is_on};
use crate::databricks::client::Workspace;
use crate::databricks::offers::NODE_TYPES;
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
    #[schemars(transform = rule().provider_only())]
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
        let offer: Offer = fetch(&self.0, op, &needs.provider_config, NODE_TYPES).await?;
        let mut fitting: Vec<_> = offer.node_types.iter().collect();
        fitting.retain(|node| node.is_available());
        for (argument, fits) in needs.conditions() {
            let left = fitting.len();
            fitting.retain(|node| fits(node));
            if fitting.is_empty() && left > 0 {
                return Err(Error::failed(format!(
                    "No node type matches: {argument} rules out the last {left} of the workspace's {}. \
                     Change it, or loosen another argument.",
                    offer.node_types.len()
                ))
                .at(argument));
            }
        }
        let Some(smallest) = fitting.into_iter().min_by_key(|node| node.rank()) else {
            return Err(Error::failed(
                "No node type matches: the workspace has none available.",
            ));
        };
        Ok(Needs {
            id: Some(smallest.node_type_id.clone()),
            ..needs
        })
    }
}

/// An argument's name, and whether a type meets it.
type Condition<'a> = (&'static str, Box<dyn Fn(&NodeType) -> bool + Send + 'a>);

impl Needs {
    /// Those that hold even when unset come first, so that a written one gets the blame.
    fn conditions(&self) -> [Condition<'_>; 14] {
        let at_least = |name, least: Option<i64>, actual: fn(&NodeType) -> i64| -> Condition {
            (
                name,
                Box::new(move |node| least.unwrap_or(0) <= actual(node)),
            )
        };
        let if_on = |name, flag, has: fn(&NodeType) -> bool| -> Condition {
            (name, Box::new(move |node| has(node) || !is_on(flag)))
        };
        let exactly = |name, wanted: bool, has: fn(&NodeType) -> bool| -> Condition {
            (name, Box::new(move |node| has(node) == wanted))
        };
        let arm = if is_on(self.graviton) {
            "graviton"
        } else {
            "arm"
        };
        let in_category = |node: &NodeType| {
            let name = self.category.as_ref();
            name.is_none_or(|name| name.eq_ignore_ascii_case(&node.category))
        };
        [
            exactly("fleet", is_on(self.fleet), |node| {
                node.node_type_id.contains("-fleet.")
            }),
            exactly(arm, is_on(self.arm) || is_on(self.graviton), |node| {
                node.is_graviton
            }),
            exactly("min_gpus", self.min_gpus > Some(0), |node| {
                node.num_gpus > 0
            }),
            ("category", Box::new(in_category)),
            at_least("min_gpus", self.min_gpus, |node| node.num_gpus),
            at_least("min_cores", self.min_cores, |node| node.num_cores as i64),
            at_least("min_memory_gb", self.min_memory_gb, NodeType::gib),
            at_least("gb_per_core", self.gb_per_core, |node| {
                (node.gib() as f64 / node.num_cores) as i64
            }),
            if_on("local_disk", self.local_disk, |node| {
                let disks = node.node_instance_type;
                disks.local_disks > 0 || disks.local_nvme_disks > 0
            }),
            at_least("local_disk_min_size", self.local_disk_min_size, |node| {
                let disks = node.node_instance_type;
                disks
                    .local_disk_size_gb
                    .saturating_add(disks.local_nvme_disk_size_gb)
            }),
            if_on("is_io_cache_enabled", self.is_io_cache_enabled, |node| {
                node.is_io_cache_enabled
            }),
            if_on(
                "support_port_forwarding",
                self.support_port_forwarding,
                |node| node.support_port_forwarding,
            ),
            if_on(
                "photon_worker_capable",
                self.photon_worker_capable,
                |node| node.photon_worker_capable,
            ),
            if_on(
                "photon_driver_capable",
                self.photon_driver_capable,
                |node| node.photon_driver_capable,
            ),
        ]
    }
}

impl NodeType {
    fn gib(&self) -> i64 {
        self.memory_mb / 1024
    }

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
