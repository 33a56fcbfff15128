//! Which resizes take VMs away from a running cluster: at plan, and again before they are sent.

use heck::ToLowerCamelCase;
use serde_json::Value as Json;

use super::spelling::last_segment;
use super::status::run_state;
use super::workers::{FLEXIBLE_COUNTS, Group, NODE_GROUP_COUNT, POLICY};
use crate::dataproc::api::{Edit, UpdateRequest};
use crate::engine::{Disruption, PlanDraft, Result, RunState, WriteOp};
use crate::model::Value;

/// Runs once all costs are known.
pub fn modify_plan(plan: &mut PlanDraft) {
    if plan.live.at("state").as_str().and_then(run_state) == Some(RunState::Stopped) {
        return;
    }
    let groups = Group::BOTH.map(|group| (group.count_path(), Value::from(group.default_count())));
    let others = FLEXIBLE_COUNTS.into_iter().chain([NODE_GROUP_COUNT]);
    for (count, default) in groups.into_iter().chain(others.map(|it| (it, Value::Null))) {
        if !plan.changes.affects(count) {
            continue;
        }
        // An autoscaling policy may yet take the count over.
        let is_open = count != NODE_GROUP_COUNT && plan.config.at(POLICY).is_unknown();
        let is_hidden = plan.config.lookup(count).is_unknown();
        let [written, configured, effective] =
            [&plan.config, &plan.live, &plan.effective].map(|tree| tree.values_at(count));
        for index in 0..configured.len().max(effective.len()) {
            let at = |counts: &[&Value]| counts.get(index).and_then(|count| count.as_i64());
            let wanted = match written.get(index).map_or(&default, |it| it.or(&default)) {
                _ if is_open || is_hidden => &Value::Unknown,
                Value::Null => continue,
                wanted => wanted,
            };
            let present = at(&effective).or(at(&configured));
            plan.disruptions.resizes(count, present, wanted);
        }
    }
}

/// Fails if one of the edits would shrink the cluster as it is now, and the plan did not say so.
pub fn require_permit(op: &WriteOp, edits: &[Edit], cluster: &Json) -> Result<()> {
    for (group, present, wanted) in edits.iter().flat_map(|edit| sizes(&edit.change, cluster)) {
        if wanted < present {
            let cause =
                format!("The cluster's {group} is now {present}, and the plan sets {wanted}.");
            op.permit(Disruption::Shrink, &cause)?;
        }
    }
    Ok(())
}

/// Each count that the request sets, with its present value and its new one.
fn sizes(request: &UpdateRequest, cluster: &Json) -> Vec<(String, i64, i64)> {
    let count = |json: &Json| json.as_i64().unwrap_or(0);
    match request {
        UpdateRequest::Switch { .. } => Vec::new(),
        UpdateRequest::Patch { mask, body } => {
            let at = |json: &Json, path: &str| {
                let steps = path.split('.').map(ToLowerCamelCase::to_lower_camel_case);
                count(steps.fold(json, |parent, step| &parent[step]))
            };
            let counts = mask.iter().filter(|path| path.ends_with(".num_instances"));
            counts
                .map(|path| (path.clone(), at(cluster, path), at(body, path)))
                .collect()
        }
        UpdateRequest::NodeGroupSize { id, size } => {
            let is_it = |group: &&Json| {
                let name = group["nodeGroup"]["name"].as_str().map(last_segment);
                group["nodeGroupId"].as_str().or(name) == Some(id)
            };
            let groups = cluster["config"]["auxiliaryNodeGroups"].as_array();
            let present =
                |group: &Json| count(&group["nodeGroup"]["nodeGroupConfig"]["numInstances"]);
            (groups.into_iter().flatten().filter(is_it))
                .map(|group| (format!("node group {id}"), present(group), *size))
                .collect()
        }
    }
}
