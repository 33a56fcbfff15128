//! What a cluster's plan says of its policy.

use super::judge::{Finding, Judge};
use crate::databricks::client::Api;
use crate::databricks::cluster::kept;
use crate::databricks::policy::Policy;
use crate::databricks::policy_cache::Strictness;
use crate::engine::{Access, Proposal};
use crate::model::Diagnostic;

const WAY_OUT: &str = "Change the cluster or the policy. If something else changes the policy before \
    this is applied, set policy_check = \"warn\" in the provider's databricks block.";

/// What a plan sends that the service holds against the policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sends {
    Nothing,
    /// Whether the service checks one is not known.
    Resize,
    /// An edit, unless each unknown value turns out to be the cluster's.
    PerhapsSettings,
    /// A create or an edit.
    Settings,
}

pub async fn of(api: &Api<'_>, plan: &Proposal<'_>, id: &str, sends: Sends) -> Vec<Diagnostic> {
    if api.strictness == Strictness::Off {
        return Vec::new();
    }
    let name = plan.config.at("cluster_name").as_str();
    let cluster = name.map_or("the cluster".to_owned(), |name| format!("cluster {name:?}"));
    let policy = Policy::as_planned(api, id).await;
    let policy = match policy.unwrap_or_else(|error| Some(Access::Denied(error.detail))) {
        Some(Access::Known(policy)) => policy,
        // Where nothing is sent, the refresh has said so.
        Some(Access::Denied(reason)) if sends != Sends::Nothing => {
            let summary = format!("Could not check {cluster} against its policy");
            let detail = format!("{reason} Databricks checks the cluster at apply.");
            return vec![Diagnostic::warning(summary, detail).at("policy_id")];
        }
        _ => return Vec::new(),
    };
    let judge = Judge {
        policy: &policy,
        cluster: plan.config.clone(),
        is_saved: false,
        cloud: api.cloud_block(),
        carried: kept::paths(api.op),
    };
    let mut findings = judge.findings();
    // Databricks has accepted the cluster, so a mere doubt is no news.
    findings.retain(|finding| finding.is_sure || sends != Sends::Nothing);
    let is_sent = sends == Sends::Settings
        || (sends == Sends::PerhapsSettings && findings.iter().any(|it| proves_edit(plan, it)));

    let diagnostic = |finding: Finding| {
        let (name, rule, detail) = (&policy.name, &finding.rule, &finding.detail);
        let breaks = format!("The policy {name:?} refuses {rule} of {cluster}");
        let diagnostic = match (finding.is_sure, is_sent, api.strictness) {
            (false, ..) => Diagnostic::warning(
                format!("The policy {name:?} may refuse {rule} of {cluster}"),
                detail,
            ),
            (true, true, Strictness::Error) => {
                Diagnostic::error(breaks, format!("{detail}\n\n{WAY_OUT}"))
            }
            (true, true, _) => Diagnostic::warning(
                breaks,
                format!("{detail} Unless the policy changes first, the apply fails."),
            ),
            (true, false, _) => {
                let also = match sends {
                    Sends::Resize => ", and may refuse this resize",
                    _ => "",
                };
                let then = format!("Databricks will refuse the cluster's next edit{also}.");
                Diagnostic::warning(breaks, format!("{detail} {then}"))
            }
        };
        diagnostic.at(finding.attribute)
    };
    findings.into_iter().map(diagnostic).collect()
}

/// Whether the value to blame is itself a known change, as in a map that is partly unknown.
fn proves_edit(plan: &Proposal<'_>, finding: &Finding) -> bool {
    let path = &finding.attribute;
    let (written, before) = (
        path.value_in(plan.config.value),
        path.value_in(plan.prior.value),
    );
    let is_size = path.is_within("num_workers") || path.is_within("autoscale");
    finding.is_sure && !is_size && !written.is_null() && written != before
}
