//! Reads a pool so that only a written value can replace it.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::spec::Pool;
use super::{defaults, request, rules};
use crate::databricks::CLOUD_BLOCKS;
use crate::engine::{Live, Op, Result};
use crate::model::json::{Case, from_api, unknown_members};
use crate::model::{Block, Cost, Node, Value, from_value, to_value};

const GCP_DEFAULT_CAPACITY: i64 = 1000;

/// Settings that no edit can change. One that moves while nobody writes it is the service's doing.
/// Those that the service always picks are left out: state shows them, and they cannot drift.
static FIXED: LazyLock<Vec<String>> = LazyLock::new(|| {
    let schema = Block::of::<Pool>();
    let groups = [&CLOUD_BLOCKS[..], &["disk_spec"]].concat();
    let whole = schema
        .fields
        .iter()
        .map(|field| (field.name.to_string(), field));
    let whole = whole.filter(|(name, _)| !groups.contains(&name.as_str()));
    let fields = whole.chain(groups.iter().flat_map(|group| schema.fields_in(group)));
    let fixed = fields.filter(|(_, field)| {
        field.cost(Cost::Replace) == Cost::Replace
            && !field.is_filled_in()
            && field.rule.alias_of.is_none()
    });
    fixed.map(|(path, _)| path).collect()
});

/// `prior` is `None` for an import.
pub fn live(op: &Op, reply: &Json, prior: Option<&Pool>) -> Result<Live<Pool>> {
    let mut pool: Pool = from_api(reply, Case::Snake)?;
    pool.instance_pool_id = pool.id.clone();
    let effective = effective(&pool, prior)?;
    // A reply may lack its cloud's block, so a pool on neither other cloud counts as GCP's.
    if pool.aws_attributes.is_none() && pool.azure_attributes.is_none() {
        pool = without_default_capacity(pool);
    }
    let mut unwatched = rules::idle_bids(&Node::of::<Pool>(&effective));
    let mut unsaid = Vec::new();
    if prior.is_none() || op.is_unread_takeover() {
        unsaid = blocks_of_defaults(&effective, prior.is_none());
    } else if let Some(prior) = prior {
        unwatched.extend(unwritten(prior)?);
    }
    let live =
        Live::new(pool)
            .effective(from_value(&effective)?)
            .unserved(unknown_members::<Pool>(
                &request::settings_in(reply),
                Case::Snake,
            ));
    let live = unwatched.into_iter().fold(live, Live::ignoring_drift);
    Ok(unsaid.into_iter().fold(live, Live::leaving_out))
}

pub fn without_default_capacity(mut pool: Pool) -> Pool {
    pool.max_capacity
        .take_if(|capacity| *capacity == GCP_DEFAULT_CAPACITY);
    pool
}

/// The pool with the defaults that its reply leaves out.
pub fn effective(pool: &Pool, prior: Option<&Pool>) -> Result<Value> {
    let mut pool = pool.clone();
    if prior.is_some_and(|prior| prior.aws_attributes.is_some()) {
        pool.aws_attributes.get_or_insert_default();
    }
    if prior.is_some_and(|prior| prior.azure_attributes.is_some()) {
        pool.azure_attributes.get_or_insert_default();
    }
    let mut effective = to_value(&pool)?;
    defaults::fill(&mut effective);
    // That default is ours, and not the service's.
    effective.set(defaults::ELASTIC_DISK, pool.enable_elastic_disk);
    Ok(effective)
}

fn unwritten(prior: &Pool) -> Result<Vec<&'static str>> {
    let mut prior = prior.clone();
    if let Some(gcp) = &mut prior.gcp_attributes {
        gcp.gcp_availability = gcp.gcp_availability.take().or(gcp.availability.take());
    }
    let prior = to_value(&prior)?;
    let is_unwritten = |field: &&str| {
        let value = Node::of::<Pool>(&prior).at(field).value;
        value.is_empty() || value.as_str() == Some("") || value.as_f64() == Some(0.0)
    };
    Ok(FIXED
        .iter()
        .map(String::as_str)
        .filter(is_unwritten)
        .collect())
}

/// The cloud blocks that a pool would have even if its config had none. Any zone may be
/// the service's pick, but config generated from an import needs it to rebuild the pool.
fn blocks_of_defaults(pool: &Value, is_import: bool) -> Vec<&'static str> {
    let mut rest = Block::of::<Pool>().without(pool, |field, value| {
        (field.name == "zone_id" && !is_import) || field.implied() == field.unless_blank(value)
    });
    defaults::leave_out(&mut rest);
    let mut blocks = CLOUD_BLOCKS.to_vec();
    blocks.retain(|block| rest.get(block).first().is_empty());
    blocks
}
