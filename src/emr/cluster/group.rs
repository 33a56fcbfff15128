//! Reads, changes and waits for one instance group.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::api::{Api, PACE};
use super::autoscaling;
use super::spec::{Group, GroupVolume};
use crate::emr::capacity::app_settings::AppSettings;
use crate::emr::capacity::default_volumes::DefaultVolumes;
use crate::emr::capacity::instance_type::InstanceType;
use crate::emr::capacity::progress::{Outcome, Progress};
use crate::emr::capacity::reading::{FleetStatus, Phase, reason, type_config};
use crate::emr::capacity::spec::{Fleet, Units};
use crate::emr::capacity::unconfirmed::Unconfirmed;
use crate::emr::capacity::volumes;
use crate::engine::{Error, ErrorKind, Poll, Result, WriteOp};
use crate::model::json::{Case, from_api};
use crate::transport::Repeat;

const MODIFY: &str = "ModifyInstanceGroups";
const MOST_SENDS: usize = 3;
/// A list may lag behind a write.
const BEFORE_LOOKING: Duration = Duration::from_secs(3);

/// One group at one moment.
#[derive(Clone)]
pub struct GroupStatus {
    /// With everything that EMR filled in.
    pub group: Group,
    pub policy: Option<String>,
    /// What the nodes have on top of the launch settings.
    pub settings: AppSettings,
    /// The group as a fleet of On-Demand units, for `Progress`.
    pub status: FleetStatus,
    pub listed: Json,
}

impl GroupStatus {
    pub fn find(listed: &[Json], role: &str) -> Result<Option<Self>> {
        let found = listed.iter().find(|it| it["InstanceGroupType"] == role);
        found.map(Self::of).transpose()
    }

    fn of(listed: &Json) -> Result<Self> {
        let mut group: Group = from_api(listed, Case::Pascal)?;
        group.instance_count = listed["RequestedInstanceCount"].as_i64();
        group.bid_price.take_if(|_| listed["Market"] == "ON_DEMAND");
        let as_type: InstanceType = from_api(&type_config(listed), Case::Pascal)?;
        let attached = volumes::of(&as_type).into_iter();
        group.ebs_config = attached.map(GroupVolume::from).collect();
        let units = Fleet {
            id: group.id.clone(),
            target_on_demand_capacity: group.instance_count,
            provisioned_on_demand_capacity: listed["RunningInstanceCount"].as_i64(),
            ..Fleet::default()
        };
        // After a rollback, the other list may still show what failed.
        let applied = listed.get("LastSuccessfullyAppliedConfigurations");
        Ok(Self {
            group,
            policy: autoscaling::of_group(listed),
            settings: AppSettings::of(applied.unwrap_or(&listed["Configurations"])),
            status: FleetStatus::with_status(units, Json::Null, &listed["Status"]),
            listed: listed.clone(),
        })
    }

    /// The group as `written` would spell it, without the volumes that EMR chose.
    pub fn spelled_like(&self, written: Option<&Group>) -> Group {
        let mut group = self.group.clone();
        match written {
            // No request changes a group's volumes.
            Some(written) => group.ebs_config = written.ebs_config.clone(),
            None if DefaultVolumes::default().explain(&group.as_type()) => group.ebs_config.clear(),
            None => {}
        }
        group
    }

    /// The override that was last sent, unless EMR has given up on it.
    pub fn coming_settings(&self) -> AppSettings {
        match self.status.phase == Phase::Reconfiguring || self.status.reason.is_empty() {
            true => AppSettings::of(&self.listed["Configurations"]),
            false => AppSettings::default(),
        }
    }

    fn versions(&self) -> Option<(i64, i64)> {
        let applied = self.listed["LastSuccessfullyAppliedConfigurationsVersion"].as_i64();
        applied.zip(self.listed["ConfigurationsVersion"].as_i64())
    }

    /// Whether settings that were sent after `before` are in force. `None` if EMR does not say.
    fn has_applied_since(&self, before: &Self) -> Option<bool> {
        let ((applied, _), (_, earlier)) = self.versions().zip(before.versions())?;
        Some(applied > earlier)
    }
}

/// The group as it is now.
async fn poll(api: &Api<'_>, before: &GroupStatus) -> Result<GroupStatus> {
    let role = before.listed["InstanceGroupType"].as_str();
    let listed = GroupStatus::find(&api.poll_groups().await?, role.unwrap_or_default())?;
    let running = listed.filter(|now| now.status.phase != Phase::Ended);
    running.ok_or_else(|| api.ended())
}

/// Waits out a reconfiguration that is under way, as after an apply that was cut short.
pub async fn settle(api: &Api<'_>, group: &mut GroupStatus) -> Result<()> {
    if group.status.phase == Phase::Reconfiguring {
        let what = format!("an earlier reconfiguration of group {}", group.status.id);
        let classify = |now: GroupStatus| match now.status.phase {
            Phase::Reconfiguring => Ok(Poll::Pending(String::new())),
            _ => Ok(Poll::Done(now)),
        };
        let before = &*group;
        let settled = api.op.wait_for(&what, PACE, || poll(api, before), classify);
        *group = settled.await?;
    }
    Ok(())
}

pub async fn reconfigure(
    api: &Api<'_>,
    op: &WriteOp,
    overrides: &[(&GroupStatus, AppSettings)],
    edited: &Unconfirmed,
) -> Result<()> {
    if overrides.is_empty() {
        return Ok(());
    }
    let change = |(before, settings): &(&GroupStatus, AppSettings)| json!({"InstanceGroupId": before.status.id, "Configurations": settings.to_api()});
    let groups: Json = overrides.iter().map(change).collect();
    let input = json!({"InstanceGroups": groups});
    send_once(api, op, overrides[0].0, input, edited).await?;
    for (before, _) in overrides {
        let progress = Progress::of_change(&before.status, None, true);
        let after = wait(api, before, progress).await?;
        // A read cannot show this of a secret.
        if after.has_applied_since(before) == Some(false) {
            return Err(Error::failed(format!(
                "Group {} did not take the new settings, and EMR rolled them back.{} Fix the \
                 settings, and apply again.",
                after.status.id,
                after.status.because()
            )));
        }
    }
    Ok(())
}

/// A repeat would restart the applications again, so it follows only a request that did nothing.
async fn send_once(
    api: &Api<'_>,
    op: &WriteOp,
    before: &GroupStatus,
    input: Json,
    edited: &Unconfirmed,
) -> Result<()> {
    let version = |group: &GroupStatus| group.listed["ConfigurationsVersion"].as_i64();
    let mut sends = 0;
    loop {
        sends += 1;
        let request = api.write(op, MODIFY, input.clone(), Repeat::Never);
        match edited.send(op, request).await {
            Err(error) if error.kind == ErrorKind::Uncertain => {
                op.sleep("the new settings to show", BEFORE_LOOKING).await?;
                if version(&poll(api, before).await?) > version(before) {
                    return Ok(());
                } else if sends == MOST_SENDS {
                    return Err(error);
                }
            }
            sent => return sent,
        }
    }
}

pub async fn resize(api: &Api<'_>, op: &WriteOp, before: &GroupStatus, count: i64) -> Result<()> {
    let change = json!({"InstanceGroupId": before.status.id, "InstanceCount": count});
    api.send(op, MODIFY, json!({"InstanceGroups": [change]}))
        .await?;
    let target = Units {
        on_demand: count,
        spot: 0,
    };
    let progress = Progress::of_change(&before.status, Some(target), false);
    let after = wait(api, before, progress).await?.status;
    let running = after.fleet.provisioned().on_demand;
    if running != count {
        op.warn(
            format!("Group {} has {running} nodes, and not {count}", after.id),
            format!(
                "EMR stops a resize when it finds no capacity, and keeps the nodes that HDFS needs.{}",
                after.because()
            ),
        );
    }
    Ok(())
}

pub async fn set_policy(
    api: &Api<'_>,
    op: &WriteOp,
    before: &GroupStatus,
    policy: Option<&str>,
) -> Result<()> {
    let mut input = json!({"InstanceGroupId": before.status.id});
    let operation = match policy {
        Some(policy) => {
            input["AutoScalingPolicy"] = autoscaling::to_api(policy)?;
            "PutAutoScalingPolicy"
        }
        None => "RemoveAutoScalingPolicy",
    };
    api.send(op, operation, input).await?;
    let classify = |now: GroupStatus| {
        let status = &now.listed["AutoScalingPolicy"]["Status"];
        let is_there = match (policy, &now.policy) {
            (Some(written), Some(live)) => autoscaling::is_same(written, live),
            (written, live) => written.is_none() && live.is_none(),
        };
        let detail = format!(
            "The request was accepted, but the group does not show the change. {}",
            reason(&status["StateChangeReason"])
        );
        let error = Error::failed(detail.trim_end()).at(autoscaling::FIELD);
        let has_failed =
            status["State"] == "FAILED" && *status != before.listed["AutoScalingPolicy"]["Status"];
        match status["State"].as_str() {
            Some("PENDING" | "ATTACHING") => Ok(Poll::Pending(String::new())),
            _ if is_there => Ok(Poll::Done(())),
            _ if has_failed => Err(error),
            _ => Ok(Poll::Lagging(error)),
        }
    };
    let fetch = || poll(api, before);
    op.wait_for("the scaling policy to show", PACE, fetch, classify)
        .await
}

async fn wait(api: &Api<'_>, before: &GroupStatus, mut progress: Progress) -> Result<GroupStatus> {
    let classify = |now: GroupStatus| {
        // One group may be done by the time that the wait for another ends.
        if now.has_applied_since(before) == Some(true) {
            progress.note_reconfigured();
        }
        let (id, because) = (now.status.id.clone(), now.status.because());
        let running = now.status.fleet.provisioned().on_demand;
        match progress.observe(&now.status) {
            Outcome::Done | Outcome::Ignored => Ok(Poll::Done(now)),
            Outcome::Pending => Ok(Poll::Pending(format!("It had {running} nodes.{because}"))),
            Outcome::Suspended => Err(Error::failed(format!(
                "The change failed, and group {id} is SUSPENDED.{because} Fix the cause, then make another change."
            ))),
        }
    };
    let what = format!("EMR to finish with group {}", before.status.id);
    api.op
        .wait_for(&what, PACE, || poll(api, before), classify)
        .await
}
