//! What a plan says about adopting a MASTER or CORE fleet, once it has looked at that fleet.

use super::modify_plan::{SHRINK_EFFECT, master_is_fixed};
use crate::emr::capacity::reading::{FleetStatus, Phase};
use crate::emr::capacity::role::{CORE, MASTER};
use crate::emr::capacity::spec::{Fleet, TARGETS};
use crate::emr::capacity::{RESTART_EFFECT, checks};
use crate::emr::client::{Client, ClusterRef};
use crate::emr::refusal::Refusal;
use crate::engine::Disruption::{Restart, Shrink};
use crate::engine::{Access, Live, Op, Proposal, Result};
use crate::model::{Cost, Diagnostic, from_value};

const TYPES: &str = "instance_type_configs";

pub async fn check(client: &Client, op: &Op, plan: &mut Proposal<'_>) {
    let Some(role @ (MASTER | CORE)) = plan.config.at("instance_fleet_type").as_str() else {
        return;
    };
    let is_placed =
        !plan.config.at("cluster_id").is_unknown() && !plan.config.at("region").is_unknown();
    if !is_placed {
        return unseen(plan, role);
    }
    if let Err(error) = compare(client, op, plan, role).await {
        tracing::warn!("The plan could not read the fleet to adopt: {error}");
        unseen(plan, role);
    }
}

/// Silent if the cluster has ended. The apply will fail; the plan must not, since a destroy makes it too.
async fn compare(client: &Client, op: &Op, plan: &mut Proposal<'_>, role: &str) -> Result<()> {
    let spec: Fleet = from_value(plan.config.value)?;
    let cluster = ClusterRef {
        region: client.region(op, spec.region.as_deref()).await?,
        id: spec.cluster_id.clone(),
    };
    let listed = match client.fleets(op, &cluster).await {
        Err(failure) if failure.is(Refusal::ClusterUnknown) => return Ok(()),
        listed => listed?,
    };
    let mut fleets = FleetStatus::all(&listed, &cluster)?.into_iter();
    match fleets.find(|it| it.fleet.fleet_type() == role) {
        Some(found) if found.phase == Phase::Ended => {}
        Some(found) => {
            match role {
                MASTER => master_targets(plan, &spec, &found),
                _ => core_targets(
                    plan,
                    &spec,
                    &found,
                    client.has_managed_scaling(op, &cluster).await?,
                ),
            }
            types(plan, found)?;
        }
        None => unseen(plan, role),
    }
    Ok(())
}

fn unseen(plan: &mut Proposal, role: &str) {
    checks::targets(&plan.config, role, plan.diagnostics);
    let unseen = format!("It adopts the {role} fleet, which the plan could not read.");
    if role == CORE {
        let effect = format!(
            "{unseen} Unless the cluster has managed scaling, the fleet gets the targets written here, \
             even under ignore_changes. {SHRINK_EFFECT}"
        );
        TARGETS
            .iter()
            .for_each(|target| plan.disruptions.may(Shrink, target, &effect));
    }
    if !plan.config.at(TYPES).is_unset() {
        let effect = format!(
            "{unseen} If its configurations differ from those written here, they are replaced. {RESTART_EFFECT}"
        );
        plan.disruptions.may(Restart, TYPES, effect);
    }
}

fn master_targets(plan: &mut Proposal, spec: &Fleet, found: &FleetStatus) {
    checks::targets(&plan.config, MASTER, plan.diagnostics);
    let differs = knows_targets(plan) && spec.targets() != found.fleet.targets();
    if differs && !plan.diagnostics.has_errors() {
        plan.diagnostics
            .error_at(&plan.config.at(TARGETS[0]), master_is_fixed(&found.fleet));
    }
}

fn core_targets(plan: &mut Proposal, spec: &Fleet, found: &FleetStatus, scaling: Access<bool>) {
    let (live, written, subject) = (found.fleet.targets(), spec.targets(), subject(found));
    if knows_targets(plan) && live == written {
        return;
    }
    let doubt = match scaling {
        Access::Known(true) => {
            let detail = format!(
                "The fleet keeps its {live}. State records the written targets, and they are \
                 sent only when you edit them or remove the cluster's scaling policy."
            );
            let summary = format!("Adopting {subject} leaves its targets to managed scaling");
            return plan.diagnostics.push(Diagnostic::warning(summary, detail));
        }
        Access::Known(false) => String::new(),
        Access::Denied(reason) => {
            format!(
                "\n\nManaged scaling would keep the targets, but whether the cluster has it is not known. {reason}"
            )
        }
    };
    checks::targets(&plan.config, CORE, plan.diagnostics);
    let resize = |new: &str| format!("It goes from {live} to {new}, even under ignore_changes.");
    let shrink = |new: &str| {
        format!(
            "It adopts {subject}. {} {SHRINK_EFFECT}{doubt}",
            resize(new)
        )
    };
    if !knows_targets(plan) {
        let effect = shrink("targets that are not known until apply");
        TARGETS
            .iter()
            .for_each(|target| plan.disruptions.may(Shrink, target, &effect));
    } else if written.falls_below(live) {
        let falls = [written.on_demand < live.on_demand, written.spot < live.spot];
        for (target, _) in TARGETS.iter().zip(falls).filter(|(_, falls)| *falls) {
            plan.disruptions
                .will(Shrink, target, shrink(&written.to_string()));
        }
    } else {
        let detail = resize(&written.to_string()) + &doubt;
        plan.diagnostics.push(Diagnostic::warning(
            format!("Adopting {subject} will grow it"),
            detail,
        ));
    }
}

fn types(plan: &mut Proposal, found: FleetStatus) -> Result<()> {
    let subject = subject(&found);
    let changes =
        plan.changes_to(Live::new(found.spelled_like(&Fleet::default())).effective(found.fleet))?;
    let restarts = || {
        changes
            .needing_requests()
            .filter(|change| change.cost == Cost::Restart)
    };
    let effect = |condition| format!("It adopts {subject}. {condition} {RESTART_EFFECT}");
    if restarts().any(|change| change.certain) {
        plan.disruptions.will(
            Restart,
            TYPES,
            effect("Its configurations differ from those written here, and are replaced."),
        );
    } else if restarts().next().is_some() {
        plan.disruptions.may(Restart, TYPES, effect("If its configurations differ from those that are known at apply, they are replaced."));
    } else if changes.affects(TYPES) {
        let detail = "They differ from those written here. To see how, use an import block.";
        plan.diagnostics.push(Diagnostic::warning(
            format!("Adopting {subject} will change its instance types"),
            detail,
        ));
    }
    Ok(())
}

fn knows_targets(plan: &Proposal) -> bool {
    TARGETS
        .iter()
        .all(|name| !plan.config.at(name).is_unknown())
}

fn subject(found: &FleetStatus) -> String {
    format!("the {} fleet {}", found.fleet.fleet_type(), found.id)
}
