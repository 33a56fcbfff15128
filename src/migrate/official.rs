//! Where an official resource's state differs from ours, for the same body.

/// A block that official state holds even if the body does not write it.
pub struct FilledBlock {
    /// The top-level blocks beside which it cannot be written.
    pub rivals: &'static [&'static str],
}

const CLOUDS: &[&str] = &["aws_attributes", "azure_attributes", "gcp_attributes"];
const DATAPROC: &str = "google_dataproc_cluster";
const DATAPROC_BLOCKS: [&str; 11] = [
    "cluster_config",
    "cluster_config.endpoint_config",
    "cluster_config.gce_cluster_config",
    "cluster_config.gce_cluster_config.shielded_instance_config",
    "cluster_config.master_config",
    "cluster_config.master_config.disk_config",
    "cluster_config.preemptible_worker_config",
    "cluster_config.preemptible_worker_config.disk_config",
    "cluster_config.software_config",
    "cluster_config.worker_config",
    "cluster_config.worker_config.disk_config",
];

pub fn filled_block(official_type: &str, path: &str) -> Option<FilledBlock> {
    let (paths, rivals): (&[&str], &[&str]) = match official_type {
        DATAPROC => (&DATAPROC_BLOCKS, &["virtual_cluster_config"]),
        "databricks_cluster" | "databricks_instance_pool" => (CLOUDS, CLOUDS),
        _ => return None,
    };
    paths.contains(&path).then_some(FilledBlock { rivals })
}

/// An attribute to which the official resource gives a fixed value, and we leave to the cloud.
pub struct FixedDefault {
    pub official_type: &'static str,
    pub path: &'static str,
    pub value: &'static str,
    /// What a replacement gets without it.
    pub otherwise: &'static str,
}

pub const FIXED_DEFAULTS: [FixedDefault; 2] = [
    FixedDefault {
        official_type: DATAPROC,
        path: "region",
        value: "\"global\"",
        otherwise: "takes the provider's region",
    },
    FixedDefault {
        official_type: DATAPROC,
        path: "cluster_config.gce_cluster_config.internal_ip_only",
        value: "false",
        otherwise: "has no public IPs from image 2.2 on",
    },
];
