//! The `provider_config` block, which points one resource at a workspace behind a shared host.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Review;
use crate::model::{Cost, rule};

const WORKSPACE_ID: &str = "provider_config.workspace_id";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderConfig {
    /// The workspace to use, where the provider's host serves several. Changing one id to another
    /// replaces the object.
    #[schemars(transform = rule().local())]
    pub workspace_id: Option<String>,
}

pub fn workspace_id(config: &Option<ProviderConfig>) -> Option<&str> {
    config
        .as_ref()?
        .workspace_id
        .as_deref()
        .filter(|id| !id.is_empty())
}

/// An object cannot move between workspaces. Naming its workspace, or ceasing to, moves nothing.
pub fn review(plan: &mut Review) {
    let (before, after) = (plan.prior.at(WORKSPACE_ID), plan.config.at(WORKSPACE_ID));
    let names_one = |id: Option<&str>| id.is_some_and(|id| !id.is_empty());
    if names_one(before.as_str())
        && (after.is_unknown() || names_one(after.as_str()))
        && before.value != after.value
    {
        plan.changes.add(WORKSPACE_ID, Cost::Replace);
    }
}
