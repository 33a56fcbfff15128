//! The existing clusters that a change to a policy would leave out of compliance.

use super::judge::Judge;
use crate::databricks::client::Api;
use crate::databricks::cluster::api::{self, ALL_PURPOSE, Details};
use crate::databricks::cluster::spec::Cluster;
use crate::databricks::policy::Policy;
use crate::databricks::policy_cache::Strictness;
use crate::model::json::{Case, from_api};
use crate::model::{Diagnostic, Node, Value, to_value};

const MOST_NAMED: usize = 20;

/// The service judges only a saved policy, so it cannot be asked.
pub async fn losses(api: &Api<'_>, id: &str, old: &Policy, new: &Policy) -> Option<Diagnostic> {
    let mut rules = new.rules.iter();
    let may_tighten = rules.any(|(path, rule)| old.rules.get(path) != Some(rule));
    if !may_tighten || api.strictness == Strictness::Off {
        return None;
    }
    let filters = [&ALL_PURPOSE[..], &[("filter_by.policy_id", id)]].concat();
    let is_governed = |cluster: &Details| cluster.text("policy_id") == id;
    let clusters = match api::list(api, &filters, usize::MAX, &is_governed).await {
        Ok(clusters) => clusters,
        Err(error) => {
            let summary = format!("Could not check the clusters of policy {:?}", new.name);
            let detail = format!("{error}. Some may not comply with the new rules.");
            return Some(Diagnostic::warning(summary, detail));
        }
    };
    let each = clusters.iter().filter_map(|it| loss(api, it, old, new));
    let mut lines: Vec<_> = each.collect();
    if lines.len() > MOST_NAMED {
        let more = lines.split_off(MOST_NAMED).len();
        lines.push(format!("and {more} more"));
    }
    (!lines.is_empty()).then(|| {
        Diagnostic::warning(
            format!("Clusters will no longer comply with policy {:?}", new.name),
            format!(
                "As they are now, these break the new rules:\n\n  - {}\n\nThey keep running. Each \
                 must keep the rules at its next edit, which this plan may hold.",
                lines.join("\n  - ")
            ),
        )
    })
}

fn loss(api: &Api<'_>, details: &Details, old: &Policy, new: &Policy) -> Option<String> {
    let cluster = settings(details)?;
    let [before, after] = [old, new].map(|policy| {
        let judge = Judge {
            policy,
            cluster: Node::of::<Cluster>(&cluster),
            is_saved: true,
            cloud: api.cloud_block(),
            carried: Vec::new(),
        };
        judge.findings()
    });
    let mut rules: Vec<_> = after
        .iter()
        .filter(|new| {
            let mut known = before.iter().filter(|old| old.rule == new.rule);
            !known.any(|old| old.is_sure >= new.is_sure)
        })
        .map(|finding| match finding.is_sure {
            true => finding.rule.clone(),
            false => format!("perhaps {}", finding.rule),
        })
        .collect();
    rules.dedup();
    let (name, id) = (details.text("cluster_name"), details.id());
    (!rules.is_empty()).then(|| format!("{name:?} ({id}): {}", rules.join(", ")))
}

fn settings(details: &Details) -> Option<Value> {
    let mut cluster: Cluster = from_api(&details.0, Case::Snake).ok()?;
    cluster.autotermination_minutes.get_or_insert(0);
    // Beside a range, that is the size of the moment.
    let size = cluster.num_workers.unwrap_or(0);
    cluster.num_workers = cluster.autoscale.is_none().then_some(size);
    to_value(&cluster).ok()
}
