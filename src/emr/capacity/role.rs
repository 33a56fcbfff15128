//! The values of `instance_fleet_type`.

pub const MASTER: &str = "MASTER";
pub const CORE: &str = "CORE";
pub const TASK: &str = "TASK";
pub const FLEET_TYPES: &[&str] = &[MASTER, CORE, TASK];
