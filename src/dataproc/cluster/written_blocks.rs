//! Guesses which blocks of official state its body has, since a read cannot see the config.
//!
//! State that has the same blocks as the body plans empty. A plan compares the config with the live
//! cluster, so a wrong guess costs an update of state and nothing else.

use super::paths::{GCE, GROUPS, MASTERS, WORKERS, remove_if, rewrite};
use super::spec::Cluster;
use super::spelling::{is_stock_image, last_segment};
use crate::model::{Node, Value};

const SOFTWARE: &str = "cluster_config.software_config";

// Dataproc's defaults over the years.
const MACHINES: [&str; 3] = ["n1-standard-4", "n2-standard-4", "n4-standard-4"];
const DISK_TYPES: [&str; 2] = ["pd-standard", "hyperdisk-balanced"];
const DISK_SIZES: [i64; 2] = [500, 1000];

/// `state` holds no zero values and no empty blocks.
pub fn keep_only(state: &mut Value, has_chosen_zone: bool) {
    for group in GROUPS {
        rewrite(state, group, &|mut group| {
            // An empty group's shape comes from the body.
            for vms in group
                .items_mut()
                .iter_mut()
                .filter(|vms| !vms.get("num_instances").is_null())
            {
                if has_only(vms.get("disk_config"), is_default_of_disks) {
                    vms.take("disk_config");
                }
            }
            group
        });
    }
    let root = Node::of::<Cluster>(state);
    // A body that shapes one of the two groups nearly always has both.
    let has_shape = [MASTERS, WORKERS]
        .iter()
        .any(|group| !has_only(root.at(group).value, is_default_of_vms));
    let gce = root.at(GCE);
    // Images with shielded VMs have no public IPs, unless the official block asks for them.
    let has_public_ips =
        gce.at("shielded_instance_config").is_set() && gce.at("internal_ip_only").is_unset();
    let has_gce = has_chosen_zone || has_public_ips;

    remove_if(
        state,
        &format!("{GCE}.shielded_instance_config"),
        &|flags| flags.first().entries().count() == 3,
    );
    remove_if(state, GCE, &|gce| {
        !has_gce && has_only(gce, is_default_of_gce)
    });
    for (group, default) in [(MASTERS, 1), (WORKERS, 2)] {
        remove_if(state, group, &|vms| {
            !has_shape && vms.first().get("num_instances").as_i64() == Some(default)
        });
    }
    // A body that says anything about its VMs nearly always pins their image too.
    let root = Node::of::<Cluster>(state);
    let pins_image = [MASTERS, GCE].iter().any(|block| root.at(block).is_set());
    remove_if(state, SOFTWARE, &|software| {
        !pins_image
            && has_only(software, |name, _| {
                matches!(name, "image_version" | "properties")
            })
    });
    remove_if(state, "cluster_config", &|config| {
        has_only(config, is_default_of_config)
    });
}

fn has_only(block: &Value, is_default: impl Fn(&str, &Value) -> bool) -> bool {
    block
        .first()
        .entries()
        .all(|(name, value)| is_default(name, value))
}

fn is_default_of_disks(name: &str, value: &Value) -> bool {
    match name {
        "boot_disk_type" => value
            .as_str()
            .is_some_and(|kind| DISK_TYPES.contains(&kind)),
        "boot_disk_size_gb" => value
            .as_i64()
            .is_some_and(|size| DISK_SIZES.contains(&size)),
        _ => false,
    }
}

fn is_default_of_vms(name: &str, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    match name {
        "instance_names" | "num_instances" => true,
        "machine_type" => MACHINES.contains(&text),
        "min_cpu_platform" => text == "AUTOMATIC",
        "image_uri" => is_stock_image(text),
        _ => false,
    }
}

fn is_default_of_gce(name: &str, value: &Value) -> bool {
    match name {
        "zone" | "internal_ip_only" | "service_account_scopes" => true,
        "network" => value.as_str().map(last_segment) == Some("default"),
        _ => false,
    }
}

fn is_default_of_config(name: &str, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    name == "bucket" || (name == "temp_bucket" && text.starts_with("dataproc-temp-"))
}
