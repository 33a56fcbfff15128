use crate::model::Value;

/// The live object: what someone set, and what the service filled in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    pub set: Value,
    /// Null if the resource draws no such line.
    pub effective: Value,
}

impl Observed {
    pub fn new(set: Value) -> Self {
        Self {
            set,
            effective: Value::Null,
        }
    }

    pub fn map(&self, change: impl Fn(&Value) -> Value) -> Self {
        Self {
            set: change(&self.set),
            effective: change(&self.effective),
        }
    }

    pub(super) fn seen(&self) -> Seen<'_> {
        Seen {
            set: &self.set,
            effective: &self.effective,
        }
    }
}

/// One place in both trees of an [`Observed`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Seen<'a> {
    pub set: &'a Value,
    pub effective: &'a Value,
}

impl<'a> Seen<'a> {
    pub const NOTHING: Seen<'static> = Seen {
        set: Value::NULL,
        effective: Value::NULL,
    };

    pub fn only(set: &'a Value) -> Self {
        Self {
            set,
            effective: Value::NULL,
        }
    }

    pub fn get(self, name: &str) -> Self {
        Self {
            set: self.set.get(name),
            effective: self.effective.get(name),
        }
    }

    pub fn first(self) -> Self {
        Self {
            set: self.set.first(),
            effective: self.effective.first(),
        }
    }

    pub fn value(self) -> &'a Value {
        self.set.or(self.effective)
    }
}
