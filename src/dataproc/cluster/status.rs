//! What a cluster's state means for us.

use serde_json::Value as Json;

use crate::engine::{Error, Op, Result};

const PASSING: [&str; 7] = [
    "CREATING",
    "DELETING",
    "UPDATING",
    "STARTING",
    "STOPPING",
    "REPAIRING",
    "SCHEDULED",
];

pub struct Status<'a> {
    state: &'a str,
    detail: &'a str,
    name: &'a Json,
}

impl<'a> Status<'a> {
    pub fn of(cluster: &'a Json) -> Self {
        Self {
            state: cluster["status"]["state"].as_str().unwrap_or("UNKNOWN"),
            detail: cluster["status"]["detail"].as_str().unwrap_or_default(),
            name: &cluster["clusterName"],
        }
    }

    /// Whether Dataproc is at work on the cluster.
    pub fn is_passing(&self) -> bool {
        PASSING.contains(&self.state)
    }

    /// A stopped cluster is not news: `idle_stop_ttl` stops one by design.
    pub fn warn_if_broken(&self, op: &Op) {
        if matches!(self.state, "ERROR" | "ERROR_DUE_TO_UPDATE" | "DELETING") {
            op.warn(
                format!("Cluster {} is in state {}", self.name, self.state),
                self.advice(),
            );
        }
    }

    pub fn require_running(&self) -> Result<()> {
        match self.state {
            "RUNNING" => Ok(()),
            state => Err(Error::failed(format!(
                "Dataproc changes only a running cluster, and this one is {state}. {}",
                self.advice()
            ))),
        }
    }

    fn advice(&self) -> String {
        let remedy = match self.state {
            "STOPPED" => "Start it with `gcloud dataproc clusters start`, then apply again.",
            "DELETING" => "Once it is gone, the next apply creates a new one.",
            "ERROR_DUE_TO_UPDATE" => {
                "It still runs jobs, but takes no more changes. When you can spare it, apply with -replace."
            }
            _ => "Its VMs may still be billed. To get a working cluster, apply with -replace.",
        };
        match self.detail {
            "" => remedy.to_owned(),
            detail => format!("{remedy}\n\nDataproc says: {detail}"),
        }
    }
}
