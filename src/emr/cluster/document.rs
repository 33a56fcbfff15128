//! JSON that users write in a string. The aws provider takes its keys in any letter case, and drops
//! nulls and unknown keys, so bodies have all three.

use serde_json::Value as Json;

use crate::model::{Diagnostics, Node};

/// The member whose keys are the user's own.
const FREE_KEYS: &str = "Properties";

pub struct Document {
    /// With the API's spelling of each key.
    pub json: Json,
    unknown_keys: Vec<String>,
}

impl Document {
    /// `keys` are all that the API takes, at any depth. An error quotes nothing of the text.
    pub fn parse(text: &str, keys: &[&str]) -> Result<Self, String> {
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| format!("It is not JSON: {cause}."))?;
        let mut unknown_keys = Vec::new();
        Ok(Self {
            json: respelled(json, keys, &mut unknown_keys),
            unknown_keys,
        })
    }

    pub fn warn_of_unknown_keys(&self, node: &Node, diagnostics: &mut Diagnostics) {
        if !self.unknown_keys.is_empty() {
            let detail = format!(
                "EMR has no use for these keys, so they are not sent: {}. Check their spelling.",
                self.unknown_keys.join(", ")
            );
            diagnostics.warn_at(node, detail);
        }
    }
}

fn respelled(json: Json, keys: &[&str], unknown: &mut Vec<String>) -> Json {
    match json {
        Json::Array(items) => items
            .into_iter()
            .map(|item| respelled(item, keys, unknown))
            .collect(),
        Json::Object(members) => {
            let mut known = serde_json::Map::new();
            for (written, member) in members.into_iter().filter(|(_, it)| !it.is_null()) {
                match keys.iter().find(|key| key.eq_ignore_ascii_case(&written)) {
                    Some(&FREE_KEYS) => drop(known.insert(FREE_KEYS.into(), member)),
                    Some(&key) => drop(known.insert(key.into(), respelled(member, keys, unknown))),
                    None => unknown.push(written),
                }
            }
            known.into()
        }
        scalar => scalar,
    }
}
