//! Differences between a cluster and its config that the official provider's plans hide.
//!
//! A takeover leaves each as it is: it is no change, and an edit repeats the cluster's value.
//! Writing the field ends that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::access_mode;
use super::api::Details;
use super::picks::{self, ZONE};
use super::pooled;
use super::spec::Cluster;
use crate::databricks::access_modes::NONE;
use crate::databricks::place;
use crate::databricks::tree::take_at;
use crate::engine::{Note, Op, PlanDraft, Result};
use crate::model::json::{Case, to_api};
use crate::model::{Block, Cost, Diagnostic, Node, Value};

/// The one key of `spark_conf` that is hidden, whichever side has it.
pub const DELTA_PREVIEW: &str = "spark.databricks.delta.preview.enabled";
pub const SPARK_CONF: &str = "spark_conf";
const DRIVER_POOL: &str = "driver_instance_pool_id";

/// State holds the cluster's value of each, whether or not a config writes it.
const ALWAYS_IN_STATE: [&str; 4] = [
    "driver_node_type_id",
    DRIVER_POOL,
    "enable_elastic_disk",
    "enable_local_disk_encryption",
];

/// Fields as `a.b`, and perhaps [`DELTA_PREVIEW`].
#[derive(Default, Serialize, Deserialize)]
struct Kept(BTreeSet<String>);

impl Note for Kept {
    const KEY: &'static str = "kept";
}

/// The hidden fields that were set when the takeover began, until a plan has chosen among them.
/// A takeover that plans empty never ends, so whatever is set later must count as drift.
#[derive(Default, Serialize, Deserialize)]
struct Keepable(BTreeSet<String>);

impl Note for Keepable {
    const KEY: &'static str = "keepable";
}

/// The access mode, and every field of the cloud blocks.
pub fn hidden_fields() -> impl Iterator<Item = &'static str> {
    let placement = pooled::placement().filter(|field| field.contains('.'));
    placement
        .chain(pooled::IDENTITY)
        .chain([access_mode::FIELD])
}

fn steps(kept: &str) -> Vec<&str> {
    match kept {
        DELTA_PREVIEW => vec![SPARK_CONF, DELTA_PREVIEW],
        field => field.split('.').collect(),
    }
}

fn value_in<'a>(cluster: &Node<'a>, kept: &str) -> &'a Value {
    match kept {
        DELTA_PREVIEW => cluster.at(SPARK_CONF).value.get(DELTA_PREVIEW),
        field => cluster.at(field).value,
    }
}

pub fn has_delta_preview(cluster: &Cluster) -> bool {
    let conf = cluster.spark_conf.as_ref();
    conf.is_some_and(|conf| conf.contains_key(DELTA_PREVIEW))
}

/// Makes a reading agree with state in what is kept, and gives the fields whose drift to ignore.
pub fn hide(
    op: &Op,
    details: &Details,
    [configured, effective]: [&mut Value; 2],
    prior: &Node,
) -> Result<Vec<&'static str>> {
    let Kept(mut kept) = op.recall()?.unwrap_or_default();
    if op.is_unread_takeover() && op.is_refresh() {
        let is_pooled = !details.text("instance_pool_id").is_empty();
        for field in picks::PLACEMENT {
            if !is_pooled && !picks::is_usual(details.sent_at(field)) {
                kept.insert(field.to_owned());
                take_at(configured, field);
            }
        }
        let unusual = Block::of::<Cluster>().without(configured, |field, value| {
            field.implied() == field.unless_blank(value)
        });
        let is_set = |field: &&str| !value_in(&Node::of::<Cluster>(&unusual), field).is_empty();
        kept.extend(ALWAYS_IN_STATE.into_iter().filter(is_set).map(String::from));
        let keepable = hidden_fields().chain([DELTA_PREVIEW]).filter(is_set);
        op.remember(&Keepable(keepable.map(String::from).collect()));
    } else if op.is_refresh() && !place::is_remembered(op)? {
        // State with no notes took `NONE` and no mode for the same, so it may hold the other one.
        let modes =
            [prior.value, &*configured].map(|cluster| cluster.get(access_mode::FIELD).as_str());
        if matches!(modes, [Some(NONE), None] | [None | Some(""), Some(NONE)]) {
            kept.insert(access_mode::FIELD.to_owned());
        }
    }
    if kept.contains(DELTA_PREVIEW) {
        for cluster in [configured, effective] {
            let mut conf = cluster.get(SPARK_CONF).or(&Value::object()).clone();
            conf.set(DELTA_PREVIEW, value_in(prior, DELTA_PREVIEW).clone());
            cluster.set(SPARK_CONF, conf);
        }
    }
    let ignored = hidden_fields()
        .filter(|field| kept.contains(*field))
        .collect();
    remember(op, kept);
    Ok(ignored)
}

fn remember(op: &Op, kept: BTreeSet<String>) {
    match kept.is_empty() {
        true => op.forget::<Kept>(),
        false => op.remember(&Kept(kept)),
    }
}

pub fn modify_plan(plan: &mut PlanDraft) {
    let Kept(mut kept) = plan.notes.get().ok().flatten().unwrap_or_default();
    let Keepable(mut keepable) = plan.notes.get().ok().flatten().unwrap_or_default();
    plan.notes.remove::<Keepable>();
    keepable.extend(kept.iter().cloned());

    let is_pooled = plan.config.at("instance_pool_id").is_set();
    let can_be_sent = |field: &str| match is_pooled {
        true => !pooled::is_placement(field) && !pooled::NODE_TYPES.contains(&field),
        false => field != DRIVER_POOL,
    };
    kept.retain(|field| can_be_sent(field) && stays(plan, field));
    if plan.follows_takeover() {
        let fields =
            hidden_fields().filter(|field| keepable.contains(*field) && can_be_sent(field));
        kept.extend(keep_unwritten(plan, fields).into_iter().map(String::from));
        if keepable.contains(DELTA_PREVIEW) || value_in(&plan.live, DELTA_PREVIEW).is_null() {
            kept.extend(keep_delta_preview(plan).map(String::from));
        }
    }
    match kept.is_empty() {
        true => plan.notes.remove::<Kept>(),
        false => plan.notes.set(&Kept(kept)),
    }
}

/// Whether the config leaves a kept field alone. Its difference from the cluster is then free.
fn stays(plan: &mut PlanDraft, field: &str) -> bool {
    let (written, stored) = (value_in(&plan.config, field), value_in(&plan.prior, field));
    let is_always_in_state = ALWAYS_IN_STATE.contains(&field);
    if written.is_null() && (is_always_in_state || (field == ZONE && is_auto(stored))) {
        plan.changes.set_cost(field, Cost::StateOnly);
        return true;
    }
    if is_always_in_state {
        // Writing the value that state has would plan empty, and so leave it kept.
        plan.plan_unknown("state");
        return false;
    }
    let why = "The official provider takes auto for whichever zone the cluster has, so it keeps that \
               zone. To let each start pick one, write that zone, apply, and then write auto.";
    written == stored || (field == ZONE && is_auto(written) && plan.take_on_trust(ZONE, why))
}

fn is_auto(zone: &Value) -> bool {
    zone.as_str()
        .is_some_and(|zone| zone.eq_ignore_ascii_case("auto"))
}

fn keep_unwritten(
    plan: &mut PlanDraft,
    fields: impl Iterator<Item = &'static str>,
) -> Vec<&'static str> {
    let mut kept = Vec::new();
    for field in fields {
        if !plan.prior.at(field).is_set() || !plan.live.at(field).is_set() {
            continue;
        }
        // Otherwise a later removal of a written value would pass for a hidden difference.
        plan.end_adoption();
        if plan.config.at(field).is_unset() && plan.changes.affects(field) {
            plan.changes.set_cost(field, Cost::StateOnly);
            kept.push(field);
        }
    }
    if !kept.is_empty() {
        let detail = format!(
            "These only leave state, and later edits send them again: {}. To remove one from the \
             cluster, write it, apply, and then take it out.",
            kept.join(", ")
        );
        plan.diagnostics.push(Diagnostic::warning(
            "The cluster keeps what the config lacks",
            detail,
        ));
    }
    kept
}

fn keep_delta_preview(plan: &mut PlanDraft) -> Option<&'static str> {
    if !value_in(&plan.live, DELTA_PREVIEW).is_null() {
        plan.end_adoption();
    }
    let [written, configured, effective] =
        [&plan.config, &plan.live, &plan.effective].map(|cluster| cluster.at(SPARK_CONF).value);
    let mut keys = written
        .entries()
        .chain(configured.entries())
        .map(|(key, _)| key);
    let is_only_difference = !written.has_unknown()
        && keys.all(|key| {
            key == DELTA_PREVIEW || written.get(key) == configured.get(key).or(effective.get(key))
        });
    let why = format!(
        "It differs from the cluster only in {DELTA_PREVIEW}, which the official provider ignores. \
         A written value goes with the next edit."
    );
    (is_only_difference && plan.take_on_trust(SPARK_CONF, &why)).then_some(DELTA_PREVIEW)
}

/// What an edit may carry, each under its path in a policy.
pub fn paths(op: &Op) -> Vec<String> {
    let Kept(kept) = op.recall().ok().flatten().unwrap_or_default();
    kept.iter().map(|field| steps(field).join(".")).collect()
}

/// Adds the kept values to an edit.
pub fn carry(op: &Op, cluster: &Details, prior: &Cluster, body: &mut Json) -> Result<()> {
    for field in carried(op, cluster, body)? {
        let place = steps(&field)
            .into_iter()
            .fold(&mut *body, |json, step| &mut json[step]);
        *place = member(cluster.sent(), &field).clone();
    }
    // No plan shows this entry unless a config has written it, so no edit may drop it.
    if !has_delta_preview(prior)
        && cluster.sent()[SPARK_CONF][DELTA_PREVIEW] == "true"
        && body[SPARK_CONF][DELTA_PREVIEW].is_null()
    {
        body[SPARK_CONF][DELTA_PREVIEW] = "true".into();
    }
    Ok(())
}

/// Once an edit has been taken, only what it had to carry needs keeping.
pub fn note_edit(op: &Op, before: &Details, desired: &Cluster) -> Result<()> {
    remember(op, carried(op, before, &to_api(desired, Case::Snake)?)?);
    op.forget::<Keepable>();
    Ok(())
}

/// The kept fields that the cluster has and this body leaves open.
fn carried(op: &Op, cluster: &Details, body: &Json) -> Result<BTreeSet<String>> {
    let Kept(mut kept) = op.recall()?.unwrap_or_default();
    kept.retain(|field| {
        let written = member(body, field);
        let is_open = written.is_null() || (field == ZONE && is_auto(&written.into()));
        is_open && !member(cluster.sent(), field).is_null()
    });
    Ok(kept)
}

fn member<'a>(json: &'a Json, kept: &str) -> &'a Json {
    steps(kept).iter().fold(json, |json, step| &json[step])
}
