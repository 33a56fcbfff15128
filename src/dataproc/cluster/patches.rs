//! The patches that carry out a plan. Dataproc may refuse to mix their kinds, so each has one.

use heck::ToLowerCamelCase;
use serde_json::{Value as Json, json};

use super::review::USER_MAPPING;
use super::sizes::{Group, POLICY};
use super::spec::Cluster;
use super::spelling::in_seconds;
use super::{labels, wire};
use crate::dataproc::Settings;
use crate::dataproc::api::Patch;
use crate::engine::{Result, Update, parse_duration};

const LIFECYCLE: [&str; 4] = [
    "cluster_config.lifecycle_config.idle_delete_ttl",
    "cluster_config.lifecycle_config.idle_stop_ttl",
    "cluster_config.lifecycle_config.auto_delete_time",
    "cluster_config.lifecycle_config.auto_stop_time",
];

/// The patches to the cluster's `config`, in the order in which they must be sent.
pub fn for_config(update: &Update<Cluster>) -> Result<Vec<Patch>> {
    let mut desired = update.desired.clone();
    let config = desired.cluster_config.get_or_insert_default();
    for group in Group::BOTH {
        group.count_mut(config).get_or_insert(group.default_count());
    }
    let wanted = wire::to_request(&desired)?;
    let patch = |fields: &[&str]| {
        let changed = fields.iter().filter(|field| update.changes.touch(field));
        masked(changed.map(|field| mask_path(field)).collect(), &wanted)
    };

    let mut resize = patch(&Group::BOTH.map(Group::count_path));
    resize.decommission_timeout = decommission_timeout(&desired);
    // An autoscaler would fight the resize, so a policy leaves before it and arrives after it.
    let (first, second) = match wanted["config"].get("autoscalingConfig") {
        None => (patch(&[POLICY]), resize),
        Some(_) => (resize, patch(&[POLICY])),
    };
    // Lifecycle comes first: the old settings could stop or delete the cluster during a long resize.
    let patches = [patch(&LIFECYCLE), first, second, patch(&[USER_MAPPING])];
    Ok(patches
        .into_iter()
        .filter(|patch| !patch.mask.is_empty())
        .collect())
}

/// `live` must be fresh, since the patch replaces every label.
pub fn for_labels(update: &Update<Cluster>, settings: &Settings, live: &Json) -> Patch {
    let current = serde_json::from_value(live["labels"].clone()).unwrap_or_default();
    let wanted = labels::managed(settings, &update.desired.labels);
    let body = json!({"labels": labels::patched(current, &update.prior, wanted)});
    Patch {
        mask: vec!["labels".into()],
        body,
        decommission_timeout: None,
    }
}

fn mask_path(field: &str) -> String {
    field
        .replace("cluster_config", "config")
        .replace("preemptible_worker", "secondary_worker")
}

/// A patch with only the masked parts of `wanted`. A path that has no value there is cleared.
fn masked(mask: Vec<String>, wanted: &Json) -> Patch {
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
    Patch {
        mask,
        body,
        decommission_timeout: None,
    }
}

fn decommission_timeout(desired: &Cluster) -> Option<String> {
    let written = desired.graceful_decommission_timeout.as_deref()?;
    (!parse_duration(written)?.is_zero()).then(|| in_seconds(written))
}
