//! One instance group and its states.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::controls::Controls;
use super::error::ApiError;
use super::instance_types::{self, items, shown_configurations};
use super::timeline::Timeline;
use super::{epoch_seconds, text};
use crate::sandbox::{Context, Millis};

#[derive(Serialize, Deserialize)]
pub struct Group {
    pub id: String,
    pub role: String,
    /// The members that never change.
    fixed: Value,
    requested: u64,
    running: u64,
    /// The override that was last sent, and the one in force, each with its version.
    sent: (u64, Value),
    applied: (u64, Value),
    policy: Option<Value>,
    state: String,
    reason: Value,
    created_at: Millis,
    timeline: Timeline<Step>,
}

#[derive(Serialize, Deserialize)]
enum Step {
    Enter(String),
    Provision(u64),
    Apply(u64, Value),
    Suspend,
    RollBack,
    Attach,
    Detach,
}

impl Group {
    /// A group that is already running, as those of a new cluster are once it has started.
    pub fn running(
        id: String,
        config: &Value,
        controls: &Controls,
        context: &Context,
    ) -> Result<Self, ApiError> {
        let (role, count) = (text(&config["InstanceRole"]), &config["InstanceCount"]);
        let count = count.as_u64().unwrap_or(0);
        check_count(role, count)?;
        let as_type = instance_types::specification(config, controls)?;
        let is_spot = config["Market"] == "SPOT";
        if !is_spot && config.get("BidPrice").is_some() {
            return Err(ApiError::validation("A bid price needs the SPOT market."));
        }
        let mut fixed = json!({
            "InstanceType": config["InstanceType"],
            "Market": if is_spot { "SPOT" } else { "ON_DEMAND" },
            "EbsBlockDevices": as_type["EbsBlockDevices"],
            "ShrinkPolicy": {},
        });
        for member in ["Name", "BidPrice", "CustomAmiId"] {
            if let Some(value) = config.get(member) {
                fixed[member] = value.clone();
            }
        }
        if let Some(is_optimized) = config["EbsConfiguration"].get("EbsOptimized") {
            fixed["EbsOptimized"] = is_optimized.clone();
        }
        let settings = (0, json!(items(&config["Configurations"])));
        Ok(Self {
            id,
            role: role.to_owned(),
            fixed,
            requested: count,
            running: count,
            sent: settings.clone(),
            applied: settings,
            policy: None,
            state: "RUNNING".into(),
            reason: json!({"Message": ""}),
            created_at: context.now,
            timeline: Timeline::default(),
        })
    }

    /// Refuses what `modify` could not do, since one call changes all its groups or none.
    pub fn check(&self, change: &Value) -> Result<(), ApiError> {
        match change["InstanceCount"].as_u64() {
            Some(count) if self.role == "MASTER" && count != self.requested => Err(
                ApiError::validation("The master instance group cannot be resized."),
            ),
            Some(count) => check_count(&self.role, count),
            None => Ok(()),
        }
    }

    /// The old state keeps showing for a while.
    pub fn modify(&mut self, change: &Value, controls: &Controls, context: &Context) {
        if let Some(settings) = change.get("Configurations") {
            self.sent = (self.sent.0 + 1, settings.clone());
            let end = match controls.fail_reconfigurations {
                true => Step::RollBack,
                false => Step::Apply(self.sent.0, settings.clone()),
            };
            self.timeline
                .queue(vec![Step::Enter("RECONFIGURING".into()), end], context);
        }
        let is_new = |count: &u64| *count != self.requested || self.state == "SUSPENDED";
        if let Some(count) = change["InstanceCount"].as_u64().filter(is_new) {
            self.requested = count;
            let floor = controls.core_nodes_needed.filter(|_| self.role == "CORE");
            let end = match controls.suspend_resizes {
                true => Step::Suspend,
                false => Step::Provision(count.max(floor.unwrap_or(0).min(self.running))),
            };
            self.timeline
                .queue(vec![Step::Enter("RESIZING".into()), end], context);
        }
    }

    /// Returns the policy as EMR describes it.
    pub fn put_policy(&mut self, written: &Value, cluster_id: &str, context: &Context) -> Value {
        let mut policy = written.clone();
        for rule in policy["Rules"].as_array_mut().into_iter().flatten() {
            let adjustment = &mut rule["Action"]["SimpleScalingPolicyConfiguration"];
            fill(adjustment, "AdjustmentType", json!("CHANGE_IN_CAPACITY"));
            fill(adjustment, "CoolDown", json!(0));
            let alarm = &mut rule["Trigger"]["CloudWatchAlarmDefinition"];
            fill(alarm, "EvaluationPeriods", json!(1));
            fill(alarm, "Namespace", json!("AWS/ElasticMapReduce"));
            fill(alarm, "Statistic", json!("AVERAGE"));
            let mut dimensions = items(&alarm["Dimensions"]).to_vec();
            dimensions.retain(|it| it["Key"] != "JobFlowId");
            dimensions.push(json!({"Key": "JobFlowId", "Value": cluster_id}));
            alarm["Dimensions"] = dimensions.into();
        }
        policy["Status"] = json!({"State": "PENDING"});
        self.timeline.queue(vec![Step::Attach], context);
        self.policy.insert(policy).clone()
    }

    /// The policy keeps showing for a while.
    pub fn remove_policy(&mut self, context: &Context) {
        self.timeline.queue(vec![Step::Detach], context);
    }

    /// What a scaler does: it resizes the group behind the owner's back.
    pub fn rescale(&mut self, count: u64) {
        (self.requested, self.running) = (count, count);
    }

    pub fn end(&mut self, state: &str) {
        self.state = state.into();
        self.reason = json!({"Code": "CLUSTER_TERMINATED", "Message": "Job flow terminated"});
        self.running = 0;
        self.timeline = Timeline::default();
    }

    /// The group as `ListInstanceGroups` gives it.
    pub fn show(&mut self, context: &Context) -> Value {
        self.advance(context);
        self.timeline.mark_seen();
        let mut group = json!({
            "Id": self.id,
            "InstanceGroupType": self.role,
            "RequestedInstanceCount": self.requested,
            "RunningInstanceCount": self.running,
            "Status": {
                "State": self.state,
                "StateChangeReason": self.reason,
                "Timeline": {"CreationDateTime": epoch_seconds(self.created_at)},
            },
            "Configurations": shown_configurations(&self.sent.1),
            "ConfigurationsVersion": self.sent.0,
            "LastSuccessfullyAppliedConfigurations": shown_configurations(&self.applied.1),
            "LastSuccessfullyAppliedConfigurationsVersion": self.applied.0,
        });
        for (name, member) in self.fixed.as_object().into_iter().flatten() {
            group[name] = member.clone();
        }
        if let Some(policy) = &self.policy {
            group["AutoScalingPolicy"] = policy.clone();
        }
        group
    }

    fn advance(&mut self, context: &Context) {
        while let Some(step) = self.timeline.next_due(context) {
            match step {
                Step::Enter(state) => self.enter(&state, None),
                Step::Provision(count) => {
                    self.running = count;
                    self.enter("RUNNING", None);
                }
                Step::Apply(version, settings) => {
                    self.applied = (version, settings);
                    self.enter("RUNNING", None);
                }
                Step::Suspend => {
                    let cause = (
                        "INSTANCE_FAILURE",
                        "Too many instances failed to bootstrap.",
                    );
                    self.enter("SUSPENDED", Some(cause));
                }
                Step::RollBack => {
                    let cause = (
                        "INTERNAL_ERROR",
                        "The reconfiguration failed and was reverted.",
                    );
                    self.enter("RUNNING", Some(cause));
                }
                Step::Attach => {
                    if let Some(policy) = &mut self.policy {
                        policy["Status"] = json!({"State": "ATTACHED"});
                    }
                }
                Step::Detach => self.policy = None,
            }
        }
    }

    fn enter(&mut self, state: &str, cause: Option<(&str, &str)>) {
        self.state = state.into();
        self.reason = match cause {
            Some((code, message)) => json!({"Code": code, "Message": message}),
            None => json!({"Message": ""}),
        };
    }
}

fn fill(object: &mut Value, member: &str, default: Value) {
    if object[member].is_null() {
        object[member] = default;
    }
}

fn check_count(role: &str, count: u64) -> Result<(), ApiError> {
    match (role, count) {
        ("MASTER", 1 | 3) => Ok(()),
        ("MASTER", _) => Err(ApiError::validation(
            "A master instance group has 1 or 3 instances.",
        )),
        ("CORE", 0) => Err(ApiError::validation(
            "A core instance group needs at least 1 instance.",
        )),
        _ => Ok(()),
    }
}
