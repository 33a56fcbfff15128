//! What is refused or doubted at plan, beyond each field's own limits.

use super::autoscaling;
use super::paths::{
    CORE_FLEET, CORE_GROUP, MASTER_FLEET, MASTER_GROUP, PASSWORDS, has_three_masters,
};
use super::release::{self, Release};
use super::settings_source::{ANY_SOURCE, INLINE};
use crate::emr::capacity::checks as capacity;
use crate::emr::capacity::role::{CORE, MASTER};
use crate::model::{Diagnostics, Node};

pub fn cluster(config: &Node, diagnostics: &mut Diagnostics) {
    node_blocks(config, diagnostics);
    groups(config, diagnostics);
    for (block, role) in [(MASTER_FLEET, MASTER), (CORE_FLEET, CORE)] {
        for fleet in config.at(block).items() {
            self::fleet(&fleet, role, diagnostics);
            images(config, &fleet, diagnostics);
        }
    }
    network(config, diagnostics);
    for kerberos in config.at("kerberos_attributes").items() {
        for name in PASSWORDS {
            diagnostics.at_most_one(&kerberos, &[name, &format!("{name}_wo")]);
        }
    }
    diagnostics.at_most_one(config, &[INLINE, ANY_SOURCE]);
    features(config, diagnostics);
}

/// Rules that state breaks by its nature, so that `ignore_changes` would bring their errors.
pub fn launch(config: &Node, diagnostics: &mut Diagnostics) {
    for network in config.at("ec2_attributes").items() {
        diagnostics.at_most_one(&network, &["subnet_id", "subnet_ids"]);
    }
    for kerberos in config.at("kerberos_attributes").items() {
        let password = kerberos.at("kdc_admin_password");
        if password.is_unset() && kerberos.at("kdc_admin_password_wo").is_unset() {
            let detail = "Kerberos needs it. Set it, or kdc_admin_password_wo.";
            diagnostics.error_at(&password, detail);
        }
    }
}

/// An empty block is written too.
fn is_written(block: &Node) -> bool {
    block.items().next().is_some()
}

fn node_blocks(config: &Node, diagnostics: &mut Diagnostics) {
    let first_of = |names: [&str; 2]| {
        names
            .map(|name| config.at(name))
            .into_iter()
            .find(is_written)
    };
    if let (Some(group), Some(fleet)) = (
        first_of([MASTER_GROUP, CORE_GROUP]),
        first_of([MASTER_FLEET, CORE_FLEET]),
    ) {
        let detail = format!(
            "A cluster has instance groups or instance fleets, and this one has {} and {}. Use one kind.",
            group.path, fleet.path
        );
        diagnostics.error_at(&fleet, detail);
    }
    let lacks = |names: [&str; 2]| names.iter().all(|name| config.at(name).value.is_null());
    if lacks([MASTER_GROUP, MASTER_FLEET]) {
        let detail = format!("A cluster needs a master. Add {MASTER_GROUP} or {MASTER_FLEET}.");
        diagnostics.error_at(&config.at(MASTER_GROUP), detail);
    }
    if has_three_masters(config)
        && lacks([CORE_GROUP, CORE_FLEET])
        && let Some(master) = first_of([MASTER_GROUP, MASTER_FLEET])
    {
        let detail = format!("Three masters need core nodes. Add {CORE_GROUP} or {CORE_FLEET}.");
        diagnostics.error_at(&master, detail);
    }
}

fn groups(config: &Node, diagnostics: &mut Diagnostics) {
    let masters = config.at("master_instance_group.instance_count");
    if masters
        .as_i64()
        .is_some_and(|count| count > 1 && count != 3)
    {
        let detail = "A cluster has one master, or three for high availability. Write 1 or 3.";
        diagnostics.error_at(&masters, detail);
    }
    let policy = config.at(autoscaling::FIELD);
    if policy.is_set() && config.at("autoscaling_role").is_unset() {
        let detail = "A policy needs autoscaling_role, which only a new cluster can be given. Set it, or remove the policy.";
        diagnostics.error_at(&policy, detail);
    }
    for block in [MASTER_GROUP, CORE_GROUP] {
        for group in config.at(block).items() {
            capacity::volume_count(&group.at("ebs_config"), diagnostics);
        }
    }
}

fn fleet(fleet: &Node, role: &str, diagnostics: &mut Diagnostics) {
    capacity::types_and_strategies(fleet, Some(role), diagnostics);
    capacity::targets(fleet, role, diagnostics);
    let types = fleet.at("instance_type_configs");
    if types.is_unset() {
        let detail = "A fleet needs instance types. Add an instance_type_configs block for each.";
        diagnostics.error_at(&types, detail);
    }
    for weight in types.items().map(|it| it.at("weighted_capacity")) {
        if role == MASTER && weight.as_i64().is_some_and(|units| units > 1) {
            diagnostics.error_at(&weight, "Each type of a master fleet weighs 1. Remove it.");
        }
    }
}

fn images(config: &Node, fleet: &Node, diagnostics: &mut Diagnostics) {
    for own in fleet
        .at("instance_type_configs")
        .items()
        .map(|it| it.at("custom_ami_id"))
    {
        if own.is_set() && config.at("custom_ami_id").is_set() {
            let detail =
                "A type's image and the cluster's custom_ami_id exclude each other. Remove one.";
            diagnostics.error_at(&own, detail);
        }
    }
}

fn network(config: &Node, diagnostics: &mut Diagnostics) {
    let subnets = config.at("ec2_attributes.subnet_ids");
    let are_several = subnets.items().filter(Node::is_set).count() > 1;
    if are_several && is_written(&config.at(MASTER_GROUP)) {
        let detail = "Only a cluster of fleets can choose among subnets. Name one, or use fleets.";
        diagnostics.error_at(&subnets, detail);
    }
    let master = config.at("ec2_attributes.emr_managed_master_security_group");
    let others = config.at("ec2_attributes.emr_managed_slave_security_group");
    for (set, unset) in [(&master, &others), (&others, &master)] {
        if set.is_set() && unset.is_unset() {
            let detail = format!("It needs {} too. Set both, or neither.", unset.path);
            diagnostics.error_at(set, detail);
        }
    }
}

fn features(config: &Node, diagnostics: &mut Diagnostics) {
    let label = config.at("release_label");
    let release = Release::of(label.as_str());
    let is_set = |field| config.at(field).is_set();
    let three_masters = |block| has_three_masters(config) && is_set(block);
    let mut needs = vec![
        ("step_concurrency_level", release::CONCURRENT_STEPS),
        ("auto_termination_policy", release::AUTO_TERMINATION),
        ("custom_ami_id", release::CUSTOM_IMAGE),
        ("ebs_root_volume_iops", release::ROOT_VOLUME_SPEED),
        ("ebs_root_volume_throughput", release::ROOT_VOLUME_SPEED),
        ("kerberos_attributes", release::KERBEROS),
        ("log_encryption_kms_key_id", release::LOG_ENCRYPTION),
        ("os_release_label", release::OS_RELEASE),
        ("placement_group_config", release::THREE_MASTERS),
        (MASTER_FLEET, release::FLEETS),
    ];
    needs.retain(|(field, _)| is_set(*field) && config.at(field).as_i64() != Some(1));
    needs.extend(three_masters(MASTER_GROUP).then_some((MASTER_GROUP, release::THREE_MASTERS)));
    if three_masters(MASTER_FLEET) {
        needs.push((MASTER_FLEET, release::THREE_MASTERS_IN_A_FLEET));
        if release.lacks_master_fleet_patch() {
            let detail = format!(
                "{} lacks a fleet of three masters, which its first patch has. Use that, or a later release.",
                label.value
            );
            diagnostics.error_at(&config.at(MASTER_FLEET), detail);
        }
    }
    for (field, feature) in needs.iter().filter(|(_, feature)| !release.has(feature)) {
        let detail = format!(
            "The release {} cannot do this. Use {}, or a later one.",
            label.value,
            feature.first_releases()
        );
        diagnostics.error_at(&config.at(field), detail);
    }
    let behavior = config.at("scale_down_behavior");
    if behavior.as_str() == Some("TERMINATE_AT_INSTANCE_HOUR")
        && release.has(&release::ONLY_TASK_COMPLETION)
    {
        let detail = "From release 5.10.0, nodes end when their tasks do, and EMR may refuse this. Remove it.";
        diagnostics.warn_at(&behavior, detail);
    }
}

pub fn name(name: &Node, diagnostics: &mut Diagnostics) {
    let text = name.as_str().unwrap_or_default();
    if text.contains(['<', '>', '$', '|', '`']) {
        diagnostics.error_at(name, "EMR refuses < > $ | and ` in a name. Remove them.");
    }
}

pub fn release_label(label: &Node, diagnostics: &mut Diagnostics) {
    if label.as_str().is_some_and(|text| !text.starts_with("emr-")) {
        let detail = "A release label starts with emr-. Write it like \"emr-7.5.0\".";
        diagnostics.error_at(label, detail);
    }
}

pub fn root_volume_size(size: &Node, diagnostics: &mut Diagnostics) {
    if size.as_i64().is_some_and(|it| !(10..=100).contains(&it)) {
        let detail = "EMR documents root volumes of 10 to 100 GiB, and may refuse this one.";
        diagnostics.warn_at(size, detail);
    }
}

pub fn json(text: &Node, diagnostics: &mut Diagnostics) {
    if let Some(Err(cause)) = text.as_str().map(serde_json::from_str::<serde_json::Value>) {
        let detail = format!("It is not JSON: {cause}. Write it with jsonencode().");
        diagnostics.error_at(text, detail);
    }
}

pub fn group_bid(price: &Node, diagnostics: &mut Diagnostics) {
    capacity::bid_price(price, diagnostics);
    let text = price.as_str().unwrap_or_default();
    if text.parse::<f64>() == Ok(0.0) {
        let detail = "A bid is above 0. For On-Demand instances, remove it.";
        diagnostics.error_at(price, detail);
    } else if text.split_once('.').is_some_and(|(_, part)| part.len() > 3) {
        let detail = "EMR takes at most 3 decimals, and may refuse this bid. Round it.";
        diagnostics.warn_at(price, detail);
    }
}

pub fn placement(word: &Node, diagnostics: &mut Diagnostics) {
    if !matches!(word.as_str(), None | Some(MASTER | "SPREAD")) {
        let detail =
            "EMR documents only the SPREAD placement of MASTER nodes, and may refuse this one.";
        diagnostics.warn_at(word, detail);
    }
}

pub fn visibility(flag: &Node, diagnostics: &mut Diagnostics) {
    if flag.as_bool() == Some(false) {
        let detail = "AWS has withdrawn this setting, so false hides nothing and is not sent. Limit access with IAM policies.";
        diagnostics.warn_at(flag, detail);
    }
}

pub fn tags(tags: &Node, diagnostics: &mut Diagnostics) {
    for (key, entry) in tags.entries() {
        if let Some(fault) = tag_fault(key, entry.as_str().unwrap_or_default()) {
            diagnostics.error_at(&entry, fault);
        }
    }
}

pub fn tag_fault(key: &str, value: &str) -> Option<&'static str> {
    if !(1..=128).contains(&key.chars().count()) {
        Some("A tag's key has 1 to 128 characters. Rename it.")
    } else if key.to_lowercase().starts_with("aws:") {
        Some("Keys that start with aws: are AWS's own. Rename it.")
    } else if value.chars().count() > 256 {
        Some("A tag's value has at most 256 characters. Shorten it.")
    } else {
        None
    }
}

pub fn tags_all(tags: &Node, diagnostics: &mut Diagnostics) {
    if tags.is_set() {
        let detail =
            "It is not sent. Remove it, and write these in tags or in the provider's default_tags.";
        diagnostics.warn_at(tags, detail);
    }
}
