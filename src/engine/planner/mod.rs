//! The one planner: pure functions over a schema and value trees.
//!
//! A plan compares the config with the *live* object, not with state. State cannot stand in for
//! it, since it keeps the user's spellings and lacks the blocks that the user did not write.

mod added;
mod changes;
mod copy_fields;
mod diff;
mod disruption;
mod draft;
mod drift;
mod generate;
mod live_value;
mod losses;
mod meaning;
mod normalize;
mod pairing;
mod plan;
mod planned;
mod provenance;
mod reconcile;
mod shared;
#[cfg(test)]
mod tests;
mod validate;

pub use added::take_added_entries;
pub use changes::{Change, Changes};
pub use copy_fields::copy_fields;
pub use diff::describes;
pub use disruption::{Disruption, Disruptions};
pub use draft::PlanDraft;
pub use drift::FixedSettings;
pub use generate::generated_config;
pub use live_value::LiveValue;
pub use normalize::{Model, resolve_aliases};
pub use plan::{Existing, Plan, plan};
pub use planned::{fill, planned_create};
pub use provenance::Provenance;
pub use reconcile::{ReconcileOptions, reconcile};
pub use shared::{claim_shared, disclaim_shared};
pub use validate::{examine, validate};
