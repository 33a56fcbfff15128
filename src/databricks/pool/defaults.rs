//! The values that a new pool gets for what its config leaves out.
//!
//! Only a replacement can change them, so a pool that has other values keeps those. That holds
//! too if a config drops one, as `ignore_changes` makes an unwritten value look written.

use serde::{Deserialize, Serialize};

use super::spec::Pool;
use crate::databricks::tree::{parent_mut, take_at};
use crate::engine::{Note, Op, PlanDraft, Result};
use crate::model::{Node, Value, from_value, to_value};

pub const ELASTIC_DISK: &str = "enable_elastic_disk";

pub fn all() -> [(&'static str, Value); 4] {
    [
        (ELASTIC_DISK, true.into()),
        ("aws_attributes.availability", "SPOT".into()),
        ("aws_attributes.spot_bid_price_percent", 100.into()),
        ("azure_attributes.availability", "ON_DEMAND_AZURE".into()),
    ]
}

/// The pool was created with no zone, so the one that it has is nobody's choice.
#[derive(Serialize, Deserialize)]
struct AnyZone {}

impl Note for AnyZone {
    const KEY: &'static str = "any_zone";
}

pub const AWS_ZONE: &str = "aws_attributes.zone_id";
const ZONES: [&str; 2] = [AWS_ZONE, "gcp_attributes.zone_id"];

pub fn is_auto(zone: &Node) -> bool {
    zone.as_str()
        .is_some_and(|zone| zone.eq_ignore_ascii_case("auto"))
}

fn pinned_zone(pool: &Node) -> Option<&'static str> {
    let mut zones = ZONES.into_iter();
    zones.find(|zone| pool.at(zone).is_set() && !is_auto(&pool.at(zone)))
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
    if pinned_zone(&Node::of::<Pool>(&pool)).is_none() {
        op.remember(&AnyZone {});
    }
    fill(&mut pool);
    Ok(from_value(&pool)?)
}

pub fn modify_plan(plan: &mut PlanDraft) {
    if plan.is_create() {
        for (field, default) in all() {
            plan.plan_value(field, default);
        }
        return;
    }
    let is_any_zone = matches!(plan.notes.get::<AnyZone>(), Ok(Some(_)));
    let zone = pinned_zone(&plan.live).filter(|_| !is_any_zone);
    let unusual = all().into_iter().filter_map(|(field, default)| {
        let live = plan.live.at(field);
        (live.is_set() && *live.value != default).then_some(field)
    });
    for field in unusual.chain(zone).collect::<Vec<_>>() {
        // The diff shows what state has.
        if plan.config.at(field).is_unset() && plan.prior.at(field).is_unset() {
            plan.name_as_lost(field);
        }
    }
}

pub fn leave_out(config: &mut Value) {
    for (field, default) in all() {
        if *Node::of::<Pool>(config).at(field).value == default {
            take_at(config, field);
        }
    }
}
