//! Long-running operations.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::proto_json::{remove, text};
use super::view::shown;
use crate::sandbox::Millis;

const TYPES: &str = "type.googleapis.com/google.cloud.dataproc.v1";
const ABORTED: u8 = 10;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Create,
    Update,
    ResizeNodeGroup,
    Delete,
    Stop,
    Start,
}

impl Work {
    /// The cluster's state while the work goes on.
    pub fn passing_state(self) -> &'static str {
        match self {
            Self::Create => "CREATING",
            Self::Update | Self::ResizeNodeGroup => "UPDATING",
            Self::Delete => "DELETING",
            Self::Stop => "STOPPING",
            Self::Start => "STARTING",
        }
    }

    pub fn final_state(self, has_failed: bool) -> &'static str {
        match (self, has_failed) {
            (Self::Update | Self::ResizeNodeGroup, true) => "ERROR_DUE_TO_UPDATE",
            (_, true) => "ERROR",
            (Self::Stop, false) => "STOPPED",
            (_, false) => "RUNNING",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::ResizeNodeGroup => "RESIZE",
            Self::Delete => "DELETE",
            Self::Stop => "STOP",
            Self::Start => "START",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Operation {
    pub work: Work,
    pub cluster_id: String,
    /// The cluster as the work leaves it, if it succeeds.
    pub result: Value,
    pub failure: Option<String>,
    pub ends: Millis,
    pub is_done: bool,
}

impl Operation {
    pub fn view(&self, name: &str) -> Value {
        let mut view = json!({"name": name, "metadata": {
            "@type": format!("{TYPES}.ClusterOperationMetadata"),
            "clusterName": self.result["clusterName"],
            "clusterUuid": self.result["clusterUuid"],
            "operationType": self.work.name(),
            "status": {"state": if self.is_done { "DONE" } else { "PENDING" }},
        }});
        if self.work == Work::ResizeNodeGroup {
            view["metadata"]["@type"] = json!(format!("{TYPES}.NodeGroupOperationMetadata"));
            remove(&mut view["metadata"], "clusterName");
        }
        if let Some(warning) = self.warning() {
            view["metadata"]["warnings"] = json!([warning]);
        }
        if self.is_done {
            view["done"] = json!(true);
            match &self.failure {
                Some(message) => view["error"] = json!({"code": ABORTED, "message": message}),
                None => view["response"] = self.response(),
            }
        }
        view
    }

    fn warning(&self) -> Option<&'static str> {
        let disks = &self.result["config"]["masterConfig"]["diskConfig"];
        let is_slow =
            text(&disks["bootDiskType"]) == "pd-standard" && disks["bootDiskSizeGb"].as_i64()? < 30;
        (is_slow && self.work == Work::Create)
            .then_some("A pd-standard boot disk this small has poor I/O performance.")
    }

    /// Less complete than a read: no status, and no names of VMs.
    fn response(&self) -> Value {
        if self.work == Work::Delete {
            return json!({"@type": "type.googleapis.com/google.protobuf.Empty"});
        }
        if self.work == Work::ResizeNodeGroup {
            return json!({"@type": format!("{TYPES}.NodeGroup")});
        }
        let mut cluster = shown(&self.result);
        cluster["@type"] = json!(format!("{TYPES}.Cluster"));
        remove(&mut cluster, "status");
        for group in ["masterConfig", "workerConfig", "secondaryWorkerConfig"] {
            if let Some(group) = cluster.pointer_mut(&format!("/config/{group}")) {
                remove(group, "instanceNames");
            }
        }
        cluster
    }
}
