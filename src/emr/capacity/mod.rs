//! An instance fleet, whichever resource manages it: its instance types, volumes and strategies,
//! how it is read and changed, and when a change has finished.

pub mod app_settings;
pub mod change;
pub mod checks;
pub mod default_volumes;
pub mod ebs_optimized;
pub mod handle;
pub mod instance_type;
mod kept_resize;
pub mod kept_type;
pub mod place;
pub mod progress;
pub mod reading;
pub mod role;
pub mod spec;
pub mod strategy;
pub mod unconfirmed;
pub mod volumes;

pub const RESTART_EFFECT: &str = "EMR restarts the affected applications node by node, which can fail running jobs, \
    and overwrites any edits made by hand to their configuration files.";
