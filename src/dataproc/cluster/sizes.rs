//! The numbers of VMs, which the user, Dataproc's defaults and the autoscaler all have a say in.

use super::kept_counts;
use super::paths::{FLEXIBLE_GROUPS, NODE_GROUPS, OVERRIDES, WORKERS};
use super::spec::ClusterConfig;
use super::takeover::trust;
use super::workers::{
    FLEXIBLE_COUNTS, Group, NODE_GROUP_COUNT, POLICY, is_autoscaled, is_without_workers,
};
use crate::engine::{Disruption, PlanDraft};
use crate::model::{Cost, Diagnostic, Node};

pub const ALLOW_ZERO_WORKERS: &str = "dataproc:dataproc.allow.zero.workers";

const SIZED_BY_POLICY: &str = "An autoscaling policy sizes this group, so the number is recorded and \
    the group is not resized. Changing it after this apply does resize the group.";

/// Whether the config asks for a cluster that may have no primary workers, or might once it is known.
pub fn may_have_no_workers(root: &Node) -> bool {
    let kind = root.at("cluster_config.cluster_type");
    let properties = root.at(OVERRIDES);
    let property = properties.value.get(ALLOW_ZERO_WORKERS);
    kind.is_unknown()
        || matches!(kind.as_str(), Some("SINGLE_NODE" | "ZERO_SCALE"))
        || property.is_unknown()
        || property
            .as_str()
            .is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
}

/// Leaves in `config` the counts that someone set, and gives `actual` those that are defaults, the
/// autoscaler's or `unmanaged` too. Returns the fields in which state stands.
pub fn set_apart(
    config: &mut ClusterConfig,
    actual: &mut ClusterConfig,
    unmanaged: &[Group],
) -> Vec<&'static str> {
    let is_autoscaled = is_autoscaled(config);
    let mut kept = Vec::new();
    if is_autoscaled {
        kept.extend(Group::BOTH.map(Group::count_path));
        kept.extend(FLEXIBLE_COUNTS);
    }
    if config.master_flexible_config.is_some() {
        return kept;
    }
    if is_without_workers(config) {
        // Dataproc does not show an empty group, and this one stays empty.
        kept.push(WORKERS);
    }

    for group in Group::BOTH {
        let count = group.count_mut(config);
        *group.count_mut(actual) = *count;
        let is_free = is_autoscaled || unmanaged.contains(&group);
        count.take_if(|count| is_free || *count == 0 || *count == group.default_count());
    }
    kept
}

pub fn modify_plan(plan: &mut PlanDraft) {
    let was_autoscaled = plan.live.at(POLICY).is_set();
    let stays_or_arrives = plan.config.at(POLICY).is_set();
    let is_flexible = plan.live.at(FLEXIBLE_GROUPS[0]).is_set();
    for group in Group::BOTH.into_iter().filter(|_| !is_flexible) {
        if was_autoscaled && !stays_or_arrives {
            take_back_from_autoscaler(plan, group);
        } else if was_autoscaled && !plan.config.at(group.count_path()).is_unset() {
            // An import or a takeover knows only the autoscaler's count.
            trust(plan, group.count_path(), SIZED_BY_POLICY);
        } else if stays_or_arrives && plan.config.at(group.count_path()).is_unset() {
            // The count is handed to the autoscaler, not put back to its default.
            plan.changes.set_cost(group.count_path(), Cost::StateOnly);
        }
        if plan.changes.affects(group.count_path()) {
            review_resize(plan, group);
            if was_autoscaled {
                announce_real_sizes(plan, group);
            }
        }
    }
    for count in FLEXIBLE_COUNTS.into_iter().filter(|_| was_autoscaled) {
        let (written, actual) = (plan.config.at(count), plan.live.at(count));
        if written.is_set() && stays_or_arrives {
            trust(plan, count, SIZED_BY_POLICY);
        } else if written.is_set() && written.value != actual.value {
            plan.changes.add(count, Cost::InPlace);
        }
    }
    if plan.changes.affects(NODE_GROUP_COUNT) {
        recompute_vms(plan, NODE_GROUPS);
    }
    if !has_workers(plan) && !plan.changes.affects(Group::Primary.count_path()) {
        // These workers do not exist and never will, so their shape has no effect.
        plan.changes.set_cost(WORKERS, Cost::StateOnly);
    }
}

fn recompute_vms(plan: &mut PlanDraft, group: &str) {
    plan.plan_unknown(&format!("{group}.instance_names"));
    plan.plan_unknown(&format!(
        "{group}.instance_flexibility_policy.instance_selection_results"
    ));
}

pub fn has_workers(plan: &PlanDraft) -> bool {
    plan.effective.at(Group::Primary.count_path()).as_i64() != Some(0)
}

/// Without its policy, the group returns to the written size.
fn take_back_from_autoscaler(plan: &mut PlanDraft, group: Group) {
    let (written, actual) = (
        plan.config.at(group.count_path()),
        plan.effective.at(group.count_path()),
    );
    let stays_empty = group == Group::Primary && !has_workers(plan) && written.is_unset();
    let is_kept = kept_counts::unwritten(plan).contains(&group);
    let wanted = written.as_i64().unwrap_or(group.default_count());
    if !stays_empty && !is_kept && actual.as_i64() != Some(wanted) {
        plan.changes.add(group.count_path(), Cost::InPlace);
    }
}

fn review_resize(plan: &mut PlanDraft, group: Group) {
    if !can_resize(plan, group) {
        plan.changes.set_cost(group.count_path(), Cost::Replace);
    }
    if plan.config.at(POLICY).is_unknown() {
        plan.plan_unknown(group.count_path());
    } else {
        plan.plan_value(group.count_path(), group.default_count());
    }
    recompute_vms(plan, group.path());
}

/// State holds the written count and not the autoscaler's, so the diff does not show this resize.
fn announce_real_sizes(plan: &mut PlanDraft, group: Group) {
    let written = plan.config.at(group.count_path());
    let actual = plan.effective.at(group.count_path()).as_i64();
    let is_shown = plan.prior.at(group.count_path()).as_i64() == actual;
    let is_certain = !written.is_unknown() && !plan.config.at(POLICY).is_unknown();
    if let Some(actual) = actual.filter(|_| is_certain && !is_shown) {
        let wanted = written.as_i64().unwrap_or(group.default_count());
        let sizes = format!(
            "{} goes from {actual}, where the autoscaler has it, to {wanted}.",
            written.path
        );
        if wanted < actual {
            plan.disruptions.explain(Disruption::Shrink, sizes);
        } else {
            let summary = format!("This plan grows cluster {}", plan.prior.at("name").value);
            plan.diagnostics.push(Diagnostic::warning(summary, sizes));
        }
    }
}

/// A cluster cannot gain its first primary workers or lose its last, and a single node stays one.
fn can_resize(plan: &PlanDraft, group: Group) -> bool {
    let has_workers = has_workers(plan);
    let written = plan.config.at(group.count_path());
    match group {
        Group::Primary => {
            has_workers && (written.as_i64() > Some(0) || !may_have_no_workers(&plan.config))
        }
        Group::Secondary => {
            let kinds = [&plan.live, &plan.effective]
                .map(|tree| tree.at("cluster_config.cluster_type").as_str());
            has_workers || kinds.contains(&Some("ZERO_SCALE"))
        }
    }
}
