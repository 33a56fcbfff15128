//! State from `aws_emr_instance_fleet`, shaped so that the same body plans no change.

use crate::emr::capacity::reading::FleetStatus;
use crate::emr::capacity::spec::Fleet;
use crate::model::Value;

/// Official state loses configurations and can hold volumes that the fleet does not have. So its
/// types only give the spelling of what the first read finds.
pub fn keep_ids_and_types(state: &mut Value) {
    let mut kept = Value::object();
    kept.set("instance_fleet_id", state.get("id").clone());
    for name in ["id", "cluster_id", "region", "instance_type_configs"] {
        kept.set(name, state.take(name));
    }
    *state = kept;
}

/// The settings of the first read, without those that no official body can have written.
pub fn first_view(official: &Fleet, reading: &FleetStatus) -> Fleet {
    let mut spelling = official.clone();
    for stored in &mut spelling.instance_type_configs {
        // Official state holds EMR's own volumes as if someone had written them.
        let live = reading.fleet.instance_type(&stored.instance_type);
        if live.is_some_and(|live| reading.defaults.explain(live)) {
            stored.ebs_config.clear();
        }
    }
    let mut fleet = reading.spelled_like(&spelling);
    fleet.resize_specifications = None;
    if let Some(launch) = &mut fleet.launch_specifications {
        if let Some(on_demand) = &mut launch.on_demand_specification {
            on_demand.capacity_reservation_options = None;
        }
        if let Some(spot) = &mut launch.spot_specification {
            // Bodies write this 0 or leave it out, and with it in state neither is a change.
            spot.block_duration_minutes.get_or_insert(0);
        }
    }
    fleet
}
