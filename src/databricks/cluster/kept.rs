//! Differences between a cluster and its config that the official provider's plans hide.
//!
//! A takeover leaves each as it is: it is no change, and an edit repeats the cluster's value.
//! Writing the field ends that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::access_mode;
use super::api::Details;
use super::spec::Cluster;
use super::{picks, pooled};
use crate::databricks::access_modes::NONE;
use crate::databricks::tree::take_at;
use crate::databricks::{CLOUD_BLOCKS, place};
use crate::engine::{Note, Op, Result, Review};
use crate::model::{Block, Cost, Diagnostic, Node, Value};

/// The one key of `spark_conf` that is hidden, whichever side has it.
pub const DELTA_PREVIEW: &str = "spark.databricks.delta.preview.enabled";
const SPARK_CONF: &str = "spark_conf";

/// Fields as `a.b`, and perhaps [`DELTA_PREVIEW`].
#[derive(Default, Serialize, Deserialize)]
struct Kept(BTreeSet<String>);

impl Note for Kept {
    const KEY: &'static str = "kept";
}

/// The access mode, and every field of the cloud blocks.
fn hidden_fields() -> impl Iterator<Item = &'static str> {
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

/// Takes out of the official provider's state what Databricks may have filled in by itself.
pub fn trim_official_state(state: &mut Value) {
    let is_pooled = !state.get("instance_pool_id").is_null();
    for field in hidden_fields() {
        if picks::PLACEMENT.contains(&field) || (is_pooled && pooled::is_placement(field)) {
            take_at(state, field);
        }
    }
    for name in CLOUD_BLOCKS {
        let Some(cloud) = Block::of::<Cluster>()
            .field(name)
            .and_then(|field| field.nested())
        else {
            continue;
        };
        let rest = cloud
            .block
            .without(state.get(name).first(), |field, value| {
                field.implied() == value
            });
        state.set(name, Value::blocks((!rest.is_empty()).then_some(rest)));
    }
    let mut entries = vec![(SPARK_CONF, DELTA_PREVIEW)];
    if state.get("is_single_node").as_bool() == Some(true) {
        entries.extend([
            (SPARK_CONF, "spark.master"),
            (SPARK_CONF, "spark.databricks.cluster.profile"),
            ("custom_tags", "ResourceClass"),
        ]);
    }
    for (name, key) in entries {
        let mut map = state.take(name);
        map.take(key);
        state.set(name, (!map.is_empty()).then_some(map));
    }
}

/// Makes a reading agree with state in what is kept, and gives the fields whose drift to ignore.
pub fn hide(
    op: &Op,
    details: &Details,
    [set, effective]: [&mut Value; 2],
    prior: &Node,
) -> Result<Vec<&'static str>> {
    let Kept(mut kept) = op.recall()?.unwrap_or_default();
    if op.is_unread_takeover() {
        let is_pooled = !details.text("instance_pool_id").is_empty();
        for field in picks::PLACEMENT {
            if !is_pooled && !picks::is_usual(details.sent_at(field)) {
                kept.insert(field.to_owned());
                take_at(set, field);
            }
        }
    } else if op.is_refresh() && !place::is_remembered(op)? {
        // State with no notes took `NONE` and no mode for the same, so it may hold the other one.
        let modes = [prior.value, &*set].map(|cluster| cluster.get(access_mode::FIELD).as_str());
        if matches!(modes, [Some(NONE), None] | [None | Some(""), Some(NONE)]) {
            kept.insert(access_mode::FIELD.to_owned());
        }
    }
    if kept.contains(DELTA_PREVIEW) {
        for cluster in [set, effective] {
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

pub fn review(plan: &mut Review) {
    let Kept(mut kept) = plan.notes.get().ok().flatten().unwrap_or_default();
    let is_pooled = plan.config.at("instance_pool_id").is_set();
    let is_pools = |field: &str| is_pooled && pooled::is_placement(field);
    let is_unedited = |field: &str| value_in(&plan.config, field) == value_in(&plan.prior, field);
    kept.retain(|field| is_unedited(field) && !is_pools(field));
    if plan.follows_takeover() {
        let fields = hidden_fields().filter(|field| !is_pools(field));
        kept.extend(keep_unwritten(plan, fields).into_iter().map(String::from));
        kept.extend(keep_delta_preview(plan).map(String::from));
    }
    match kept.is_empty() {
        true => plan.notes.remove::<Kept>(),
        false => plan.notes.set(&Kept(kept)),
    }
}

fn keep_unwritten(
    plan: &mut Review,
    fields: impl Iterator<Item = &'static str>,
) -> Vec<&'static str> {
    let mut kept = Vec::new();
    for field in fields {
        if !plan.prior.at(field).is_set() || !plan.live.at(field).is_set() {
            continue;
        }
        // Otherwise a later removal of a written value would pass for a hidden difference.
        plan.end_adoption();
        if plan.config.at(field).is_unset() && plan.changes.touch(field) {
            plan.changes.reprice(field, Cost::StateOnly);
            kept.push(field);
        }
    }
    if !kept.is_empty() {
        let detail = format!(
            "These only leave state, and later edits send them again: {}. To remove one from the \
             cluster, write it, apply, and then take it out.",
            kept.join(", ")
        );
        plan.problems.push(Diagnostic::warning(
            "The cluster keeps what the config lacks",
            detail,
        ));
    }
    kept
}

fn keep_delta_preview(plan: &mut Review) -> Option<&'static str> {
    if !value_in(&plan.live, DELTA_PREVIEW).is_null() {
        plan.end_adoption();
    }
    let [written, set, effective] =
        [&plan.config, &plan.live, &plan.effective].map(|cluster| cluster.at(SPARK_CONF).value);
    let mut keys = written.entries().chain(set.entries()).map(|(key, _)| key);
    let is_only_difference = !written.has_unknown()
        && keys.all(|key| {
            key == DELTA_PREVIEW || written.get(key) == set.get(key).or(effective.get(key))
        });
    let why = format!(
        "It differs from the cluster only in {DELTA_PREVIEW}, which the official provider ignores. \
         A written value goes with the next edit."
    );
    (is_only_difference && plan.take_on_trust(SPARK_CONF, &why)).then_some(DELTA_PREVIEW)
}

/// Adds the kept values to an edit. One that the edit already holds needs no more keeping.
pub fn carry(op: &Op, cluster: &Details, prior: &Cluster, body: &mut Json) -> Result<()> {
    let Kept(mut kept) = op.recall()?.unwrap_or_default();
    // No plan shows this entry unless a config has written it, so no edit may drop it.
    if !has_delta_preview(prior)
        && cluster.sent()[SPARK_CONF][DELTA_PREVIEW] == "true"
        && body[SPARK_CONF][DELTA_PREVIEW].is_null()
    {
        body[SPARK_CONF][DELTA_PREVIEW] = "true".into();
    }
    kept.retain(|field| {
        let steps = steps(field);
        let at = |json: &Json| steps.iter().fold(json, |json, step| &json[step]).clone();
        let held = at(cluster.sent());
        let is_carried = at(body).is_null() && !held.is_null();
        if is_carried {
            *steps.iter().fold(&mut *body, |json, step| &mut json[step]) = held;
        }
        is_carried
    });
    remember(op, kept);
    Ok(())
}
