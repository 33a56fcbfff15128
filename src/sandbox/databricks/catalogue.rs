//! Samples of the runtimes, node types and zones on offer. Requests may name others too.

use serde_json::{Value, json};

use super::json::fill;
use super::{Answer, ApiError};
use crate::sandbox::Flavour;

pub const AWS_ZONES: [&str; 3] = ["us-east-1a", "us-east-1b", "us-east-1c"];
const GCP_ZONES: [&str; 3] = ["us-central1-a", "us-central1-b", "us-central1-c"];

/// Key, title and Spark version. In no order, like the service's.
const RUNTIMES: [(&str, &str, &str); 18] = [
    ("15.4.x-scala2.12", "15.4 LTS", "3.5.0"),
    ("9.1.x-scala2.12", "9.1 LTS", "3.1.2"),
    ("16.4.x-scala2.13", "16.4 LTS", "3.5.2"),
    ("16.4.x-scala2.12", "16.4 LTS", "3.5.2"),
    ("17.1.x-scala2.13", "17.1", "4.0.0"),
    ("17.2.x-scala2.13", "17.2 Beta", "4.0.0"),
    ("14.3.x-scala2.12", "14.3 LTS", "3.5.0"),
    ("15.4.x-cpu-ml-scala2.12", "15.4 LTS ML", "3.5.0"),
    ("16.4.x-cpu-ml-scala2.12", "16.4 LTS ML", "3.5.2"),
    ("16.4.x-gpu-ml-scala2.12", "16.4 LTS ML", "3.5.2"),
    ("15.4.x-photon-scala2.12", "15.4 LTS Photon", "3.5.0"),
    ("14.3.x-aarch64-scala2.12", "14.3 LTS aarch64", "3.5.0"),
    ("13.3.x-scala2.12", "13.3 LTS", "3.4.1"),
    ("12.2.x-scala2.12", "12.2 LTS", "3.3.2"),
    ("14.3.x-cpu-ml-scala2.12", "14.3 LTS ML", "3.5.0"),
    ("15.4.x-gpu-ml-scala2.12", "15.4 LTS ML", "3.5.0"),
    ("7.3.x-hls-scala2.12", "7.3 LTS Genomics", "3.0.1"),
    ("apache-spark-2.4.x-scala2.11", "Light 2.4", "2.4.0"),
];

pub fn spark_versions() -> Value {
    let versions = RUNTIMES.map(|(key, title, spark)| {
        let scala = key.rsplit("-scala").next().unwrap_or_default();
        let name = format!("{title} (includes Apache Spark {spark}, Scala {scala})");
        json!({"key": key, "name": name})
    });
    json!({"versions": versions})
}

/// The runtime that a policy means by an alias.
pub fn runtime_named(alias: &str) -> Option<&'static str> {
    Some(match alias.strip_prefix("auto:")? {
        "latest" => "17.1.x-scala2.13",
        "latest-lts" | "prev-major" => "16.4.x-scala2.12",
        "latest-ml" | "latest-lts-ml" | "prev-major-ml" => "16.4.x-cpu-ml-scala2.12",
        "prev-lts" => "15.4.x-scala2.12",
        "prev-lts-ml" => "15.4.x-cpu-ml-scala2.12",
        _ => return None,
    })
}

pub fn zones(flavour: Flavour) -> Answer {
    let zones = match flavour {
        Flavour::Aws => AWS_ZONES,
        Flavour::Gcp => GCP_ZONES,
        Flavour::Azure => return Err(ApiError::no_route("GET /clusters/list-zones")),
    };
    Ok(json!({"zones": zones, "default_zone": zones[0]}))
}

const GENERAL: &str = "General Purpose";
const MEMORY: &str = "Memory Optimized";
const COMPUTE: &str = "Compute Optimized";
const STORAGE: &str = "Storage Optimized";
const GPU: &str = "GPU Accelerated";

pub fn node_types(flavour: Flavour) -> Value {
    let nodes = match flavour {
        Flavour::Aws => vec![
            Node::new("i3.xlarge", STORAGE, 4, 30)
                .nvme(950)
                .cached()
                .photon(),
            Node::new("r6id.2xlarge", MEMORY, 8, 64).nvme(474).photon(),
            Node::new("m5d.large", GENERAL, 2, 8).nvme(75),
            Node::new("m5.large", GENERAL, 2, 8),
            Node::new("m4.large", GENERAL, 2, 4).with(json!({"is_deprecated": true})),
            Node::new("c4.large", COMPUTE, 2, 3).unavailable("NotAvailableInRegion"),
            Node::new("c5.2xlarge", COMPUTE, 8, 16),
            Node::new("m6gd.large", GENERAL, 2, 8).nvme(118).arm(),
            Node::new("md-fleet.xlarge", GENERAL, 4, 16)
                .nvme(150)
                .photon(),
            Node::new("m6id.4xlarge", GENERAL, 16, 64)
                .nvme(950)
                .photon(),
            Node::new("r6id.8xlarge", MEMORY, 32, 256)
                .nvme(1900)
                .cached()
                .photon(),
            Node::new("g4dn.xlarge", GPU, 4, 16).nvme(125).gpu(),
        ],
        Flavour::Azure => vec![
            Node::new("Standard_D4ds_v5", GENERAL, 4, 16)
                .ssd(150)
                .photon(),
            Node::new("Standard_F4", COMPUTE, 4, 8).unavailable("NotEnabledOnSubscription"),
            Node::new("Standard_E8ds_v5", MEMORY, 8, 64)
                .ssd(300)
                .cached()
                .photon(),
            Node::new("Standard_D4pds_v6", GENERAL, 4, 16)
                .nvme(220)
                .arm(),
            Node::new("Standard_D8ds_v5", GENERAL, 8, 32)
                .ssd(300)
                .photon(),
            Node::new("Standard_D16ds_v5", GENERAL, 16, 64)
                .ssd(600)
                .photon(),
            Node::new("Standard_D32ds_v5", GENERAL, 32, 128)
                .ssd(1200)
                .photon(),
            Node::new("Standard_E4ds_v5", MEMORY, 4, 32)
                .ssd(150)
                .cached()
                .photon(),
            Node::new("Standard_E16ds_v5", MEMORY, 16, 128)
                .ssd(600)
                .cached()
                .photon(),
            Node::new("Standard_F8s_v2", COMPUTE, 8, 16).ssd(64),
            Node::new("Standard_F16s_v2", COMPUTE, 16, 32).ssd(128),
            Node::new("Standard_L8s_v3", STORAGE, 8, 64)
                .nvme(1920)
                .cached()
                .photon(),
            Node::new("Standard_NC4as_T4_v3", GPU, 4, 28).ssd(176).gpu(),
        ],
        Flavour::Gcp => vec![
            Node::new("n2-highmem-4", MEMORY, 4, 32)
                .nvme(375)
                .cached()
                .photon(),
            Node::new("n1-standard-4", GENERAL, 4, 15),
            Node::new("n2-standard-8", GENERAL, 8, 32)
                .nvme(375)
                .photon(),
            Node::new("n2-standard-16", GENERAL, 16, 64)
                .nvme(750)
                .photon(),
            Node::new("n2-highmem-32", MEMORY, 32, 256)
                .nvme(1500)
                .cached()
                .photon(),
            Node::new("c2-standard-8", COMPUTE, 8, 32).nvme(375),
            Node::new("g2-standard-4", GPU, 4, 16).nvme(375).gpu(),
        ],
    };
    let nodes: Vec<_> = nodes.into_iter().map(Node::finish).collect();
    json!({"node_types": nodes})
}

struct Node(Value);

impl Node {
    fn new(id: &str, category: &str, cores: u32, memory_gib: u32) -> Self {
        Self(json!({
            "node_type_id": id,
            "instance_type_id": id,
            "description": id,
            "category": category,
            "num_cores": f64::from(cores),
            "memory_mb": memory_gib * 1024,
            "support_port_forwarding": true,
            "node_instance_type": {"instance_type_id": id},
        }))
    }

    fn finish(self) -> Value {
        let zeros = json!({
            "is_deprecated": false,
            "is_graviton": false,
            "is_io_cache_enabled": false,
            "num_gpus": 0,
            "node_instance_type": {
                "local_disks": 0,
                "local_disk_size_gb": 0,
                "local_nvme_disks": 0,
                "local_nvme_disk_size_gb": 0,
            },
        });
        self.with(zeros).0
    }

    fn with(mut self, fields: Value) -> Self {
        fill(&mut self.0, fields);
        self
    }

    fn ssd(self, gb: u32) -> Self {
        self.with(json!({"node_instance_type": {"local_disks": 1, "local_disk_size_gb": gb}}))
    }

    fn nvme(self, gb: u32) -> Self {
        let disks = json!({"local_nvme_disks": 1, "local_nvme_disk_size_gb": gb});
        self.with(json!({"node_instance_type": disks}))
    }

    fn photon(self) -> Self {
        self.with(json!({"photon_worker_capable": true, "photon_driver_capable": true}))
    }

    fn cached(self) -> Self {
        self.with(json!({"is_io_cache_enabled": true}))
    }

    fn arm(self) -> Self {
        self.with(json!({"is_graviton": true}))
    }

    fn gpu(self) -> Self {
        self.with(json!({"num_gpus": 1}))
    }

    fn unavailable(self, status: &str) -> Self {
        self.with(json!({"node_info": {"status": [status]}}))
    }
}
