//! One `ModifyInstanceFleet` call.

use serde_json::{Value as Json, json};

use super::ebs_optimized;
use super::instance_type::InstanceType;
use super::kept_resize::completed;
use super::kept_type::KeptType;
use super::progress::Progress;
use super::reading::{FleetStatus, Phase};
use super::spec::{Fleet, Units};
use super::strategy::Resize;
use crate::engine::{Disruption, Result, Update, WriteOp};
use crate::model::json::{Case, carry_unknown, to_api};

/// What is `None` or empty is not sent, and stays as it is.
#[derive(Debug, Default)]
pub struct ModifyRequest {
    pub targets: Option<Units>,
    types: Vec<InstanceType>,
    resize: Option<Resize>,
    /// The types in state, which tell a removed setting from one that was never written.
    prior_types: Vec<InstanceType>,
}

impl ModifyRequest {
    pub fn scale_to_zero() -> Self {
        Self {
            targets: Some(Units::NONE),
            ..Self::default()
        }
    }

    /// Only what the plan changes, so that managed scaling is not undone.
    pub fn planned(update: &Update<Fleet>, before: &FleetStatus) -> Self {
        let Update {
            desired, changes, ..
        } = update;
        // EMR wants both targets. The one that the plan leaves alone may have moved since.
        let mut targets = None;
        if changes.affects("target_on_demand_capacity") {
            targets.get_or_insert(before.fleet.targets()).on_demand = desired.targets().on_demand;
        }
        if changes.affects("target_spot_capacity") {
            targets.get_or_insert(before.fleet.targets()).spot = desired.targets().spot;
        }
        // Sending the targets again is what restarts a failed resize.
        if update.is_adoption && before.phase == Phase::Suspended {
            targets.get_or_insert(before.fleet.targets());
        }
        Self {
            prior_types: ebs_optimized::prior_types(update),
            ..Self::of(
                desired,
                targets,
                changes.affects("instance_type_configs"),
                changes.affects("resize_specifications"),
            )
        }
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

    /// Fails if the fleet has so changed since the plan that this would disrupt it more.
    pub fn require_permit(&self, op: &WriteOp, before: &FleetStatus) -> Result<()> {
        let (id, present) = (&before.id, before.fleet.targets());
        if self.reconfigures(before)? {
            let cause =
                format!("The configurations of fleet {id} are not those that the plan saw.");
            op.permit(Disruption::Restart, &cause)?;
        }
        if let Some(wanted) = self.targets.filter(|it| it.falls_below(present)) {
            let cause = format!("Fleet {id} now has {present}, and the plan gives it {wanted}.");
            op.permit(Disruption::Shrink, &cause)?;
        }
        Ok(())
    }

    pub fn body(&self, before: &FleetStatus) -> Result<Json> {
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

    pub fn new_types<'a>(
        &'a self,
        before: &'a FleetStatus,
    ) -> impl Iterator<Item = &'a InstanceType> {
        let is_new =
            |config: &&InstanceType| before.fleet.instance_type(&config.instance_type).is_none();
        self.types.iter().filter(is_new)
    }

    pub fn kept_types<'a>(&'a self, before: &'a FleetStatus) -> impl Iterator<Item = KeptType<'a>> {
        self.types
            .iter()
            .filter_map(|config| self.kept(config, before))
    }

    fn kept<'a>(
        &'a self,
        config: &'a InstanceType,
        before: &'a FleetStatus,
    ) -> Option<KeptType<'a>> {
        let name = &config.instance_type;
        Some(KeptType {
            config,
            prior: self.prior_types.iter().find(|it| it.instance_type == *name),
            live: before.fleet.instance_type(name)?,
            before,
        })
    }

    pub fn progress(&self, before: &FleetStatus) -> Result<Progress> {
        Ok(Progress::of_change(
            before,
            self.targets,
            self.reconfigures(before)?,
        ))
    }

    /// Whether running nodes get other application settings.
    pub fn reconfigures(&self, before: &FleetStatus) -> Result<bool> {
        for kept in self.kept_types(before) {
            if kept.is_reconfigured()? {
                return Ok(before.fleet.provisioned() != Units::NONE);
            }
        }
        Ok(false)
    }
}
