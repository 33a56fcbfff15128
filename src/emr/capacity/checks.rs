//! What is refused or doubted at plan, beyond each field's own limits.

use std::collections::BTreeSet;

use super::role::{CORE, MASTER};
use crate::model::{Diagnostics, Node};

const MOST_TYPES_WITHOUT_STRATEGY: usize = 5;
const MOST_VOLUMES: i64 = 25;
const PERCENTAGE: &str = "bid_price_as_percentage_of_on_demand_price";
const STRATEGIES: [&str; 4] = [
    "launch_specifications.on_demand_specification.allocation_strategy",
    "launch_specifications.spot_specification.allocation_strategy",
    "resize_specifications.on_demand_resize_specification.allocation_strategy",
    "resize_specifications.spot_resize_specification.allocation_strategy",
];

pub fn fleet(config: &Node, diagnostics: &mut Diagnostics) {
    let fleet_type = config.at("instance_fleet_type").as_str();
    types_and_strategies(config, fleet_type, diagnostics);
}

pub fn types_and_strategies(
    config: &Node,
    fleet_type: Option<&str>,
    diagnostics: &mut Diagnostics,
) {
    let types = config.at("instance_type_configs");
    types_for_role(&types, fleet_type, diagnostics);
    repeated_types(&types, diagnostics);
    strategies(config, &types, diagnostics);
}

/// For targets that would be set. Those that a fleet keeps may be left unwritten.
pub fn targets(config: &Node, fleet_type: &str, diagnostics: &mut Diagnostics) {
    let on_demand = config.at("target_on_demand_capacity");
    let units = |target: &Node| target.as_i64().or(target.is_unset().then_some(0));
    let Some(units) = units(&on_demand).zip(units(&config.at("target_spot_capacity"))) else {
        return;
    };
    let detail = match (fleet_type, units) {
        (MASTER, (1 | 3, 0) | (0, 1 | 3)) => return,
        (MASTER, _) => {
            "A MASTER fleet has one instance, or three for high availability. Set one of the two \
             targets to that number, and the other to 0."
        }
        (CORE, (0, 0)) => {
            "A CORE fleet holds HDFS and cannot be empty. Set one of the two targets above 0."
        }
        _ => return,
    };
    diagnostics.error_at(&on_demand, detail);
}

pub fn types_for_role(types: &Node, fleet_type: Option<&str>, diagnostics: &mut Diagnostics) {
    for element in types.items() {
        let weight = element.at("weighted_capacity");
        if fleet_type == Some(MASTER) && weight.as_i64().is_some_and(|units| units > 1) {
            let detail = "Each type of a MASTER fleet weighs 1, and EMR is likely to refuse another weight. Remove it.";
            diagnostics.warn_at(&weight, detail);
        }
        if fleet_type == Some(CORE) {
            for size in volume_sizes(&element) {
                least_size(&size, 5, "A volume of a CORE fleet", diagnostics);
            }
        }
    }
}

/// In both spellings.
fn volume_sizes<'a>(element: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let long = element
        .at("ebs_configuration.ebs_block_device_configs")
        .items();
    let short = element.at("ebs_config").items();
    long.map(|group| group.at("volume_specification.size_in_gb"))
        .chain(short.map(|group| group.at("size")))
}

fn least_size(size: &Node, least: i64, subject: &str, diagnostics: &mut Diagnostics) {
    if size.as_i64().is_some_and(|gibibytes| gibibytes < least) {
        let detail = format!(
            "{subject} has at least {least} GiB, so AWS is likely to refuse this one. Make it larger."
        );
        diagnostics.warn_at(size, detail);
    }
}

fn repeated_types(types: &Node, diagnostics: &mut Diagnostics) {
    let mut seen = BTreeSet::new();
    for name in types.items().map(|element| element.at("instance_type")) {
        if name.as_str().is_some_and(|name| !seen.insert(name)) {
            diagnostics.error_at(
                &name,
                format!("{} is listed twice. Keep one block for it.", name.value),
            );
        }
    }
}

fn strategies(config: &Node, types: &Node, diagnostics: &mut Diagnostics) {
    let strategies = STRATEGIES.map(|path| config.at(path));
    let count = types.items().count();
    if count > MOST_TYPES_WITHOUT_STRATEGY && strategies.iter().all(Node::is_unset) {
        let detail = format!(
            "The fleet has {count} instance types, and EMR is likely to refuse more than \
             {MOST_TYPES_WITHOUT_STRATEGY} without an allocation strategy. Set one in \
             launch_specifications or resize_specifications."
        );
        diagnostics.warn_at(types, detail);
    }
    let lacks_priorities = count > 0
        && types
            .items()
            .all(|element| element.at("priority").is_unset());
    for strategy in &strategies {
        if lacks_priorities
            && strategy
                .as_str()
                .is_some_and(|name| name.ends_with("prioritized"))
        {
            let detail = "This strategy ranks instance types by priority, and none has one. Set priority in instance_type_configs.";
            diagnostics.error_at(strategy, detail);
        }
    }
}

pub fn instance_type(element: &Node, diagnostics: &mut Diagnostics) {
    diagnostics.at_most_one(element, &["bid_price", PERCENTAGE]);
    diagnostics.at_most_one(element, &["ebs_configuration", "ebs_config"]);
    if element.at("ebs_configuration.ebs_optimized").as_bool() == Some(true) {
        for size in volume_sizes(element) {
            least_size(
                &size,
                10,
                "A volume of an EBS-optimized instance",
                diagnostics,
            );
        }
    }
    for groups in [
        element.at("ebs_configuration.ebs_block_device_configs"),
        element.at("ebs_config"),
    ] {
        volume_count(&groups, diagnostics);
    }
}

pub fn volume_count(groups: &Node, diagnostics: &mut Diagnostics) {
    let counts = groups
        .items()
        .map(|group| group.at("volumes_per_instance").as_i64().unwrap_or(1));
    let counts: Vec<i64> = counts.collect();
    let total = counts
        .iter()
        .fold(0, |sum: i64, count| sum.saturating_add(*count));
    // One block's count has a limit of its own.
    if counts.len() > 1 && total > MOST_VOLUMES {
        let detail = format!(
            "These are {total} volumes, and an instance takes at most {MOST_VOLUMES}. Use fewer and larger ones."
        );
        diagnostics.error_at(groups, detail);
    }
}

pub fn bid_price(price: &Node, diagnostics: &mut Diagnostics) {
    let is_decimal = |text: &str| {
        text.bytes().all(|b| b.is_ascii_digit() || b == b'.') && text.parse::<f64>().is_ok()
    };
    if price.as_str().is_some_and(|text| !is_decimal(text)) {
        diagnostics.error_at(
            price,
            "It is not a decimal number. Write dollars an hour, such as \"0.25\".",
        );
    }
}

pub fn short_volume(volume: &Node, diagnostics: &mut Diagnostics) {
    limits_of_kind(
        &volume.at("type"),
        &volume.at("size"),
        &volume.at("iops"),
        diagnostics,
    );
}

/// EC2's limits, which EMR may not check until it starts an instance.
fn limits_of_kind(kind: &Node, size: &Node, iops: &Node, diagnostics: &mut Diagnostics) {
    let Some(kind) = kind.as_str() else {
        return;
    };
    match kind {
        "st1" | "sc1" => least_size(size, 125, "An st1 or sc1 volume", diagnostics),
        "io1" | "io2" => least_size(size, 4, "An io1 or io2 volume", diagnostics),
        _ => {}
    }
    let is_below = |least| iops.as_i64().is_some_and(|rate| rate < least);
    let detail = match kind {
        "io1" | "io2" if iops.is_unset() || is_below(100) => {
            "An io1 or io2 volume must state its IOPS, and AWS is likely to refuse fewer than 100. Set iops to 100 or more."
        }
        "gp3" if is_below(3000) => {
            "A gp3 volume has at least 3000 IOPS, and AWS is likely to refuse fewer. Raise iops, or remove it."
        }
        "gp2" | "st1" | "sc1" | "standard" if iops.is_set() => {
            "Only gp3, io1 and io2 volumes take IOPS, so AWS is likely to refuse this one. Remove iops."
        }
        _ => return,
    };
    diagnostics.warn_at(iops, detail);
}

pub fn volume(volume: &Node, diagnostics: &mut Diagnostics) {
    let kind = volume.at("volume_type");
    limits_of_kind(
        &kind,
        &volume.at("size_in_gb"),
        &volume.at("iops"),
        diagnostics,
    );
    throughput_of_kind(&kind, &volume.at("throughput"), diagnostics);
}

pub fn group_volume(volume: &Node, diagnostics: &mut Diagnostics) {
    short_volume(volume, diagnostics);
    throughput_of_kind(&volume.at("type"), &volume.at("throughput"), diagnostics);
}

fn throughput_of_kind(kind: &Node, throughput: &Node, diagnostics: &mut Diagnostics) {
    if throughput.is_set() && kind.as_str().is_some_and(|kind| kind != "gp3") {
        diagnostics.error_at(
            throughput,
            "Only gp3 volumes have a throughput. Remove it, or make the volume a \"gp3\".",
        );
    }
}

pub fn volume_size(size: &Node, diagnostics: &mut Diagnostics) {
    if size.as_i64().is_some_and(|gibibytes| gibibytes > 1024) {
        diagnostics.warn_at(
            size,
            "EMR documents volumes of up to 1024 GiB, and may refuse this one.",
        );
    }
}

pub fn throughput(throughput: &Node, diagnostics: &mut Diagnostics) {
    if throughput.as_i64().is_some_and(|rate| rate > 1000) {
        diagnostics.warn_at(
            throughput,
            "EMR documents up to 1000 MiB a second, and may refuse more.",
        );
    }
}

pub fn block_duration(minutes: &Node, diagnostics: &mut Diagnostics) {
    match minutes.as_i64() {
        Some(60 | 120 | 180 | 240 | 300 | 360) => {
            diagnostics.warn_at(
                minutes,
                "AWS withdrew Spot blocks at the end of 2022, so this may be refused. Remove it.",
            );
        }
        Some(_) => diagnostics.error_at(
            minutes,
            "A Spot block lasts 60 to 360 minutes, in steps of 60. Remove it.",
        ),
        None => {}
    }
}
