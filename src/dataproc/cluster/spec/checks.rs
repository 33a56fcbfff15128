//! The checks of single fields.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::engine::parse_duration;
use crate::model::{Diagnostics, Node};

const USUAL_MAX_LOCAL_SSDS: i64 = 8;
const DAY: u64 = 24 * 60 * 60;

pub const MAX_LABELS: usize = 32;

pub fn bucket(node: &Node, diagnostics: &mut Diagnostics) {
    if node.as_str().is_some_and(|bucket| bucket.contains('/')) {
        diagnostics.error_at(
            node,
            "Write the bucket's name alone, without gs:// or a path.",
        );
    }
}

pub fn master_count(node: &Node, diagnostics: &mut Diagnostics) {
    if node.as_i64().is_some_and(|count| count != 1 && count != 3) {
        diagnostics.error_at(node, "A cluster has 1 master, or 3 for high availability.");
    }
}

pub fn disks(block: &Node, diagnostics: &mut Diagnostics) {
    let kind = block.at("boot_disk_type");
    let is_persistent_disk = kind.as_str().is_some_and(|kind| kind.starts_with("pd-"));
    for name in [
        "boot_disk_provisioned_iops",
        "boot_disk_provisioned_throughput",
    ] {
        let setting = block.at(name);
        if is_persistent_disk && setting.as_i64().is_some_and(|amount| amount > 0) {
            diagnostics.error_at(
                &setting,
                "Only a hyperdisk takes this. \
                 Remove it, or set boot_disk_type = \"hyperdisk-balanced\".",
            );
        }
    }
    let ssds = block.at("num_local_ssds");
    if ssds
        .as_i64()
        .is_some_and(|count| count > USUAL_MAX_LOCAL_SSDS)
    {
        diagnostics.warn_at(
            &ssds,
            format!(
                "Dataproc documents at most {USUAL_MAX_LOCAL_SSDS} local SSDs, and may refuse more."
            ),
        );
    }
}

pub fn idle_ttl(node: &Node, diagnostics: &mut Diagnostics) {
    if !is_duration_within(node, 300..=14 * DAY) {
        diagnostics.error_at(
            node,
            "Write a duration from \"300s\" to \"1209600s\", which is 14 days.",
        );
    }
}

pub fn decommission_timeout(node: &Node, diagnostics: &mut Diagnostics) {
    if !is_duration_within(node, 0..=DAY) {
        diagnostics.error_at(
            node,
            "Write a duration from \"0s\" to \"86400s\", which is one day.",
        );
    }
}

pub fn duration(node: &Node, diagnostics: &mut Diagnostics) {
    if !is_duration_within(node, 0..=u64::MAX) {
        diagnostics.error_at(node, "Write a duration, such as \"3600s\" or \"1h\".");
    }
}

fn is_duration_within(node: &Node, seconds: RangeInclusive<u64>) -> bool {
    let range = Duration::from_secs(*seconds.start())..=Duration::from_secs(*seconds.end());
    node.as_str()
        .is_none_or(|text| parse_duration(text).is_some_and(|duration| range.contains(&duration)))
}

pub fn time(node: &Node, diagnostics: &mut Diagnostics) {
    if node
        .as_str()
        .is_some_and(|text| text.parse::<jiff::Timestamp>().is_err())
    {
        diagnostics.error_at(
            node,
            "Write a time in RFC 3339 form, such as \"2030-01-31T18:00:00Z\".",
        );
    }
}
