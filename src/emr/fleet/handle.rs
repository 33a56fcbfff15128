//! Reads, changes and waits for one fleet.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;

use super::change::Change;
use super::progress::{Outcome, Progress};
use super::reading::{Phase, Reading};
use crate::emr::client::{Client, Cluster};
use crate::emr::refusal::{Failure, Refusal};
use crate::engine::{Error, Op, Result, WriteOp};

/// A region allows one list in two seconds, and the CLI works on ten resources at once.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A list just after a change may be stale, so the change is looked for this many times, which
/// takes about eleven seconds.
const READ_BACKS: usize = 11;

pub struct Handle<'a> {
    pub client: &'a Client,
    pub op: &'a Op,
    pub cluster: Cluster,
    pub id: &'a str,
}

pub enum Lookup {
    Found(Box<Reading>),
    ClusterEnded,
    /// The cluster is there without this fleet.
    NotListed,
}

impl Handle<'_> {
    pub async fn look_up(&self) -> Result<Lookup> {
        match self.find_in(self.client.fleets(self.op, &self.cluster).await)? {
            // A shared list may be older than the fleet.
            Lookup::NotListed if self.op.is_refresh() => self.find_in(
                self.client
                    .list_fleets(self.op, &self.cluster)
                    .await
                    .map(Arc::new),
            ),
            lookup => Ok(lookup),
        }
    }

    fn find_in(&self, listed: Result<Arc<Vec<Json>>, Failure>) -> Result<Lookup> {
        let listed = match listed {
            Err(failure) if failure.is(Refusal::ClusterUnknown) => return Ok(Lookup::ClusterEnded),
            listed => listed?,
        };
        Ok(match Reading::find(&listed, &self.cluster, self.id)? {
            Some(reading) if reading.phase == Phase::Ended => Lookup::ClusterEnded,
            Some(reading) => Lookup::Found(Box::new(reading)),
            None => Lookup::NotListed,
        })
    }

    pub async fn require(&self) -> Result<Reading> {
        match self.look_up().await? {
            Lookup::Found(reading) => Ok(*reading),
            Lookup::ClusterEnded => Err(cluster_ended(&self.cluster)),
            Lookup::NotListed => Err(self.not_listed()),
        }
    }

    /// Sends the change, waits for it, and checks that it took.
    pub async fn apply(&self, op: &WriteOp, change: &Change, before: &Reading) -> Result<()> {
        if !change.is_empty() && !self.send(op, change, before).await? {
            return Err(cluster_ended(&self.cluster));
        }
        let after = self.finish(change.progress(before)?).await?;
        self.confirm(change, after).await
    }

    /// False if the cluster has ended. A cluster that is still starting is waited for.
    pub async fn send(&self, op: &WriteOp, change: &Change, before: &Reading) -> Result<bool> {
        let body = change.body(before)?;
        let mut waiter = self.op.waiter(
            format!("cluster {} to start", self.cluster.id),
            LONGEST_PAUSE,
        );
        loop {
            match self.client.modify_fleet(op, &self.cluster, &body).await {
                Ok(()) => return Ok(true),
                Err(Failure::Refused(Refusal::ClusterEnded | Refusal::ClusterUnknown, _)) => {
                    return Ok(false);
                }
                Err(Failure::Refused(Refusal::ClusterStarting, _)) => waiter.pause().await?,
                Err(failure) => return Err(failure.into()),
            }
            // EMR has used the same words for a cluster that has ended.
            if matches!(self.look_up().await?, Lookup::ClusterEnded) {
                return Ok(false);
            }
        }
    }

    /// Waits for a fleet that should go on running, and warns if it is short of its targets.
    pub async fn finish(&self, progress: Progress) -> Result<Reading> {
        let reading = self
            .wait(progress)
            .await?
            .ok_or_else(|| cluster_ended(&self.cluster))?;
        self.warn_of_shortfall(&reading);
        Ok(reading)
    }

    /// `None` if the cluster has ended.
    pub async fn wait(&self, mut progress: Progress) -> Result<Option<Reading>> {
        let mut waiter = self.op.waiter(
            format!("EMR to finish with fleet {}", self.id),
            LONGEST_PAUSE,
        );
        loop {
            waiter.pause().await?;
            match waiter.tolerate(self.look_up().await)? {
                Some(Lookup::Found(reading)) => match progress.observe(&reading) {
                    Outcome::Pending => {}
                    Outcome::Done => return Ok(Some(*reading)),
                    Outcome::Suspended => return Err(Error::failed(suspension(&reading))),
                },
                Some(Lookup::ClusterEnded) => return Ok(None),
                Some(Lookup::NotListed) if progress.is_overdue() => return Err(self.not_listed()),
                Some(Lookup::NotListed) | None => {}
            }
        }
    }

    async fn confirm(&self, change: &Change, mut reading: Reading) -> Result<()> {
        let mut waiter = self.op.waiter("the change to show", LONGEST_PAUSE);
        let mut reads = 1;
        while let Some(block) = change.missing_from(&reading)? {
            if reads == READ_BACKS {
                return Err(not_taken(block, &reading));
            }
            waiter.pause().await?;
            reading = self.require().await?;
            reads += 1;
        }
        Ok(())
    }

    fn warn_of_shortfall(&self, reading: &Reading) {
        let (targets, provisioned) = (reading.fleet.targets(), reading.fleet.provisioned());
        for (market, target, units) in [
            ("On-Demand", targets.on_demand, provisioned.on_demand),
            ("Spot", targets.spot, provisioned.spot),
        ] {
            if units < target {
                self.op.warn(
                    format!("Fleet {} is short of {market} capacity", self.id),
                    format!(
                        "It has {units} of {target} {market} units.{} More instance types give EMR more to choose from.",
                        reading.because()
                    ),
                );
            }
        }
    }

    pub fn not_listed(&self) -> Error {
        Error::failed(format!(
            "Cluster {} does not list fleet {}, although EMR never deletes a fleet. Check that the \
             provider points at the right place. To forget the fleet, run `terraform state rm`.",
            self.cluster.id, self.id
        ))
    }
}

pub fn cluster_ended(cluster: &Cluster) -> Error {
    let detail = format!(
        "Cluster {} has ended, and its fleets with it. Use a running cluster.",
        cluster.id
    );
    Error::failed(detail).at("cluster_id")
}

pub fn suspension(reading: &Reading) -> String {
    format!(
        "A resize failed, and fleet {} is SUSPENDED.{} Fix the cause, then change a target to start another resize.",
        reading.id,
        reading.because()
    )
}

fn not_taken(block: &'static str, reading: &Reading) -> Error {
    Error::failed(format!(
        "EMR accepted the new {block}, but ignored them or rolled them back.{}",
        reading.because()
    ))
    .and(
        "State holds what the fleet has now, and the next plan shows what is missing. Where a \
         running cluster cannot change a type's volumes or image, use another instance type.",
    )
    .at(block)
}
