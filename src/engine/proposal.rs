use super::{Changes, Disruptions, Live, Result};
use crate::model::{Diagnostics, Node, Typed, Value};

/// A plan, for the resource to hold against the cloud. The trees are in
/// canonical form.
pub struct Proposal<'a> {
    /// With defaults, after `ignore_changes`. Any part may be unknown.
    pub config: Node<'a>,
    /// Null for a create.
    pub prior: Node<'a>,
    /// Empty for a create.
    pub changes: &'a Changes,
    pub disruptions: &'a mut Disruptions,
    pub diagnostics: &'a mut Diagnostics,
    pub(super) compare: &'a (dyn Fn(Live<Value>) -> Changes + Sync),
}

impl Proposal<'_> {
    pub fn is_create(&self) -> bool {
        self.prior.value.is_null()
    }

    /// What it would take to give an object that exists this config, as after its import.
    pub fn changes_to<T: Typed>(&self, live: Live<T>) -> Result<Changes> {
        Ok((self.compare)(live.into_values()?))
    }
}
