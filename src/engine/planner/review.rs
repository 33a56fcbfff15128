use super::Changes;
use crate::model::{Node, Problems, Value};

/// A plan, open for the resource to adjust. The trees are in canonical form.
#[derive(Debug)]
pub struct Review<'a> {
    /// With defaults, after `ignore_changes`.
    pub config: Node<'a>,
    /// This and the two below are null for a create.
    pub prior: Node<'a>,
    pub live: Node<'a>,
    pub effective: Node<'a>,
    /// Whether this is the first plan since an import or a takeover.
    pub adopted: bool,
    pub changes: Changes,
    pub problems: Problems,
    pub(super) foreseen: Vec<(String, Value)>,
}

impl Review<'_> {
    pub fn is_create(&self) -> bool {
        self.prior.value.is_null()
    }

    /// Plans a value for the filled-in attribute at `a.b.c`, where the config leaves it out.
    pub fn foresee(&mut self, dotted: &str, value: impl Into<Value>) {
        self.foreseen.push((dotted.to_owned(), value.into()));
    }

    /// Plans the filled-in attribute at `a.b.c` as "known after apply".
    pub fn recompute(&mut self, dotted: &str) {
        self.foresee(dotted, Value::Unknown);
    }
}
