//! Choices and limits that pools and clusters share.

use crate::model::{Diagnostics, Node};

pub const EBS_VOLUME_TYPES: &[&str] = &["GENERAL_PURPOSE_SSD", "THROUGHPUT_OPTIMIZED_HDD"];

pub const GCP_AVAILABILITY: &[&str] = &[
    "ON_DEMAND_GCP",
    "PREEMPTIBLE_GCP",
    "PREEMPTIBLE_WITH_FALLBACK_GCP",
];

/// The documented sizes in GiB of each kind of disk.
const DISK_SIZES: [(&str, i64, i64); 4] = [
    ("GENERAL_PURPOSE_SSD", 100, 4096),
    ("THROUGHPUT_OPTIMIZED_HDD", 500, 4096),
    ("PREMIUM_LRS", 1, 1023),
    ("STANDARD_LRS", 1, 1023),
];

/// Only a warning, because the vendor's own example is outside the documented sizes.
pub fn check_disk_size(kind: Option<&str>, size: &Node, diagnostics: &mut Diagnostics) {
    if let Some((kind, least, most)) = DISK_SIZES
        .into_iter()
        .find(|(name, ..)| Some(*name) == kind)
        && let Some(gib) = size.as_i64().filter(|gib| !(least..=most).contains(gib))
    {
        let detail = format!(
            "{gib} GiB is outside the documented {least} to {most} for {kind}. Databricks may refuse it."
        );
        diagnostics.warn_at(size, detail);
    }
}

pub fn check_azure_price(price: &Node, diagnostics: &mut Diagnostics) {
    if price
        .as_f64()
        .is_some_and(|price| price < 0.0 && price != -1.0)
    {
        let detail = format!(
            "It is {}. Use a positive price, or -1 to pay up to the on-demand price.",
            price.value
        );
        diagnostics.error_at(price, detail);
    }
}
