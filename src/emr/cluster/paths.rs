//! The fields that several rules name.

use crate::emr::capacity::spec::TARGETS;
use crate::model::Node;

pub const KEEP_ALIVE: &str = "keep_job_flow_alive_when_no_steps";
pub const MASTER_GROUP: &str = "master_instance_group";
pub const CORE_GROUP: &str = "core_instance_group";
pub const MASTER_FLEET: &str = "master_instance_fleet";
pub const CORE_FLEET: &str = "core_instance_fleet";

/// The fields that say how many core nodes there are.
pub const CORE_SIZES: [&str; 3] = [
    "core_instance_group.instance_count",
    "core_instance_fleet.target_on_demand_capacity",
    "core_instance_fleet.target_spot_capacity",
];

/// Each has a write-only form, `NAME_wo`, and that has a version, `NAME_wo_version`.
pub const PASSWORDS: [&str; 3] = [
    "kdc_admin_password",
    "cross_realm_trust_principal_password",
    "ad_domain_join_password",
];

pub fn has_three_masters(cluster: &Node) -> bool {
    let targets = TARGETS.map(|target| cluster.at(MASTER_FLEET).at(target));
    let count = cluster.at(MASTER_GROUP).at("instance_count");
    targets
        .iter()
        .chain([&count])
        .any(|size| size.as_i64() == Some(3))
}
