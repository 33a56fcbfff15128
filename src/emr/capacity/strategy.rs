//! How a fleet gets its instances: at launch, and when it is resized.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks;
use crate::model::rule;

/// The strategies of a resize that names none.
pub const ON_DEMAND_DEFAULT: &str = "lowest-price";
pub const SPOT_DEFAULT: &str = "price-capacity-optimized";

const ON_DEMAND_STRATEGIES: &[&str] = &["lowest-price", "prioritized"];
const SPOT_STRATEGIES: &[&str] = &[
    "capacity-optimized",
    "price-capacity-optimized",
    "capacity-optimized-prioritized",
    "lowest-price",
    "diversified",
];
const PREFERENCES: &[&str] = &["open", "none"];
const USAGE_STRATEGIES: &[&str] = &["use-capacity-reservations-first"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Launch {
    /// How the first On-Demand instances are chosen.
    pub on_demand_specification: Option<OnDemandLaunch>,

    /// How the first Spot instances are chosen, and what happens if there are too few.
    pub spot_specification: Option<SpotLaunch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OnDemandLaunch {
    /// The order in which instance types are tried.
    #[schemars(transform = rule().one_of(ON_DEMAND_STRATEGIES))]
    pub allocation_strategy: String,

    /// Whether and how capacity reservations are used.
    pub capacity_reservation_options: Option<Reservations>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpotLaunch {
    /// How Spot pools are chosen.
    #[schemars(transform = rule().one_of(SPOT_STRATEGIES))]
    pub allocation_strategy: Option<String>,

    /// What EMR does when the Spot target is not met in time.
    #[schemars(transform = rule().one_of(&["SWITCH_TO_ON_DEMAND", "TERMINATE_CLUSTER"]))]
    pub timeout_action: String,

    /// Minutes to wait for Spot instances before `timeout_action`.
    #[schemars(transform = rule().between(5, 1440))]
    pub timeout_duration_minutes: i64,

    /// Minutes for which Spot instances are not interrupted. AWS has withdrawn this offer.
    #[schemars(transform = rule().unset_as(0).cloud_derives().check(checks::block_duration))]
    pub block_duration_minutes: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resize {
    /// How On-Demand instances are chosen when the fleet grows.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub on_demand_resize_specification: Option<OnDemandResize>,

    /// How Spot instances are chosen when the fleet grows.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub spot_resize_specification: Option<SpotResize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OnDemandResize {
    /// The order in which instance types are tried.
    #[schemars(transform = rule().cloud_default(ON_DEMAND_DEFAULT).one_of(ON_DEMAND_STRATEGIES))]
    pub allocation_strategy: Option<String>,

    /// Minutes after which a resize stops looking for On-Demand instances.
    #[schemars(transform = rule().between(5, 10080))]
    pub timeout_duration_minutes: Option<i64>,

    /// Whether and how capacity reservations are used.
    pub capacity_reservation_options: Option<Reservations>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpotResize {
    /// How Spot pools are chosen. Releases before 6.10 may default to `capacity-optimized`.
    #[schemars(transform = rule().cloud_default(SPOT_DEFAULT).one_of(SPOT_STRATEGIES))]
    pub allocation_strategy: Option<String>,

    /// Minutes after which a resize stops looking for Spot instances.
    #[schemars(transform = rule().between(5, 10080))]
    pub timeout_duration_minutes: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reservations {
    /// `open` lets instances fill any open reservation that fits them; `none` keeps them out.
    #[schemars(transform = rule().one_of(PREFERENCES))]
    pub capacity_reservation_preference: Option<String>,

    /// ARN of a resource group of targeted reservations to use.
    #[schemars(transform = rule().unset_as("").length(1, 256))]
    pub capacity_reservation_resource_group_arn: Option<String>,

    /// Uses up reservations before the allocation strategy has its say.
    #[schemars(transform = rule().one_of(USAGE_STRATEGIES))]
    pub usage_strategy: Option<String>,
}

impl Resize {
    /// Drops the unwritten words that no config could hold. They are newer than this release, and
    /// may well be EMR's defaults.
    pub fn hide_new_words(&mut self, written: &Self) {
        if let Some(live) = &mut self.spot_resize_specification {
            let written = written.spot_resize_specification.as_ref();
            let strategy = written.and_then(|spot| spot.allocation_strategy.as_ref());
            hide_if_new(&mut live.allocation_strategy, strategy, SPOT_STRATEGIES);
        }
        if let Some(live) = &mut self.on_demand_resize_specification {
            let written = written.on_demand_resize_specification.as_ref();
            let strategy = written.and_then(|market| market.allocation_strategy.as_ref());
            hide_if_new(
                &mut live.allocation_strategy,
                strategy,
                ON_DEMAND_STRATEGIES,
            );
            if let Some(live) = &mut live.capacity_reservation_options {
                let written = written.and_then(|it| it.capacity_reservation_options.as_ref());
                let preference = written.and_then(|it| it.capacity_reservation_preference.as_ref());
                hide_if_new(
                    &mut live.capacity_reservation_preference,
                    preference,
                    PREFERENCES,
                );
                let usage = written.and_then(|it| it.usage_strategy.as_ref());
                hide_if_new(&mut live.usage_strategy, usage, USAGE_STRATEGIES);
            }
        }
    }
}

fn hide_if_new(live: &mut Option<String>, written: Option<&String>, known: &[&str]) {
    live.take_if(|word| written.is_none() && !known.contains(&word.as_str()));
}
