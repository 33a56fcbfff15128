//! The `provider_config` block, which points one resource at a workspace behind a shared host.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::{Api, Inherited};
use crate::engine::{Live, PlanDraft};
use crate::model::{Cost, rule};

const WORKSPACE_ID: &str = "provider_config.workspace_id";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderConfig {
    /// The workspace to use, where the provider's host serves several. Changing one id to another
    /// replaces the object.
    #[schemars(transform = rule().provider_only())]
    pub workspace_id: Option<String>,
}

pub fn workspace_id(config: &Option<ProviderConfig>) -> Option<&str> {
    config
        .as_ref()?
        .workspace_id
        .as_deref()
        .filter(|id| !id.is_empty())
}

/// At a takeover, moves the block from state into a note, so that a config without it plans empty.
pub fn inherit<T>(api: &Api<'_>, live: Live<T>) -> Live<T> {
    let providers = api.connection.workspace_id();
    match api.workspace_id {
        Some(id) if api.op.is_unread_takeover() && providers.is_none_or(|other| other == id) => {
            api.op.remember(&Inherited(id.to_owned()));
            live.leaving_out("provider_config")
        }
        _ => live,
    }
}

/// An object cannot move between workspaces. Naming its workspace, or ceasing to, moves nothing.
pub fn modify_plan(plan: &mut PlanDraft) {
    let after = plan.config.at(WORKSPACE_ID);
    if !after.is_unknown() && after.as_str().is_none_or(str::is_empty) {
        return;
    }
    let inherited = plan.notes.get().ok().flatten().map(|Inherited(id)| id);
    plan.notes.remove::<Inherited>();
    let written = plan.prior.at(WORKSPACE_ID).as_str();
    let before = written.filter(|id| !id.is_empty()).or(inherited.as_deref());
    if before.is_some() && before != after.as_str() {
        plan.changes.add(WORKSPACE_ID, Cost::Replace);
    }
}
