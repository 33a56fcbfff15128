//! Turns what EMR says of a cluster into the shape in which it is written.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::api::{Api, Description};
use super::group_settings::GroupSettings;
use super::nodes::Nodes;
use super::paths::{CORE_SIZES, KEEP_ALIVE, has_three_masters};
use super::release::Release;
use super::spec::{Cluster, ClusterFleet, CoreGroup};
use super::{overrides, tags};
use crate::emr::capacity::default_volumes::DefaultVolumes;
use crate::emr::capacity::ebs_optimized;
use crate::emr::capacity::instance_type::InstanceType;
use crate::emr::capacity::reading::{FleetStatus, Phase};
use crate::emr::capacity::spec::Fleet;
use crate::engine::{Access, FixedSettings, Live, Note, Op, Result};
use crate::model::json::{Case, from_api};
use crate::model::{Block, Cost, Node, to_value};

static FIXED: LazyLock<FixedSettings> =
    LazyLock::new(|| FixedSettings::of(Block::of::<Cluster>(), Cost::Replace));

/// A scaler has the core nodes, and state's size may not be theirs.
#[derive(Serialize, Deserialize)]
pub struct Scaled {}

impl Note for Scaled {
    const KEY: &'static str = "scaled";
}

pub async fn read(
    api: &Api<'_>,
    described: &Description,
    prior: Option<&Cluster>,
) -> Result<Live<Cluster>> {
    let (op, unwritten) = (api.op, Cluster::default());
    let is_first = prior.is_none() || op.is_unread_takeover();
    let (is_import, prior) = (prior.is_none(), prior.unwrap_or(&unwritten));
    let mut live = own_fields(api, described)?;
    let release = Release::of(Some(&live.release_label));
    let (mut nodes, auto_termination) =
        tokio::try_join!(Nodes::read(api, described), api.auto_termination(release))?;
    live.auto_termination_policy = match auto_termination {
        Access::Known(policy) => policy,
        Access::Denied(_) => prior.auto_termination_policy.clone(),
    };
    // No request changes them, so one read is enough.
    live.bootstrap_action = prior.bootstrap_action.clone();
    if is_first {
        let listed = api.bootstrap_actions().await?;
        let actions = listed.iter().map(|action| from_api(action, Case::Pascal));
        live.bootstrap_action = actions.collect::<Result<_, _>>()?;
    }

    overrides::read(op, described, &mut nodes, (prior, is_first), &mut live)?;
    let mut effective = node_blocks(op, &mut nodes, prior, &mut live)?;
    effective.tags = tags::read(&api.client.setup().settings, described, prior, &mut live);
    if op.is_refresh() {
        warn_of_suspensions(op, &nodes);
    }

    let (before, now) = (to_value(prior)?, to_value(&live)?);
    let mut standing = match is_first {
        true => Vec::new(),
        false => FIXED.standing(&before, &now),
    };
    let (before, now) = (Node::of::<Cluster>(&before), Node::of::<Cluster>(&now));
    // The master's types stand by `master_fleet`, which lets their settings drift.
    standing.retain(|path| *path != "master_instance_fleet.instance_type_configs");
    if has_three_masters(&now) && live.keep_job_flow_alive_when_no_steps == Some(true) {
        standing.push(KEEP_ALIVE);
    }
    let size = |of: &Node, field| of.at(field).as_i64().unwrap_or(0);
    let has_moved = CORE_SIZES
        .iter()
        .any(|it| size(&before, *it) != size(&now, *it));
    op.forget::<Scaled>();
    if has_moved && has_scaler(api, &nodes).await? {
        op.remember(&Scaled {});
        standing.extend(CORE_SIZES);
    }
    // A config has only one of the two, and OpenTofu generates it from state.
    let implied_subnet = match now.at("ec2_attributes.subnet_ids").items().count() {
        0 | 1 => "ec2_attributes.subnet_ids",
        _ => "ec2_attributes.subnet_id",
    };
    let mut live = standing
        .into_iter()
        .fold(Live::new(live), Live::ignoring_drift);
    if is_import {
        live = live.leaving_out(implied_subnet);
    }
    let remarks = nodes.fleets().chain(nodes.groups().map(|it| &it.status));
    Ok(live
        .effective(effective)
        .unserved(unserved(described, &nodes, &GroupSettings::recall(op)?))
        .if_unchanged(remarks.map(FleetStatus::because).collect()))
}

fn own_fields(api: &Api, described: &Description) -> Result<Cluster> {
    let mut reply = described.0.clone();
    reply["PlacementGroupConfigs"] = reply["PlacementGroups"].take();
    // Only the realm can be trusted, and a cluster without Kerberos has `{}`.
    reply["KerberosAttributes"] = match reply["KerberosAttributes"]["Realm"].as_str() {
        None | Some("") => Json::Null,
        Some(realm) => json!({"Realm": realm}),
    };
    let mut cluster: Cluster = from_api(&reply, Case::Pascal)?;
    cluster.id = Some(api.cluster.id.clone());
    cluster.region = Some(api.cluster.region.clone());
    cluster.cluster_state = Some(described.state().to_owned());
    cluster.keep_job_flow_alive_when_no_steps = Some(reply["AutoTerminate"] != true);
    cluster.termination_protection = Some(described.is_protected());
    cluster.unhealthy_node_replacement = reply["UnhealthyNodeReplacement"].as_bool();
    let applications = reply["Applications"].as_array().into_iter().flatten();
    cluster.applications = texts(&applications.map(|it| it["Name"].clone()).collect());
    if let Some(network) = &mut cluster.ec2_attributes {
        let listed = |member: &str| texts(&reply["Ec2InstanceAttributes"][member]);
        let joined = |member| listed(member).map(|ids| ids.join(","));
        network.additional_master_security_groups = joined("AdditionalMasterSecurityGroups");
        network.additional_slave_security_groups = joined("AdditionalSlaveSecurityGroups");
        // Older replies have only the chosen subnet, and a starting cluster may have none yet.
        let requested = listed("RequestedEc2SubnetIds");
        if let Some([only]) = requested.as_deref() {
            network.subnet_id.get_or_insert(only.clone());
        }
        network.subnet_ids = requested.or(network.subnet_id.clone().map(|id| vec![id]));
    }
    Ok(cluster)
}

/// `None` for an empty list.
fn texts(list: &Json) -> Option<Vec<String>> {
    let items = list.as_array().into_iter().flatten();
    let texts: Vec<_> = items.filter_map(Json::as_str).map(str::to_owned).collect();
    (!texts.is_empty()).then_some(texts)
}

/// Gives `live` its node blocks, and returns them with all that EMR filled in.
fn node_blocks(op: &Op, nodes: &mut Nodes, prior: &Cluster, live: &mut Cluster) -> Result<Cluster> {
    let mut effective = Cluster::default();
    if let Some(master) = &nodes.master_group {
        live.master_instance_group =
            Some(master.spelled_like(prior.master_instance_group.as_ref()));
        effective.master_instance_group = Some(master.group.clone());
    }
    if let Some(core) = &nodes.core_group {
        let written = prior.core_instance_group.as_ref().map(|it| &it.nodes);
        live.core_instance_group = Some(CoreGroup {
            nodes: core.spelled_like(written),
            autoscaling_policy: core.policy.clone(),
        });
        effective.core_instance_group = Some(CoreGroup {
            nodes: core.group.clone(),
            autoscaling_policy: None,
        });
    }
    if let Some(master) = &nodes.master_fleet {
        let written = prior.master_instance_fleet.as_ref();
        live.master_instance_fleet = Some(master_fleet(master, written).into());
        effective.master_instance_fleet = Some(master.fleet.clone().into());
    }
    if let Some(core) = nodes.core_fleet.take() {
        let core = nodes.core_fleet.insert(core.with_notes(op)?);
        let written = prior.core_instance_fleet.as_ref();
        live.core_instance_fleet = Some(spelled_like(core, written).into());
        effective.core_instance_fleet = Some(core.fleet.clone().into());
    }
    Ok(effective)
}

fn spelled_like(status: &FleetStatus, written: Option<&ClusterFleet>) -> Fleet {
    match written {
        Some(written) => status.spelled_like(&written.into()),
        None => ebs_optimized::as_imported(status),
    }
}

/// No request changes a master's types, but for their settings.
fn master_fleet(status: &FleetStatus, written: Option<&ClusterFleet>) -> Fleet {
    let (mut fleet, written) = (spelled_like(status, written), written.map(Fleet::from));
    for live in &mut fleet.instance_type_configs {
        let same = written
            .as_ref()
            .and_then(|it| it.instance_type(&live.instance_type));
        if let Some(written) = same {
            *live = InstanceType {
                configurations: std::mem::take(&mut live.configurations),
                ..written.clone()
            };
        }
    }
    fleet
}

/// Takes whatever volumes the master's types have for EMR's own, so that a write sends them back.
pub fn keep_master_volumes(status: &mut FleetStatus) {
    status.defaults = DefaultVolumes::default();
    for live in &status.fleet.instance_type_configs {
        status.defaults.record(live);
    }
}

async fn has_scaler(api: &Api<'_>, nodes: &Nodes) -> Result<bool> {
    if nodes.groups().any(|group| group.policy.is_some()) {
        return Ok(true);
    }
    let managed = api.client.has_managed_scaling(api.op, &api.cluster).await?;
    Ok(managed == Access::Known(true))
}

fn warn_of_suspensions(op: &Op, nodes: &Nodes) {
    let all = nodes.fleets().chain(nodes.groups().map(|it| &it.status));
    for status in all.filter(|it| it.phase == Phase::Suspended) {
        op.warn(
            format!("The nodes of {} are suspended", status.id),
            format!(
                "A change failed.{} Fix the cause, then change their number to start another resize.",
                status.because()
            ),
        );
    }
}

/// The settings that depart from EMR's defaults, and that no config can hold.
fn unserved(described: &Description, nodes: &Nodes, of_groups: &GroupSettings) -> Vec<String> {
    let reply = &described.0;
    let settings = [
        ("ExtendedSupport", reply["ExtendedSupport"] == true),
        ("OutpostArn", reply["OutpostArn"].is_string()),
        ("RepoUpgradeOnBoot", reply["RepoUpgradeOnBoot"] == "NONE"),
        ("InstanceGroups.Configurations", !of_groups.is_empty()),
        ("SessionEnabled", reply["SessionEnabled"] == true),
        (
            "InstanceGroups.CustomAmiId",
            nodes.groups().any(|it| {
                let image = &it.listed["CustomAmiId"];
                image.is_string() && *image != reply["CustomAmiId"]
            }),
        ),
    ];
    let own = settings.into_iter().filter(|(_, is_set)| *is_set);
    let of_fleets = nodes.fleets().flat_map(FleetStatus::unserved);
    let mut names: Vec<_> = own.map(|(name, _)| name.to_owned()).collect();
    names.extend(of_fleets.map(|name| format!("InstanceFleets.{name}")));
    names.sort();
    names.dedup();
    names
}
