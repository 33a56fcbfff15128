//! The values of `data_security_mode`, which has two names for most modes.

pub const NONE: &str = "NONE";
pub const AUTO: &str = "DATA_SECURITY_MODE_AUTO";
const DEDICATED: &str = "DATA_SECURITY_MODE_DEDICATED";
const STANDARD: &str = "DATA_SECURITY_MODE_STANDARD";
pub const SINGLE_USER: &str = "SINGLE_USER";
const USER_ISOLATION: &str = "USER_ISOLATION";

pub const KNOWN: &[&str] = &[
    AUTO,
    DEDICATED,
    STANDARD,
    SINGLE_USER,
    USER_ISOLATION,
    NONE,
    "LEGACY_PASSTHROUGH",
    "LEGACY_SINGLE_USER",
    "LEGACY_SINGLE_USER_STANDARD",
    "LEGACY_TABLE_ACL",
];

pub fn older_name(mode: &str) -> &str {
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
