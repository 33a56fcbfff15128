//! Values, schemas and diagnostics: the vocabulary that every other layer shares.

mod derive;
mod describe;
mod diagnostic;
pub mod json;
mod node;
mod number;
mod path;
mod rule;
mod schema;
mod secret;
mod value;

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use node::Node;
pub use number::Number;
pub use path::{Path, Step};
pub use rule::{Check, Cost, Limits, Origin, Rule, Same, Unset, rule};
pub use schema::{Block, Field, Nested, Nesting, Shape, Type};
pub use secret::{Secret, mask_from_now_on, redact, redact_except};
pub use value::Value;
