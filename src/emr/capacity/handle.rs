//! Reads, changes and waits for one fleet.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::change::ModifyRequest;
use super::default_volumes::DefaultVolumes;
use super::instance_type::InstanceType;
use super::place;
use super::progress::{LONGEST_LAG, Outcome, Progress};
use super::reading::{FleetStatus, Phase};
use super::volumes;
use crate::emr::client::{Client, ClusterRef};
use crate::emr::refusal::{ApiError, Refusal};
use crate::engine::{Access, Error, Op, Pace, Poll, Result, WriteOp};

/// A region allows one list in two seconds, and the CLI works on ten resources at once.
const PACE: Pace = Pace {
    longest_pause: Duration::from_secs(30),
    lag: Duration::ZERO,
};
/// A list just after a write shows nothing new, and would only spend the quota.
const BEFORE_FIRST_POLL: Duration = Duration::from_millis(100);

pub struct Handle<'a> {
    pub client: &'a Client,
    pub op: &'a Op,
    pub cluster: ClusterRef,
    pub id: &'a str,
    polls: AtomicUsize,
}

pub enum Lookup {
    Found(Box<FleetStatus>),
    ClusterEnded,
    /// EMR knows no such cluster, and nothing says that it is in another place.
    ClusterUnknown,
    /// The cluster is there without this fleet.
    NotListed,
}

impl<'a> Handle<'a> {
    pub fn new(client: &'a Client, op: &'a Op, cluster: ClusterRef, id: &'a str) -> Self {
        Self {
            client,
            op,
            cluster,
            id,
            polls: AtomicUsize::new(0),
        }
    }

    pub fn address(&self) -> (ClusterRef, String) {
        (self.cluster.clone(), self.id.to_owned())
    }

    pub async fn look_up(&self) -> Result<Lookup> {
        let shared = self.client.fleets(self.op, &self.cluster).await;
        match self.find_in(shared).await? {
            // A shared list may be older than the fleet.
            Lookup::NotListed if self.op.is_refresh() => {
                let listed = self.client.list_fleets(self.op, &self.cluster).await;
                self.find_in(listed.map(Arc::new)).await
            }
            lookup => Ok(lookup),
        }
    }

    async fn poll(&self) -> Result<Lookup> {
        let earlier = self.polls.fetch_add(1, Ordering::Relaxed);
        let listed = self
            .client
            .poll_fleets(self.op, &self.cluster, earlier)
            .await;
        self.find_in(listed.map(Arc::new)).await
    }

    async fn find_in(&self, listed: Result<Arc<Vec<Json>>, ApiError>) -> Result<Lookup> {
        let listed = match listed {
            Err(failure) if failure.is(Refusal::ClusterUnknown) => {
                place::accept_absence(self.client, self.op, &self.cluster).await?;
                return Ok(Lookup::ClusterUnknown);
            }
            listed => listed?,
        };
        Ok(match FleetStatus::find(&listed, &self.cluster, self.id)? {
            Some(reading) if reading.phase == Phase::Ended => Lookup::ClusterEnded,
            Some(reading) => Lookup::Found(Box::new(reading.with_notes(self.op)?)),
            None => Lookup::NotListed,
        })
    }

    pub async fn require(&self) -> Result<FleetStatus> {
        self.found(self.look_up().await?)
    }

    fn found(&self, lookup: Lookup) -> Result<FleetStatus> {
        match lookup {
            Lookup::Found(reading) => Ok(*reading),
            Lookup::ClusterEnded => Err(cluster_ended(&self.cluster)),
            Lookup::ClusterUnknown => {
                Err(Error::failed(place::unknown_cluster(&self.cluster)).at("cluster_id"))
            }
            Lookup::NotListed => Err(self.not_listed()),
        }
    }

    pub async fn has_managed_scaling(&self) -> Result<Access<bool>> {
        self.client
            .has_managed_scaling(self.op, &self.cluster)
            .await
    }

    /// Sends the change, and waits for it. Returns the reading that ended the wait.
    pub async fn apply(
        &self,
        op: &WriteOp,
        change: &ModifyRequest,
        before: &FleetStatus,
    ) -> Result<FleetStatus> {
        change.require_permit(op, before)?;
        DefaultVolumes::expect(op, change.new_types(before))?;
        if !change.is_empty() && !self.send(op, change, before).await? {
            return Err(cluster_ended(&self.cluster));
        }
        let after = self.finish(change.progress(before)?).await?;
        self.learn_volumes(change, before, after).await
    }

    /// False if the cluster has ended. A cluster that is still starting is waited for.
    pub async fn send(
        &self,
        op: &WriteOp,
        change: &ModifyRequest,
        before: &FleetStatus,
    ) -> Result<bool> {
        let body = change.body(before)?;
        let send = || async {
            match self.client.modify_fleet(op, &self.cluster, &body).await {
                Ok(()) => Ok(Poll::Done(true)),
                Err(ApiError::Refused(Refusal::ClusterEnded | Refusal::ClusterUnknown, _)) => {
                    Ok(Poll::Done(false))
                }
                // EMR has used the same words for a cluster that has ended.
                Err(ApiError::Refused(Refusal::ClusterStarting, words)) => {
                    Ok(match self.poll().await? {
                        Lookup::ClusterEnded | Lookup::ClusterUnknown => Poll::Done(false),
                        Lookup::Found(_) | Lookup::NotListed => Poll::Pending(words),
                    })
                }
                Err(failure) => Err(failure.into()),
            }
        };
        let what = format!("cluster {} to start", self.cluster.id);
        change
            .edited
            .send(op, self.op.retry(&what, PACE, send))
            .await
    }

    /// Waits for a fleet that should go on running, and warns if it is short of its targets.
    pub async fn finish(&self, progress: Progress) -> Result<FleetStatus> {
        let reading = self
            .wait(progress)
            .await?
            .ok_or_else(|| cluster_ended(&self.cluster))?;
        self.warn_of_shortfall(&reading);
        Ok(reading)
    }

    /// `None` if the cluster has ended.
    pub async fn wait(&self, mut progress: Progress) -> Result<Option<FleetStatus>> {
        let what = format!("EMR to finish with fleet {}", self.id);
        let classify = |lookup| match lookup {
            Lookup::Found(reading) => match progress.observe(&reading) {
                Outcome::Pending => Ok(Poll::Pending(format!(
                    "It had {}.{}",
                    reading.fleet.provisioned(),
                    reading.because()
                ))),
                Outcome::Done => Ok(Poll::Done(Some(*reading))),
                Outcome::Suspended => Err(Error::failed(suspension(&reading))),
                Outcome::Ignored => Err(targets_ignored(&reading)),
            },
            Lookup::ClusterEnded | Lookup::ClusterUnknown => Ok(Poll::Done(None)),
            Lookup::NotListed if progress.is_overdue() => Err(self.not_listed()),
            Lookup::NotListed => Ok(Poll::Pending("The cluster did not list it.".into())),
        };
        self.op.sleep(&what, BEFORE_FIRST_POLL).await?;
        self.op
            .wait_for(&what, PACE, || self.poll(), classify)
            .await
    }

    /// Takes what comes back for the types that were sent without volumes as their default.
    async fn learn_volumes(
        &self,
        change: &ModifyRequest,
        before: &FleetStatus,
        after: FleetStatus,
    ) -> Result<FleetStatus> {
        let (deadline, mut first) = (Instant::now() + LONGEST_LAG, Some(after));
        let fetch = || {
            let first = first.take();
            async move {
                match first {
                    Some(reading) => Ok(reading),
                    None => self.found(self.poll().await?),
                }
            }
        };
        let classify = |mut reading: FleetStatus| {
            let unmoved = learn_moved_volumes(change, before, &mut reading);
            if !unmoved.is_empty() && Instant::now() < deadline {
                return Ok(Poll::Pending(String::new()));
            }
            for kept in unmoved
                .iter()
                .filter(|kept| before.defaults.could_explain(kept))
            {
                reading.defaults.record(kept);
                self.warn_of_kept_volumes();
            }
            reading.defaults.save(self.op);
            Ok(Poll::Done(reading))
        };
        self.op
            .wait_for("the new volumes to show", PACE, fetch, classify)
            .await
    }

    fn warn_of_kept_volumes(&self) {
        self.op.warn(
            format!("Fleet {} has the same volumes as before", self.id),
            "A type was sent without volumes, and EMR gave it those that it had. From now on they \
             count as EMR's default. To get others, write them.",
        );
    }

    pub fn warn_of_unknown_cluster(&self) {
        self.op.warn(
            format!("Fleet {} is taken for gone", self.id),
            format!(
                "{} If the cluster is running, point the provider at it, and import the fleet if \
                 it has left state.",
                place::unknown_cluster(&self.cluster)
            ),
        );
    }

    fn warn_of_shortfall(&self, reading: &FleetStatus) {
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

/// Returns the types whose volumes have not moved and are no known default. They may be stale.
fn learn_moved_volumes(
    change: &ModifyRequest,
    before: &FleetStatus,
    after: &mut FleetStatus,
) -> Vec<InstanceType> {
    let mut unmoved = Vec::new();
    for kept in change.kept_types(before).filter(|it| it.resets_volumes()) {
        let Some(now) = after.fleet.instance_type(&kept.live.instance_type) else {
            continue;
        };
        if volumes::of(now) != volumes::of(kept.live) {
            after.defaults.record(now);
        } else if !after.defaults.explain(now) {
            unmoved.push(now.clone());
        }
    }
    unmoved
}

fn targets_ignored(reading: &FleetStatus) -> Error {
    Error::failed(format!(
        "The request was accepted, but the fleet's targets are still {}, so it stays in state. Apply again.",
        reading.fleet.targets()
    ))
}

pub fn cluster_ended(cluster: &ClusterRef) -> Error {
    let detail = format!(
        "Cluster {} has ended, and its fleets with it. Use a running cluster.",
        cluster.id
    );
    Error::failed(detail).at("cluster_id")
}

pub fn suspension(reading: &FleetStatus) -> String {
    format!(
        "A resize failed, and fleet {} is SUSPENDED.{} Fix the cause, then change a target to start another resize.",
        reading.id,
        reading.because()
    )
}

pub fn if_unchanged(reading: &FleetStatus) -> String {
    format!(
        "Where a running cluster cannot change a type's volumes or image, use another instance type.{}",
        reading.because()
    )
}
