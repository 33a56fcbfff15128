//! Validation, planning and the lifecycle of any resource, for any cloud.
//!
//! A cloud implements [`Resource`] or [`DataSource`], and the plugin calls [`ResourceType`] or
//! [`DataSourceType`]. `planner` is the pure part in between, and `lifecycle` the part that waits.

mod access;
mod catalog;
mod data_source;
pub mod environment;
mod error;
mod lifecycle;
mod notes;
mod op;
mod planner;
mod resource;
mod setup;
mod timeouts;

pub use access::Access;
pub use catalog::{Catalog, Provider};
pub use data_source::{DataSource, DataSourceType};
pub use error::{Error, ErrorKind, Result};
pub use lifecycle::{Found, Object, Planned, ResourceType, SCHEMA_VERSION};
pub use notes::{Note, Notes};
pub use op::{Call, Op, Waiter, WriteOp};
pub use planner::{Change, Changes, Review, describes, validate};
pub use resource::{Attempt, Deleted, Listed, Live, Proposal, Recovered, Resource, Update};
pub use setup::{Configuration, Setup, Source};
pub use timeouts::{Timeouts, parse_duration};
