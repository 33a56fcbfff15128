use super::paths::{CORE_FLEET, MASTER_FLEET};
use super::spec::{AutoTermination, Cluster, group_ids};
use super::{checks, modify_plan, steps, unreadable};
use crate::emr::capacity::volumes;
use crate::engine::{Notes, Spec};
use crate::model::{Diagnostics, Node, Value};

/// What no read can tell. The rest of official state may hold masks and other people's steps.
const TAKEN_OVER: [&str; 7] = [
    "id",
    "region",
    "additional_info",
    "configurations",
    "kerberos_attributes",
    "tags",
    "tags_all",
];

impl Spec for Cluster {
    fn validate(config: &Node, diagnostics: &mut Diagnostics) {
        checks::cluster(config, diagnostics);
    }

    fn validate_destroy(state: &Node, diagnostics: &mut Diagnostics) {
        modify_plan::warn_of_protection(state, "destroy", diagnostics);
    }

    fn canonicalize(cluster: &mut Value) {
        for name in [MASTER_FLEET, CORE_FLEET] {
            let types = block(cluster, name).and_then(|it| it.get_mut("instance_type_configs"));
            for instance_type in types.into_iter().flat_map(Value::items_mut) {
                volumes::canonicalize(instance_type);
            }
        }
        // The planner takes an empty block for none.
        if let Some(policy) = block(cluster, "auto_termination_policy")
            && policy.get("idle_timeout").is_null()
        {
            policy.set("idle_timeout", AutoTermination::DEFAULT_SECONDS);
        }
        if let Some(network) = block(cluster, "ec2_attributes") {
            for name in [
                "additional_master_security_groups",
                "additional_slave_security_groups",
            ] {
                let list = network.get(name).as_str();
                if list.is_some_and(|list| group_ids(list).is_empty()) {
                    network.take(name);
                }
            }
        }
    }

    fn from_official_state(state: &mut Value) {
        let mut kept = Value::object();
        for name in TAKEN_OVER {
            kept.set(name, state.take(name));
        }
        *state = kept;
    }

    fn note_adoption(written: &Node, state: &Node, notes: &mut Notes) {
        steps::note_adoption(written, notes);
        unreadable::note_adoption(written, state, notes);
    }
}

fn block<'a>(cluster: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    cluster.get_mut(name)?.items_mut().first_mut()
}
