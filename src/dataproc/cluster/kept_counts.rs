//! To the official resource, an unwritten worker count means any size. A cluster that comes from it
//! keeps that meaning for a group of another size than the default, until a config writes the count.

use serde::{Deserialize, Serialize};

use super::spec::ClusterConfig;
use super::takeover;
use super::workers::{Group, POLICY, is_autoscaled};
use crate::engine::{Note, Op, PlanDraft, Result};
use crate::model::{Cost, Diagnostic};

#[derive(Default, Serialize, Deserialize)]
struct KeptCounts(Vec<Group>);

impl Note for KeptCounts {
    const KEY: &'static str = "kept_counts";
}

/// The groups whose size nobody manages. The first read of a takeover finds them.
pub fn groups(op: &Op, live: &ClusterConfig) -> Result<Vec<Group>> {
    if takeover::is_first_read(op) {
        let is_sized = |group: &Group| {
            let count = group.count(live).filter(|count| *count > 0);
            is_autoscaled(live) || count.is_some_and(|count| count != group.default_count())
        };
        let sized: Vec<_> = Group::BOTH.into_iter().filter(is_sized).collect();
        if !sized.is_empty() {
            op.remember(&KeptCounts(sized));
        }
    }
    Ok(op.recall::<KeptCounts>()?.unwrap_or_default().0)
}

/// The groups that keep their size under this config.
pub fn unwritten(plan: &PlanDraft) -> Vec<Group> {
    let noted = plan.notes.get::<KeptCounts>().ok().flatten();
    let mut groups = noted.unwrap_or_default().0;
    groups.retain(|group| plan.config.at(group.count_path()).is_unset());
    groups
}

/// Runs once all costs are known.
pub fn modify_plan(plan: &mut PlanDraft) {
    let groups = unwritten(plan);
    if plan.config.at(POLICY).is_unset() {
        groups.iter().for_each(|group| warn(plan, *group));
    }
    match groups.is_empty() {
        true => plan.notes.remove::<KeptCounts>(),
        false => plan.notes.set(&KeptCounts(groups)),
    }
}

fn warn(plan: &mut PlanDraft, group: Group) {
    let (field, default) = (group.count_path(), group.default_count());
    let count = plan.effective.at(field).as_i64();
    let Some(count) = count.filter(|count| *count > 0 && *count != default) else {
        return;
    };
    let name = plan.prior.at("name").value;
    let summary = if plan.changes.cost() == Cost::Replace {
        format!("The replacement of cluster {name} has another size")
    } else if takeover::is_first_plan(plan) {
        format!("Cluster {name} keeps a size that its config lacks")
    } else {
        return;
    };
    let detail = format!(
        "The config lacks {field}. This cluster has {count}, and a new one starts with {default}. \
         Write the number that you want."
    );
    plan.diagnostics.push(Diagnostic::warning(summary, detail));
}
