//! The difference between two value trees, so that private data need not repeat state.

use std::collections::BTreeMap;

use ecow::EcoString;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::model::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Patch {
    #[default]
    Same,
    Is(Json),
    Entries(BTreeMap<EcoString, Patch>),
    Items(Vec<Patch>),
}

impl Patch {
    pub fn between(base: &Value, target: &Value) -> Self {
        match (base, target) {
            _ if base == target => Self::Same,
            (Value::Map(before), Value::Map(after)) => {
                let added = after.keys().filter(|key| before.get(key).is_none());
                let keys = before.keys().chain(added);
                let differing = keys.filter(|key| base.get(key) != target.get(key));
                let patches = differing
                    .map(|key| (key.clone(), Self::between(base.get(key), target.get(key))));
                Self::Entries(patches.collect())
            }
            (Value::List(before), Value::List(after)) if before.len() == after.len() => {
                Self::Items(
                    before
                        .iter()
                        .zip(after)
                        .map(|(base, target)| Self::between(base, target))
                        .collect(),
                )
            }
            _ => Self::Is(target.into()),
        }
    }

    /// `None` if `base` is not what the patch was made from.
    pub fn applied_to(&self, base: &Value) -> Option<Value> {
        match (self, base) {
            (Self::Same, _) => Some(base.clone()),
            (Self::Is(json), _) => Some(json.into()),
            (Self::Entries(patches), Value::Map(_)) => {
                let mut target = base.clone();
                for (key, patch) in patches {
                    target.set(key, patch.applied_to(base.get(key))?);
                }
                Some(target)
            }
            (Self::Items(patches), Value::List(items)) if patches.len() == items.len() => {
                let items = patches
                    .iter()
                    .zip(items)
                    .map(|(patch, item)| patch.applied_to(item));
                items.collect::<Option<_>>().map(Value::List)
            }
            _ => None,
        }
    }
}
