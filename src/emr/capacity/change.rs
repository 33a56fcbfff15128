//! One `ModifyInstanceFleet` call.

use serde_json::{Value as Json, json};

use super::app_settings::AppSettings;
use super::ebs_optimized;
use super::instance_type::InstanceType;
use super::kept_resize::completed;
use super::kept_type::KeptType;
use super::progress::Progress;
use super::reading::{FleetStatus, Phase};
use super::spec::{Fleet, Units};
use super::strategy::{Resize, SPOT_DEFAULT};
use super::unconfirmed::Unconfirmed;
use crate::engine::{Changes, Disruption, Result, Update, WriteOp};
use crate::model::json::{Case, carry_unknown, to_api};

/// What a plan does to a fleet.
pub struct FleetEdit<'a> {
    /// The path of the fleet's block with a dot after it, or nothing for a whole body.
    pub block: &'a str,
    pub changes: &'a Changes,
    pub desired: &'a Fleet,
    pub prior: &'a Fleet,
}

impl FleetEdit<'_> {
    /// A Spot strategy that is removed goes as its default, since a read may take it for EMR's own.
    fn resize(&self) -> Option<Resize> {
        let mut resize = self.desired.resize_specifications.clone()?;
        let before = self.prior.resize_specifications.as_ref();
        let before = before.and_then(|it| it.spot_resize_specification.as_ref());
        if let Some(spot) = &mut resize.spot_resize_specification
            && before.is_some_and(|it| it.allocation_strategy.is_some())
        {
            spot.allocation_strategy.get_or_insert(SPOT_DEFAULT.into());
        }
        Some(resize)
    }
}

/// What is `None` or empty is not sent, and stays as it is.
#[derive(Debug, Default)]
pub struct ModifyRequest {
    pub targets: Option<Units>,
    /// The properties that get a new value.
    pub edited: Unconfirmed,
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

    /// For a fleet that is a resource of its own.
    pub fn planned(update: &Update<Fleet>, before: &FleetStatus) -> Result<Self> {
        let edit = FleetEdit {
            block: "",
            changes: &update.changes,
            desired: &update.desired,
            prior: &update.prior,
        };
        // Sending the targets again is what restarts a failed resize.
        let restarts_resize = update.is_adoption && before.phase == Phase::Suspended;
        let mut request = Self::of(&edit, before, restarts_resize, false);
        for wanted in &update.desired.instance_type_configs {
            if let Some(known) = update.live.instance_type(&wanted.instance_type) {
                let (known, wanted) = (AppSettings::of_type(known)?, AppSettings::of_type(wanted)?);
                request.edited.add(&known, &wanted);
            }
        }
        Ok(request)
    }

    /// `with_types` sends the types even if the plan shows no change in them.
    pub fn of_edit(edit: &FleetEdit, before: &FleetStatus, with_types: bool) -> Self {
        Self::of(edit, before, false, with_types)
    }

    /// Only what the plan changes, so that managed scaling is not undone.
    fn of(edit: &FleetEdit, before: &FleetStatus, with_targets: bool, with_types: bool) -> Self {
        let (desired, present) = (edit.desired, before.fleet.targets());
        let affects = |field: &str| edit.changes.affects(&format!("{}{field}", edit.block));
        // EMR wants both targets. The one that the plan leaves alone may have moved since.
        let mut targets = with_targets.then_some(present);
        if affects("target_on_demand_capacity") {
            targets.get_or_insert(present).on_demand = desired.targets().on_demand;
        }
        if affects("target_spot_capacity") {
            targets.get_or_insert(present).spot = desired.targets().spot;
        }
        let with_types = with_types || affects("instance_type_configs");
        // AWS does not say that resize specifications outlive a call that leaves them out.
        let with_resize = affects("resize_specifications") || with_types || targets.is_some();
        Self {
            targets,
            edited: Unconfirmed::default(),
            types: if with_types {
                desired.instance_type_configs.clone()
            } else {
                Vec::new()
            },
            resize: edit.resize().filter(|_| with_resize),
            prior_types: ebs_optimized::prior_types(edit.block, edit.changes, edit.prior),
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
            let types: Vec<_> = types.collect::<Result<_>>()?;
            for sent in &types {
                AppSettings::of(&sent["Configurations"]).refuse_masks()?;
            }
            body["InstanceTypeConfigs"] = types.into();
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
