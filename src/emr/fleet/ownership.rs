//! Adds, adopts and gives up fleets.
//!
//! A cluster has one fleet of each type for life, so create must often take the one that is there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value as Json;
use tokio::sync::OwnedMutexGuard;

use super::change::Change;
use super::handle::{Handle, Lookup, cluster_ended};
use super::key::Key;
use super::reading::{Phase, Reading};
use super::spec::{Fleet, TASK, Units};
use crate::emr::client::{Client, Cluster};
use crate::emr::refusal::{Failure, Refusal};
use crate::engine::{Error, Op, Result, WriteOp};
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
        Err(failure) if failure.is(Refusal::ClusterUnknown) => return Ok(None),
        listed => listed?,
    };
    for fleet in Reading::all(&listed, cluster)? {
        if fleet.fleet.fleet_type() == spec.fleet_type() && is_as_written(&fleet, spec)? {
            return Ok(Some(Key::of(cluster, &fleet.id)));
        }
    }
    Ok(None)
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
    let change = Change::between(&before, spec)?;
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
    let Lookup::Found(before) = handle.look_up().await? else {
        return Ok(());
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

    if handle
        .client
        .has_managed_scaling(handle.op, &handle.cluster)
        .await
    {
        handle.op.warn(
            format!("Managed scaling may grow fleet {} again", handle.id),
            "EMR cannot delete a fleet, so it is scaled to zero. To keep it there, remove the cluster's managed scaling policy.",
        );
    }
    if !is_empty {
        handle.wait(change.progress(&before)?).await?;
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
    Ok(fleets
        .into_iter()
        .find(|fleet| fleet.fleet.fleet_type() == spec.fleet_type()))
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
    let mut body = to_api(spec, Case::Pascal)?;
    body["InstanceFleetType"] = TASK.into();
    match client.add_fleet(op, cluster, body).await {
        Ok(id) => Ok(Key {
            is_new: true,
            ..Key::of(cluster, &id)
        }),
        // A fleet may have appeared since we looked, and EMR's words for that are not known.
        Err(refused @ Failure::Refused(Refusal::Other, _)) => {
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
    if spec.fleet_type() != TASK
        || found.fleet.targets() == Units::NONE
        || is_as_written(found, spec)?
    {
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
