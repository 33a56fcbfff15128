//! The calls about one cluster.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::release::{AUTO_TERMINATION, Release};
use super::spec::AutoTermination;
use crate::emr::capacity::place;
use crate::emr::capacity::reading::reason;
use crate::emr::client::{Client, ClusterRef};
use crate::emr::quota::{DESCRIBE, LIST_GROUPS};
use crate::emr::refusal::{ApiError, Refusal};
use crate::engine::{Access, Error, Op, Pace, Poll, Result, WriteOp};
use crate::transport::Repeat;

pub const PACE: Pace = Pace {
    longest_pause: Duration::from_secs(20),
    lag: Duration::from_secs(120),
};

pub struct Api<'a> {
    pub client: &'a Client,
    pub op: &'a Op,
    pub cluster: ClusterRef,
    describes: AtomicUsize,
    lists: AtomicUsize,
}

/// A cluster as `DescribeCluster` gives it.
pub struct Description(pub Json);

impl Description {
    pub fn state(&self) -> &str {
        self.0["Status"]["State"].as_str().unwrap_or_default()
    }

    pub fn is_ready(&self) -> bool {
        match self.state() {
            "RUNNING" | "WAITING" => true,
            "STARTING" | "BOOTSTRAPPING" => false,
            // A state that is newer than this release may be one of work or of rest.
            _ => !self.is_ending() && !self.0["Status"]["Timeline"]["ReadyDateTime"].is_null(),
        }
    }

    /// Whether it has ended, or is about to.
    pub fn is_ending(&self) -> bool {
        self.state().starts_with("TERMINAT")
    }

    pub fn has_ended(&self) -> bool {
        self.state().starts_with("TERMINATED")
    }

    pub fn has_run_all_steps(&self) -> bool {
        self.0["Status"]["StateChangeReason"]["Code"] == "ALL_STEPS_COMPLETED"
    }

    pub fn is_protected(&self) -> bool {
        self.0["TerminationProtected"] == true
    }

    pub fn has_fleets(&self) -> bool {
        self.0["InstanceCollectionType"] == "INSTANCE_FLEET"
    }

    /// The state and EMR's reasons for it, as sentences.
    pub fn status(&self) -> String {
        let status = &self.0["Status"];
        let details = status["ErrorDetails"].as_array().into_iter().flatten();
        let details = details.map(|detail| {
            reason(&json!({"Message": detail["ErrorMessage"], "Code": detail["ErrorCode"]}))
        });
        let mut reasons = vec![reason(&status["StateChangeReason"])];
        reasons.extend(details);
        reasons.retain(|reason| !reason.is_empty());
        match reasons.is_empty() {
            true => format!("It is {}.", self.state()),
            false => format!("It is {}. EMR says: {}.", self.state(), reasons.join("; ")),
        }
    }
}

impl<'a> Api<'a> {
    pub fn new(client: &'a Client, op: &'a Op, cluster: ClusterRef) -> Self {
        Self {
            client,
            op,
            cluster,
            describes: AtomicUsize::new(0),
            lists: AtomicUsize::new(0),
        }
    }

    /// `None` if EMR knows no such cluster, and nothing says that it is in another place.
    pub async fn describe(&self) -> Result<Option<Description>> {
        let mut reply = match self.read(DESCRIBE).await {
            Err(failure) if failure.is(Refusal::ClusterUnknown) => {
                place::accept_absence(self.client, self.op, &self.cluster).await?;
                return Ok(None);
            }
            reply => reply?,
        };
        let described = Description(reply["Cluster"].take());
        if described.state().is_empty() {
            let detail = format!("The reply to {DESCRIBE} has no cluster. Check the endpoint.");
            return Err(Error::failed(detail));
        }
        Ok(Some(described))
    }

    /// Like `describe`, once the quota has room to spare.
    pub async fn poll(&self) -> Result<Option<Description>> {
        self.await_turn(DESCRIBE, &self.describes).await?;
        self.describe().await
    }

    pub async fn require_running(&self) -> Result<Description> {
        match self.describe().await? {
            Some(described) if described.is_ending() => Err(self.ended().and(described.status())),
            Some(described) => Ok(described),
            None => Err(Error::failed(place::unknown_cluster(&self.cluster))),
        }
    }

    pub fn ended(&self) -> Error {
        Error::failed(format!(
            "Cluster {} has ended. Plan again, to make a new one.",
            self.cluster.id
        ))
    }

    pub async fn groups(&self) -> Result<Vec<Json>, ApiError> {
        self.list(LIST_GROUPS, "InstanceGroups").await
    }

    pub async fn poll_groups(&self) -> Result<Vec<Json>> {
        self.await_turn(LIST_GROUPS, &self.lists).await?;
        Ok(self.groups().await?)
    }

    pub async fn bootstrap_actions(&self) -> Result<Vec<Json>> {
        Ok(self
            .list("ListBootstrapActions", "BootstrapActions")
            .await?)
    }

    /// A release or a region that lacks the feature refuses the call, in one of several ways.
    pub async fn auto_termination(
        &self,
        release: Release,
    ) -> Result<Access<Option<AutoTermination>>> {
        if !release.has(&AUTO_TERMINATION) {
            return Ok(Access::Known(None));
        }
        match self.read("GetAutoTerminationPolicy").await {
            Ok(reply) => {
                let seconds = reply["AutoTerminationPolicy"]["IdleTimeout"].as_i64();
                Ok(Access::Known(seconds.map(|seconds| AutoTermination {
                    idle_timeout: Some(seconds),
                })))
            }
            Err(ApiError::Refused(Refusal::Denied | Refusal::Other, reason)) => {
                Ok(Access::Denied(reason))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// Sends a change whose repeat does no harm.
    pub async fn send(&self, op: &WriteOp, operation: &str, input: Json) -> Result<()> {
        self.write(op, operation, input, Repeat::Safe).await
    }

    /// Adds the cluster's id, under the name that the operation has for it. A cluster that is still
    /// starting is waited for.
    pub async fn write(
        &self,
        op: &WriteOp,
        operation: &str,
        mut input: Json,
        repeat: Repeat,
    ) -> Result<()> {
        let (id, region) = (self.cluster.id.as_str(), &self.cluster.region);
        match operation {
            "AddTags" | "RemoveTags" => input["ResourceId"] = id.into(),
            "AddJobFlowSteps" => input["JobFlowId"] = id.into(),
            _ if operation == "TerminateJobFlows" || operation.starts_with("Set") => {
                input["JobFlowIds"] = json!([id]);
            }
            _ => input["ClusterId"] = id.into(),
        }
        let send = || async {
            let sent = self.client.write(op, region, operation, &input, repeat);
            match sent.await {
                Ok(_) => Ok(Poll::Done(())),
                Err(failure) if failure.is(Refusal::ClusterEnded) => Err(self.ended()),
                // EMR has used the same words for a cluster that has ended.
                Err(ApiError::Refused(Refusal::ClusterStarting, words)) => {
                    match self.poll().await? {
                        Some(now) if !now.is_ending() => Ok(Poll::Pending(words)),
                        _ => Err(self.ended()),
                    }
                }
                Err(failure) => Err(failure.into()),
            }
        };
        op.retry(&format!("cluster {id} to start"), PACE, send)
            .await
    }

    async fn await_turn(&self, operation: &str, polls: &AtomicUsize) -> Result<()> {
        let (region, earlier) = (&self.cluster.region, polls.fetch_add(1, Ordering::Relaxed));
        self.client
            .await_turn(self.op, region, operation, earlier)
            .await
    }

    async fn read(&self, operation: &str) -> Result<Json, ApiError> {
        let (region, input) = (&self.cluster.region, json!({"ClusterId": self.cluster.id}));
        self.client.read(self.op, region, operation, &input).await
    }

    async fn list(&self, operation: &str, member: &str) -> Result<Vec<Json>, ApiError> {
        let (region, input) = (&self.cluster.region, json!({"ClusterId": self.cluster.id}));
        let listed = self.client.list(self.op, region, operation, member, &input);
        listed.await
    }
}
