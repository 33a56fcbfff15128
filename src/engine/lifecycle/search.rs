//! Finds what a create made when its reply was lost, and never anyone else's object.

use std::time::Duration;

use super::ResourceDriver;
use crate::engine::op::guarded;
use crate::engine::{
    Attempt, Created, Error, ErrorKind, Key, Lost, Op, Resource, Result, WriteOp, journal,
};
use crate::model::{Value, from_value};

/// A list may lag behind a write, so one empty search proves nothing. These come between searches.
const PAUSES_IN_MS: [u64; 6] = [250, 500, 1000, 2000, 3000, 4000];

const BLIND: &str = "Listing was denied before the create, so it may be older.";

/// What a create asks for.
pub(super) struct Body<S> {
    pub config: Value,
    pub spec: S,
}

pub(super) enum Found<K> {
    Ours(K),
    Nothing,
    /// Only a repeat of the request can tell.
    Undecided,
}

impl<R: Resource> ResourceDriver<R> {
    pub(super) fn body(&self, config: Value) -> Result<Body<R::Spec>> {
        Ok(Body {
            spec: from_value(&self.model().desired(&config))?,
            config,
        })
    }

    /// One search, by reads alone.
    pub(super) async fn search(
        &self,
        op: &Op,
        body: &Body<R::Spec>,
        attempt: &Attempt,
    ) -> Result<Found<R::Key>> {
        let candidates = match guarded(self.resource.find_lost(op, &body.spec, attempt)).await? {
            Lost::Among(candidates) => candidates,
            Lost::Undecided => return Ok(Found::Undecided),
        };
        let recorded = journal::recorded_ids(R::INFO.name);
        let mut alike = Vec::new();
        for candidate in candidates {
            let (key, id) = (&candidate.key, candidate.key.id());
            let is_new = !attempt.namesakes().any(|earlier| earlier == id);
            let is_free = !self.ledger.is_spoken_for(&id) && !recorded.contains(&id);
            if is_new && is_free && self.is_as_written(op, key, &body.config).await? {
                alike.push(candidate);
            }
        }
        let ids: Vec<_> = alike.iter().map(|alike| alike.key.to_string()).collect();
        match (alike.pop(), &ids[..]) {
            (None, _) => Ok(Found::Nothing),
            (Some(only), [id]) => match only.doubt.or(attempt.is_blind().then(|| BLIND.into())) {
                None => Ok(Found::Ours(only.key)),
                Some(doubt) => Err(Error::failed(format!(
                    "The {} {id} fits, but may be someone else's. {doubt} If it is yours, import it.",
                    R::INFO.noun
                ))),
            },
            _ => Err(Error::failed(format!(
                "Any of these could be the {} that was asked for: {}. Delete those that are not \
                 needed, or import the right one.",
                R::INFO.noun,
                ids.join(", ")
            ))),
        }
    }

    /// One search. Where reads cannot tell, the request is repeated.
    pub(super) async fn find_own(
        &self,
        op: &WriteOp,
        body: &Body<R::Spec>,
        attempt: &Attempt,
    ) -> Result<Option<R::Key>> {
        match self.search(op, body, attempt).await? {
            Found::Ours(key) => Ok(Some(key)),
            Found::Nothing => Ok(None),
            Found::Undecided => {
                match guarded(self.resource.create(op, &body.spec, attempt)).await {
                    Ok(Created::New(key)) => Ok(Some(key)),
                    Err(error) if error.kind != ErrorKind::NameTaken => Err(error),
                    _ => Ok(None),
                }
            }
        }
    }

    /// Searches until the object shows, or has had time to. With no time left for that, it fails.
    pub(super) async fn await_own(
        &self,
        op: &WriteOp,
        body: &Body<R::Spec>,
        attempt: &Attempt,
    ) -> Result<Option<R::Key>> {
        let with_grace = WriteOp::new(op.with_grace(), None);
        let waiting_for = format!("the {} to show", R::INFO.noun);
        let mut pauses = PAUSES_IN_MS.into_iter().map(Duration::from_millis);
        loop {
            let found = self.find_own(&with_grace, body, attempt).await?;
            match pauses.next().filter(|_| found.is_none()) {
                Some(pause) => op.sleep(&waiting_for, pause).await?,
                None => return Ok(found),
            }
        }
    }
}
