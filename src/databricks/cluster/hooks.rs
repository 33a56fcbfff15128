use super::spec::{Cluster, DEFAULT_AUTOTERMINATION};
use super::{checks, costs, official_state, pooled};
use crate::engine::Spec;
use crate::model::{Diagnostics, Node, Value};

impl Spec for Cluster {
    fn validate(config: &Node, diagnostics: &mut Diagnostics) {
        checks::cluster(config, diagnostics);
        pooled::warn_of_unsent(config, diagnostics);
    }

    fn canonicalize(cluster: &mut Value) {
        costs::canonicalize(cluster);
    }

    fn from_official_state(state: &mut Value) {
        official_state::drop_filled_in(state);
        state.set("cluster_id", state.get("id").clone());
    }

    fn shorten_config(config: &mut Value) {
        pooled::strip(config);
        let defaults = [
            ("driver_node_type_id", config.get("node_type_id").clone()),
            (
                "driver_instance_pool_id",
                config.get("instance_pool_id").clone(),
            ),
            ("autotermination_minutes", DEFAULT_AUTOTERMINATION.into()),
            ("enable_local_disk_encryption", false.into()),
        ];
        for (field, default) in defaults {
            if *config.get(field) == default {
                config.take(field);
            }
        }
    }
}
