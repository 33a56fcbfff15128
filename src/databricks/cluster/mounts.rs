//! `cluster_mount_info`, which a reply may not show.
//!
//! Any cluster could have one, and most imports plan empty, so no apply ends their adoption.
//! A mount is therefore taken on trust only in the plan of the import or the takeover itself.

use serde::{Deserialize, Serialize};

use crate::engine::{Note, Op, PlanDraft, Result};

/// How often the cluster has been read since it was adopted.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reads {
    One,
    More,
}

impl Note for Reads {
    const KEY: &'static str = "reads";
}

pub fn note_read(op: &Op, is_import: bool) -> Result<()> {
    if !op.is_refresh() {
        return Ok(());
    }
    if is_import || op.is_unread_takeover() {
        op.remember(&Reads::One);
    } else if op.recall::<Reads>()?.is_some() {
        op.remember(&Reads::More);
    }
    Ok(())
}

pub fn modify_plan(plan: &mut PlanDraft) {
    if matches!(plan.notes.get(), Ok(Some(Reads::More))) {
        plan.distrust("cluster_mount_info");
    }
    plan.notes.remove::<Reads>();
}
