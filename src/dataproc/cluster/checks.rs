//! What Dataproc is sure to refuse, caught before anything is made or destroyed.

use super::paths::{FLEXIBLE_GROUPS, GCE, MASTERS, SECONDARY_WORKERS, WORKERS};
use super::sizes::{ALLOW_ZERO_WORKERS, may_have_no_workers};
use super::spelling::is_project_number;
use super::workers::{Group, POLICY};
use crate::model::{Diagnostics, Node};

/// The rules that span several fields.
pub fn cluster(root: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.at_most_one(root, &["cluster_config", "virtual_cluster_config"]);
    for exclusive in [
        ["network", "subnetwork"],
        ["zone", "auto_zone_exclude_zone_uris"],
        ["zone", "multi_zone_config"],
    ] {
        diagnostics.at_most_one(&root.at(GCE), &exclusive);
    }
    flexible_groups(root, diagnostics);
    for group in [MASTERS, WORKERS, SECONDARY_WORKERS] {
        disks_of_tiers(&root.at(group), diagnostics);
    }
    for group in root.at("cluster_config.auxiliary_node_groups").items() {
        disks_of_tiers(&group.at("node_group.node_group_config"), diagnostics);
    }
    worker_count(root, diagnostics);
    place(
        root,
        root.at("project").as_str(),
        root.at("region").as_str(),
        diagnostics,
    );
}

fn flexible_groups(root: &Node, diagnostics: &mut Diagnostics) {
    let Some(flexible) = FLEXIBLE_GROUPS
        .into_iter()
        .find(|group| root.at(group).is_set())
    else {
        return;
    };
    for group in [MASTERS, WORKERS, SECONDARY_WORKERS] {
        diagnostics.at_most_one(root, &[flexible, group]);
    }
    if root.at(FLEXIBLE_GROUPS[0]).is_unset() {
        diagnostics.error_at(
            &root.at(flexible),
            "Flexible workers need a flexible master. Add master_flexible_config.",
        );
    }
}

fn disks_of_tiers(group: &Node, diagnostics: &mut Diagnostics) {
    let tiers = group.at("instance_flexibility_policy.instance_selection_list");
    let disks: Vec<_> = tiers.items().map(|tier| tier.at("disk_config")).collect();
    let is_partial = disks.iter().any(Node::is_unset) || group.at("disk_config").is_set();
    if is_partial && disks.iter().any(Node::is_set) {
        diagnostics.error_at(
            &tiers,
            "Write disk_config in every instance_selection_list, or only in the group.",
        );
    }
}

fn worker_count(root: &Node, diagnostics: &mut Diagnostics) {
    let count = root.at("cluster_config.worker_config.num_instances");
    let kind = root.at("cluster_config.cluster_type").as_str();
    match count.as_i64() {
        Some(0) if !may_have_no_workers(root) => diagnostics.error_at(&count, format!(
            "Dataproc reads 0 as its default, and would start two workers. For a cluster without \
             workers, set cluster_type = \"SINGLE_NODE\" or \"ZERO_SCALE\", or set \
             \"{ALLOW_ZERO_WORKERS}\" = \"true\" in software_config.override_properties."
        )),
        Some(1) => diagnostics.error_at(&count, "Dataproc needs at least 2 primary workers. \
             For a single VM, set cluster_type = \"SINGLE_NODE\"."),
        Some(2..) if matches!(kind, Some("SINGLE_NODE" | "ZERO_SCALE")) => diagnostics.warn_at(&count,
            "A cluster of this cluster_type has no primary workers, so Dataproc may refuse the number. Remove one of the two."),
        _ => {}
    }
}

/// Only for a new cluster: one that exists may shrink below its minimum.
pub fn minimum_of_workers(root: &Node, diagnostics: &mut Diagnostics) {
    let count = root.at(Group::Primary.count_path());
    let minimum = root.at("cluster_config.worker_config.min_num_instances");
    let takes_default = count.is_unset() && root.at(POLICY).is_unset();
    let default = takes_default.then_some(Group::Primary.default_count());
    if let (Some(least), Some(count)) = (minimum.as_i64(), count.as_i64().or(default))
        && least > count
    {
        diagnostics.error_at(
            &minimum,
            format!("It cannot be above num_instances, which is {count}."),
        );
    }
}

/// The rules that depend on the project and region, as far as those are known.
pub fn place(
    root: &Node,
    project: Option<&str>,
    region: Option<&str>,
    diagnostics: &mut Diagnostics,
) {
    let zone = root.at("cluster_config.gce_cluster_config.zone");
    if region == Some("global") && zone.is_unset() && root.at("virtual_cluster_config").is_unset() {
        diagnostics.error_at(
            &root.at("region"),
            "Dataproc cannot choose a zone in the region \"global\". Set a region, here or in the \
             provider's google block, or set cluster_config.gce_cluster_config.zone.",
        );
    }
    policy(root, project, region, diagnostics);
}

pub fn policy(
    root: &Node,
    project: Option<&str>,
    region: Option<&str>,
    diagnostics: &mut Diagnostics,
) {
    let node = &root.at(POLICY);
    let Some(uri) = node.as_str() else { return };
    let segments: Vec<&str> = uri.split('/').collect();
    let [
        ..,
        "projects",
        its_project,
        "locations" | "regions",
        its_region,
        "autoscalingPolicies",
        _,
    ] = segments[..]
    else {
        return diagnostics.error_at(
            node,
            "Write the policy as projects/PROJECT/locations/REGION/autoscalingPolicies/NAME.",
        );
    };
    let is_other_project = project.is_some_and(|project| {
        project != its_project && is_project_number(project) == is_project_number(its_project)
    });
    if is_other_project || region.is_some_and(|region| region != its_region) {
        diagnostics.error_at(
            node,
            format!(
                "The policy is in project {its_project} and region {its_region}. Use one in the \
                 cluster's own project and region."
            ),
        );
    }
}
