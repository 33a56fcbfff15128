//! The volumes that EMR attaches to a type that was sent without any.
//!
//! They differ by release and size, and AWS documents only some. So we remember what came back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::instance_type::{InstanceType, VOLUME_TYPES, Volume};
use super::spec::Fleet;
use super::volumes::{self, Volumes};
use crate::engine::{Note, Op, Result};

/// By instance type. `None` until a read has shown a type that was sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DefaultVolumes(BTreeMap<String, Option<Vec<(Volume, i64)>>>);

impl Note for DefaultVolumes {
    const KEY: &'static str = "default_volumes";
}

impl DefaultVolumes {
    pub fn recall(op: &Op) -> Result<Self> {
        Ok(op.recall()?.unwrap_or_default())
    }

    pub fn save(&self, op: &Op) {
        match self.0.is_empty() {
            true => op.forget::<Self>(),
            false => op.remember(self),
        }
    }

    /// Call before a write that gives the fleet these types, so that a later read can finish the
    /// record even if the apply is cut short.
    pub fn expect<'a>(op: &Op, new: impl IntoIterator<Item = &'a InstanceType>) -> Result<()> {
        let mut defaults = Self::recall(op)?;
        for bare in new.into_iter().filter(|it| volumes::of(it).is_empty()) {
            defaults.0.insert(bare.instance_type.clone(), None);
        }
        defaults.save(op);
        Ok(())
    }

    /// Records the expected types that the fleet now has.
    pub fn learn(&mut self, fleet: &Fleet) {
        for live in &fleet.instance_type_configs {
            if matches!(self.0.get(&live.instance_type), Some(None)) {
                self.record(live);
            }
        }
    }

    pub fn record(&mut self, live: &InstanceType) {
        let attached = volumes::of(live).into_iter().collect();
        self.0.insert(live.instance_type.clone(), Some(attached));
    }

    pub fn keep_types_of(&mut self, fleet: &Fleet) {
        self.0.retain(|name, _| fleet.instance_type(name).is_some());
    }

    /// Whether the type has no volumes but those that EMR chose.
    pub fn explain(&self, live: &InstanceType) -> bool {
        let attached = volumes::of(live);
        attached.is_empty()
            || match self.recorded(live) {
                Some(recorded) => recorded == attached,
                None => are_documented(&attached, &live.instance_type),
            }
    }

    /// Whether the type's volumes may be a default that we have yet to learn.
    pub fn could_explain(&self, live: &InstanceType) -> bool {
        let attached = volumes::of(live);
        self.recorded(live).is_none() && attached.len() == 1 && attached.keys().all(is_ordinary)
    }

    fn recorded(&self, live: &InstanceType) -> Option<Volumes> {
        let recorded = self.0.get(&live.instance_type)?.as_ref()?;
        Some(recorded.iter().cloned().collect())
    }
}

/// AWS's table, for a type that we have never sent, as after an import.
fn are_documented(volumes: &Volumes, instance_type: &str) -> bool {
    let size = instance_type.rsplit('.').next().unwrap_or_default();
    let multiple = size
        .strip_suffix("xlarge")
        .and_then(|n| n.parse::<u8>().ok())
        .map(i64::from);
    let is_default = |(volume, count): (&Volume, &i64)| {
        let has_default_size = match (count, multiple) {
            // Small types, and every type before release 5.22.
            (1, _) => volume.size_in_gb == 32,
            (2, _) => size == "xlarge" && volume.size_in_gb == 32,
            // 16 GiB for each multiple. An odd one, as in 9xlarge, may be rounded up.
            (4, Some(n)) => [16 * n, 16 * (n + n % 2)].contains(&volume.size_in_gb),
            (4, None) => size.starts_with("metal"),
            _ => false,
        };
        is_ordinary(volume) && has_default_size
    };
    volumes.len() == 1 && volumes.iter().all(is_default)
}

/// General-purpose, or of a kind too new for any config, and with no extra speed.
fn is_ordinary(volume: &Volume) -> bool {
    let kind = volume.volume_type.as_str();
    let is_general = matches!(kind, "gp2" | "gp3") || !VOLUME_TYPES.contains(&kind);
    is_general && volume.iops.is_none() && volume.throughput.is_none()
}
