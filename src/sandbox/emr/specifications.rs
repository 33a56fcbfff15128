//! Launch and resize specifications: EMR's checks, and how they read back.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::error::ApiError;

pub fn launch(written: &Value) -> Result<Value, ApiError> {
    let mut launch = written.clone();
    let spot = &written["SpotSpecification"];
    check_minutes(spot, 5..=1440)?;
    let block = spot["BlockDurationMinutes"].as_u64();
    if block.is_some_and(|minutes| !(60..=360).contains(&minutes) || minutes % 60 != 0) {
        return Err(ApiError::validation(
            "BlockDurationMinutes must be 60, 120, 180, 240, 300 or 360.",
        ));
    }
    // Against its own API definition, EMR answers `CAPACITY_OPTIMIZED`.
    for market in ["SpotSpecification", "OnDemandSpecification"] {
        if let Some(strategy) = written[market]["AllocationStrategy"].as_str() {
            launch[market]["AllocationStrategy"] = json!(strategy.to_uppercase().replace('-', "_"));
        }
    }
    Ok(launch)
}

pub fn resize(written: &Value) -> Result<Value, ApiError> {
    let mut resize = written.clone();
    for (market, default_strategy) in [
        ("SpotResizeSpecification", "price-capacity-optimized"),
        ("OnDemandResizeSpecification", "lowest-price"),
    ] {
        check_minutes(&written[market], 5..=10080)?;
        if written[market].is_object() && written[market]["AllocationStrategy"].is_null() {
            resize[market]["AllocationStrategy"] = json!(default_strategy);
        }
    }
    Ok(resize)
}

pub fn have_strategy(launch: &Option<Value>, resize: &Option<Value>) -> bool {
    let specifications = launch.iter().chain(resize).filter_map(Value::as_object);
    specifications
        .flat_map(|markets| markets.values())
        .any(|market| market["AllocationStrategy"].is_string())
}

fn check_minutes(market: &Value, allowed: RangeInclusive<u64>) -> Result<(), ApiError> {
    match market["TimeoutDurationMinutes"].as_u64() {
        Some(minutes) if !allowed.contains(&minutes) => Err(ApiError::validation(format!(
            "TimeoutDurationMinutes must be between {} and {}.",
            allowed.start(),
            allowed.end()
        ))),
        _ => Ok(()),
    }
}
