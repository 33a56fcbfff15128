//! Application settings, property by property, which is how EMR lays one list over another.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::instance_type::InstanceType;
use crate::engine::{Error, Result};
use crate::model::json::{Case, from_api, to_api};

/// What EMR shows in place of a secret.
pub const MASK: &str = "********";

/// Where a setting lies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Property {
    /// The classifications around it, outermost first.
    groups: Vec<String>,
    name: String,
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.name, self.groups.join("/"))
    }
}

/// Order and empty classifications mean nothing, so it has neither.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct AppSettings(BTreeMap<Property, String>);

impl AppSettings {
    /// From a list of configurations as the API spells it.
    pub fn of(configurations: &Json) -> Self {
        let mut settings = Self::default();
        settings.gather(configurations, &[]);
        settings
    }

    pub fn of_type(instance_type: &InstanceType) -> Result<Self> {
        let resolved = InstanceType {
            configurations: instance_type.configurations_as_listed(),
            ..InstanceType::default()
        };
        let sent = to_api(&resolved, Case::Pascal)?;
        Ok(Self::of(&sent["Configurations"]))
    }

    /// Makes these the type's settings.
    pub fn give_to(&self, instance_type: &mut InstanceType) -> Result<()> {
        let holder = json!({"Configurations": self.to_api()});
        instance_type.configurations =
            from_api::<InstanceType>(&holder, Case::Pascal)?.configurations;
        Ok(())
    }

    pub fn to_api(&self) -> Json {
        let mut root = json!({"Configurations": []});
        for (property, value) in &self.0 {
            let groups = property.groups.iter();
            let group = groups.fold(&mut root, |outer, name| last_group(outer, name));
            group["Properties"][&property.name] = value.as_str().into();
        }
        root["Configurations"].take()
    }

    pub fn get(&self, property: &Property) -> Option<&str> {
        self.0.get(property).map(String::as_str)
    }

    pub fn has(&self, property: &Property) -> bool {
        self.0.contains_key(property)
    }

    pub fn properties(&self) -> impl Iterator<Item = &Property> {
        self.0.keys()
    }

    pub fn only(&self, keep: impl Fn(&Property, &str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|property, value| keep(property, value));
        kept
    }

    /// These settings, with `top` laid over them.
    pub fn under(&self, top: &Self) -> Self {
        let mut merged = self.clone();
        merged.0.extend(top.0.clone());
        merged
    }

    /// With `known`'s value in place of each mask.
    pub fn unmasked(&self, known: &Self) -> Self {
        self.under(&known.only(|property, _| self.get(property) == Some(MASK)))
    }

    /// The properties that hold the mask, as a list for a message.
    pub fn masked(&self) -> Option<String> {
        let masked = self.only(|_, value| value == MASK);
        let names: Vec<_> = masked.properties().map(Property::to_string).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    /// Why these settings must not be sent, if they hold a mask.
    pub fn mask_fault(&self) -> Option<String> {
        Some(format!(
            "The value of {} is {MASK}, which is how EMR hides a secret. Sending it would \
             overwrite the secret. Write the real value.",
            self.masked()?
        ))
    }

    pub fn refuse_masks(&self) -> Result<()> {
        self.mask_fault().map(Error::failed).map_or(Ok(()), Err)
    }

    fn gather(&mut self, configurations: &Json, outer: &[String]) {
        for group in configurations.as_array().into_iter().flatten() {
            let classification = group["Classification"].as_str().unwrap_or_default();
            let groups = [outer, &[classification.to_owned()]].concat();
            for (name, value) in group["Properties"].as_object().into_iter().flatten() {
                let (groups, name) = (groups.clone(), name.clone());
                let value = value.as_str().unwrap_or_default().to_owned();
                self.0.insert(Property { groups, name }, value);
            }
            self.gather(&group["Configurations"], &groups);
        }
    }
}

/// The inner group of that name. Properties come in order, so it is the last one, or is new.
fn last_group<'a>(outer: &'a mut Json, name: &str) -> &'a mut Json {
    let mut inner = match outer["Configurations"].take() {
        Json::Array(inner) => inner,
        _ => Vec::new(),
    };
    let is_named = |group: &Json| group["Classification"].as_str().unwrap_or_default() == name;
    if !inner.last().is_some_and(is_named) {
        inner.push(match name {
            "" => json!({}),
            name => json!({"Classification": name}),
        });
    }
    let last = inner.len() - 1;
    outer["Configurations"] = inner.into();
    &mut outer["Configurations"][last]
}
