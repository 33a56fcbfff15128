//! Resize specifications that a change sends again.

use super::reading::FleetStatus;
use super::spec::Fleet;
use super::strategy::{ON_DEMAND_DEFAULT, Reservations, Resize, SPOT_DEFAULT};

fn only_resize(resize_specifications: Option<Resize>) -> Fleet {
    Fleet {
        resize_specifications,
        ..Fleet::default()
    }
}

/// EMR may keep a member that is left out, or reset it. So what is not written is sent as it is,
/// but for a strategy that the plan removes, which is sent as its default.
pub fn completed(written: &Resize, before: &FleetStatus) -> Resize {
    let shown = before.spelled_like(&only_resize(Some(written.clone())));
    let shown = shown.resize_specifications.unwrap_or_default();
    let mut resize = before
        .fleet
        .resize_specifications
        .clone()
        .unwrap_or_default();
    if let Some(mut market) = written.on_demand_resize_specification.clone() {
        if let Some((live, shown)) = resize
            .on_demand_resize_specification
            .zip(shown.on_demand_resize_specification)
        {
            let strategy = (live.allocation_strategy, shown.allocation_strategy);
            complete(
                &mut market.allocation_strategy,
                strategy,
                Some(ON_DEMAND_DEFAULT),
            );
            if let Some((live, shown)) = live
                .capacity_reservation_options
                .zip(shown.capacity_reservation_options)
            {
                let mut options = market.capacity_reservation_options.unwrap_or_default();
                let preference = (
                    live.capacity_reservation_preference,
                    shown.capacity_reservation_preference,
                );
                complete(
                    &mut options.capacity_reservation_preference,
                    preference,
                    None,
                );
                let usage = (live.usage_strategy, shown.usage_strategy);
                complete(&mut options.usage_strategy, usage, None);
                market.capacity_reservation_options =
                    Some(options).filter(|options| *options != Reservations::default());
            }
        }
        resize.on_demand_resize_specification = Some(market);
    }
    if let Some(mut market) = written.spot_resize_specification.clone() {
        if let Some((live, shown)) = resize
            .spot_resize_specification
            .zip(shown.spot_resize_specification)
        {
            let strategy = (live.allocation_strategy, shown.allocation_strategy);
            complete(
                &mut market.allocation_strategy,
                strategy,
                Some(SPOT_DEFAULT),
            );
        }
        resize.spot_resize_specification = Some(market);
    }
    resize
}

/// Gives an unwritten word its live value if a read hides that, and otherwise its default.
fn complete(
    word: &mut Option<String>,
    (live, shown): (Option<String>, Option<String>),
    default: Option<&str>,
) {
    if word.is_none() {
        *word = match shown {
            Some(_) => default.map(str::to_owned),
            None => live,
        };
    }
}
