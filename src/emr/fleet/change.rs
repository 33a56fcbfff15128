//! One `ModifyInstanceFleet` call: what it sends, and whether EMR took it.

use serde_json::{Value as Json, json};

use super::instance_type::{FULL_PRICE, InstanceType};
use super::progress::Progress;
use super::reading::{Phase, Reading};
use super::spec::{Fleet, Units};
use super::strategy::{ON_DEMAND_DEFAULT, Resize, SPOT_DEFAULT};
use crate::engine::{Result, Update, describes};
use crate::model::json::{Case, to_api};

/// What is `None` or empty is not sent, and stays as it is.
#[derive(Debug, Default)]
pub struct Change {
    pub targets: Option<Units>,
    types: Vec<InstanceType>,
    resize: Option<Resize>,
}

impl Change {
    pub fn scale_to_zero() -> Self {
        Self {
            targets: Some(Units::NONE),
            ..Self::default()
        }
    }

    /// Only what the plan changes, so that managed scaling is not undone.
    pub fn planned(update: &Update<Fleet>, before: &Reading) -> Self {
        let Update {
            desired, changes, ..
        } = update;
        // EMR wants both targets. The one that the plan leaves alone may have moved since.
        let mut targets = None;
        if changes.touch("target_on_demand_capacity") {
            targets.get_or_insert(before.fleet.targets()).on_demand = desired.targets().on_demand;
        }
        if changes.touch("target_spot_capacity") {
            targets.get_or_insert(before.fleet.targets()).spot = desired.targets().spot;
        }
        Self::of(
            desired,
            targets,
            changes.touch("instance_type_configs"),
            changes.touch("resize_specifications"),
        )
    }

    /// What it takes to make an adopted fleet as written.
    pub fn between(before: &Reading, desired: &Fleet) -> Result<Self> {
        // Sending the targets again is what restarts a failed resize.
        let resizes =
            desired.targets() != before.fleet.targets() || before.phase == Phase::Suspended;
        let whole = Self::of(desired, None, true, true);
        let (has_types, has_resize) = (whole.has_types(before)?, whole.has_resize(before)?);
        Ok(Self::of(
            desired,
            resizes.then(|| desired.targets()),
            !has_types,
            !has_resize,
        ))
    }

    fn of(desired: &Fleet, targets: Option<Units>, with_types: bool, with_resize: bool) -> Self {
        // AWS does not say that resize specifications outlive a call that leaves them out.
        let with_resize = with_resize || with_types || targets.is_some();
        Self {
            targets,
            types: if with_types {
                desired.instance_type_configs.clone()
            } else {
                Vec::new()
            },
            resize: desired
                .resize_specifications
                .clone()
                .filter(|_| with_resize),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_none() && self.types.is_empty() && self.resize.is_none()
    }

    pub fn body(&self, before: &Reading) -> Result<Json> {
        let mut body = json!({"InstanceFleetId": before.id});
        if let Some(targets) = self.targets {
            body["TargetOnDemandCapacity"] = targets.on_demand.into();
            body["TargetSpotCapacity"] = targets.spot.into();
        }
        if !self.types.is_empty() {
            let types = self.types.iter().map(|config| type_body(config, before));
            body["InstanceTypeConfigs"] = types.collect::<Result<_>>()?;
        }
        if let Some(resize) = &self.resize {
            body["ResizeSpecifications"] = to_api(&completed(resize, before), Case::Pascal)?;
        }
        Ok(body)
    }

    pub fn progress(&self, before: &Reading) -> Result<Progress> {
        Ok(Progress::of_change(
            before,
            self.targets,
            self.reconfigures(before)?,
        ))
    }

    /// Whether running nodes get other application settings.
    pub fn reconfigures(&self, before: &Reading) -> Result<bool> {
        let settings = |config: &InstanceType| InstanceType {
            configurations: config.configurations.clone(),
            ..InstanceType::default()
        };
        for config in &self.types {
            if let Some(live) = before.fleet.instance_type(&config.instance_type)
                && !describes(&settings(config), &settings(live))?
            {
                return Ok(before.fleet.provisioned() != Units::NONE);
            }
        }
        Ok(false)
    }

    /// The block that was sent and that the fleet does not show, if any.
    pub fn missing_from(&self, after: &Reading) -> Result<Option<&'static str>> {
        Ok(match (self.has_types(after)?, self.has_resize(after)?) {
            (false, _) => Some("instance_type_configs"),
            (_, false) => Some("resize_specifications"),
            (true, true) => None,
        })
    }

    fn has_types(&self, reading: &Reading) -> Result<bool> {
        let written = Fleet {
            instance_type_configs: self.types.clone(),
            ..Fleet::default()
        };
        let live = Fleet {
            instance_type_configs: reading.spelled_like(&written).instance_type_configs,
            ..Fleet::default()
        };
        Ok(describes(&written, &live)?)
    }

    fn has_resize(&self, reading: &Reading) -> Result<bool> {
        let written = only_resize(self.resize.clone());
        let live = only_resize(reading.spelled_like(&written).resize_specifications);
        Ok(describes(&written, &live)?)
    }
}

fn only_resize(resize_specifications: Option<Resize>) -> Fleet {
    Fleet {
        resize_specifications,
        ..Fleet::default()
    }
}

/// EMR may keep a member that is left out, or reset it. So the market that is not written is sent
/// as it is, and a strategy that is not written is sent as its default.
fn completed(written: &Resize, before: &Reading) -> Resize {
    let live = before.spelled_like(&only_resize(Some(written.clone())));
    let mut resize = live.resize_specifications.unwrap_or_default();
    if let Some(mut market) = written.on_demand_resize_specification.clone() {
        let former = resize.on_demand_resize_specification;
        if former.is_some_and(|former| former.allocation_strategy.is_some()) {
            market
                .allocation_strategy
                .get_or_insert(ON_DEMAND_DEFAULT.into());
        }
        resize.on_demand_resize_specification = Some(market);
    }
    if let Some(mut market) = written.spot_resize_specification.clone() {
        let former = resize.spot_resize_specification;
        if former.is_some_and(|former| former.allocation_strategy.is_some()) {
            market
                .allocation_strategy
                .get_or_insert(SPOT_DEFAULT.into());
        }
        resize.spot_resize_specification = Some(market);
    }
    resize
}

/// A setting that the type has and the config lacks is sent as its default, in case EMR would keep it.
fn type_body(config: &InstanceType, before: &Reading) -> Result<Json> {
    let mut body = to_api(config, Case::Pascal)?;
    let Some(live) = before.fleet.instance_type(&config.instance_type) else {
        return Ok(body);
    };
    if config.configurations.is_empty() && !live.configurations.is_empty() {
        body["Configurations"] = json!([]);
    }
    if config.weighted_capacity.is_none() && live.weight() != 1 {
        body["WeightedCapacity"] = 1.into();
    }
    if !config.has_own_bid() && live.has_own_bid() {
        body["BidPriceAsPercentageOfOnDemandPrice"] = FULL_PRICE.into();
    }
    Ok(body)
}
