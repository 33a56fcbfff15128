use crate::model::{Block, Mismatch, Typed, Value, to_value};

/// An object as the cloud holds it.
#[derive(Debug)]
pub struct Live<T> {
    pub(super) configured: T,
    pub(super) effective: Option<T>,
    pub(super) drift_ignored: Vec<&'static str>,
    pub(super) unserved: Vec<String>,
    pub(super) remark: String,
    pub(super) left_out: Vec<&'static str>,
}

impl<T> Live<T> {
    /// `configured` holds the computed values and the settings. A setting here that the config lacks is
    /// drift, unless its rule says otherwise.
    pub fn new(configured: T) -> Self {
        Self {
            configured,
            effective: None,
            drift_ignored: Vec::new(),
            unserved: Vec::new(),
            remark: String::new(),
            left_out: Vec::new(),
        }
    }

    /// Adds what the service filled in by itself, map entries included. A config may write such a
    /// value or leave it out, and neither is a change. It may repeat `configured`, or hold only the extras.
    pub fn effective(self, effective: T) -> Self {
        Self {
            effective: Some(effective),
            ..self
        }
    }

    /// Names the object's settings that the schema cannot say. An import and the plan of a
    /// replacement warn of them.
    pub fn unserved(self, unserved: Vec<String>) -> Self {
        Self { unserved, ..self }
    }

    /// Leaves the field at `a.b.c` out of state. For the first read of an import or a takeover, where
    /// the field says nothing that a config would write.
    pub fn leaving_out(mut self, dotted: &'static str) -> Self {
        self.left_out.push(dotted);
        self
    }

    /// What to add to the error if the object does not show a change that was sent.
    pub fn if_unchanged(self, remark: String) -> Self {
        Self { remark, ..self }
    }

    /// Keeps the prior state of the field at `a.b.c`, whatever the cloud holds. Only an edit of
    /// the config is then a change, and it is still judged against the live value.
    pub fn ignoring_drift(mut self, dotted: &'static str) -> Self {
        self.drift_ignored.push(dotted);
        self
    }
}

impl<T: Typed> Live<T> {
    pub(super) fn into_values(self) -> Result<Live<Value>, Mismatch> {
        let schema = Block::of::<T>();
        for dotted in self.drift_ignored.iter().chain(&self.left_out) {
            schema.assert_has(dotted);
        }
        Ok(Live {
            configured: to_value(&self.configured)?,
            effective: self.effective.as_ref().map(to_value).transpose()?,
            drift_ignored: self.drift_ignored,
            unserved: self.unserved,
            left_out: self.left_out,
            remark: self.remark,
        })
    }
}
