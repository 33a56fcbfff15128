//! What only a read can say of a plan.

use super::api::State;
use super::costs::{self, SIZE};
use super::libraries::{self, Progress};
use super::policy::verdicts::{self, Sends};
use super::spec::Cluster;
use crate::databricks::client::{Api, Workspace};
use crate::databricks::scope::workspace_id;
use crate::engine::{Changes, Op, Proposal};
use crate::model::{Cost, Diagnostic, from_value};

pub async fn check(workspace: &Workspace, op: &Op, plan: &mut Proposal<'_>) {
    let [desired, prior] = [&plan.config, &plan.prior]
        .map(|cluster| from_value::<Cluster>(cluster.value).unwrap_or_default());
    if let Some(id) = &desired.policy_id
        && !plan.config.at("provider_config").value.has_unknown()
        && let Ok(api) = workspace
            .api(op, workspace_id(&desired.provider_config))
            .await
    {
        let verdicts = verdicts::of(&api, plan, id, sends(plan, &desired, &prior)).await;
        plan.diagnostics.0.extend(verdicts);
    }
    // Where state has libraries, the refresh has read them all and the engine names the losses.
    if plan.changes.cost() == Cost::Replace
        && prior.has_no_libraries()
        && let Ok(api) = workspace
            .api(op, workspace_id(&prior.provider_config))
            .await
    {
        let lost = lost_libraries(&api, &desired, &prior).await;
        plan.diagnostics.0.extend(lost);
    }
}

fn sends(plan: &Proposal<'_>, desired: &Cluster, prior: &Cluster) -> Sends {
    let is_down = State::named(prior.state.as_deref()).is_down();
    let edits = |changes: &Changes| {
        let cannot_resize = is_down || changes.cost() >= Cost::Restart;
        costs::needs_edit(changes, desired) || (cannot_resize && costs::touch_any(changes, &SIZE))
    };
    let mut certain = plan.changes.clone();
    for change in certain.iter_mut().filter(|change| !change.certain) {
        change.cost = Cost::StateOnly;
    }
    // A replacement deletes first, so it cannot wait for the check at apply.
    if plan.is_create() || plan.changes.cost() == Cost::Replace || edits(&certain) {
        Sends::Settings
    } else if edits(plan.changes) {
        Sends::PerhapsSettings
    } else if costs::touch_any(plan.changes, &SIZE) {
        Sends::Resize
    } else {
        Sends::Nothing
    }
}

async fn lost_libraries(api: &Api<'_>, desired: &Cluster, prior: &Cluster) -> Option<Diagnostic> {
    let statuses = libraries::of_cluster(api, prior.id.as_deref()?)
        .await
        .ok()??;
    let lost: Vec<_> = statuses
        .iter()
        .filter(|status| status.progress != Progress::Lingering && !status.is_global)
        .filter(|status| !desired.library.contains(&status.library))
        .flat_map(|status| {
            let label = status
                .library
                .kind_and_name()
                .map(|_| status.library.label());
            label.into_iter().chain(status.unserved())
        })
        .collect();
    let detail = format!(
        "The old cluster has these, and the config does not: {}.",
        lost.join(", ")
    );
    (!lost.is_empty()).then(|| Diagnostic::warning("The replacement loses libraries", detail))
}
