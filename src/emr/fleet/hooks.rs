use super::{modify_plan, takeover};
use crate::emr::capacity::role::TASK;
use crate::emr::capacity::spec::Fleet;
use crate::emr::capacity::{checks, volumes};
use crate::engine::Spec;
use crate::model::{Diagnostics, Node, Value};

impl Spec for Fleet {
    fn validate(config: &Node, diagnostics: &mut Diagnostics) {
        checks::fleet(config, diagnostics);
    }

    fn validate_destroy(state: &Node, diagnostics: &mut Diagnostics) {
        modify_plan::destroy(state, diagnostics);
    }

    fn canonicalize(fleet: &mut Value) {
        if let Some(types) = fleet.get_mut("instance_type_configs") {
            types.items_mut().iter_mut().for_each(volumes::canonicalize);
        }
    }

    fn from_official_state(state: &mut Value) {
        takeover::keep_ids_and_types(state);
    }

    fn shorten_config(config: &mut Value) {
        if config.get("instance_fleet_type").as_str() == Some(TASK) {
            config.take("instance_fleet_type");
        }
    }
}
