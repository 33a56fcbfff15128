//! Lets the poll that ends a wait serve as the read that follows it. A list costs two seconds of quota.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::emr::capacity::handle::{Handle, Lookup};
use crate::emr::capacity::reading::FleetStatus;
use crate::emr::client::ClusterRef;
use crate::engine::Result;

const FRESH_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct LastPolls(Mutex<BTreeMap<(ClusterRef, String), (Instant, FleetStatus)>>);

impl LastPolls {
    pub fn keep(&self, fleet: &Handle, reading: FleetStatus) {
        self.0.lock().insert(key(fleet), (Instant::now(), reading));
    }

    /// A poll serves once, so a read that is repeated asks EMR.
    pub async fn take_or_look_up(&self, fleet: &Handle<'_>) -> Result<Lookup> {
        let kept = self.0.lock().remove(&key(fleet));
        match kept.filter(|(at, _)| at.elapsed() < FRESH_FOR) {
            Some((_, reading)) => Ok(Lookup::Found(reading.with_notes(fleet.op)?.into())),
            None => fleet.look_up().await,
        }
    }
}

fn key(fleet: &Handle) -> (ClusterRef, String) {
    (fleet.cluster.clone(), fleet.id.to_owned())
}
