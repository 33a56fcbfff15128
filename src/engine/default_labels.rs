//! Labels or tags that a provider gives to all its objects, merged with an object's own.

use std::collections::BTreeMap;

use super::{Changes, PlanDraft};
use crate::model::{Cost, Value};

pub type Labels = BTreeMap<String, String>;

/// The labels that an object with this config manages. Its own win over the defaults.
pub fn managed(defaults: Option<&Labels>, written: Option<&Labels>) -> Labels {
    defaults
        .into_iter()
        .chain(written)
        .flat_map(Labels::clone)
        .collect()
}

/// The live values of the labels that were managed before.
pub fn still_managed(before: Option<&Labels>, live: Option<&Labels>) -> Labels {
    let labels = live.into_iter().flat_map(Labels::clone);
    labels
        .filter(|(key, _)| before.is_some_and(|ours| ours.contains_key(key)))
        .collect()
}

/// All the labels after an edit: what is there, less what was `ours`, plus `wanted`.
pub fn edited(mut live: Labels, ours: &Labels, wanted: Labels) -> Labels {
    live.retain(|key, _| !ours.contains_key(key));
    live.extend(wanted);
    live
}

/// Takes out of `live` the labels that are as the defaults give them, unless they were `written`.
pub fn take_defaults(
    live: &mut Labels,
    defaults: Option<&Labels>,
    written: Option<&Labels>,
) -> Labels {
    let is_default = |key: &String, value: &mut String| {
        defaults.and_then(|labels| labels.get(key)) == Some(&*value)
            && !written.is_some_and(|labels| labels.contains_key(key))
    };
    live.extract_if(.., is_default).collect()
}

/// A resource's three maps of labels, by name.
pub struct LabelFields {
    /// What the config writes. It is `others_add`.
    pub written: &'static str,
    /// Computed: those, and the provider's defaults.
    pub managed: &'static str,
    /// Computed: all that the object has.
    pub live: &'static str,
}

/// The provider's defaults, as a plan sees them.
#[derive(Clone, Copy)]
pub struct Defaults<'a> {
    pub labels: Option<&'a Labels>,
    pub are_unknown: bool,
    /// The keys in state that another provider's defaults set. They stay on the object.
    pub inherited: &'a [String],
}

impl LabelFields {
    /// Plans the computed maps, and what the labels cost. Gives the planned `managed` map.
    pub fn modify_plan(&self, plan: &mut PlanDraft, defaults: Defaults) -> Value {
        let wanted = self.planned(plan, defaults);
        if !plan.is_create() && self.departs_from_live(plan, &wanted, defaults) {
            plan.changes.add(self.managed, Cost::InPlace);
        } else {
            // A label that only moves to the provider's defaults stays as it is.
            plan.changes.set_cost(self.written, Cost::StateOnly);
        }
        if self.are_changed(&plan.changes) {
            plan.plan_unknown(self.live);
        }
        plan.plan_value(self.managed, wanted.clone());
        wanted
    }

    pub fn are_changed(&self, changes: &Changes) -> bool {
        changes.affects(self.written) || changes.affects(self.managed)
    }

    fn planned(&self, plan: &PlanDraft, defaults: Defaults) -> Value {
        let written = plan.config.at(self.written).value;
        if written.has_unknown() || defaults.are_unknown {
            return Value::Unknown;
        }
        let defaults = defaults.labels.into_iter().flatten();
        let defaults = defaults.map(|(key, value)| (key.as_str(), Value::from(value.as_str())));
        defaults
            .chain(written.entries().map(|(key, value)| (key, value.clone())))
            .collect()
    }

    fn departs_from_live(&self, plan: &PlanDraft, wanted: &Value, defaults: Defaults) -> bool {
        let live = plan.live.at(self.live).value;
        let had = [self.written, self.managed].map(|field| plan.prior.at(field).value);
        let had = had.iter().flat_map(|labels| labels.entries());
        let mut had = had.filter(|(key, _)| !defaults.inherited.iter().any(|it| it == key));
        let is_left_over = |key| wanted.get(key).is_null() && !live.get(key).is_null();
        wanted.is_unknown()
            || wanted.entries().any(|(key, value)| live.get(key) != value)
            || had.any(|(key, _)| is_left_over(key))
    }
}
