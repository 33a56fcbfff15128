//! A CORE fleet that was adopted under managed scaling, whose targets stay the scaler's.
//!
//! A create must store the written targets. If a refresh then showed the scaler's as drift, the
//! next apply would do the shrinking that the adoption spared the fleet.

use serde::{Deserialize, Serialize};

use super::handle::Handle;
use super::reading::Reading;
use super::spec::Fleet;
use crate::engine::{Access, Note, Result};

#[derive(Serialize, Deserialize)]
pub struct LeftToScaler {}

impl Note for LeftToScaler {
    const KEY: &'static str = "left_to_scaler";
}

/// At adoption: whether the cluster is known to have a scaler, which is then noted.
pub async fn leave_to_scaler(handle: &Handle<'_>) -> Result<bool> {
    let is_scaled = handle.has_managed_scaling().await? == Access::Known(true);
    if is_scaled {
        handle.op.remember(&LeftToScaler {});
    }
    Ok(is_scaled)
}

/// Whether live targets that differ from state's are the scaler's, and so no drift.
pub async fn has_moved_targets(
    handle: &Handle<'_>,
    prior: &Fleet,
    reading: &Reading,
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
