//! The members that each EMR operation takes, and a check of a body against them.

use serde_json::Value;

use super::error::ApiError;

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    /// Text of at most 256 characters.
    ShortText,
    OneOf(&'static [&'static str]),
    /// An integer of at least zero.
    Count,
    /// A number of at least zero.
    Amount,
    Flag,
    TextMap,
    List(&'static Shape),
    /// A trailing `!` marks a required member.
    Object(&'static [(&'static str, Shape)]),
    /// A list of configurations, which nest without limit.
    Configurations,
    /// Accepted and not looked at.
    Anything,
}

use Shape::{
    Amount, Anything, Configurations, Count, Flag, List, Object, OneOf, ShortText, Text, TextMap,
};

const CONFIGURATION: Shape = Object(&[
    ("Classification", Text),
    ("Configurations", Configurations),
    ("Properties", TextMap),
]);

const VOLUME: Shape = Object(&[
    (
        "VolumeType!",
        OneOf(&["gp2", "gp3", "io1", "io2", "st1", "sc1", "standard"]),
    ),
    ("SizeInGB!", Count),
    ("Iops", Count),
    ("Throughput", Count),
]);

const VOLUME_GROUP: Shape = Object(&[
    ("VolumeSpecification!", VOLUME),
    ("VolumesPerInstance", Count),
]);

pub const EBS: Shape = Object(&[
    ("EbsBlockDeviceConfigs", List(&VOLUME_GROUP)),
    ("EbsOptimized", Flag),
]);

const INSTANCE_TYPE: Shape = Object(&[
    ("InstanceType!", ShortText),
    ("WeightedCapacity", Count),
    ("BidPrice", ShortText),
    ("BidPriceAsPercentageOfOnDemandPrice", Amount),
    ("EbsConfiguration", EBS),
    ("Configurations", Configurations),
    ("CustomAmiId", ShortText),
    ("Priority", Amount),
]);

const SPOT_STRATEGY: Shape = OneOf(&[
    "capacity-optimized",
    "price-capacity-optimized",
    "capacity-optimized-prioritized",
    "lowest-price",
    "diversified",
]);

const ON_DEMAND_STRATEGY: Shape = OneOf(&["lowest-price", "prioritized"]);

const RESERVATIONS: Shape = Object(&[
    ("UsageStrategy", OneOf(&["use-capacity-reservations-first"])),
    ("CapacityReservationPreference", OneOf(&["open", "none"])),
    ("CapacityReservationResourceGroupArn", ShortText),
]);

const SPOT_LAUNCH: Shape = Object(&[
    ("TimeoutDurationMinutes!", Count),
    (
        "TimeoutAction!",
        OneOf(&["SWITCH_TO_ON_DEMAND", "TERMINATE_CLUSTER"]),
    ),
    ("BlockDurationMinutes", Count),
    ("AllocationStrategy", SPOT_STRATEGY),
]);

const ON_DEMAND_LAUNCH: Shape = Object(&[
    ("AllocationStrategy!", ON_DEMAND_STRATEGY),
    ("CapacityReservationOptions", RESERVATIONS),
]);

const LAUNCH: Shape = Object(&[
    ("SpotSpecification", SPOT_LAUNCH),
    ("OnDemandSpecification", ON_DEMAND_LAUNCH),
]);

const SPOT_RESIZE: Shape = Object(&[
    ("TimeoutDurationMinutes", Count),
    ("AllocationStrategy", SPOT_STRATEGY),
]);

const ON_DEMAND_RESIZE: Shape = Object(&[
    ("TimeoutDurationMinutes", Count),
    ("AllocationStrategy", ON_DEMAND_STRATEGY),
    ("CapacityReservationOptions", RESERVATIONS),
]);

const RESIZE: Shape = Object(&[
    ("SpotResizeSpecification", SPOT_RESIZE),
    ("OnDemandResizeSpecification", ON_DEMAND_RESIZE),
]);

pub const NEW_FLEET: Shape = Object(&[
    ("Name", ShortText),
    ("InstanceFleetType!", OneOf(&["MASTER", "CORE", "TASK"])),
    ("TargetOnDemandCapacity", Count),
    ("TargetSpotCapacity", Count),
    ("InstanceTypeConfigs", List(&INSTANCE_TYPE)),
    ("LaunchSpecifications", LAUNCH),
    ("ResizeSpecifications", RESIZE),
    ("Context", ShortText),
]);

const FLEET_CHANGE: Shape = Object(&[
    ("InstanceFleetId!", ShortText),
    ("TargetOnDemandCapacity", Count),
    ("TargetSpotCapacity", Count),
    ("InstanceTypeConfigs", List(&INSTANCE_TYPE)),
    ("ResizeSpecifications", RESIZE),
    ("Context", ShortText),
]);

const COMPUTE_LIMITS: Shape = Object(&[
    (
        "UnitType!",
        OneOf(&["InstanceFleetUnits", "Instances", "VCPU"]),
    ),
    ("MinimumCapacityUnits!", Count),
    ("MaximumCapacityUnits!", Count),
    ("MaximumOnDemandCapacityUnits", Count),
    ("MaximumCoreCapacityUnits", Count),
]);

pub const SCALING_POLICY: Shape = Object(&[
    ("ComputeLimits", COMPUTE_LIMITS),
    ("UtilizationPerformanceIndex", Count),
    ("ScalingStrategy", OneOf(&["DEFAULT", "ADVANCED"])),
]);

const CLUSTER_STATE: Shape = OneOf(&[
    "STARTING",
    "BOOTSTRAPPING",
    "RUNNING",
    "WAITING",
    "TERMINATING",
    "TERMINATED",
    "TERMINATED_WITH_ERRORS",
]);

pub const CLUSTER_ID: (&str, Shape) = ("ClusterId!", ShortText);

/// The input of an operation on fleets, or of one that they share with clusters.
pub fn input_of(operation: &str) -> Option<Shape> {
    Some(match operation {
        "AddInstanceFleet" => Object(&[CLUSTER_ID, ("InstanceFleet!", NEW_FLEET)]),
        "ModifyInstanceFleet" => Object(&[CLUSTER_ID, ("InstanceFleet!", FLEET_CHANGE)]),
        "ListInstanceFleets" => Object(&[CLUSTER_ID, ("Marker", Text)]),
        "DescribeCluster" | "GetManagedScalingPolicy" | "RemoveManagedScalingPolicy" => {
            Object(&[CLUSTER_ID])
        }
        "PutManagedScalingPolicy" => {
            Object(&[CLUSTER_ID, ("ManagedScalingPolicy!", SCALING_POLICY)])
        }
        "ListClusters" => Object(&[("ClusterStates", List(&CLUSTER_STATE)), ("Marker", Text)]),
        _ => return None,
    })
}

impl Shape {
    /// Refuses a value of the wrong type, an unknown member or a missing one.
    pub fn check(self, value: &Value, at: &str) -> Result<(), ApiError> {
        let fits = match (self, value) {
            (Anything, _) | (Text, Value::String(_)) | (Flag, Value::Bool(_)) => true,
            (ShortText, Value::String(text)) => text.chars().count() <= 256,
            (OneOf(words), Value::String(word)) => words.contains(&word.as_str()),
            (Count, Value::Number(number)) => {
                number.as_u64().is_some_and(|n| i32::try_from(n).is_ok())
            }
            (Amount, Value::Number(number)) => number.as_f64().is_some_and(|n| n >= 0.0),
            (TextMap, Value::Object(entries)) => entries.values().all(Value::is_string),
            (List(item), Value::Array(items)) => return check_items(*item, items, at),
            (Configurations, Value::Array(items)) => return check_items(CONFIGURATION, items, at),
            (Object(members), Value::Object(given)) => return check_members(members, given, at),
            _ => false,
        };
        if fits {
            return Ok(());
        }
        Err(ApiError::validation(format!(
            "Value {value} at '{at}' failed to satisfy its constraint"
        )))
    }
}

fn check_items(shape: Shape, items: &[Value], at: &str) -> Result<(), ApiError> {
    items
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| shape.check(item, &format!("{at}.{}", index + 1)))
}

fn check_members(
    members: &[(&str, Shape)],
    given: &serde_json::Map<String, Value>,
    at: &str,
) -> Result<(), ApiError> {
    let is_member = |name: &str| {
        members
            .iter()
            .any(|(member, _)| member.trim_end_matches('!') == name)
    };
    if let Some(unknown) = given.keys().find(|name| !is_member(name)) {
        return Err(ApiError::validation(format!(
            "Unknown member '{unknown}' at '{at}'"
        )));
    }
    for (member, shape) in members {
        let name = member.trim_end_matches('!');
        match given.get(name) {
            Some(value) => shape.check(value, &format!("{at}.{name}"))?,
            None if member.ends_with('!') => {
                return Err(ApiError::validation(format!(
                    "Member '{at}.{name}' must not be null"
                )));
            }
            None => {}
        }
    }
    Ok(())
}
