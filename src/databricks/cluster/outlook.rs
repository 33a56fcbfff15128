//! What only a read can say of a planned change. A read that fails says nothing.

use super::libraries::{self, Progress};
use super::policy::conflicts;
use super::read::Reader;
use super::spec::Cluster;
use crate::databricks::client::Api;
use crate::engine::{Access, Proposal};
use crate::model::json::from_value;
use crate::model::{Cost, Diagnostic, Diagnostics};

pub async fn check(
    api: &Api<'_>,
    reader: &Reader,
    plan: &Proposal<'_>,
    prior: &Cluster,
) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    if let Some(id) = plan.config.at("policy_id").as_str()
        && let Ok(Some(policy)) = reader.policy(api, id).await
        && let Access::Known(policy) = &*policy
    {
        diagnostics = conflicts::find(policy, plan);
    }
    // Where state has libraries, the refresh has read them all and the engine names the losses.
    if plan.changes.cost() == Cost::Replace && prior.has_no_libraries() {
        diagnostics.0.extend(lost_libraries(api, plan, prior).await);
    }
    diagnostics
}

async fn lost_libraries(api: &Api<'_>, plan: &Proposal<'_>, prior: &Cluster) -> Option<Diagnostic> {
    let desired: Cluster = from_value(plan.config.value).ok()?;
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
