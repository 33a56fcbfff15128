//! A cluster apart from its nodes: its settings, its tags and its steps.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::ApiError;
use super::instance_types::items;
use super::{launch, text};

const MOST_ACTIVE_STEPS: usize = 256;
const MOST_LISTED_STEPS: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct JobFlow {
    /// Its members of the reply to `DescribeCluster`.
    pub described: Value,
    pub bootstrap_actions: Vec<Value>,
    /// Oldest first. Each is done as soon as it is taken.
    steps: Vec<Value>,
    idle_timeout: Option<u64>,
    has_auto_termination: bool,
}

impl Default for JobFlow {
    fn default() -> Self {
        Self {
            described: launch::described(
                &json!({"Instances": {"KeepJobFlowAliveWhenNoSteps": true}}),
            ),
            bootstrap_actions: Vec::new(),
            steps: Vec::new(),
            idle_timeout: None,
            has_auto_termination: true,
        }
    }
}

impl JobFlow {
    pub fn new(request: &Value) -> Result<Self, ApiError> {
        launch::check(request)?;
        let version = launch::version(launch::release(request));
        let mut flow = Self {
            described: launch::described(request),
            bootstrap_actions: launch::bootstrap_actions(request),
            has_auto_termination: version >= (5, 30) && version != (6, 0),
            ..Self::default()
        };
        flow.add_tags(&request["Tags"])?;
        flow.take_steps(&request["Steps"])?;
        if request.get("AutoTerminationPolicy").is_some() {
            flow.operate("PutAutoTerminationPolicy", request)?;
        }
        Ok(flow)
    }

    pub fn ends_when_idle(&self) -> bool {
        self.described["AutoTerminate"] == true
    }

    /// Newest first.
    pub fn listed_steps(&self, states: &Value) -> Vec<&Value> {
        let is_wanted = |step: &&Value| {
            items(states).is_empty() || items(states).contains(&step["Status"]["State"])
        };
        let newest = self.steps.iter().rev().take(MOST_LISTED_STEPS);
        newest.filter(is_wanted).collect()
    }

    /// Null stands for an empty body.
    pub fn operate(&mut self, operation: &str, input: &Value) -> Result<Value, ApiError> {
        if operation.ends_with("AutoTerminationPolicy") && !self.has_auto_termination {
            return Err(ApiError::validation(
                "Auto-termination is not available for this account when using this release of EMR.",
            ));
        }
        let cluster = &mut self.described;
        match operation {
            "SetTerminationProtection" => {
                cluster["TerminationProtected"] = input["TerminationProtected"].clone();
            }
            "SetUnhealthyNodeReplacement" => {
                cluster["UnhealthyNodeReplacement"] = input["UnhealthyNodeReplacement"].clone();
            }
            "SetKeepJobFlowAliveWhenNoSteps" => {
                cluster["AutoTerminate"] = json!(input["KeepJobFlowAliveWhenNoSteps"] != true);
            }
            // AWS has withdrawn the setting.
            "SetVisibleToAllUsers" => {}
            _ => return self.operate_with_output(operation, input),
        }
        Ok(Value::Null)
    }

    fn operate_with_output(&mut self, operation: &str, input: &Value) -> Result<Value, ApiError> {
        match operation {
            "AddJobFlowSteps" => return self.add_steps(&input["Steps"]),
            "GetAutoTerminationPolicy" => {
                let policy = |seconds| json!({"AutoTerminationPolicy": {"IdleTimeout": seconds}});
                return Ok(self.idle_timeout.map_or(json!({}), policy));
            }
            "ModifyCluster" => {
                let level = &input["StepConcurrencyLevel"];
                if !level.as_u64().is_some_and(|it| (1..=256).contains(&it)) {
                    return Err(ApiError::validation("StepConcurrencyLevel is 1 to 256."));
                }
                self.described["StepConcurrencyLevel"] = level.clone();
                return Ok(json!({"StepConcurrencyLevel": level}));
            }
            "PutAutoTerminationPolicy" => {
                let seconds = input["AutoTerminationPolicy"]["IdleTimeout"].as_u64();
                let seconds = seconds.unwrap_or(3600);
                if !(60..=604_800).contains(&seconds) {
                    return Err(ApiError::validation("IdleTimeout is 60 to 604800 seconds."));
                }
                self.idle_timeout = Some(seconds);
            }
            "RemoveAutoTerminationPolicy" => self.idle_timeout = None,
            "AddTags" => self.add_tags(&input["Tags"])?,
            "RemoveTags" => self.drop_tags(|key| items(&input["TagKeys"]).contains(key)),
            _ => return Err(ApiError::new("UnknownOperationException", operation)),
        }
        Ok(json!({}))
    }

    fn add_tags(&mut self, tags: &Value) -> Result<(), ApiError> {
        let is_invalid = |tag: &Value| {
            let (key, value) = (text(&tag["Key"]), text(&tag["Value"]));
            !(1..=128).contains(&key.chars().count())
                || key.starts_with("aws:")
                || value.chars().count() > 256
        };
        if items(tags).iter().any(is_invalid) {
            return Err(ApiError::invalid_request("A tag is not valid."));
        }
        self.drop_tags(|key| items(tags).iter().any(|new| new["Key"] == *key));
        let mut all = [items(&self.described["Tags"]), items(tags)].concat();
        // EMR promises no order.
        all.sort_by_key(|tag| std::cmp::Reverse(tag["Key"].to_string()));
        self.described["Tags"] = all.into();
        Ok(())
    }

    fn drop_tags(&mut self, is_dropped: impl Fn(&Value) -> bool) {
        if let Value::Array(tags) = &mut self.described["Tags"] {
            tags.retain(|tag| !is_dropped(&tag["Key"]));
        }
    }

    fn add_steps(&mut self, steps: &Value) -> Result<Value, ApiError> {
        let may_stop_others = |step: &Value| step["ActionOnFailure"] != "CONTINUE";
        if self.described["StepConcurrencyLevel"] != 1 && items(steps).iter().any(may_stop_others) {
            return Err(ApiError::validation(
                "With concurrent steps, a new step's ActionOnFailure must be CONTINUE.",
            ));
        }
        Ok(json!({"StepIds": self.take_steps(steps)?}))
    }

    fn take_steps(&mut self, steps: &Value) -> Result<Vec<String>, ApiError> {
        if items(steps).len() > MOST_ACTIVE_STEPS {
            return Err(ApiError::validation(
                "At most 256 steps may be pending or running.",
            ));
        }
        let mut ids = Vec::new();
        for step in items(steps) {
            let (id, run) = (
                format!("s-SB{:011}", self.steps.len() + 1),
                &step["HadoopJarStep"],
            );
            let pairs = items(&run["Properties"]).iter();
            let properties =
                pairs.map(|pair| (text(&pair["Key"]).to_owned(), pair["Value"].clone()));
            let mut config = json!({
                "Jar": run["Jar"],
                "Properties": Value::Object(properties.collect()),
                "Args": items(&run["Args"]),
            });
            if let Some(class) = run.get("MainClass") {
                config["MainClass"] = class.clone();
            }
            self.steps.push(json!({
                "Id": id,
                "Name": step["Name"],
                "Config": config,
                "ActionOnFailure": step["ActionOnFailure"].as_str().unwrap_or("TERMINATE_CLUSTER"),
                "Status": {"State": "COMPLETED", "StateChangeReason": {}},
            }));
            ids.push(id);
        }
        Ok(ids)
    }
}
