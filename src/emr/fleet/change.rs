//! One `ModifyInstanceFleet` call: what it sends, and whether EMR took it.

use serde_json::{Value as Json, json};

use super::instance_type::InstanceType;
use super::kept_resize::{completed, only_resize};
use super::kept_type::KeptType;
use super::progress::Progress;
use super::reading::{Phase, Reading};
use super::spec::{Fleet, Units};
use super::strategy::Resize;
use crate::engine::{Result, Update, describes};
use crate::model::json::{Case, carry_unknown, to_api};

/// What is `None` or empty is not sent, and stays as it is.
#[derive(Debug, Default)]
pub struct Change {
    pub targets: Option<Units>,
    types: Vec<InstanceType>,
    resize: Option<Resize>,
    /// The types in state, which tell a removed setting from one that was never written.
    prior_types: Vec<InstanceType>,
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
            desired,
            prior,
            changes,
            ..
        } = update;
        // EMR wants both targets. The one that the plan leaves alone may have moved since.
        let mut targets = None;
        if changes.touch("target_on_demand_capacity") {
            targets.get_or_insert(before.fleet.targets()).on_demand = desired.targets().on_demand;
        }
        if changes.touch("target_spot_capacity") {
            targets.get_or_insert(before.fleet.targets()).spot = desired.targets().spot;
        }
        Self {
            prior_types: prior.instance_type_configs.clone(),
            ..Self::of(
                desired,
                targets,
                changes.touch("instance_type_configs"),
                changes.touch("resize_specifications"),
            )
        }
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
            prior_types: Vec::new(),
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
            let types = self
                .types
                .iter()
                .map(|config| match self.kept(config, before) {
                    Some(kept) => kept.body(),
                    None => Ok(to_api(config, Case::Pascal)?),
                });
            body["InstanceTypeConfigs"] = types.collect::<Result<_>>()?;
        }
        if let Some(resize) = &self.resize {
            let mut resize = to_api(&completed(resize, before), Case::Pascal)?;
            carry_unknown::<Resize>(
                &before.held["ResizeSpecifications"],
                &mut resize,
                Case::Pascal,
            );
            body["ResizeSpecifications"] = resize;
        }
        Ok(body)
    }

    pub fn changes_types(&self) -> bool {
        !self.types.is_empty()
    }

    pub fn new_types<'a>(&'a self, before: &'a Reading) -> impl Iterator<Item = &'a InstanceType> {
        let is_new =
            |config: &&InstanceType| before.fleet.instance_type(&config.instance_type).is_none();
        self.types.iter().filter(is_new)
    }

    pub fn kept_types<'a>(&'a self, before: &'a Reading) -> impl Iterator<Item = KeptType<'a>> {
        self.types
            .iter()
            .filter_map(|config| self.kept(config, before))
    }

    fn kept<'a>(&'a self, config: &'a InstanceType, before: &'a Reading) -> Option<KeptType<'a>> {
        let name = &config.instance_type;
        Some(KeptType {
            config,
            prior: self.prior_types.iter().find(|it| it.instance_type == *name),
            live: before.fleet.instance_type(name)?,
            before,
        })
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
        for kept in self.kept_types(before) {
            if kept.is_reconfigured()? {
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
