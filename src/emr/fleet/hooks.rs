use super::{review, takeover};
use crate::emr::capacity::role::TASK;
use crate::emr::capacity::spec::Fleet;
use crate::emr::capacity::{checks, volumes};
use crate::engine::Spec;
use crate::model::{Node, Problems, Value};

impl Spec for Fleet {
    fn validate(config: &Node, problems: &mut Problems) {
        checks::fleet(config, problems);
    }

    fn validate_destroy(state: &Node, problems: &mut Problems) {
        review::destroy(state, problems);
    }

    fn canonicalize(fleet: &mut Value) {
        if let Some(types) = fleet.get_mut("instance_type_configs") {
            types.items_mut().iter_mut().for_each(volumes::canonicalize);
        }
    }

    fn take_over(state: &mut Value) {
        takeover::keep_ids_and_types(state);
    }

    fn shorten_config(config: &mut Value) {
        if config.get("instance_fleet_type").as_str() == Some(TASK) {
            config.take("instance_fleet_type");
        }
    }
}
