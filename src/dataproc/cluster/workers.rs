//! The groups of workers, and the fields that size them.

use serde::{Deserialize, Serialize};

use super::spec::ClusterConfig;

pub const POLICY: &str = "cluster_config.autoscaling_config.policy_uri";
pub const FLEXIBLE_COUNTS: [&str; 2] = [
    "cluster_config.worker_flexible_config.num_instances",
    "cluster_config.secondary_worker_flexible_config.num_instances",
];
pub const NODE_GROUP_COUNT: &str =
    "cluster_config.auxiliary_node_groups.node_group.node_group_config.num_instances";
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Primary,
    Secondary,
}

impl Group {
    pub const BOTH: [Self; 2] = [Self::Primary, Self::Secondary];

    pub fn count_path(self) -> &'static str {
        match self {
            Self::Primary => "cluster_config.worker_config.num_instances",
            Self::Secondary => "cluster_config.preemptible_worker_config.num_instances",
        }
    }

    /// What leaving the count out means, on a cluster that can be resized.
    pub fn default_count(self) -> i64 {
        match self {
            Self::Primary => 2,
            Self::Secondary => 0,
        }
    }

    pub fn count(self, config: &ClusterConfig) -> Option<i64> {
        match self {
            Self::Primary => config.worker_config.as_ref()?.num_instances,
            Self::Secondary => config.preemptible_worker_config.as_ref()?.num_instances,
        }
    }

    pub fn count_mut(self, config: &mut ClusterConfig) -> &mut Option<i64> {
        match self {
            Self::Primary => &mut config.worker_config.get_or_insert_default().num_instances,
            Self::Secondary => {
                &mut config
                    .preemptible_worker_config
                    .get_or_insert_default()
                    .num_instances
            }
        }
    }

    pub fn path(self) -> &'static str {
        self.count_path().trim_end_matches(".num_instances")
    }
}

pub fn is_without_workers(config: &ClusterConfig) -> bool {
    match config.master_flexible_config {
        Some(_) => config.worker_flexible_config.is_none(),
        None => Group::Primary.count(config) == Some(0),
    }
}

pub fn is_autoscaled(config: &ClusterConfig) -> bool {
    let scaling = config.autoscaling_config.as_ref();
    scaling.is_some_and(|scaling| scaling.policy_uri.is_some())
}
