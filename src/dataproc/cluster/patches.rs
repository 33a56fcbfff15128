//! The requests that carry out a plan. Dataproc may refuse to mix their kinds, so each has one.

use heck::ToLowerCamelCase;
use serde_json::{Value as Json, json};

use super::paths::USER_MAPPING;
use super::spec::Cluster;
use super::spelling::{in_seconds, last_segment};
use super::workers::{FLEXIBLE_COUNTS, Group, NODE_GROUP_COUNT, POLICY};
use super::{labels, wire};
use crate::dataproc::Settings;
use crate::dataproc::api::{Edit, UpdateRequest};
use crate::engine::{Error, Result, Update, parse_duration};
use crate::model::Block;

/// The patches to the cluster's `config`, in the order in which they must be sent.
pub fn for_config(update: &Update<Cluster>) -> Result<Vec<Edit>> {
    let mut desired = update.desired.clone();
    let config = desired.cluster_config.get_or_insert_default();
    for group in Group::BOTH {
        group.count_mut(config).get_or_insert(group.default_count());
    }
    let wanted = wire::to_request(&desired)?;
    let patch = |fields: &[&str]| {
        let changed = fields.iter().filter(|field| update.changes.affects(field));
        masked(changed.map(|field| mask_path(field)).collect(), &wanted)
    };

    let counts = [Group::BOTH.map(Group::count_path), FLEXIBLE_COUNTS].concat();
    let resize = patch(&counts).map(|edit| Edit {
        decommission_timeout: decommission_timeout(&desired),
        ..edit
    });
    // An autoscaler would fight the resize, so a policy leaves before it and arrives after it.
    let (first, second) = match wanted["config"].get("autoscalingConfig") {
        None => (patch(&[POLICY]), resize),
        Some(_) => (resize, patch(&[POLICY])),
    };
    let lifecycle = Block::of::<Cluster>().fields_in("cluster_config.lifecycle_config");
    let lifecycle = lifecycle.filter(|(_, field)| !field.is_computed());
    let lifecycle: Vec<_> = lifecycle.map(|(path, _)| path).collect();
    let lifecycle: Vec<_> = lifecycle.iter().map(String::as_str).collect();
    // Lifecycle comes first: the old settings could stop or delete the cluster during a long resize.
    let patches = [patch(&lifecycle), first, second, patch(&[USER_MAPPING])];
    Ok(patches.into_iter().flatten().collect())
}

pub fn for_node_groups(update: &Update<Cluster>) -> Result<Vec<Edit>> {
    let configs = (&update.desired.cluster_config, &update.live.cluster_config);
    let (Some(desired), Some(live)) = configs else {
        return Ok(Vec::new());
    };
    let mut edits = Vec::new();
    let groups = desired
        .auxiliary_node_groups
        .iter()
        .zip(&live.auxiliary_node_groups);
    for (wanted, actual) in groups.filter(|_| update.changes.affects(NODE_GROUP_COUNT)) {
        let [size, current] = [wanted, actual]
            .map(|group| group.node_group.node_group_config.as_ref()?.num_instances);
        let Some(size) = size.filter(|_| size != current) else {
            continue;
        };
        let named = actual.node_group.name.as_deref().map(last_segment);
        let id = actual.node_group_id.as_deref().or(named).ok_or_else(|| {
            Error::failed("Dataproc shows no id for the node group, so it cannot be resized.")
                .at(NODE_GROUP_COUNT)
        })?;
        edits.push(Edit {
            change: UpdateRequest::NodeGroupSize {
                id: id.into(),
                size,
            },
            decommission_timeout: decommission_timeout(&update.desired),
        });
    }
    Ok(edits)
}

/// `live` must be fresh, since the patch replaces every label.
pub fn for_labels(
    update: &Update<Cluster>,
    settings: &Settings,
    live: &Json,
    inherited: &[String],
) -> Edit {
    let current = serde_json::from_value(live["labels"].clone()).unwrap_or_default();
    let wanted = labels::managed(settings, &update.desired.labels);
    let body = json!({"labels": labels::patched(current, &update.prior, wanted, inherited)});
    patch_of(vec!["labels".into()], body)
}

fn patch_of(mask: Vec<String>, body: Json) -> Edit {
    Edit {
        change: UpdateRequest::Patch { mask, body },
        decommission_timeout: None,
    }
}

fn mask_path(field: &str) -> String {
    field
        .replace("cluster_config", "config")
        .replace("preemptible_worker", "secondary_worker")
}

/// A patch with only the masked parts of `wanted`. A path that has no value there is cleared.
fn masked(mask: Vec<String>, wanted: &Json) -> Option<Edit> {
    let mut body = json!({});
    for path in &mask {
        let steps: Vec<String> = path
            .split('.')
            .map(|step| step.to_lower_camel_case())
            .collect();
        if let Some(value) = steps
            .iter()
            .try_fold(wanted, |parent, step| parent.get(step))
        {
            *steps
                .iter()
                .fold(&mut body, |parent, step| &mut parent[step]) = value.clone();
        }
    }
    (!mask.is_empty()).then(|| patch_of(mask, body))
}

fn decommission_timeout(desired: &Cluster) -> Option<String> {
    let written = desired.graceful_decommission_timeout.as_deref()?;
    (!parse_duration(written)?.is_zero()).then(|| in_seconds(written))
}
