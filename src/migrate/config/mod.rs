//! A configuration as it is written: files, their blocks, and the tree of local modules.

mod folders;
mod generated;
mod installed;
mod json;
mod module;
mod references;
mod source;
mod syntax;
mod tree;

pub use installed::Installed;
pub use module::{Call, Declaration, Module, OURS, ProviderRef, Requirement, passed_providers};
pub use references::{Reference, references, references_in};
pub use source::{Lock, Source, Spot, parse};
pub use syntax::{Placed, Written, item_name, span};
pub use tree::{Dialect, Tree};
