//! An EMR cluster: its states and its nodes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::controls::Controls;
use super::error::ApiError;
use super::fleet::Fleet;
use super::group::Group;
use super::job_flow::JobFlow;
use super::timeline::Timeline;
use super::{ACCOUNT, epoch_seconds, launch};
use crate::sandbox::{Context, Millis};

#[derive(Serialize, Deserialize)]
pub struct Cluster {
    pub id: String,
    pub region: String,
    name: String,
    release: String,
    /// Empty for a cluster of instance groups.
    fleets: Vec<Fleet>,
    #[serde(default)]
    groups: Vec<Group>,
    #[serde(default)]
    pub flow: JobFlow,
    /// Why it ends.
    #[serde(default)]
    cause: Option<Cause>,
    scaling_policy: Option<Value>,
    state: String,
    created_at: Millis,
    timeline: Timeline<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Cause {
    UserRequest,
    AllStepsCompleted,
    BootstrapFailure,
}

impl Cluster {
    /// A cluster that has started, from the body of `RunJobFlow`.
    pub fn waiting(
        id: String,
        region: &str,
        request: &Value,
        (fleets, groups): (Vec<Fleet>, Vec<Group>),
        context: &Context,
    ) -> Result<Self, ApiError> {
        Ok(Self {
            id,
            region: region.to_owned(),
            name: request["Name"].as_str().unwrap_or_default().to_owned(),
            release: launch::release(request).to_owned(),
            fleets,
            groups,
            flow: JobFlow::new(request)?,
            cause: None,
            scaling_policy: request.get("ManagedScalingPolicy").cloned(),
            state: "WAITING".into(),
            created_at: context.now,
            timeline: Timeline::default(),
        })
    }

    /// Sends the cluster back to the start of its life.
    pub fn start(&mut self, controls: &Controls, context: &Context) {
        self.state = "STARTING".into();
        let (cause, later): (_, &[&str]) = if controls.fail_launches {
            (
                Some(Cause::BootstrapFailure),
                &["TERMINATING", "TERMINATED_WITH_ERRORS"],
            )
        } else if self.flow.ends_when_idle() {
            // Steps take no time here, so RUNNING never shows.
            (
                Some(Cause::AllStepsCompleted),
                &["TERMINATING", "TERMINATED"],
            )
        } else {
            (None, &["WAITING"])
        };
        self.cause = cause;
        let states = ["BOOTSTRAPPING"].iter().chain(later);
        self.timeline
            .queue(states.map(|state| state.to_string()).collect(), context);
    }

    pub fn terminate(&mut self, cause: Cause, context: &Context) {
        if !self.has_ended() {
            self.timeline = Timeline::default();
            self.cause = Some(cause);
            self.enter("TERMINATING");
            self.timeline.queue(vec!["TERMINATED".into()], context);
        }
    }

    /// Moves on through the states that are due. Every call about the cluster does so first.
    pub fn advance(&mut self, context: &Context) {
        while let Some(state) = self.timeline.next_due(context) {
            self.enter(&state);
        }
        self.timeline.mark_seen();
    }

    pub fn state(&self) -> &str {
        &self.state
    }

    pub fn arn(&self) -> String {
        format!(
            "arn:aws:elasticmapreduce:{}:{ACCOUNT}:cluster/{}",
            self.region, self.id
        )
    }

    pub fn summary(&self) -> Value {
        json!({
            "Id": self.id,
            "Name": self.name,
            "ClusterArn": self.arn(),
            "NormalizedInstanceHours": 0,
            "Status": self.status(),
        })
    }

    fn status(&self) -> Value {
        let created = epoch_seconds(self.created_at);
        let mut status = json!({"State": self.state, "StateChangeReason": {}, "Timeline": {"CreationDateTime": created}});
        let (code, message) = match self.cause.filter(|_| self.has_ended()) {
            Some(Cause::UserRequest) => ("USER_REQUEST", "Terminated by user request"),
            Some(Cause::AllStepsCompleted) => ("ALL_STEPS_COMPLETED", "Steps completed"),
            Some(Cause::BootstrapFailure) => {
                status["ErrorDetails"] = json!([{
                    "ErrorCode": "BOOTSTRAP_FAILURE_PRIMARY_WITH_NON_ZERO_CODE",
                    "ErrorMessage": "The script exited with code 1.",
                }]);
                (
                    "BOOTSTRAP_FAILURE",
                    "On the master instance, bootstrap action 1 returned a non-zero return code",
                )
            }
            None => {
                if self.state == "WAITING" {
                    status["Timeline"]["ReadyDateTime"] = json!(created);
                }
                return status;
            }
        };
        status["StateChangeReason"] = json!({"Code": code, "Message": message});
        status
    }

    pub fn description(&self) -> Value {
        let mut cluster = self.summary();
        for (name, member) in self.flow.described.as_object().into_iter().flatten() {
            cluster[name] = member.clone();
        }
        if self.state != "STARTING" {
            cluster["MasterPublicDnsName"] = json!("ip-10-0-0-1.ec2.internal");
        }
        cluster["ReleaseLabel"] = json!(self.release);
        cluster["InstanceCollectionType"] = json!(if self.fleets.is_empty() {
            "INSTANCE_GROUP"
        } else {
            "INSTANCE_FLEET"
        });
        cluster
    }

    pub fn fleets(&mut self) -> Result<&mut [Fleet], ApiError> {
        if self.fleets.is_empty() {
            return Err(ApiError::invalid_request(
                "The instance fleets and instance groups are mutually exclusive. The cluster uses instance groups.",
            ));
        }
        Ok(&mut self.fleets)
    }

    pub fn groups(&mut self) -> Result<&mut Vec<Group>, ApiError> {
        if !self.fleets.is_empty() {
            return Err(ApiError::invalid_request(
                "The instance fleets and instance groups are mutually exclusive. The cluster uses instance fleets.",
            ));
        }
        Ok(&mut self.groups)
    }

    pub fn has_group(&self, id: &str) -> bool {
        self.groups.iter().any(|group| group.id == id)
    }

    pub fn rescale_core(&mut self, size: u64) {
        for group in self.groups.iter_mut().filter(|group| group.role == "CORE") {
            group.rescale(size);
        }
        for fleet in self.fleets.iter_mut().filter(|fleet| fleet.kind == "CORE") {
            fleet.rescale_on_demand(size);
        }
    }

    pub fn add_fleet(&mut self, fleet: Fleet) -> Result<(), ApiError> {
        self.refuse_if_ended()?;
        let fleets = self.fleets()?;
        let has = |kind: &str| fleets.iter().any(|fleet| fleet.kind == kind);
        if fleet.kind != "TASK" {
            return Err(ApiError::validation(
                "Only a task instance fleet can be added to a cluster.",
            ));
        }
        if has("TASK") {
            return Err(ApiError::validation(
                "The cluster cannot take another instance fleet of this type.",
            ));
        }
        if !has("CORE") {
            return Err(ApiError::validation(
                "A task instance fleet needs a cluster with a core instance fleet.",
            ));
        }
        self.fleets.push(fleet);
        Ok(())
    }

    pub fn modify_fleet(
        &mut self,
        change: &Value,
        controls: &Controls,
        context: &Context,
    ) -> Result<(), ApiError> {
        self.refuse_if_ended()?;
        if self.state != "WAITING" {
            let message =
                "An instance fleet may only be modified when the cluster is running or waiting.";
            return Err(ApiError::invalid_request(message)
                .with_code("MODIFY_INSTANCE_FLEET_OF_RUNNING_JOBFLOW_ONLY"));
        }
        let id = change["InstanceFleetId"].as_str().unwrap_or_default();
        let fleet = self.fleets()?.iter_mut().find(|fleet| fleet.id == id);
        let fleet = fleet.ok_or_else(|| {
            ApiError::invalid_request(format!("Instance fleet id '{id}' is not valid."))
        })?;
        fleet.modify(change, controls, context)
    }

    pub fn scaling_policy(&self) -> Option<&Value> {
        self.scaling_policy.as_ref()
    }

    /// With no load to follow, managed scaling takes the task fleet to the policy's minimum.
    pub fn set_scaling_policy(&mut self, policy: Option<&Value>) -> Result<(), ApiError> {
        self.refuse_if_ended()?;
        self.scaling_policy = policy.cloned();
        let minimum =
            policy.and_then(|policy| policy["ComputeLimits"]["MinimumCapacityUnits"].as_u64());
        let task_fleet = self.fleets.iter_mut().find(|fleet| fleet.kind == "TASK");
        if let (Some(fleet), Some(minimum)) = (task_fleet, minimum) {
            fleet.rescale(minimum);
        }
        Ok(())
    }

    fn enter(&mut self, state: &str) {
        self.state = state.into();
        if self.has_ended() {
            let state = state.trim_end_matches("_WITH_ERRORS");
            self.fleets.iter_mut().for_each(|fleet| fleet.end(state));
            self.groups.iter_mut().for_each(|group| group.end(state));
        }
    }

    pub fn has_ended(&self) -> bool {
        self.state.starts_with("TERMINAT")
    }

    pub fn refuse_if_ended(&self) -> Result<(), ApiError> {
        if self.has_ended() {
            let message =
                "A job flow that is shutting down, terminated, or finished may not be modified.";
            return Err(ApiError::invalid_request(message).with_code("INVALID_JOB_SHUT_DOWN"));
        }
        Ok(())
    }
}
