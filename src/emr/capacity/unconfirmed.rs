//! Properties that an update has sent and state may lack.
//!
//! A read takes a mask for the secret in state. After an update that did not finish, it may as well
//! hide the one that was sent. So the mask goes into state, and any value is then a change.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::app_settings::{AppSettings, Property};
use crate::engine::{ErrorKind, Note, Op, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unconfirmed(BTreeSet<Property>);

impl Note for Unconfirmed {
    const KEY: &'static str = "unconfirmed_properties";
}

impl Unconfirmed {
    pub fn recall(op: &Op) -> Result<Self> {
        Ok(op.recall()?.unwrap_or_default())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the properties to which `wanted` gives a new value.
    pub fn add(&mut self, known: &AppSettings, wanted: &AppSettings) {
        let edited = wanted.only(|property, value| known.get(property) != Some(value));
        self.0.extend(edited.properties().cloned());
    }

    pub fn among(mut self, settings: &AppSettings) -> Self {
        self.0.retain(|property| settings.has(property));
        self
    }

    /// The part of `known` that may stand in for masks.
    pub fn trusted(&self, known: &AppSettings) -> AppSettings {
        known.only(|property, _| !self.0.contains(property))
    }

    /// Notes these properties, unless their request is refused. A finished update forgets them.
    pub async fn send<T>(&self, op: &Op, request: impl Future<Output = Result<T>>) -> Result<T> {
        let mut all = Self::recall(op)?;
        all.0.extend(self.0.iter().cloned());
        let sent = request.await;
        let may_have_landed = sent.as_ref().err().is_none_or(|error| {
            use ErrorKind::{Interrupted, TimedOut, Uncertain};
            matches!(error.kind, Uncertain | Interrupted | TimedOut)
        });
        if may_have_landed && !all.is_empty() {
            op.remember(&all);
        }
        sent
    }
}
