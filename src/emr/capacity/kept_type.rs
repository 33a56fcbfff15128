//! An instance type that a change sends again. EMR may reset whatever the request leaves out.

use serde_json::{Value as Json, json};

use super::instance_type::{FULL_PRICE, InstanceType};
use super::reading::FleetStatus;
use super::volumes;
use crate::engine::Result;
use crate::model::json::{Case, carry_unknown, to_api};

pub struct KeptType<'a> {
    pub config: &'a InstanceType,
    /// As state has it. A setting that is here and not in `config` is one that the plan removes.
    pub prior: Option<&'a InstanceType>,
    pub live: &'a InstanceType,
    pub before: &'a FleetStatus,
}

impl KeptType<'_> {
    pub fn body(&self) -> Result<Json> {
        let Self { config, live, .. } = *self;
        let held = self.before.held_type(&live.instance_type);
        let mut body = to_api(config, Case::Pascal)?;
        carry_unknown::<InstanceType>(held, &mut body, Case::Pascal);

        // EMR restarts the applications of every type that comes with settings, even equal ones.
        if !self.is_reconfigured()? {
            if let Some(members) = body.as_object_mut() {
                members.shift_remove("Configurations");
            }
        } else if config.configurations.is_empty() {
            body["Configurations"] = json!([]);
        }

        // What the config drops is sent as its default, in case EMR would keep it.
        if config.weighted_capacity.is_none() && live.weight() != 1 {
            body["WeightedCapacity"] = 1.into();
        }
        if !config.has_own_bid() && live.has_own_bid() {
            body["BidPriceAsPercentageOfOnDemandPrice"] = FULL_PRICE.into();
        }

        // What a read hides goes back as it is, since the plan showed no change to it.
        for (member, is_hidden) in [
            ("EbsBlockDeviceConfigs", self.has_hidden_volumes()),
            (
                "EbsOptimized",
                self.never_writes(|it| it.ebs_optimized().is_some()),
            ),
        ] {
            if let Some(value) = held["EbsConfiguration"].get(member).filter(|_| is_hidden) {
                body["EbsConfiguration"][member] = value.clone();
            }
        }
        Ok(body)
    }

    pub fn is_reconfigured(&self) -> Result<bool> {
        Ok(!self.config.is_configured_like(self.live)?)
    }

    /// Whether it is sent without volumes, so as to get EMR's default in place of those it has.
    pub fn resets_volumes(&self) -> bool {
        !has_volumes(self.config) && !self.has_hidden_volumes()
    }

    fn has_hidden_volumes(&self) -> bool {
        self.never_writes(has_volumes) && self.before.defaults.explain(self.live)
    }

    fn never_writes(&self, has_setting: fn(&InstanceType) -> bool) -> bool {
        !has_setting(self.config) && !self.prior.is_some_and(has_setting)
    }
}

fn has_volumes(instance_type: &InstanceType) -> bool {
    !volumes::of(instance_type).is_empty()
}
