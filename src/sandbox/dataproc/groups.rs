//! What the service fills in for a group of VMs.

use serde_json::{Value, json};

use super::place::{Place, last_segment};
use super::proto_json::{fill, items, items_mut, number, remove, text};

const DEFAULT_MACHINE: &str = "n2-standard-4";
const HYPERDISK_ONLY_SERIES: [&str; 3] = ["n4-", "c4-", "c4a-"];

/// What all groups of one cluster share.
pub struct Site<'a> {
    pub place: &'a Place,
    pub zone: &'a str,
    pub image: &'a str,
}

impl Site<'_> {
    pub fn complete(&self, group: &mut Value) {
        if preferred_machine(group).is_none() {
            fill(&mut group["machineTypeUri"], DEFAULT_MACHINE);
        }
        fill(&mut group["imageUri"], self.image);
        self.respell(group);
        fill(&mut group["minCpuPlatform"], "AUTOMATIC");
        fill(&mut group["preemptibility"], "NON_PREEMPTIBLE");
        if has_disks_by_tier(group) {
            return;
        }
        let machine = last_segment(text(&group["machineTypeUri"]));
        let needs_hyperdisk = HYPERDISK_ONLY_SERIES
            .iter()
            .any(|series| machine.starts_with(series));
        let disks = &mut group["diskConfig"];
        fill(&mut disks["bootDiskSizeGb"], 1000);
        fill(
            &mut disks["bootDiskType"],
            if needs_hyperdisk {
                "hyperdisk-balanced"
            } else {
                "pd-standard"
            },
        );
    }

    /// Turns the names that the group has into URLs.
    pub fn respell(&self, group: &mut Value) {
        if let Some(machine) = group.get_mut("machineTypeUri") {
            self.expand(machine, "machineTypes");
        }
        for accelerator in items_mut(group, "accelerators") {
            self.expand(&mut accelerator["acceleratorTypeUri"], "acceleratorTypes");
        }
        if let Some(image) = group.get_mut("imageUri") {
            *image = json!(self.image_url(text(image)));
        }
    }

    fn expand(&self, uri: &mut Value, collection: &str) {
        let collection = format!("zones/{}/{collection}", self.zone);
        *uri = json!(self.place.compute_url(text(uri), &collection));
    }

    /// A family comes back as its newest image.
    fn image_url(&self, given: &str) -> String {
        let url = self.place.compute_url(given, "global/images");
        match url.split_once("/family/") {
            Some((images, family)) => format!("{images}/{family}-v20260101"),
            None => url,
        }
    }
}

fn has_disks_by_tier(group: &Value) -> bool {
    group["instanceFlexibilityPolicy"]["instanceSelectionList"][0]["diskConfig"].is_object()
}

fn preferred_machine(group: &Value) -> Option<Value> {
    let selections = items(&group["instanceFlexibilityPolicy"]["instanceSelectionList"]);
    let best = selections
        .iter()
        .min_by_key(|choice| number(&choice["rank"]))?;
    best["machineTypes"].get(0).cloned()
}

/// Gives the group `count` VMs. Those that stay keep their names.
pub fn resize(group: &mut Value, count: i64, name_of: impl Fn(usize) -> String) {
    let mut names = items(&group["instanceNames"]).to_vec();
    let wanted = usize::try_from(count).unwrap_or_default();
    names.truncate(wanted);
    names.extend((names.len()..wanted).map(|index| json!(name_of(index))));
    if names.is_empty() {
        remove(group, "numInstances");
        remove(group, "instanceNames");
        return;
    }
    group["numInstances"] = json!(count);
    group["instanceNames"] = names.into();
    if let Some(machine) = preferred_machine(group) {
        group["instanceFlexibilityPolicy"]["instanceSelectionResults"] =
            json!([{"machineType": machine, "vmCount": count}]);
    }
}

pub fn resize_workers(config: &mut Value, cluster: &str, count: i64) {
    resize(&mut config["workerConfig"], count, |index| {
        format!("{cluster}-w-{index}")
    });
}

/// Secondary workers take after the primary ones, and their names cannot be foreseen.
pub fn resize_secondary_workers(config: &mut Value, cluster: &str, count: i64) {
    let model = config
        .get("workerConfig")
        .unwrap_or(&config["masterConfig"])
        .clone();
    let group = &mut config["secondaryWorkerConfig"];
    let is_flexible = group.get("instanceFlexibilityPolicy").is_some();
    for field in ["machineTypeUri", "imageUri", "minCpuPlatform"] {
        if let Some(value) = model
            .get(field)
            .filter(|_| !is_flexible || field != "machineTypeUri")
        {
            fill(&mut group[field], value.clone());
        }
    }
    fill(
        &mut group["preemptibility"],
        if is_flexible { "SPOT" } else { "PREEMPTIBLE" },
    );
    if group["preemptibility"] != "NON_PREEMPTIBLE" {
        group["isPreemptible"] = json!(true);
    }
    if !has_disks_by_tier(group) {
        fill(&mut group["diskConfig"]["bootDiskSizeGb"], 1000);
        fill(&mut group["diskConfig"]["bootDiskType"], "pd-standard");
    }
    group["managedGroupConfig"] =
        json!({"instanceGroupManagerName": format!("dataproc-{cluster}-sw")});
    resize(group, count, |_| {
        format!("{cluster}-sw-{}", random_suffix())
    });
}

pub fn resize_node_group(auxiliary: &mut Value, cluster: &str, count: i64) {
    let id = text(&auxiliary["nodeGroupId"]).to_owned();
    resize(
        &mut auxiliary["nodeGroup"]["nodeGroupConfig"],
        count,
        |index| format!("{cluster}-{id}-{index}"),
    );
}

pub fn random_suffix() -> String {
    std::iter::repeat_with(fastrand::lowercase)
        .take(4)
        .collect()
}
