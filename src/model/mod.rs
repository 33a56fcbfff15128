//! Values, schemas and diagnostics: the vocabulary that every other layer shares.

mod derive;
mod describe;
mod diagnostic;
mod entries;
pub mod json;
mod mismatch;
pub mod msgpack;
mod node;
mod number;
mod path;
mod rule;
mod schema;
mod secret;
mod typed;
mod value;

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use entries::{Entries, Name};
pub use mismatch::Mismatch;
pub use node::Node;
pub use number::Number;
pub use path::{Path, Step};
pub use rule::{Check, Cost, Limits, Origin, Rule, Same, Unset, rule};
pub use schema::{Block, Field, Nested, Nesting, Shape, Type};
pub use secret::{Secret, mask_from_now_on, redact, redact_except};
pub use typed::{Typed, from_value, project, to_value};
pub use value::Value;
