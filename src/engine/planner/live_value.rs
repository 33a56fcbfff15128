use crate::model::Value;

/// The live object: what someone set, and what the service filled in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveValue {
    pub configured: Value,
    /// Null if the resource draws no such line.
    pub effective: Value,
}

impl LiveValue {
    pub fn new(configured: Value) -> Self {
        Self {
            configured,
            effective: Value::Null,
        }
    }

    pub fn map(&self, change: impl Fn(&Value) -> Value) -> Self {
        Self {
            configured: change(&self.configured),
            effective: change(&self.effective),
        }
    }

    pub(super) fn by_ref(&self) -> LiveRef<'_> {
        LiveRef {
            configured: &self.configured,
            effective: &self.effective,
        }
    }
}

/// One place in both trees of an [`LiveValue`].
#[derive(Clone, Copy, Debug)]
pub(super) struct LiveRef<'a> {
    pub configured: &'a Value,
    pub effective: &'a Value,
}

impl<'a> LiveRef<'a> {
    pub const NOTHING: LiveRef<'static> = LiveRef {
        configured: Value::NULL,
        effective: Value::NULL,
    };

    pub fn only(configured: &'a Value) -> Self {
        Self {
            configured,
            effective: Value::NULL,
        }
    }

    pub fn get(self, name: &str) -> Self {
        Self {
            configured: self.configured.get(name),
            effective: self.effective.get(name),
        }
    }

    pub fn first(self) -> Self {
        Self {
            configured: self.configured.first(),
            effective: self.effective.first(),
        }
    }

    pub fn value(self) -> &'a Value {
        self.configured.or(self.effective)
    }
}
