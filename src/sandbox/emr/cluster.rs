//! An EMR cluster, as far as its fleets are concerned.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::controls::Controls;
use super::error::ApiError;
use super::fleet::Fleet;
use super::timeline::Timeline;
use super::{ACCOUNT, epoch_seconds};
use crate::sandbox::{Context, Millis};

#[derive(Serialize, Deserialize)]
pub struct Cluster {
    pub id: String,
    pub region: String,
    name: String,
    release: String,
    /// Empty for a cluster of instance groups.
    fleets: Vec<Fleet>,
    scaling_policy: Option<Value>,
    state: String,
    created_at: Millis,
    timeline: Timeline<String>,
}

impl Cluster {
    /// A cluster that has started, from the body of `RunJobFlow`.
    pub fn waiting(
        id: String,
        region: &str,
        request: &Value,
        fleets: Vec<Fleet>,
        context: &Context,
    ) -> Self {
        Self {
            id,
            region: region.to_owned(),
            name: request["Name"].as_str().unwrap_or_default().to_owned(),
            release: request["ReleaseLabel"]
                .as_str()
                .unwrap_or("emr-7.5.0")
                .to_owned(),
            fleets,
            scaling_policy: request.get("ManagedScalingPolicy").cloned(),
            state: "WAITING".into(),
            created_at: context.now,
            timeline: Timeline::default(),
        }
    }

    /// Sends the cluster back to the start of its life.
    pub fn start(&mut self, context: &Context) {
        self.state = "STARTING".into();
        self.timeline
            .queue(vec!["BOOTSTRAPPING".into(), "WAITING".into()], context);
    }

    pub fn terminate(&mut self, context: &Context) {
        if !self.has_ended() {
            self.timeline = Timeline::default();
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
            "Status": {
                "State": self.state,
                "StateChangeReason": {},
                "Timeline": {"CreationDateTime": epoch_seconds(self.created_at)},
            },
        })
    }

    pub fn description(&self) -> Value {
        let mut cluster = self.summary();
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
            self.fleets.iter_mut().for_each(|fleet| fleet.end(state));
        }
    }

    fn has_ended(&self) -> bool {
        self.state.starts_with("TERMINAT")
    }

    fn refuse_if_ended(&self) -> Result<(), ApiError> {
        if self.has_ended() {
            let message =
                "A job flow that is shutting down, terminated, or finished may not be modified.";
            return Err(ApiError::invalid_request(message).with_code("INVALID_JOB_SHUT_DOWN"));
        }
        Ok(())
    }
}
