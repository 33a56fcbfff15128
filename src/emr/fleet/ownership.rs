//! Adds, adopts and gives up fleets.
//!
//! A cluster has one fleet of each type for life, so create must often take the one that is there.

use super::key::Key;
use super::scaling;
use crate::emr::capacity::change::ModifyRequest;
use crate::emr::capacity::default_volumes::DefaultVolumes;
use crate::emr::capacity::handle::{Handle, Lookup, cluster_ended};
use crate::emr::capacity::place;
use crate::emr::capacity::reading::{FleetStatus, Phase};
use crate::emr::capacity::role::{CORE, TASK};
use crate::emr::capacity::spec::{Fleet, Units};
use crate::emr::client::{Client, ClusterRef};
use crate::emr::refusal::{ApiError, Refusal};
use crate::engine::{Access, Created, Error, Op, Result, Scope, WriteOp};
use crate::model::json::{Case, to_api};

pub fn scope(cluster: &ClusterRef, spec: &Fleet) -> Scope {
    Scope {
        when_taken: |id| {
            Error::failed(format!(
                "Another resource in this configuration has just taken fleet {id}. A cluster has only \
                 one fleet of each type, so merge the two."
            ))
        },
        ..Scope::new(
            format!("{}/{}", cluster.region, cluster.id),
            spec.fleet_type(),
        )
    }
}

pub async fn add_or_adopt(
    client: &Client,
    op: &WriteOp,
    cluster: &ClusterRef,
    spec: &Fleet,
) -> Result<Created<Key>> {
    place::note(client, op, &cluster.region).await?;
    let Some(found) = existing(client, op, cluster, spec).await? else {
        return add(client, op, cluster, spec).await;
    };
    if spec.fleet_type() == CORE {
        scaling::leave_to_scaler(client, op, cluster).await?;
    }
    adopt(cluster, &found, spec)
}

/// The fleet that an add may have made.
pub async fn find(
    client: &Client,
    op: &Op,
    cluster: &ClusterRef,
    spec: &Fleet,
) -> Result<Option<Key>> {
    let listed = match client.list_fleets(op, cluster).await {
        Err(failure) if failure.is(Refusal::ClusterUnknown) => {
            place::accept_absence(client, op, cluster).await?;
            return Ok(None);
        }
        listed => listed?,
    };
    let found = of_same_role(FleetStatus::all(&listed, cluster)?, spec);
    Ok(found.map(|fleet| Key::of(cluster, &fleet.id)))
}

/// Scales a TASK fleet to zero, which is as near as EMR comes to deleting it.
pub async fn drain(op: &WriteOp, handle: &Handle<'_>) -> Result<()> {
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
    let change = ModifyRequest::scale_to_zero();
    let is_empty =
        before.fleet.targets() == Units::NONE && before.fleet.provisioned() == Units::NONE;
    if !is_empty && !handle.send(op, &change, &before).await? {
        return Ok(());
    }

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
        handle.wait(progress).await?;
    }
    Ok(())
}

async fn existing(
    client: &Client,
    op: &Op,
    cluster: &ClusterRef,
    spec: &Fleet,
) -> Result<Option<FleetStatus>> {
    let fleets = FleetStatus::all(&client.list_fleets(op, cluster).await?, cluster)?;
    if fleets.iter().any(|fleet| fleet.phase == Phase::Ended) {
        return Err(cluster_ended(cluster));
    }
    Ok(of_same_role(fleets, spec))
}

fn of_same_role(fleets: Vec<FleetStatus>, spec: &Fleet) -> Option<FleetStatus> {
    let mut fleets = fleets.into_iter();
    fleets.find(|fleet| fleet.fleet.fleet_type() == spec.fleet_type())
}

async fn add(
    client: &Client,
    op: &WriteOp,
    cluster: &ClusterRef,
    spec: &Fleet,
) -> Result<Created<Key>> {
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
        Ok(id) => Ok(Created::New(Key::of(cluster, &id))),
        // A fleet may have appeared since we looked, and EMR's words for that are not known.
        Err(refused @ ApiError::Refused(Refusal::Other, _)) => {
            match existing(client, op, cluster, spec).await {
                Ok(Some(fleet)) => {
                    op.forget::<DefaultVolumes>();
                    adopt(cluster, &fleet, spec)
                }
                Ok(None) | Err(_) => Err(refused.into()),
            }
        }
        Err(failure) => Err(failure.into()),
    }
}

/// A running TASK fleet is ours only if it is exactly what we would have made.
fn adopt(cluster: &ClusterRef, found: &FleetStatus, spec: &Fleet) -> Result<Created<Key>> {
    let key = Key::of(cluster, &found.id);
    if spec.fleet_type() != TASK || found.fleet.targets() == Units::NONE {
        return Ok(Created::Existing(key));
    }
    let refusal = Error::failed(format!(
        "Cluster {} already has a running TASK fleet that differs from this config, and it cannot \
         have two. That fleet may be someone else's, so it was left alone. To manage it here, \
         import it with the id \"{key}\".",
        cluster.id
    ));
    // Without types, a config says too little to tell its own fleet from another.
    match spec.instance_type_configs.is_empty() {
        true => Err(refusal),
        false => Ok(Created::IfAlike(key, refusal)),
    }
}
