//! Which objects are ours.
//!
//! An API may take no idempotency token, or ignore it, and two resources may have equal bodies.
//! So a lost object is recognised as new: it was not there before, and nothing else has claimed it.

pub mod journal;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Access, Error, Held, KeyedLock, Op, Result};

/// Stands in [`Attempt::not_ours`] when we were not allowed to list.
const ANY_OBJECT: &str = "*";

/// Where a new object could be mistaken for another. Creates in one scope take turns.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Such as a workspace. It holds no secret.
    pub place: String,
    /// What a lookalike in that place would share, such as its name.
    pub name: String,
    /// The error for a create that gets an id which existed before, or which another resource has.
    pub when_taken: fn(&str) -> Error,
}

impl Scope {
    pub fn new(place: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            place: place.into(),
            name: name.into(),
            when_taken: |id| {
                Error::failed(format!(
                    "The cloud made nothing new, and answered with {id}. That is left alone."
                ))
            },
        }
    }
}

/// The names of the objects in a place, by id, before this run made any.
pub type Census = Arc<Access<BTreeMap<String, String>>>;

/// One create, through all its retries. Its JSON is part of the state format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// A random UUID, for APIs that take an idempotency token.
    pub token: String,
    pub started: SystemTime,
    /// The ids of the namesakes that existed before anything was sent.
    not_ours: Vec<String>,
    /// False in state whose `not_ours` may lack the objects from before its run.
    #[serde(default)]
    pub has_census: bool,
}

impl Attempt {
    pub(super) fn new(scope: &Scope, census: &Census, turn: &Turn) -> Self {
        let mut not_ours = turn.made.clone();
        match &**census {
            Access::Known(names) => {
                let namesakes = names.iter().filter(|(_, name)| **name == scope.name);
                not_ours.extend(namesakes.map(|(id, _)| id.clone()));
            }
            Access::Denied(_) => not_ours.push(ANY_OBJECT.to_owned()),
        }
        Self {
            token: uuid::Uuid::new_v4().to_string(),
            started: SystemTime::now(),
            not_ours,
            has_census: true,
        }
    }

    /// For a cloud that decides by the token alone.
    pub(super) fn with_token(token: &str) -> Self {
        Self {
            token: token.to_owned(),
            started: SystemTime::now(),
            not_ours: Vec::new(),
            has_census: true,
        }
    }

    /// Whether listing was denied, so that no object can be known to be new.
    pub fn is_blind(&self) -> bool {
        self.not_ours.iter().any(|id| id == ANY_OBJECT)
    }

    /// The ids of the objects that had the name before.
    pub fn namesakes(&self) -> impl Iterator<Item = &str> {
        self.not_ours
            .iter()
            .map(String::as_str)
            .filter(|id| *id != ANY_OBJECT)
    }
}

/// What this run has done in one scope.
#[derive(Default)]
pub struct Turn {
    made: Vec<String>,
    pub has_unconfirmed: bool,
}

impl Turn {
    pub fn has_made_one(&self) -> bool {
        !self.made.is_empty()
    }
}

/// One run's account of one resource type.
#[derive(Default)]
pub struct Ledger {
    censuses: KeyedLock<String, Option<Census>>,
    turns: KeyedLock<(String, String), Turn>,
    /// The ids in any census.
    earlier: Mutex<BTreeSet<String>>,
    /// The ids that a create has given to a resource.
    claimed: Mutex<BTreeSet<String>>,
    /// The ids that a refresh has found in state.
    in_state: Mutex<BTreeSet<String>>,
}

impl Ledger {
    pub async fn turn(&self, op: &Op, scope: &Scope, noun: &str) -> Result<Held<Turn>> {
        let key = (scope.place.clone(), scope.name.clone());
        let waiting_for = format!("work on another {noun} that could be mistaken for this one");
        self.turns.lock(op, key, &waiting_for).await
    }

    /// `take` is awaited only if the place has had no census yet.
    pub async fn census(
        &self,
        op: &Op,
        scope: &Scope,
        take: impl Future<Output = Result<Access<BTreeMap<String, String>>>>,
    ) -> Result<Census> {
        let place = scope.place.clone();
        let mut held = self
            .censuses
            .lock(op, place, "the list of what exists")
            .await?;
        if let Some(census) = &*held {
            return Ok(census.clone());
        }
        let census = take.await?;
        if let Access::Known(names) = &census {
            self.earlier.lock().extend(names.keys().cloned());
        }
        Ok(held.insert(Arc::new(census)).clone())
    }

    /// Gives the id to the create that holds `turn`. False if another resource has it.
    pub fn claim(&self, turn: &mut Turn, id: &str) -> bool {
        turn.made.push(id.to_owned());
        self.claimed.lock().insert(id.to_owned())
    }

    pub fn is_claimed(&self, id: &str) -> bool {
        self.claimed.lock().contains(id)
    }

    /// Whether the object was there before this run made any.
    pub fn is_earlier(&self, id: &str) -> bool {
        self.earlier.lock().contains(id)
    }

    pub fn note_in_state(&self, id: &str) {
        self.in_state.lock().insert(id.to_owned());
    }

    /// Whether some resource is known to have the object.
    pub fn is_spoken_for(&self, id: &str) -> bool {
        self.is_claimed(id) || self.in_state.lock().contains(id)
    }
}
