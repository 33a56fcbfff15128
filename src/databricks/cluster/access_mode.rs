//! `data_security_mode`, which has two names for most modes.

use crate::engine::Review;
use crate::model::Cost;

const AUTO: &str = "DATA_SECURITY_MODE_AUTO";
const DEDICATED: &str = "DATA_SECURITY_MODE_DEDICATED";
const STANDARD: &str = "DATA_SECURITY_MODE_STANDARD";
const SINGLE_USER: &str = "SINGLE_USER";
const USER_ISOLATION: &str = "USER_ISOLATION";

pub const KNOWN: &[&str] = &[
    AUTO,
    DEDICATED,
    STANDARD,
    SINGLE_USER,
    USER_ISOLATION,
    "NONE",
    "LEGACY_PASSTHROUGH",
    "LEGACY_SINGLE_USER",
    "LEGACY_SINGLE_USER_STANDARD",
    "LEGACY_TABLE_ACL",
];

fn older_name(mode: &str) -> &str {
    match mode {
        DEDICATED => SINGLE_USER,
        STANDARD => USER_ISOLATION,
        other => other,
    }
}

/// `AUTO` reads back as whichever mode Databricks picked.
pub fn covers(written: &str, live: &str) -> bool {
    let live = older_name(live);
    older_name(written) == live
        || (written == AUTO && [SINGLE_USER, USER_ISOLATION].contains(&live))
}

/// Going from a named mode to `AUTO` is a change, although `AUTO` covers that mode.
pub fn review(plan: &mut Review) {
    const FIELD: &str = "data_security_mode";
    let is_covered =
        |mode: Option<&str>| mode.is_some_and(|mode| mode != AUTO && covers(AUTO, mode));
    if !is_covered(plan.prior.at(FIELD).as_str()) || !is_covered(plan.live.at(FIELD).as_str()) {
        return;
    }
    plan.end_adoption();
    if plan.config.at(FIELD).as_str() == Some(AUTO) {
        plan.changes.add(FIELD, Cost::Restart);
        plan.take_on_trust(
            FIELD,
            "The cluster shows a mode that Databricks may have picked, so this one is recorded and not sent.",
        );
    }
}
