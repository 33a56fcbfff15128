//! The values that a new pool gets for what its config leaves out.
//!
//! Only a replacement can change them, so a pool that has other values keeps those, unless the
//! config wrote one and now removes it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::spec::Pool;
use crate::databricks::tree::{parent_mut, take_at};
use crate::engine::{Note, Op, Result, Review};
use crate::model::json::{from_value, to_value};
use crate::model::{Cost, Node, Value};

pub const ELASTIC_DISK: &str = "enable_elastic_disk";

pub fn all() -> [(&'static str, Value); 4] {
    [
        (ELASTIC_DISK, true.into()),
        ("aws_attributes.availability", "SPOT".into()),
        ("aws_attributes.spot_bid_price_percent", 100.into()),
        ("azure_attributes.availability", "ON_DEMAND_AZURE".into()),
    ]
}

/// The fields to which the last applied config gave another value. State cannot tell: it holds
/// the live value either way.
#[derive(Default, Serialize, Deserialize)]
struct Overridden(BTreeSet<String>);

impl Note for Overridden {
    const KEY: &'static str = "overridden";
}

impl Overridden {
    fn by(config: &Node) -> Self {
        let fields = all().into_iter().filter(|(field, default)| {
            let written = config.at(field);
            written.is_set() && written.value != default
        });
        Self(fields.map(|(field, _)| field.to_owned()).collect())
    }
}

/// Fills in the defaults of the blocks that are there.
pub fn fill(pool: &mut Value) {
    for (field, default) in all() {
        if let Some((object, name)) = parent_mut(pool, field)
            && object.get(name).is_null()
        {
            object.set(name, default);
        }
    }
}

/// What a create sends for this config.
pub fn for_create(op: &Op, config: &Pool) -> Result<Pool> {
    let mut pool = to_value(config)?;
    op.remember(&Overridden::by(&Node::of::<Pool>(&pool)));
    fill(&mut pool);
    Ok(from_value(&pool)?)
}

pub fn review(plan: &mut Review) {
    let Overridden(earlier) = plan.notes.get().ok().flatten().unwrap_or_default();
    for (field, default) in all() {
        let live = plan.live.at(field);
        let is_removed = earlier.contains(field) && plan.config.at(field).is_unset();
        let resets = is_removed && live.is_set() && *live.value != default;
        if resets {
            plan.changes.add(field, Cost::Replace);
        }
        if resets || plan.is_create() {
            plan.foresee(field, default);
        }
    }
    plan.notes.set(&Overridden::by(&plan.config));
}

pub fn trim(config: &mut Value) {
    for (field, default) in all() {
        if *Node::of::<Pool>(config).at(field).value == default {
            take_at(config, field);
        }
    }
}
