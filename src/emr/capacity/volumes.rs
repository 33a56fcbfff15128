//! EBS volumes, which users write in two ways and EMR lists in a third.

use std::collections::BTreeMap;

use super::instance_type::{EbsConfig, EbsConfiguration, InstanceType, Volume, VolumeGroup};
use crate::model::Value;

/// The speeds that a gp3 volume has unless it is given more.
const GP3_IOPS: i64 = 3000;
const GP3_THROUGHPUT: i64 = 125;

/// How many of each volume an instance gets.
pub type Volumes = BTreeMap<Volume, i64>;

/// Gives `live` the volumes' spelling in `written`, and leaves out what EMR filled in.
pub fn respell(live: &mut InstanceType, written: &InstanceType, are_default: bool) {
    let (actual, wanted) = (of(live), of(written));
    let mut ebs = live.ebs_configuration.take().unwrap_or_default();
    let written_ebs = written.ebs_configuration.clone().unwrap_or_default();
    if written_ebs.ebs_optimized.is_none() {
        ebs.ebs_optimized = None;
    }
    if actual == wanted || (wanted.is_empty() && are_default) {
        ebs.ebs_block_device_configs = written_ebs.ebs_block_device_configs;
        live.ebs_config = written.ebs_config.clone();
    } else if !written.ebs_config.is_empty()
        && actual.keys().all(|volume| volume.throughput.is_none())
    {
        live.ebs_config = ebs
            .ebs_block_device_configs
            .drain(..)
            .map(EbsConfig::from)
            .collect();
    }
    live.ebs_configuration = Some(ebs).filter(|ebs| *ebs != EbsConfiguration::default());
}

/// Rewrites one element of `instance_type_configs` to hold each kind of volume once, in
/// `ebs_configuration`.
pub fn canonicalize(instance_type: &mut Value) {
    match instance_type.take("ebs_config") {
        Value::Null => {}
        Value::Unknown => instance_type.set("ebs_configuration", Value::Unknown),
        short => {
            let groups = Value::blocks(short.items().iter().map(long_form));
            instance_type.set(
                "ebs_configuration",
                block("ebs_block_device_configs", groups),
            );
        }
    }
    let ebs = instance_type
        .get_mut("ebs_configuration")
        .and_then(|ebs| ebs.items_mut().first_mut());
    let groups = ebs.and_then(|ebs| ebs.get_mut("ebs_block_device_configs"));
    if let Some(groups) = groups.filter(|groups| !groups.has_unknown()) {
        *groups = merged(groups);
    }
}

fn long_form(short: &Value) -> Value {
    let mut volume = Value::object();
    for (long_name, short_name) in [
        ("volume_type", "type"),
        ("size_in_gb", "size"),
        ("iops", "iops"),
    ] {
        volume.set(long_name, short.get(short_name).clone());
    }
    group(
        Value::blocks([volume]),
        short.get("volumes_per_instance").clone(),
    )
}

fn merged(groups: &Value) -> Value {
    let counts = groups.items().iter().map(|group| {
        (
            without_gp3_speeds(group.get("volume_specification").first()),
            group.get("volumes_per_instance").as_i64().unwrap_or(1),
        )
    });
    Value::blocks(
        counted(counts)
            .into_iter()
            .map(|(volume, count)| group(volume, count.into())),
    )
}

fn without_gp3_speeds(volume: &Value) -> Value {
    let mut volume = volume.clone();
    let is_gp3 = volume.get("volume_type").as_str() == Some("gp3");
    for (speed, included) in [("iops", GP3_IOPS), ("throughput", GP3_THROUGHPUT)] {
        if is_gp3 && volume.get(speed).as_i64() == Some(included) {
            volume.take(speed);
        }
    }
    Value::blocks([volume])
}

fn group(volume: Value, count: Value) -> Value {
    let mut group = Value::object();
    group.set("volume_specification", volume);
    group.set("volumes_per_instance", count);
    group
}

fn block(name: &str, value: Value) -> Value {
    Value::blocks([Value::from_iter([(name, value)])])
}

fn counted<T: Ord>(counts: impl Iterator<Item = (T, i64)>) -> BTreeMap<T, i64> {
    let mut totals = BTreeMap::new();
    for (item, count) in counts {
        let total: &mut i64 = totals.entry(item).or_default();
        *total = total.saturating_add(count);
    }
    totals
}

/// A type's volumes, however they are written.
pub fn of(instance_type: &InstanceType) -> Volumes {
    let long = instance_type
        .ebs_configuration
        .iter()
        .flat_map(|ebs| ebs.ebs_block_device_configs.clone());
    let short = instance_type
        .ebs_config
        .iter()
        .cloned()
        .map(VolumeGroup::from);
    counted(long.chain(short).map(|group| {
        (
            plain(group.volume_specification),
            group.volumes_per_instance.unwrap_or(1),
        )
    }))
}

/// Without a zero written for "unset", or the speeds that every gp3 volume has.
fn plain(volume: Volume) -> Volume {
    let is_gp3 = volume.volume_type == "gp3";
    Volume {
        iops: volume
            .iops
            .filter(|&iops| iops != 0 && !(is_gp3 && iops == GP3_IOPS)),
        throughput: volume
            .throughput
            .filter(|&throughput| throughput != GP3_THROUGHPUT),
        ..volume
    }
}

impl From<EbsConfig> for VolumeGroup {
    fn from(short: EbsConfig) -> Self {
        Self {
            volume_specification: Volume {
                volume_type: short.volume_type,
                size_in_gb: short.size,
                iops: short.iops,
                throughput: None,
            },
            volumes_per_instance: short.volumes_per_instance,
        }
    }
}

impl From<VolumeGroup> for EbsConfig {
    fn from(group: VolumeGroup) -> Self {
        let volume = group.volume_specification;
        Self {
            volume_type: volume.volume_type,
            size: volume.size_in_gb,
            iops: volume.iops,
            volumes_per_instance: group.volumes_per_instance,
        }
    }
}
