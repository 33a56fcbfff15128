//! A cluster's start and its end.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::api::{Api, Description, PACE};
use super::spec::{BootstrapAction, Cluster, ClusterFleet, Ec2, Group, group_ids};
use super::{autoscaling, lost, steps, tags};
use crate::emr::capacity::app_settings::AppSettings;
use crate::emr::capacity::default_volumes::DefaultVolumes;
use crate::emr::capacity::place;
use crate::emr::capacity::role::{CORE, MASTER};
use crate::emr::client::{Client, ClusterRef};
use crate::emr::refusal::{ApiError, Refusal};
use crate::engine::{Error, ErrorKind, Note, Op, Pace, Poll, Result, WriteOp};
use crate::model::json::{Case, to_api};
use crate::transport::Repeat;

/// How long a new instance profile may take to reach EMR.
const PROFILE_PACE: Pace = Pace {
    lag: Duration::from_secs(180),
    ..PACE
};

pub const PROTECTED: &str = "It has termination protection, which the provider never lifts to end a \
    cluster. First apply termination_protection = false, with no change that replaces the cluster. \
    If it is tainted, run `terraform untaint` before that.";

/// The new cluster ran its steps and ended, and is to be read once all the same.
#[derive(Serialize, Deserialize)]
pub struct RanToEnd {}

impl Note for RanToEnd {
    const KEY: &'static str = "ran_to_end";
}

pub async fn run(
    client: &Client,
    op: &WriteOp,
    region: String,
    spec: &Cluster,
    token: &str,
) -> Result<ClusterRef> {
    let input = request(client, op, spec).await?;
    let needs_token = lost::needs_token(spec, &input["Configurations"])?;
    let tagged = needs_token.then(|| tags::with_launch_token(&input, token));
    let core = spec.core_instance_fleet.iter();
    DefaultVolumes::expect(op, core.flat_map(|it| &it.instance_type_configs))?;
    let send = || async {
        let launch = |input| client.write(op, &region, "RunJobFlow", input, Repeat::Never);
        let mut sent = launch(tagged.as_ref().unwrap_or(&input)).await;
        // A policy may forbid the tag, and a refused launch has made nothing.
        if needs_token
            && matches!(
                sent,
                Err(ApiError::Refused(Refusal::Denied | Refusal::Other, _))
            )
        {
            sent = launch(&input).await;
        }
        match sent {
            Ok(reply) => Ok(Poll::Done(reply)),
            Err(failure) if failure.is(Refusal::ProfileUnknown) => {
                let error = Error::from(failure).at("ec2_attributes.instance_profile");
                Ok(Poll::Lagging(error))
            }
            Err(failure) => Err(failure.into()),
        }
    };
    let what = "EMR to know the instance profile";
    match op.retry(what, PROFILE_PACE, send).await?["JobFlowId"].take() {
        Json::String(id) => Ok(ClusterRef { region, id }),
        _ => Err(Error::new(
            ErrorKind::Uncertain,
            "EMR's reply holds no cluster id.",
        )),
    }
}

async fn request(client: &Client, op: &Op, spec: &Cluster) -> Result<Json> {
    let mut spec = spec.clone();
    if let Some(kerberos) = &mut spec.kerberos_attributes {
        kerberos.resolve_write_only();
    }
    // Older releases lack the member.
    spec.step_concurrency_level.take_if(|level| *level == 1);
    let network = spec.ec2_attributes.take();
    let mut body = to_api(&spec, Case::Pascal)?;

    let settings = spec.settings().load(client, op).await?;
    AppSettings::of(&settings).refuse_masks()?;
    let applications = spec.applications.iter().flatten();
    let lists: [(&str, Json); 5] = [
        ("Configurations", settings),
        (
            "Applications",
            applications.map(|name| json!({"Name": name})).collect(),
        ),
        (
            "BootstrapActions",
            spec.bootstrap_action.iter().map(bootstrap_action).collect(),
        ),
        ("Steps", spec.step.iter().map(steps::to_api).collect()),
        (
            "Tags",
            tags::to_api(&tags::managed(&client.setup().settings, &spec)),
        ),
    ];
    for (member, list) in lists.into_iter().filter(|(_, list)| list.get(0).is_some()) {
        body[member] = list;
    }
    body["Instances"] = instances(&spec, network.as_ref())?;
    if let Some(network) = network {
        body["JobFlowRole"] = network.instance_profile.into();
    }
    Ok(body)
}

fn bootstrap_action(action: &BootstrapAction) -> Json {
    let mut script = json!({"Path": action.path});
    if let Some(args) = &action.args {
        script["Args"] = json!(args);
    }
    json!({"Name": action.name, "ScriptBootstrapAction": script})
}

fn instances(spec: &Cluster, network: Option<&Ec2>) -> Result<Json> {
    let mut instances = network.map_or(Ok(json!({})), network_members)?;
    // The API's defaults are not the schema's.
    instances["KeepJobFlowAliveWhenNoSteps"] =
        (spec.keep_job_flow_alive_when_no_steps != Some(false)).into();
    instances["TerminationProtected"] = (spec.termination_protection == Some(true)).into();
    instances["UnhealthyNodeReplacement"] = (spec.unhealthy_node_replacement == Some(true)).into();
    if let Some(master) = &spec.master_instance_fleet {
        let core = spec.core_instance_fleet.iter().map(|it| fleet(it, CORE));
        let fleets = [fleet(master, MASTER)].into_iter().chain(core);
        instances["InstanceFleets"] = fleets.collect::<Result<_>>()?;
    } else if let Some(master) = &spec.master_instance_group {
        let mut groups = vec![group(master, MASTER)?];
        if let Some(core) = &spec.core_instance_group {
            let mut config = group(&core.nodes, CORE)?;
            if let Some(policy) = &core.autoscaling_policy {
                config["AutoScalingPolicy"] = autoscaling::to_api(policy)?;
            }
            groups.push(config);
        }
        instances["InstanceGroups"] = groups.into();
    }
    Ok(instances)
}

fn network_members(network: &Ec2) -> Result<Json> {
    let mut network = network.clone();
    // Groups take only the member for one subnet.
    if let Some(mut only) = network.subnet_ids.take_if(|ids| ids.len() < 2) {
        network.subnet_id = only.pop().or(network.subnet_id);
    }
    let mut members = to_api(&network, Case::Pascal)?;
    if let Some(members) = members.as_object_mut() {
        members.shift_remove("IamInstanceProfile");
    }
    for (member, list) in [
        (
            "AdditionalMasterSecurityGroups",
            &network.additional_master_security_groups,
        ),
        (
            "AdditionalSlaveSecurityGroups",
            &network.additional_slave_security_groups,
        ),
    ] {
        if let Some(list) = list {
            members[member] = json!(group_ids(list));
        }
    }
    Ok(members)
}

fn fleet(fleet: &ClusterFleet, role: &str) -> Result<Json> {
    for instance_type in &fleet.instance_type_configs {
        AppSettings::of_type(instance_type)?.refuse_masks()?;
    }
    let mut config = to_api(fleet, Case::Pascal)?;
    config["InstanceFleetType"] = role.into();
    Ok(config)
}

fn group(group: &Group, role: &str) -> Result<Json> {
    let mut config = to_api(group, Case::Pascal)?;
    config["InstanceRole"] = role.into();
    config["Market"] = match group.bid_price {
        Some(_) => "SPOT".into(),
        None => "ON_DEMAND".into(),
    };
    if let Some(volumes) = &group.as_type().ebs_configuration {
        config["EbsConfiguration"] = to_api(volumes, Case::Pascal)?;
    }
    Ok(config)
}

/// Returns the last poll, unless a write has outdated it.
pub async fn wait_until_ready(
    api: &Api<'_>,
    op: &WriteOp,
    spec: &Cluster,
) -> Result<Option<Description>> {
    let id = &api.cluster.id;
    let classify = |described: Option<Description>| match described {
        None => Ok(Poll::Lagging(Error::failed(place::unknown_cluster(
            &api.cluster,
        )))),
        Some(it) if it.is_ready() || it.has_run_all_steps() => Ok(Poll::Done(it)),
        Some(it) if it.is_ending() => {
            let error = Error::failed(format!(
                "Cluster {id} ended before it was ready. {}",
                it.status()
            ));
            Err(error.summary(format!("Cluster {:?} did not start", spec.name)))
        }
        Some(it) => Ok(Poll::Pending(it.status())),
    };
    let what = format!("cluster {id} to start");
    let ready = op.wait_for(&what, PACE, || api.poll(), classify).await?;
    if ready.is_ending() {
        op.remember(&RanToEnd {});
    } else if ready.is_protected() && spec.termination_protection != Some(true) {
        // Three masters turn it on, whatever was sent.
        let input = json!({"TerminationProtected": false});
        api.send(op, "SetTerminationProtection", input).await?;
        return Ok(None);
    }
    Ok(Some(ready))
}

/// Waits for the end, since the cluster's network cannot be deleted before.
pub async fn terminate(api: &Api<'_>, op: &WriteOp) -> Result<()> {
    let Some(described) = api.describe().await? else {
        warn_of_unknown_cluster(api);
        return Ok(());
    };
    if described.has_ended() {
        return Ok(());
    }
    if !described.is_ending() {
        if described.is_protected() {
            return Err(Error::failed(PROTECTED).at("termination_protection"));
        }
        api.send(op, "TerminateJobFlows", json!({})).await?;
    }
    let classify = |described: Option<Description>| match described {
        Some(it) if !it.is_ending() => Ok(Poll::Lagging(Error::failed(format!(
            "The request was accepted, but the cluster has not begun to end, so it stays in state. {}",
            it.status()
        )))),
        Some(it) if !it.has_ended() => Ok(Poll::Pending(it.status())),
        _ => Ok(Poll::Done(())),
    };
    let what = format!("cluster {} to end", api.cluster.id);
    op.wait_for(&what, PACE, || api.poll(), classify).await
}

pub fn warn_of_unknown_cluster(api: &Api) {
    api.op.warn(
        format!("Cluster {} is taken for gone", api.cluster.id),
        format!(
            "{} If it is running, point the provider at it, and import it if it has left state.",
            place::unknown_cluster(&api.cluster)
        ),
    );
}
