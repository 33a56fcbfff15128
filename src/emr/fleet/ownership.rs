//! Adds, adopts and gives up fleets.
//!
//! A cluster has one fleet of each type for life, so create must often take the one that is there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value as Json;
use tokio::sync::OwnedMutexGuard;

use super::adoption::master_is_fixed;
use super::change::Change;
use super::default_volumes::DefaultVolumes;
use super::handle::{Handle, Lookup, cluster_ended};
use super::key::Key;
use super::reading::{Phase, Reading};
use super::role::{CORE, MASTER, TASK};
use super::spec::{Fleet, Units};
use super::{place, scaling};
use crate::emr::client::{Client, Cluster};
use crate::emr::refusal::{Failure, Refusal};
use crate::engine::{Access, Error, Op, Result, WriteOp};
use crate::model::json::{Case, to_api};

type FleetIds = BTreeSet<String>;

/// The fleets that this run has added or adopted. Under `create_before_destroy` the old and the
/// new fleet are one, and the destroy must not empty it.
#[derive(Default)]
pub struct Claims(Mutex<BTreeMap<Cluster, Arc<tokio::sync::Mutex<FleetIds>>>>);

impl Claims {
    /// While the guard lives, nothing else decides who owns this cluster's fleets.
    pub async fn lock(&self, cluster: &Cluster) -> OwnedMutexGuard<FleetIds> {
        let claimed = {
            let mut clusters = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            clusters.entry(cluster.clone()).or_default().clone()
        };
        claimed.lock_owned().await
    }
}

pub async fn add_or_adopt(
    client: &Client,
    op: &WriteOp,
    claims: &Claims,
    cluster: &Cluster,
    spec: &Fleet,
) -> Result<Key> {
    let mut claimed = claims.lock(cluster).await;
    place::note(client, op, cluster).await?;
    let key = match existing(client, op, cluster, spec).await? {
        Some(fleet) => adopt(cluster, &fleet, spec)?,
        None => add(client, op, cluster, spec).await?,
    };
    if !claimed.insert(key.instance_fleet_id.clone()) {
        return Err(Error::failed(format!(
            "Another resource in this configuration has just taken {key}. A cluster has only one {} \
             fleet, so merge the two.",
            spec.fleet_type()
        )));
    }
    Ok(key)
}

/// The fleet that an add made, if its reply was lost.
pub async fn find_own(
    client: &Client,
    op: &Op,
    cluster: &Cluster,
    spec: &Fleet,
) -> Result<Option<Key>> {
    let listed = match client.list_fleets(op, cluster).await {
        Err(failure) if failure.is(Refusal::ClusterUnknown) => {
            place::accept_absence(client, op, cluster).await?;
            return Ok(None);
        }
        listed => listed?,
    };
    Ok(
        match of_same_role(op, Reading::all(&listed, cluster)?, spec)? {
            Some(fleet) if is_as_written(&fleet, spec)? => Some(Key::of(cluster, &fleet.id)),
            _ => None,
        },
    )
}

/// Brings an adopted fleet into line with the config, as far as EMR allows.
pub async fn align(op: &WriteOp, handle: &Handle<'_>, spec: &Fleet) -> Result<()> {
    let before = handle.require().await?;
    for field in fixed_differences(&before, spec)? {
        handle.op.warn(
            format!("Fleet {} keeps its own {field}", handle.id),
            format!("The fleet already existed, and EMR cannot change its {field}. State records the config's."),
        );
    }
    let mut spec = spec.clone();
    if spec.fleet_type() == CORE && scaling::leave_to_scaler(handle).await? {
        spec.set_targets(before.fleet.targets());
    }
    let change = Change::between(&before, &spec)?;
    if change.reconfigures(&before)? {
        handle.op.warn(
            format!("Applications on fleet {} were told to restart", handle.id),
            "The fleet already existed, with other configurations than those written.",
        );
    }
    handle.apply(op, &change, &before).await
}

/// Scales a TASK fleet to zero, which is as near as EMR comes to deleting it.
pub async fn drain(op: &WriteOp, handle: &Handle<'_>, claims: &Claims) -> Result<()> {
    let claimed = claims.lock(&handle.cluster).await;
    if claimed.contains(handle.id) {
        return Ok(());
    }
    let before = match handle.look_up().await? {
        Lookup::Found(before) => before,
        Lookup::ClusterUnknown => {
            handle.warn_of_unknown_cluster();
            return Ok(());
        }
        Lookup::NotListed => return Err(handle.not_listed()),
        Lookup::ClusterEnded => return Ok(()),
    };
    if before.fleet.fleet_type() != TASK {
        return Ok(());
    }
    let change = Change::scale_to_zero();
    let is_empty =
        before.fleet.targets() == Units::NONE && before.fleet.provisioned() == Units::NONE;
    if !is_empty && !handle.send(op, &change, &before).await? {
        return Ok(());
    }
    drop(claimed);

    // The fleet has been told to go, so no failure of this read may stop the destroy.
    let is_scaled = matches!(handle.has_managed_scaling().await, Ok(Access::Known(true)));
    if is_scaled {
        handle.op.warn(
            format!("Managed scaling may grow fleet {} again", handle.id),
            "EMR cannot delete a fleet, so it is scaled to zero. To keep it there, remove the cluster's managed scaling policy.",
        );
    }
    if !is_empty {
        let mut progress = change.progress(&before)?;
        // A scaler may put the targets back before any read sees them go.
        if !is_scaled && before.fleet.targets() != Units::NONE {
            progress.require_leaving(before.fleet.targets());
        }
        let waited = handle.wait(progress).await;
        // A create in this run may have taken the fleet back meanwhile, and set its targets again.
        if !claims.lock(&handle.cluster).await.contains(handle.id) {
            waited?;
        }
    }
    Ok(())
}

async fn existing(
    client: &Client,
    op: &Op,
    cluster: &Cluster,
    spec: &Fleet,
) -> Result<Option<Reading>> {
    let fleets = Reading::all(&client.list_fleets(op, cluster).await?, cluster)?;
    if fleets.iter().any(|fleet| fleet.phase == Phase::Ended) {
        return Err(cluster_ended(cluster));
    }
    of_same_role(op, fleets, spec)
}

fn of_same_role(op: &Op, fleets: Vec<Reading>, spec: &Fleet) -> Result<Option<Reading>> {
    let mut fleets = fleets.into_iter();
    let found = fleets.find(|fleet| fleet.fleet.fleet_type() == spec.fleet_type());
    found.map(|fleet| fleet.with_notes(op)).transpose()
}

async fn add(client: &Client, op: &WriteOp, cluster: &Cluster, spec: &Fleet) -> Result<Key> {
    if spec.fleet_type() != TASK {
        let detail = format!(
            "Cluster {} has no {} fleet, and EMR can add only a TASK fleet. Give the cluster this fleet when it is created.",
            cluster.id,
            spec.fleet_type()
        );
        return Err(Error::failed(detail).at("instance_fleet_type"));
    }
    if spec.instance_type_configs.is_empty() {
        let detail = format!(
            "Cluster {} has no TASK fleet to adopt, and a new one needs instance types. Add an instance_type_configs block for each.",
            cluster.id
        );
        return Err(Error::failed(detail).at("instance_type_configs"));
    }
    DefaultVolumes::expect(op, &spec.instance_type_configs)?;
    let mut body = to_api(spec, Case::Pascal)?;
    body["InstanceFleetType"] = TASK.into();
    match client.add_fleet(op, cluster, body).await {
        Ok(id) => Ok(Key {
            is_new: true,
            ..Key::of(cluster, &id)
        }),
        // A fleet may have appeared since we looked, and EMR's words for that are not known.
        Err(refused @ Failure::Refused(Refusal::Other, _)) => {
            op.forget::<DefaultVolumes>();
            match existing(client, op, cluster, spec).await {
                Ok(Some(fleet)) => adopt(cluster, &fleet, spec),
                Ok(None) | Err(_) => Err(refused.into()),
            }
        }
        Err(failure) => Err(failure.into()),
    }
}

/// A running TASK fleet is ours only if it is exactly what we would have made.
fn adopt(cluster: &Cluster, found: &Reading, spec: &Fleet) -> Result<Key> {
    let key = Key::of(cluster, &found.id);
    if spec.fleet_type() == MASTER && found.fleet.targets() != spec.targets() {
        return Err(Error::failed(master_is_fixed(&found.fleet)));
    }
    // Without types, a config says too little to tell its own fleet from another.
    let is_ours = !spec.instance_type_configs.is_empty() && is_as_written(found, spec)?;
    if spec.fleet_type() != TASK || found.fleet.targets() == Units::NONE || is_ours {
        return Ok(key);
    }
    Err(Error::failed(format!(
        "Cluster {} already has a running TASK fleet that differs from this config, and it cannot \
         have two. That fleet may be someone else's, so it was left alone. To manage it here, \
         import it with the id \"{key}\".",
        cluster.id
    )))
}

fn is_as_written(found: &Reading, spec: &Fleet) -> Result<bool> {
    let change = Change::between(found, spec)?;
    Ok(found.fleet.targets() == spec.targets()
        && found.fleet.name.as_deref().unwrap_or_default()
            == spec.name.as_deref().unwrap_or_default()
        && change.missing_from(found)?.is_none()
        && fixed_differences(found, spec)?.is_empty())
}

/// The written fields that the fleet does not have and cannot be given.
fn fixed_differences(found: &Reading, spec: &Fleet) -> Result<Vec<&'static str>> {
    let (written, live) = (
        to_api(spec, Case::Pascal)?,
        to_api(&found.fleet, Case::Pascal)?,
    );
    let fixed = [
        ("name", "Name"),
        ("launch_specifications", "LaunchSpecifications"),
    ];
    let differing = fixed
        .into_iter()
        .filter(|(_, member)| !is_part_of(&written[member], &live[member]));
    Ok(differing.map(|(field, _)| field).collect())
}

/// EMR may fill in launch settings that were left out.
fn is_part_of(written: &Json, live: &Json) -> bool {
    match written {
        Json::Null => true,
        Json::Object(members) => members
            .iter()
            .all(|(name, member)| is_part_of(member, &live[name])),
        _ => written == live,
    }
}
