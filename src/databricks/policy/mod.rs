//! A cluster policy as its clusters meet it: the language of its rules, and how it is read.

pub mod api;
pub mod definition;
mod rule;

use serde_json::Value as Json;

use super::client::Api;
use super::policy_cache::Answer;
use crate::engine::{Access, Result};
use definition::Rules;
pub use rule::{Flaw, Limit, Rule, as_text};

pub struct Policy {
    pub name: String,
    pub rules: Rules,
    pub has_libraries: bool,
}

impl Policy {
    /// The saved policy. One that is gone, or that does not parse, is as unknown as one that we may
    /// not read.
    pub async fn get(api: &Api<'_>, id: &str) -> Result<Access<Self>> {
        Ok(match api::get_once(api, id).await? {
            Answer::Found(reply) => Self::of(&reply),
            Answer::Gone(reason) | Answer::Refused(reason) | Answer::Outage(reason) => {
                Access::Denied(reason)
            }
        })
    }

    /// The policy as this plan leaves it, or `None` while that is unknown.
    pub async fn as_planned(api: &Api<'_>, id: &str) -> Result<Option<Access<Self>>> {
        match api.policies.planned(&api.scope(), id) {
            Some(planned) => Ok(planned.as_ref().map(Self::of)),
            None => Self::get(api, id).await.map(Some),
        }
    }

    pub fn of(reply: &Json) -> Access<Self> {
        match definition::parse(reply["definition"].as_str().unwrap_or_default()) {
            Ok(rules) => Access::Known(Self {
                name: api::name(reply).to_owned(),
                rules,
                has_libraries: !reply["libraries"][0].is_null(),
            }),
            Err(_) => Access::Denied("Its definition is not a JSON object.".into()),
        }
    }

    /// What the policy puts at `path` when a request leaves it out.
    pub fn value(&self, path: &str, with_defaults: bool) -> Option<&Json> {
        Rule::parse(self.rules.get(path)?).ok()?.fill(with_defaults)
    }

    pub fn gives_range(&self, with_defaults: bool) -> bool {
        let bounds = ["autoscale.min_workers", "autoscale.max_workers"];
        let mut given = bounds.iter().map(|path| self.value(path, with_defaults));
        given.any(|bound| bound.is_some())
    }

    pub fn gives_size(&self, with_defaults: bool) -> bool {
        self.gives_range(with_defaults) || self.value("num_workers", with_defaults).is_some()
    }
}
