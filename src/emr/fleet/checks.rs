//! What is refused or doubted at plan, beyond each field's own limits.

use std::collections::BTreeSet;

use super::spec::{CORE, MASTER};
use crate::model::{Node, Problems};

const MOST_TYPES_WITHOUT_STRATEGY: usize = 5;
const MOST_VOLUMES: i64 = 25;
const PERCENTAGE: &str = "bid_price_as_percentage_of_on_demand_price";
const STRATEGIES: [&str; 4] = [
    "launch_specifications.on_demand_specification.allocation_strategy",
    "launch_specifications.spot_specification.allocation_strategy",
    "resize_specifications.on_demand_resize_specification.allocation_strategy",
    "resize_specifications.spot_resize_specification.allocation_strategy",
];

pub fn fleet(config: &Node, problems: &mut Problems) {
    targets(config, config.at("instance_fleet_type").as_str(), problems);
    let types = config.at("instance_type_configs");
    repeated_types(&types, problems);
    strategies(config, &types, problems);
}

pub fn targets(config: &Node, fleet_type: Option<&str>, problems: &mut Problems) {
    let units = |target: &Node| {
        if target.is_unset() {
            Some(0)
        } else {
            target.as_i64()
        }
    };
    let (on_demand, spot) = (
        config.at("target_on_demand_capacity"),
        config.at("target_spot_capacity"),
    );
    let Some(total) = units(&on_demand)
        .zip(units(&spot))
        .map(|(a, b)| a.saturating_add(b))
    else {
        return;
    };
    let detail = match fleet_type {
        Some(MASTER) if total != 1 => {
            "A MASTER fleet has one instance. Set one of the two targets to 1, and the other to 0."
        }
        Some(CORE) if total == 0 => {
            "A CORE fleet holds HDFS and cannot be empty. Set one of the two targets above 0."
        }
        _ => return,
    };
    problems.refuse(&on_demand, detail);
}

fn repeated_types(types: &Node, problems: &mut Problems) {
    let mut seen = BTreeSet::new();
    for name in types.items().map(|element| element.at("instance_type")) {
        if name.as_str().is_some_and(|name| !seen.insert(name)) {
            problems.refuse(
                &name,
                format!("{} is listed twice. Keep one block for it.", name.value),
            );
        }
    }
}

fn strategies(config: &Node, types: &Node, problems: &mut Problems) {
    let strategies = STRATEGIES.map(|path| config.at(path));
    let count = types.items().count();
    if count > MOST_TYPES_WITHOUT_STRATEGY && strategies.iter().all(Node::is_unset) {
        let detail = format!(
            "The fleet has {count} instance types, and EMR is likely to refuse more than \
             {MOST_TYPES_WITHOUT_STRATEGY} without an allocation strategy. Set one in \
             launch_specifications or resize_specifications."
        );
        problems.doubt(types, detail);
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
            problems.refuse(strategy, detail);
        }
    }
}

pub fn instance_type(element: &Node, problems: &mut Problems) {
    problems.at_most_one(element, &["bid_price", PERCENTAGE]);
    problems.at_most_one(element, &["ebs_configuration", "ebs_config"]);
    for groups in [
        element.at("ebs_configuration.ebs_block_device_configs"),
        element.at("ebs_config"),
    ] {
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
            problems.refuse(&groups, detail);
        }
    }
}

pub fn bid_price(price: &Node, problems: &mut Problems) {
    let is_decimal = |text: &str| {
        text.bytes().all(|b| b.is_ascii_digit() || b == b'.') && text.parse::<f64>().is_ok()
    };
    if price.as_str().is_some_and(|text| !is_decimal(text)) {
        problems.refuse(
            price,
            format!(
                "{} is not a decimal number. Write dollars an hour, such as \"0.25\".",
                price.value
            ),
        );
    }
}

pub fn volume(volume: &Node, problems: &mut Problems) {
    let throughput = volume.at("throughput");
    if throughput.is_set()
        && volume
            .at("volume_type")
            .as_str()
            .is_some_and(|kind| kind != "gp3")
    {
        problems.refuse(
            &throughput,
            "Only gp3 volumes have a throughput. Remove it, or set volume_type to \"gp3\".",
        );
    }
}

pub fn volume_size(size: &Node, problems: &mut Problems) {
    if size.as_i64().is_some_and(|gibibytes| gibibytes > 1024) {
        problems.doubt(
            size,
            "EMR documents volumes of up to 1024 GiB, and may refuse this one.",
        );
    }
}

pub fn throughput(throughput: &Node, problems: &mut Problems) {
    if throughput.as_i64().is_some_and(|rate| rate > 1000) {
        problems.doubt(
            throughput,
            "EMR documents up to 1000 MiB a second, and may refuse more.",
        );
    }
}

pub fn block_duration(minutes: &Node, problems: &mut Problems) {
    match minutes.as_i64() {
        Some(60 | 120 | 180 | 240 | 300 | 360) => {
            problems.doubt(
                minutes,
                "AWS withdrew Spot blocks at the end of 2022, so this may be refused. Remove it.",
            );
        }
        Some(_) => problems.refuse(
            minutes,
            "A Spot block lasts 60 to 360 minutes, in steps of 60. Remove it.",
        ),
        None => {}
    }
}
