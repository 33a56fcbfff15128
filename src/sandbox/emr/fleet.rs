//! One instance fleet and its states.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::controls::Controls;
use super::error::ApiError;
use super::timeline::Timeline;
use super::{epoch_seconds, instance_types, specifications};
use crate::sandbox::{Context, Millis};

#[derive(Serialize, Deserialize)]
pub struct Fleet {
    pub id: String,
    pub kind: String,
    name: Option<String>,
    target: Capacity,
    provisioned: Capacity,
    types: Vec<Value>,
    launch: Option<Value>,
    resize: Option<Value>,
    state: String,
    reason: Value,
    created_at: Millis,
    timeline: Timeline<Step>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Capacity {
    on_demand: u64,
    spot: u64,
}

#[derive(Serialize, Deserialize)]
enum Step {
    Enter(String),
    Provision(Capacity),
    Suspend,
    RollBack(Vec<Value>),
}

impl Fleet {
    /// A fleet that is already running, as those of a new cluster are once it has started.
    pub fn running(
        id: String,
        config: &Value,
        controls: &Controls,
        context: &Context,
    ) -> Result<Self, ApiError> {
        let kind = config["InstanceFleetType"].as_str().unwrap_or_default();
        let target = Capacity::asked_in(config);
        check_target(kind, target)?;
        let launch = config
            .get("LaunchSpecifications")
            .map(specifications::launch)
            .transpose()?;
        let resize = config
            .get("ResizeSpecifications")
            .map(specifications::resize)
            .transpose()?;
        let has_strategy = specifications::have_strategy(&launch, &resize);
        let mut fleet = Self {
            id,
            kind: kind.to_owned(),
            name: config["Name"].as_str().map(str::to_owned),
            target,
            provisioned: Capacity::default(),
            types: instance_types::specifications(
                &config["InstanceTypeConfigs"],
                kind,
                has_strategy,
                controls,
            )?,
            launch,
            resize,
            state: "RUNNING".into(),
            reason: json!({}),
            created_at: context.now,
            timeline: Timeline::default(),
        };
        fleet.provisioned = fleet.attainable(controls);
        Ok(fleet)
    }

    /// Sends the fleet back to the start of its life.
    pub fn provision(&mut self, controls: &Controls, context: &Context) {
        self.state = "PROVISIONING".into();
        self.provisioned = Capacity::default();
        let steps = vec![
            Step::Enter("BOOTSTRAPPING".into()),
            self.end_of_resize(controls),
        ];
        self.timeline.queue(steps, context);
    }

    /// Takes all of a change or none. The old state keeps showing for a while.
    pub fn modify(
        &mut self,
        change: &Value,
        controls: &Controls,
        context: &Context,
    ) -> Result<(), ApiError> {
        let target = self.changed_target(change)?;
        let resize = change
            .get("ResizeSpecifications")
            .map(specifications::resize)
            .transpose()?;
        let resize = resize.or_else(|| self.resize.clone());
        let types = match change.get("InstanceTypeConfigs") {
            Some(configs) => self.changed_types(
                configs,
                specifications::have_strategy(&self.launch, &resize),
                controls,
            )?,
            None => self.types.clone(),
        };

        let former_types = std::mem::replace(&mut self.types, types);
        self.resize = resize;
        if is_reconfiguration(&former_types, change) && self.provisioned != Capacity::default() {
            let end = if controls.fail_reconfigurations {
                Step::RollBack(former_types)
            } else {
                Step::Enter("RUNNING".into())
            };
            self.timeline
                .queue(vec![Step::Enter("RECONFIGURING".into()), end], context);
        }
        if let Some(target) =
            target.filter(|target| *target != self.target || self.state == "SUSPENDED")
        {
            self.target = target;
            let steps = vec![Step::Enter("RESIZING".into()), self.end_of_resize(controls)];
            self.timeline.queue(steps, context);
        }
        Ok(())
    }

    /// What managed scaling does: it moves the Spot target behind the owner's back.
    pub fn rescale(&mut self, spot_units: u64) {
        self.target.spot = spot_units;
        self.rescale_on_demand(self.target.on_demand);
    }

    pub fn rescale_on_demand(&mut self, units: u64) {
        self.target.on_demand = units;
        self.provisioned = self.target;
        self.timeline = Timeline::default();
        self.state = "RUNNING".into();
    }

    pub fn end(&mut self, state: &str) {
        self.state = state.into();
        self.reason = json!({"Code": "CLUSTER_TERMINATED", "Message": "Job flow terminated"});
        self.provisioned = Capacity::default();
        self.timeline = Timeline::default();
    }

    /// The fleet as `ListInstanceFleets` gives it.
    pub fn show(&mut self, context: &Context) -> Value {
        self.advance(context);
        self.timeline.mark_seen();
        let mut fleet = json!({
            "Id": self.id,
            "InstanceFleetType": self.kind,
            "Status": {
                "State": self.state,
                "StateChangeReason": self.reason,
                "Timeline": {"CreationDateTime": epoch_seconds(self.created_at)},
            },
            "TargetOnDemandCapacity": self.target.on_demand,
            "TargetSpotCapacity": self.target.spot,
            "ProvisionedOnDemandCapacity": self.provisioned.on_demand,
            "ProvisionedSpotCapacity": self.provisioned.spot,
            "InstanceTypeSpecifications": self.types,
        });
        if let Some(name) = &self.name {
            fleet["Name"] = json!(name);
        }
        if let Some(launch) = &self.launch {
            fleet["LaunchSpecifications"] = launch.clone();
        }
        if let Some(resize) = &self.resize {
            fleet["ResizeSpecifications"] = resize.clone();
        }
        fleet
    }

    fn advance(&mut self, context: &Context) {
        while let Some(step) = self.timeline.next_due(context) {
            (self.state, self.reason) = match step {
                Step::Enter(state) => (state, json!({})),
                Step::Provision(capacity) => {
                    self.provisioned = capacity;
                    ("RUNNING".into(), json!({}))
                }
                Step::Suspend => {
                    let message = "Too many instances failed to bootstrap.";
                    (
                        "SUSPENDED".into(),
                        json!({"Code": "INSTANCE_FAILURE", "Message": message}),
                    )
                }
                Step::RollBack(types) => {
                    self.types = types;
                    let message = "The reconfiguration failed and was reverted.";
                    (
                        "RUNNING".into(),
                        json!({"Code": "INTERNAL_ERROR", "Message": message}),
                    )
                }
            };
        }
    }

    fn changed_target(&self, change: &Value) -> Result<Option<Capacity>, ApiError> {
        match (
            change.get("TargetOnDemandCapacity"),
            change.get("TargetSpotCapacity"),
        ) {
            (None, None) => Ok(None),
            (Some(_), Some(_)) if self.kind == "MASTER" => Err(ApiError::validation(
                "The target capacity of a master instance fleet cannot be modified.",
            )),
            (Some(_), Some(_)) => {
                let target = Capacity::asked_in(change);
                check_target(&self.kind, target).map(|()| Some(target))
            }
            _ => Err(ApiError::validation(
                "The instance fleet needs both target capacities, or neither.",
            )),
        }
    }

    fn changed_types(
        &self,
        configs: &Value,
        has_strategy: bool,
        controls: &Controls,
    ) -> Result<Vec<Value>, ApiError> {
        let mut types =
            instance_types::specifications(configs, &self.kind, has_strategy, controls)?;
        for new in &mut types {
            let sent = same_type(instance_types::items(configs), new);
            if let (Some(old), Some(sent)) = (same_type(&self.types, new), sent) {
                instance_types::carry_over(new, old, sent);
            }
        }
        Ok(types)
    }

    fn end_of_resize(&self, controls: &Controls) -> Step {
        if controls.suspend_resizes {
            Step::Suspend
        } else {
            Step::Provision(self.attainable(controls))
        }
    }

    /// Whole instances can overshoot the target, and the Spot market can fall short of it.
    fn attainable(&self, controls: &Controls) -> Capacity {
        let weights = self
            .types
            .iter()
            .filter_map(|kind| kind["WeightedCapacity"].as_u64());
        let lightest = weights.min().unwrap_or(1);
        let spot = self.target.spot.next_multiple_of(lightest);
        Capacity {
            on_demand: self.target.on_demand.next_multiple_of(lightest),
            spot: spot.min(controls.spot_units_available.unwrap_or(spot)),
        }
    }
}

impl Capacity {
    fn asked_in(request: &Value) -> Self {
        Self {
            on_demand: request["TargetOnDemandCapacity"].as_u64().unwrap_or(0),
            spot: request["TargetSpotCapacity"].as_u64().unwrap_or(0),
        }
    }
}

fn check_target(kind: &str, target: Capacity) -> Result<(), ApiError> {
    match (kind, target.on_demand, target.spot) {
        ("MASTER", 1 | 3, 0) | ("MASTER", 0, 1 | 3) => Ok(()),
        ("MASTER", ..) => Err(ApiError::validation(
            "A master instance fleet has one target capacity, of 1 or 3.",
        )),
        ("CORE", 0, 0) => Err(ApiError::validation(
            "A core instance fleet needs a target capacity above 0.",
        )),
        _ => Ok(()),
    }
}

fn same_type<'a>(types: &'a [Value], wanted: &Value) -> Option<&'a Value> {
    types
        .iter()
        .find(|kind| kind["InstanceType"] == wanted["InstanceType"])
}

/// EMR compares settings with the files on the nodes, so even those that the type has count.
fn is_reconfiguration(before: &[Value], change: &Value) -> bool {
    let has_settings = |kind: &Value| !instance_types::items(&kind["Configurations"]).is_empty();
    let mut sent = instance_types::items(&change["InstanceTypeConfigs"]).iter();
    sent.any(|new| {
        new.get("Configurations").is_some()
            && same_type(before, new).is_some_and(|old| has_settings(new) || has_settings(old))
    })
}
