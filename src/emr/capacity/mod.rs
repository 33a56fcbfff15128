//! An instance fleet, whichever resource manages it: its instance types, volumes and strategies,
//! how it is read and changed, and when a change has finished.

pub mod change;
pub mod checks;
pub mod default_volumes;
pub mod ebs_optimized;
pub mod instance_type;
mod kept_resize;
pub mod kept_type;
pub mod progress;
pub mod reading;
pub mod role;
pub mod spec;
pub mod strategy;
pub mod volumes;
