//! Opens stored state.

use serde_json::Value as Json;

use crate::engine::{Error, Resource, Result, Spec};
use crate::model::{Block, Field, Value, json};

/// Far above any official provider's version, so that anything lower is known to be theirs.
pub const SCHEMA_VERSION: i64 = 100;

pub fn open<R: Resource>(source_type: &str, version: i64, stored: &[u8]) -> Result<Value> {
    if ![R::INFO.name, R::INFO.official_name].contains(&source_type) {
        return Err(Error::failed(format!(
            "{} can take over the state of {}, but not that of {source_type}. Check the moved block.",
            R::INFO.name,
            R::INFO.official_name
        )));
    }
    if version > SCHEMA_VERSION {
        return Err(Error::failed(format!(
            "It has schema version {version}, from a newer release. Upgrade the provider."
        )));
    }
    let stored: Json = serde_json::from_slice(stored).map_err(|error| {
        Error::failed(format!(
            "It is not the JSON of Terraform 0.12 or later: {error}."
        ))
    })?;
    let block = Block::of::<R::Spec>();
    if version == SCHEMA_VERSION {
        return Ok(json::from_state(block, &stored)?);
    }
    let mut state = official(block, stored);
    R::Spec::from_official_state(&mut state);
    Ok(state)
}

/// A read follows, so an attribute whose type differs from ours can be dropped. So can the zero
/// values, which official providers store for "unset".
fn official(block: &Block, stored: Json) -> Value {
    let mut state = Value::object();
    let Json::Object(attributes) = stored else {
        return state;
    };
    for (name, attribute) in attributes {
        if let Ok(mut alone) =
            json::from_state(block, &Json::from_iter([(name.clone(), attribute)]))
        {
            state.set(&name, alone.take(&name));
        }
    }
    block.sorted(block.without(&state, Field::is_zero))
}
