//! Carries out a plan, each change by its own call.

use serde_json::json;

use super::api::{Api, Description};
use super::group::{self, GroupStatus};
use super::group_settings::GroupSettings;
use super::nodes::Nodes;
use super::overrides::{Overrides, own_settings};
use super::paths::{CORE_FLEET, CORE_GROUP, KEEP_ALIVE, MASTER_FLEET};
use super::read::keep_master_volumes;
use super::spec::{Cluster, ClusterFleet};
use super::{autoscaling, steps, tags};
use crate::emr::capacity::app_settings::AppSettings;
use crate::emr::capacity::change::{FleetEdit, ModifyRequest};
use crate::emr::capacity::handle::Handle;
use crate::emr::capacity::reading::FleetStatus;
use crate::emr::capacity::spec::Fleet;
use crate::emr::capacity::unconfirmed::Unconfirmed;
use crate::engine::{Disruption, Result, Update, WriteOp};
use crate::model::Cost;
use crate::model::json::{Case, to_api};

/// What the nodes are to be sent. Working it out writes nothing, and may fail.
#[derive(Default)]
struct NodeChanges<'a> {
    overrides: Vec<(&'a GroupStatus, AppSettings)>,
    edited: Unconfirmed,
    core_count: Option<i64>,
    fleets: Vec<(ModifyRequest, FleetStatus)>,
}

pub async fn update(api: &Api<'_>, op: &WriteOp, update: &Update<Cluster>) -> Result<()> {
    let (changes, desired) = (&update.changes, &update.desired);
    let described = api.require_running().await?;
    let restarts = changes.cost() == Cost::Restart;
    let blocks = [CORE_GROUP, MASTER_FLEET, CORE_FLEET];
    let mut nodes = Nodes::default();
    if restarts || blocks.iter().any(|block| changes.affects(block)) {
        nodes = Nodes::read(api, &described).await?;
    }
    for group in nodes.master_group.iter_mut().chain(&mut nodes.core_group) {
        group::settle(api, group).await?;
    }
    let planned = node_changes(api, &described, &nodes, update).await?;
    planned.require_permit(op, &nodes)?;

    // An idle cluster ends once keep-alive is off, so that goes last, and its opposite first.
    let keeps_alive = desired.keep_job_flow_alive_when_no_steps != Some(false);
    let set_keep_alive = || {
        let input = json!({"KeepJobFlowAliveWhenNoSteps": keeps_alive});
        api.send(op, "SetKeepJobFlowAliveWhenNoSteps", input)
    };
    if changes.affects(KEEP_ALIVE) && keeps_alive {
        set_keep_alive().await?;
    }
    plain_settings(api, op, update).await?;
    tags::update(api, op, &described, update).await?;
    planned.send(api, op, &nodes, update).await?;
    if changes.affects(steps::FIELD) {
        steps::append(api, op, &update.prior.step, &desired.step).await?;
    }
    if changes.affects(KEEP_ALIVE) && !keeps_alive {
        set_keep_alive().await?;
    }
    op.forget::<steps::Unrecorded>();
    if restarts {
        op.forget::<Unconfirmed>();
    }
    Ok(())
}

async fn plain_settings(api: &Api<'_>, op: &WriteOp, update: &Update<Cluster>) -> Result<()> {
    let desired = &update.desired;
    let auto_termination = match &desired.auto_termination_policy {
        Some(policy) => (
            "PutAutoTerminationPolicy",
            json!({"AutoTerminationPolicy": to_api(policy, Case::Pascal)?}),
        ),
        None => ("RemoveAutoTerminationPolicy", json!({})),
    };
    let calls = [
        (
            "termination_protection",
            (
                "SetTerminationProtection",
                json!({"TerminationProtected": desired.termination_protection}),
            ),
        ),
        (
            "unhealthy_node_replacement",
            (
                "SetUnhealthyNodeReplacement",
                json!({"UnhealthyNodeReplacement": desired.unhealthy_node_replacement}),
            ),
        ),
        (
            "step_concurrency_level",
            (
                "ModifyCluster",
                json!({"StepConcurrencyLevel": desired.step_concurrency_level}),
            ),
        ),
        ("auto_termination_policy", auto_termination),
    ];
    for (field, (operation, input)) in calls {
        if update.changes.affects(field) {
            let sent = api.send(op, operation, input).await;
            sent.map_err(|error| error.at(field))?;
        }
    }
    Ok(())
}

async fn node_changes<'a>(
    api: &Api<'_>,
    described: &Description,
    nodes: &'a Nodes,
    update: &Update<Cluster>,
) -> Result<NodeChanges<'a>> {
    let (changes, desired) = (&update.changes, &update.desired);
    let mut planned = NodeChanges::default();
    if changes.affects("core_instance_group.instance_count") {
        planned.core_count = desired
            .core_instance_group
            .as_ref()
            .map(|it| it.nodes.count());
    }
    let restarts = changes.cost() == Cost::Restart;
    let mut overrides = None;
    // A new type needs the cluster's override too.
    if restarts || changes.affects("core_instance_fleet.instance_type_configs") {
        let wanted = AppSettings::of(&desired.settings().load(api.client, api.op).await?);
        overrides = Some(Overrides::new(described, nodes, &update.live, wanted)?);
    }
    if let Some(overrides) = overrides.as_ref().filter(|_| restarts) {
        planned.edited = overrides.edited();
        let of_groups = GroupSettings::recall(api.op)?;
        for group in nodes.groups() {
            let own = of_groups.of(group);
            let spared = overrides.spare(&own);
            if !overrides.are_in_force(&group.settings, &own, &spared) {
                planned
                    .overrides
                    .push((group, overrides.with_own(&spared)?));
            }
        }
    }
    if let Some(mut before) = nodes.master_fleet.clone() {
        keep_master_volumes(&mut before);
        let block: Block = (MASTER_FLEET, |it| it.master_instance_fleet.as_ref());
        let request = fleet_change(update, block, &before, overrides.as_ref())?;
        planned.fleets.push((request, before));
    }
    if let Some(before) = nodes.core_fleet.clone() {
        let before = before.with_notes(api.op)?;
        let block: Block = (CORE_FLEET, |it| it.core_instance_fleet.as_ref());
        let request = fleet_change(update, block, &before, overrides.as_ref())?;
        planned.fleets.push((request, before));
    }
    planned.fleets.retain(|(request, _)| !request.is_empty());
    Ok(planned)
}

/// A fleet's block: its name, and how to find it.
type Block = (&'static str, fn(&Cluster) -> Option<&ClusterFleet>);

/// Gives each type the cluster's override, with its own settings on top.
fn fleet_change(
    update: &Update<Cluster>,
    (name, block): Block,
    before: &FleetStatus,
    overrides: Option<&Overrides>,
) -> Result<ModifyRequest> {
    let fleet = |cluster: &Cluster| block(cluster).map(Fleet::from).unwrap_or_default();
    let (mut desired, restarts) = (
        fleet(&update.desired),
        update.changes.cost() == Cost::Restart,
    );
    let (mut reconfigures, mut edited) =
        (false, overrides.map(Overrides::edited).unwrap_or_default());
    if let Some(overrides) = overrides {
        for config in &mut desired.instance_type_configs {
            let own = AppSettings::of_type(config)?;
            if let Some(live) = before.fleet.instance_type(&config.instance_type) {
                let own_known = own_settings(block(&update.live), live)?;
                let listed = AppSettings::of_type(live)?;
                if !restarts || overrides.are_in_force(&listed, &own_known, &own) {
                    config.configurations = live.configurations.clone();
                    continue;
                }
                reconfigures = true;
                edited.add(&own_known, &own);
            }
            overrides.with_own(&own)?.give_to(config)?;
        }
    }
    let edit = FleetEdit {
        block: &format!("{name}."),
        changes: &update.changes,
        desired: &desired,
        prior: &fleet(&update.prior),
    };
    let mut request = ModifyRequest::of_edit(&edit, before, reconfigures);
    if restarts {
        request.edited = edited;
    }
    Ok(request)
}

impl NodeChanges<'_> {
    fn require_permit(&self, op: &WriteOp, nodes: &Nodes) -> Result<()> {
        if !self.overrides.is_empty() {
            let cause = "The cluster's settings are not those that the plan saw.";
            op.permit(Disruption::Restart, cause)?;
        }
        let present = nodes.core_group.as_ref().map(|it| it.group.count());
        if let Some((present, wanted)) = present.zip(self.core_count).filter(|(a, b)| b < a) {
            let cause = format!(
                "The cluster now has {present} core nodes, and the plan gives it {wanted}."
            );
            op.permit(Disruption::Shrink, &cause)?;
        }
        for (request, before) in &self.fleets {
            request.require_permit(op, before)?;
            request.body(before)?;
        }
        Ok(())
    }

    /// Settings go first, so that new nodes start with them.
    async fn send(
        &self,
        api: &Api<'_>,
        op: &WriteOp,
        nodes: &Nodes,
        update: &Update<Cluster>,
    ) -> Result<()> {
        group::reconfigure(api, op, &self.overrides, &self.edited).await?;
        for (request, before) in &self.fleets {
            let handle = Handle::new(api.client, api.op, api.cluster.clone(), &before.id);
            handle.apply(op, request, before).await?;
        }
        let Some(core) = &nodes.core_group else {
            return Ok(());
        };
        // The old policy would undo a resize.
        if update.changes.affects(autoscaling::FIELD) {
            let written = update.desired.core_instance_group.as_ref();
            let policy = written.and_then(|it| it.autoscaling_policy.as_deref());
            group::set_policy(api, op, core, policy).await?;
        }
        match self.core_count {
            Some(count) => group::resize(api, op, core, count).await,
            None => Ok(()),
        }
    }
}
