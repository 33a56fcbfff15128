//! `ebs_optimized` across an import. A read hides it where state lacks it, but generated config needs
//! it. So an import brings it, and a config that lacks it leaves it as it is.

use super::instance_type::InstanceType;
use super::reading::FleetStatus;
use super::spec::Fleet;
use crate::engine::{Changes, PlanDraft};
use crate::model::Cost;

const FIELD: &str = "instance_type_configs.ebs_configuration.ebs_optimized";

/// The fleet as an import stores it.
pub fn as_imported(reading: &FleetStatus) -> Fleet {
    let mut fleet = reading.spelled_like(&Fleet::default());
    let types = fleet.instance_type_configs.iter_mut();
    for (shown, live) in types.zip(&reading.fleet.instance_type_configs) {
        if live.ebs_optimized() == Some(true) {
            let ebs = shown.ebs_configuration.get_or_insert_default();
            ebs.ebs_optimized = Some(true);
        }
    }
    fleet
}

/// `block` is the path of the fleet's block with a dot after it, or nothing for a whole body.
pub fn modify_plan(plan: &mut PlanDraft, block: &str) {
    if !plan.follows_import() {
        return;
    }
    let types = plan
        .config
        .at(&format!("{block}instance_type_configs"))
        .items();
    let flags = types.map(|it| it.at("ebs_configuration.ebs_optimized"));
    for unwritten in flags.filter(|flag| flag.is_unset()) {
        let changes = plan.changes.iter_mut();
        for change in changes.filter(|change| change.path == unwritten.path) {
            change.cost = Cost::StateOnly;
        }
    }
}

/// The types in state, without the flags that only the import put there.
pub fn prior_types(block: &str, changes: &Changes, prior: &Fleet) -> Vec<InstanceType> {
    let (mut changes, field) = (changes.iter(), format!("{block}{FIELD}"));
    let only_leave_state = changes.any(|it| it.cost == Cost::StateOnly && it.path.is(&field));
    let mut types = prior.instance_type_configs.clone();
    let blocks = types.iter_mut().flat_map(|it| &mut it.ebs_configuration);
    for ebs in blocks.filter(|_| only_leave_state) {
        ebs.ebs_optimized = None;
    }
    types
}
