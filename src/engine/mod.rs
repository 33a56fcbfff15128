//! Validation, planning and the lifecycle of any resource, for any cloud.
//!
//! A cloud implements [`Resource`], [`DataSource`] or [`Action`], and the plugin calls
//! [`DynResource`], [`DataSourceType`] or [`DynAction`]. `planner` is the pure part in between, and
//! `lifecycle` the part that waits.

mod access;
mod action;
mod catalog;
mod checkup;
mod data_source;
pub mod default_labels;
pub mod environment;
mod error;
mod inspection;
mod keyed_lock;
mod last_polls;
mod ledger;
mod lifecycle;
mod live;
mod notes;
mod op;
mod planner;
mod proposal;
mod resource;
pub mod run_state;
mod safeguards;
mod setup;
mod timeouts;
mod transcript;
mod wait;

pub use access::Access;
pub use action::{Action, ActionInfo, DynAction};
pub use catalog::{Catalog, Provider};
pub use checkup::{Checkup, Identity, MissingPermission, Setting};
pub use data_source::{DataSource, DataSourceType};
pub use error::{Error, ErrorKind, Result};
pub use inspection::Inspection;
pub use keyed_lock::{Held, KeyedLock};
pub use last_polls::LastPolls;
pub use ledger::{Attempt, Scope, journal};
pub use lifecycle::{DynResource, Examination, Examiner, Found, Object, Planned, SCHEMA_VERSION};
pub use live::Live;
pub use notes::{Note, Notes};
pub use op::{Call, Op, WriteOp};
pub use planner::{
    Change, Changes, Disruption, Disruptions, FixedSettings, PlanDraft, describes,
    take_added_entries, validate,
};
pub use proposal::Proposal;
pub use resource::{
    Candidate, Created, Deleted, Key, Listed, Lost, Namesakes, Resource, ResourceInfo, Spec, Update,
};
pub use run_state::{RunState, Stoppable};
pub use safeguards::{SafeguardSettings, Safeguards};
pub use setup::{Configuration, Setup, Source};
pub use timeouts::{Timeouts, parse_duration};
pub use transcript::{Heard, Transcript};
pub use wait::{Pace, Poll};
