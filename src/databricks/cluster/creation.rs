//! Creates exactly one cluster for each resource, even when a reply is lost.
//!
//! The service may ignore the idempotency token, so a lost cluster is looked for by name, creator
//! and start time. Names need not be unique, and two resources may have equal bodies. So creates
//! that share a name take turns, and a turn lasts until its outcome is known.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::sync::OwnedMutexGuard;

use super::api::{self, Details};
use super::request::Settings;
use super::spec::Cluster;
use super::token::Tokens;
use crate::databricks::client::{Api, WriteApi};
use crate::databricks::has_tags;
use crate::engine::{Access, Attempt, Error, ErrorKind, Result};

/// The `Date` header counts whole seconds, so it cannot show a smaller difference between clocks.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(2);
/// A cluster that began later than this after our request is someone else's.
const LATEST_START: Duration = Duration::from_secs(3600);

/// What this run has done under one name.
#[derive(Default)]
struct Namesakes {
    made: Vec<String>,
    has_unconfirmed: bool,
}

type Turn = OwnedMutexGuard<Namesakes>;

#[derive(Default)]
pub struct Creations {
    by_name: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Namesakes>>>>,
    /// The turns of the creates whose reply was lost, by attempt, until `recover` ends them.
    unanswered: Mutex<HashMap<String, Turn>>,
    tokens: Tokens,
}

impl Creations {
    pub async fn create(
        &self,
        api: &WriteApi<'_>,
        cluster: &Cluster,
        attempt: &mut Attempt,
    ) -> Result<String> {
        let mut turn = self.turn(api, cluster).await?;
        if turn.has_unconfirmed {
            return Err(Error::failed(
                "Another cluster of this name may or may not have been created in this apply, and a \
                 second could be mistaken for it. Nothing was sent. Apply again.",
            ));
        }
        attempt.not_ours = turn.made.clone();
        let sent = self.send(api, cluster, attempt).await;
        match &sent {
            Ok(id) => turn.made.push(id.clone()),
            Err(error) if error.kind == ErrorKind::Uncertain => {
                locked(&self.unanswered).insert(attempt.token.clone(), turn);
            }
            Err(_) => {}
        }
        sent
    }

    pub async fn recover(
        &self,
        api: &Api<'_>,
        cluster: &Cluster,
        attempt: &Attempt,
    ) -> Result<Option<String>> {
        let held = locked(&self.unanswered).remove(&attempt.token);
        let mut turn = match held {
            Some(turn) => turn,
            None => self.turn(api, cluster).await?,
        };
        let found = search(api, cluster, attempt, &turn.made).await;
        match &found {
            Ok(id) => turn.made.extend(id.clone()),
            Err(_) => turn.has_unconfirmed = true,
        }
        match found? {
            Some(id) if self.tokens.claim(api, cluster, &id).await.is_ok() => Ok(Some(id)),
            _ => Ok(None),
        }
    }

    async fn send(
        &self,
        api: &WriteApi<'_>,
        cluster: &Cluster,
        attempt: &Attempt,
    ) -> Result<String> {
        let token = self.tokens.choose(api, cluster, attempt).await?;
        let settings = Settings::of(api, cluster).await?;
        let reply = settings
            .with("idempotency_token", token)
            .send(api, "create")
            .await?;
        let Some(id) = reply["cluster_id"].as_str().filter(|id| !id.is_empty()) else {
            let detail = "The reply to create holds no cluster id.";
            return Err(Error::new(ErrorKind::Uncertain, detail));
        };
        self.tokens.claim(api, cluster, id).await?;
        Ok(id.to_owned())
    }

    async fn turn(&self, api: &Api<'_>, cluster: &Cluster) -> Result<Turn> {
        let name = cluster.cluster_name.clone().unwrap_or_default();
        let namesakes = locked(&self.by_name).entry(name).or_default().clone();
        api.op
            .race(
                "another cluster of this name to be created",
                namesakes.lock_owned(),
            )
            .await
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn search(
    api: &Api<'_>,
    cluster: &Cluster,
    attempt: &Attempt,
    made: &[String],
) -> Result<Option<String>> {
    let caller = Caller::ask(api).await?;
    let earliest = match &caller {
        Access::Known(caller) => caller.on_their_clock(attempt.started),
        Access::Denied(_) => attempt.started,
    };
    let window = millis(earliest)..millis(earliest + LATEST_START);
    let is_candidate = |found: &Details| {
        let creator = found.text("creator_user_name");
        !made
            .iter()
            .chain(&attempt.not_ours)
            .any(|id| id == found.id())
            && found.0["start_time"]
                .as_u64()
                .is_some_and(|start| window.contains(&start.into()))
            && match &caller {
                Access::Known(caller) => caller.name.eq_ignore_ascii_case(creator),
                Access::Denied(_) => true,
            }
            && resembles(found, cluster)
    };
    let candidates = api::list(api, &api::ALL_PURPOSE, usize::MAX, &is_candidate).await?;
    let ids: Vec<_> = candidates.iter().map(Details::id).collect();
    match (&ids[..], caller) {
        ([], _) => Ok(None),
        ([id], Access::Known(_)) => Ok(Some((*id).to_owned())),
        ([id], Access::Denied(reason)) => Err(Error::failed(format!(
            "Cluster {id} fits, but may be someone else's: the workspace does not say who is calling. \
             {reason} If it is yours, remove the resource from state and import it."
        ))),
        _ => Err(Error::failed(format!(
            "Any of these clusters could be the one that was asked for: {}. Delete those that are not \
             needed, or remove the resource from state and import the right one.",
            ids.join(", ")
        ))),
    }
}

/// Compares settings that a list shows as they were sent.
fn resembles(found: &Details, cluster: &Cluster) -> bool {
    let has =
        |field, ours: &Option<String>| ours.as_ref().is_none_or(|ours| found.text(field) == ours);
    found.text("cluster_name") == cluster.cluster_name.as_deref().unwrap_or_default()
        && has("node_type_id", &cluster.node_type_id)
        && has("instance_pool_id", &cluster.instance_pool_id)
        && has("policy_id", &cluster.policy_id)
        && has_tags(&found.0, &cluster.custom_tags)
}

fn millis(time: SystemTime) -> u128 {
    time.duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_millis()
}

/// Who we are to the workspace, and what time it is there.
struct Caller {
    name: String,
    their_time: Option<SystemTime>,
}

impl Caller {
    async fn ask(api: &Api<'_>) -> Result<Access<Self>> {
        match api.get_dated("/api/2.0/preview/scim/v2/Me").await {
            Ok((me, their_time)) => Ok(match me["userName"].as_str().map(String::from) {
                Some(name) => Access::Known(Self { name, their_time }),
                None => Access::Denied("Its reply names no user.".into()),
            }),
            // A token's scopes may not reach this route.
            Err(error) if error.is_final() => Ok(Access::Denied(format!("{error}."))),
            Err(error) => Err(error.into()),
        }
    }

    fn on_their_clock(&self, ours: SystemTime) -> SystemTime {
        let Some(their_time) = self.their_time else {
            return ours;
        };
        let difference = their_time
            .elapsed()
            .unwrap_or_else(|ahead| ahead.duration());
        if difference <= CLOCK_TOLERANCE {
            return ours;
        }
        let age = ours.elapsed().unwrap_or_default() + CLOCK_TOLERANCE;
        their_time.checked_sub(age).unwrap_or(ours)
    }
}
