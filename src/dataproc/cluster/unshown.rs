//! Settings that a cluster has and a reply may lack.

use serde::{Deserialize, Serialize};

use super::spec::ClusterConfig;
use super::spelling::is_unspecified;
use super::workers::is_without_workers;
use crate::engine::{Note, Op, PlanDraft, Result};
use crate::model::{Cost, Node};

const PREEMPTIBILITY: &str = "cluster_config.preemptible_worker_config.preemptibility";
const FLEXIBILITY: &str = "cluster_config.preemptible_worker_config.instance_flexibility_policy";
const CONFIDENTIAL: &str = "cluster_config.gce_cluster_config.confidential_instance_config";

/// The terms of the secondary workers, which outlast the last of them and the block in state.
#[derive(Serialize, Deserialize)]
struct Preemptibility(String);

impl Note for Preemptibility {
    const KEY: &'static str = "preemptibility";
}

/// Gives `implied` what `shown` lacks: the value that was sent, or else Dataproc's default.
pub fn imply(
    op: &Op,
    shown: &ClusterConfig,
    implied: &mut ClusterConfig,
    prior: Option<&ClusterConfig>,
) -> Result<()> {
    let choice = |of: fn(&ClusterConfig) -> Option<&String>| {
        let mut known = [Some(shown), prior].into_iter().flatten().filter_map(of);
        known.find(|choice| !is_unspecified(choice)).cloned()
    };
    let kind = match is_without_workers(shown) {
        true => "SINGLE_NODE",
        false => "STANDARD",
    };
    implied.cluster_type = choice(|config| config.cluster_type.as_ref()).or(Some(kind.into()));
    implied.cluster_tier =
        choice(|config| config.cluster_tier.as_ref()).or(Some("CLUSTER_TIER_STANDARD".into()));
    implied.engine = choice(|config| config.engine.as_ref()).or(Some("DEFAULT".into()));

    if let Some(terms) = choice(|config| {
        config
            .preemptible_worker_config
            .as_ref()?
            .preemptibility
            .as_ref()
    }) {
        op.remember(&Preemptibility(terms));
    }
    if let Some(Preemptibility(terms)) = op.recall()? {
        implied
            .preemptible_worker_config
            .get_or_insert_default()
            .preemptibility = Some(terms);
    }
    Ok(())
}

pub fn modify_plan(plan: &mut PlanDraft) {
    review_first_preemptibility(plan);
    let written = confidentiality(&plan.config);
    let is_known = !plan.config.at(CONFIDENTIAL).value.has_unknown();
    if is_known && written.is_some() && written == confidentiality(&plan.live) {
        plan.changes.set_cost(CONFIDENTIAL, Cost::StateOnly);
    }
}

/// Writing down the default is no change, even before there is a worker to show it.
fn review_first_preemptibility(plan: &mut PlanDraft) {
    let mut held = [&plan.live, &plan.effective]
        .into_iter()
        .filter_map(|tree| tree.at(PREEMPTIBILITY).as_str());
    let is_known = held.any(|terms| !is_unspecified(terms));
    let default = match plan.prior.at(FLEXIBILITY).is_set() {
        true => "SPOT",
        false => "PREEMPTIBLE",
    };
    let written = plan.config.at(PREEMPTIBILITY).as_str();
    if !is_known && written.is_some_and(|terms| terms == default || is_unspecified(terms)) {
        plan.changes.set_cost(PREEMPTIBILITY, Cost::StateOnly);
    }
}

/// The technology in use. Dataproc may show the type, the older flag, or both.
fn confidentiality<'a>(cluster: &Node<'a>) -> Option<&'a str> {
    let block = cluster.at(CONFIDENTIAL);
    let is_on = block.at("enable_confidential_compute").as_bool() == Some(true);
    block
        .at("confidential_instance_type")
        .as_str()
        .or(is_on.then_some("SEV"))
}
