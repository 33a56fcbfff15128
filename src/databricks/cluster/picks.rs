//! What a workspace picks for a setting that has no fixed default.
//!
//! Other tools send such a value back, and a reply may have no `spec`. Then it looks like a
//! setting, unless we saw it appear while nothing had been sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::access_mode;
use super::api::Details;
use crate::databricks::tree::take_at;
use crate::engine::{Note, Op, Result};
use crate::model::{Node, Value};

pub const ZONE: &str = "aws_attributes.zone_id";
pub const PLACEMENT: [&str; 2] = [ZONE, "aws_attributes.first_on_demand"];

#[derive(Default, Serialize, Deserialize)]
struct Picks(BTreeMap<String, Json>);

impl Note for Picks {
    const KEY: &'static str = "picks";
}

/// Whether this is one of the documented defaults, which the fields' rules know, or no value.
pub fn is_usual(value: &Json) -> bool {
    value.is_null() || value == "auto" || value == "" || value == 0
}

/// Takes the workspace's picks out of `configured`.
pub fn subtract(op: &Op, details: &Details, configured: &mut Value, prior: &Node) -> Result<()> {
    let Picks(mut picks) = op.recall()?.unwrap_or_default();
    for field in PLACEMENT.into_iter().chain([access_mode::FIELD]) {
        let written = prior.at(field);
        if written.is_set() && written.as_str() != Some("") {
            continue;
        }
        let shown = field.split('.').fold(&details.0, |json, name| &json[name]);
        let was_left_out = match details.has_spec() {
            true => details.sent_at(field).is_null(),
            false => !op.is_refresh(),
        };
        if was_left_out {
            picks.insert(field.to_owned(), shown.clone());
        }
        // Each start may pick another zone.
        if picks.get(field) == Some(shown) || (field == ZONE && !details.has_spec()) {
            take_at(configured, field);
        }
    }
    picks.retain(|_, value| !is_usual(value));
    match picks.is_empty() {
        true => op.forget::<Picks>(),
        false => op.remember(&Picks(picks)),
    }
    Ok(())
}
