//! A resource's private data. It is plain text in state and plan files, so it holds no secret.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_json::value::{RawValue, to_raw_value};

use super::patch::Patch;
use crate::engine::planner::{LiveValue, Provenance, copy_fields, resolve_aliases};
use crate::engine::{Attempt, Error, Notes, Result};
use crate::model::{Block, Field, Origin, Value};

const KEY: &str = "sparkfleet";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PrivateData {
    #[serde(rename = "source")]
    pub provenance: Provenance,
    /// A create whose outcome is unknown. State then has no `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<Attempt>,
    /// The live settings as a patch on state, and the effective values as a patch on those. It is
    /// most of the data and a refresh does not need it, so it stays text until it is used.
    #[serde(skip_serializing_if = "Option::is_none")]
    live: Option<Box<RawValue>>,
    /// In a plan: the config as a patch on the planned state. Apply's own copy of the config is
    /// the one from before `ignore_changes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<Patch>,
    /// The names of the live settings that the schema cannot say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unserved: Vec<String>,
    #[serde(skip_serializing_if = "Notes::is_empty")]
    pub notes: Notes,
}

#[derive(Serialize, Deserialize)]
struct Envelope<Ours> {
    sparkfleet: Ours,
}

impl PrivateData {
    pub fn new(provenance: Provenance) -> Self {
        Self {
            provenance,
            ..Self::default()
        }
    }

    pub fn pending(attempt: Attempt) -> Self {
        Self {
            pending: Some(attempt),
            ..Self::default()
        }
    }

    /// Data without our key is another provider's. Ours must open, or an edit could pass for a takeover.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        match serde_json::from_slice::<Envelope<Self>>(bytes) {
            Ok(envelope) => Ok(envelope.sparkfleet),
            Err(cause) if has_our_key(bytes) => {
                Err(Error::unreadable_private_data(&cause.to_string()))
            }
            Err(_) => Ok(Self::new(Provenance::UnreadTakeover)),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(&Envelope { sparkfleet: self }).unwrap_or_default()
    }

    /// What still holds after a failed apply, which may have outdated the live view.
    pub fn without_views(&self) -> Self {
        Self {
            live: None,
            config: None,
            ..self.clone()
        }
    }

    /// Whether this comes with a config. At a delete, that makes it one half of a replacement.
    pub fn is_of_a_plan(&self) -> bool {
        self.config.is_some()
    }

    pub fn with_live(self, block: &Block, state: &Value, live: &LiveValue) -> Self {
        let live = live.map(|tree| public(block, tree));
        let patches = (
            Patch::between(&public(block, state), &live.configured),
            Patch::between(&live.configured, &live.effective),
        );
        Self {
            live: to_raw_value(&patches).ok(),
            ..self
        }
    }

    /// The live object when `state` was written. State stands in for what the cloud does not show.
    /// `None` if it does not open, and a plan then reads the object again.
    pub fn live(&self, block: &Block, state: &Value) -> Option<LiveValue> {
        let (configured, effective): (Patch, Patch) =
            serde_json::from_str(self.live.as_ref()?.get()).ok()?;
        let configured = configured.applied_to(&public(block, state))?;
        let effective = effective.applied_to(&configured)?;
        Some(with_unreadables(
            block,
            state,
            LiveValue {
                configured,
                effective,
            },
        ))
    }

    pub fn with_config(self, block: &Block, planned: &Value, config: &Value) -> Self {
        Self {
            config: Some(Patch::between(
                &public(block, planned),
                &public(block, config),
            )),
            ..self
        }
    }

    /// The config that `planned` was made from. `raw` supplies the write-only values.
    pub fn config(&self, block: &Block, planned: &Value, raw: &Value) -> Option<Value> {
        let mut config = self.config.as_ref()?.applied_to(&public(block, planned))?;
        copy_fields(block, &mut config, planned, Field::is_secret);
        copy_fields(block, &mut config, raw, |field| {
            field.rule.origin == Origin::WriteOnly
        });
        Some(config)
    }
}

fn has_our_key(bytes: &[u8]) -> bool {
    match serde_json::from_slice::<Json>(bytes) {
        Ok(all) => all.get(KEY).is_some(),
        Err(_) => String::from_utf8_lossy(bytes).contains(KEY),
    }
}

/// What [`PrivateData::live`] would give if `live` were stored beside `state`.
pub fn as_remembered(block: &Block, state: &Value, live: &LiveValue) -> LiveValue {
    with_unreadables(block, state, live.map(|tree| public(block, tree)))
}

fn with_unreadables(block: &Block, state: &Value, mut live: LiveValue) -> LiveValue {
    copy_fields(block, &mut live.configured, state, |field| {
        field.rule.origin == Origin::Unreadable
    });
    live
}

/// Aliases are resolved, or a patch would repeat each aliased value under its other name.
fn public(block: &Block, object: &Value) -> Value {
    let mut public = block.without(object, |field, _| field.is_secret());
    block.each_object(&mut public, &mut resolve_aliases);
    public
}
