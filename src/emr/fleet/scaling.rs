//! A CORE fleet that was adopted under managed scaling, whose targets stay the scaler's.
//!
//! A create must store the written targets. If a refresh then showed the scaler's as drift, the
//! next apply would do the shrinking that the adoption spared the fleet.

use serde::{Deserialize, Serialize};

use crate::emr::capacity::handle::Handle;
use crate::emr::capacity::reading::FleetStatus;
use crate::emr::capacity::spec::Fleet;
use crate::emr::client::{Client, ClusterRef};
use crate::engine::{Access, Note, Op, Result};

#[derive(Serialize, Deserialize)]
pub struct LeftToScaler {}

impl Note for LeftToScaler {
    const KEY: &'static str = "left_to_scaler";
}

/// At adoption: notes that the cluster has a scaler, if it is known to.
pub async fn leave_to_scaler(client: &Client, op: &Op, cluster: &ClusterRef) -> Result<()> {
    if client.has_managed_scaling(op, cluster).await? == Access::Known(true) {
        op.remember(&LeftToScaler {});
    }
    Ok(())
}

/// Whether live targets that differ from state's are the scaler's, and so no drift.
pub async fn has_moved_targets(
    handle: &Handle<'_>,
    prior: &Fleet,
    reading: &FleetStatus,
) -> Result<bool> {
    if handle.op.recall::<LeftToScaler>()?.is_none() || prior.targets() == reading.fleet.targets() {
        return Ok(false);
    }
    if handle.op.is_refresh() && handle.has_managed_scaling().await? == Access::Known(false) {
        handle.op.forget::<LeftToScaler>();
        return Ok(false);
    }
    Ok(true)
}
