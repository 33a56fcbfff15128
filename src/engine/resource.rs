//! What a cloud writes to serve a resource.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Changes, Op, Result, Review, WriteOp};
use crate::model::json::Typed;
use crate::model::{Cost, Node, Problems, Value};

#[async_trait]
pub trait Resource: Send + Sync + 'static {
    /// The type's name in config.
    const NAME: &'static str;
    /// The official provider's type, whose state we take over.
    const OFFICIAL: &'static str = Self::NAME;
    /// How messages speak of an object: the noun, then the value of the attribute `NAMED_BY`.
    const NOUN: &'static str;
    const NAMED_BY: &'static str;
    /// The accepted import ids, for the error about a malformed one.
    const ID_FORMS: &'static str;
    /// The cost of changing a field whose rule names none.
    const COST: Cost;
    /// The time limit of a write, unless a `timeouts` block sets another.
    const TIMEOUT: Duration;
    /// What a restart does to the user's work, for the plan's warning.
    const RESTART_EFFECT: &'static str = "";
    /// Whether `take_over` decides which blocks are in state. If not, the first read adds them all.
    const TAKEOVER_PICKS_BLOCKS: bool = false;
    /// What a replacement loses. If there is something, the plan warns of it.
    const REPLACE_EFFECT: Option<&'static str> = None;

    /// The resource's body. It must have a computed `id`.
    type Spec: Typed;

    /// What finds an object again. It is read from state and written to it, so its fields are named
    /// after top-level fields of `Spec`. They are the resource's identity too, but for those marked
    /// `#[schemars(skip)]`. A `#[serde(skip)]` field only travels from `create` to `settle`.
    /// It displays as an import id.
    type Key: Typed + Display;

    /// The arguments of a `list` block.
    type Filter: Typed;

    /// The `id` attribute.
    fn id(key: &Self::Key) -> String {
        key.to_string()
    }

    fn parse_id(text: &str) -> Option<Self::Key>;

    /// The cloud's rules across fields. It gets the config as written, less its blanks. Its errors,
    /// like those of the fields' own rules, stop only a plan that would send something new.
    fn validate(_config: &Node, _problems: &mut Problems) {}

    /// Rewrites a config, state or live object so that two ways to write one thing compare equal.
    /// The planner, `create` and `update` see only the result. Any part may be unknown.
    fn canonicalize(_object: &mut Value) {}

    /// Adjusts a plan, for a create too, where costs depend on the live object. It must be a pure
    /// function of its input and the provider's settings: it runs again at apply.
    fn review(&self, _plan: &mut Review) {}

    /// Holds a plan against the cloud. It may read, and cannot change the plan. It is called only
    /// for a plan that would send something and has no error, and again at apply. A replacement comes
    /// twice, the second time as a create. A read that fails must not fail the plan.
    async fn check_plan(&self, _op: &Op, _plan: &Proposal<'_>) -> Problems {
        Problems::default()
    }

    /// Warns of a destroy, or refuses it. The destroy half of a replacement does not come here.
    fn review_destroy(_state: &Node, _problems: &mut Problems) {}

    /// Adapts an official provider's state, once its zero values and foreign attributes are gone.
    /// It needs to yield a `Key`; a read follows.
    fn take_over(_state: &mut Value) {}

    /// Shortens generated config, once computed values and defaults are gone.
    fn trim(_config: &mut Value) {}

    /// `None` only when the cloud says that the object is gone. `prior` is `None` for an import.
    async fn read(
        &self,
        op: &Op,
        key: &Self::Key,
        prior: Option<&Self::Spec>,
    ) -> Result<Option<Live<Self::Spec>>>;

    /// Sends the request that creates the object, and does not wait. After an uncertain failure
    /// the engine calls `recover`, and then this again with the same `attempt`.
    async fn create(
        &self,
        op: &WriteOp,
        spec: &Self::Spec,
        attempt: &mut Attempt,
    ) -> Result<Self::Key>;

    /// Finds what `create` made when its reply was lost, and never anyone else's object. If this
    /// fails too, the attempt is kept in state, and the next refresh calls it again.
    async fn recover(
        &self,
        op: &Op,
        spec: &Self::Spec,
        attempt: &Attempt,
    ) -> Result<Recovered<Self::Key>>;

    /// Makes a new object usable. Whatever happens here, the object is in state.
    async fn settle(&self, _op: &WriteOp, _key: &Self::Key, _spec: &Self::Spec) -> Result<()> {
        Ok(())
    }

    /// Carries out the planned changes and waits for them. Not called for a state-only plan.
    /// The engine then reads the object, and fails if a planned change is not there.
    async fn update(
        &self,
        op: &WriteOp,
        key: &Self::Key,
        update: &Update<Self::Spec>,
    ) -> Result<()>;

    /// Succeeds if the object is already gone.
    async fn delete(&self, op: &WriteOp, key: &Self::Key, prior: &Self::Spec) -> Result<Deleted>;

    /// The objects that pass `filter`. Paging may stop once there are `limit`.
    async fn list(
        &self,
        op: &Op,
        filter: &Self::Filter,
        limit: usize,
    ) -> Result<Vec<Listed<Self::Key>>>;
}

/// A finished plan that would send something. The trees are in canonical form.
#[derive(Debug)]
pub struct Proposal<'a> {
    /// With defaults, after `ignore_changes`. Any part may be unknown.
    pub config: Node<'a>,
    /// Null for a create.
    pub prior: Node<'a>,
    /// Empty for a create.
    pub changes: &'a Changes,
}

impl Proposal<'_> {
    pub fn is_create(&self) -> bool {
        self.prior.value.is_null()
    }
}

/// What the search for a lost create found.
#[derive(Debug)]
pub enum Recovered<K> {
    Ours(K),
    Nothing,
    /// An object has the name, and only a repeat of the request can tell whose it is. In an apply
    /// the engine calls `create` again, which gives the key or fails as `NameTaken`.
    Undecided,
}

impl<K> From<Option<K>> for Recovered<K> {
    fn from(key: Option<K>) -> Self {
        key.map_or(Self::Nothing, Self::Ours)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deleted {
    /// The object leaves state once a read no longer finds it.
    Gone,
    /// The object stays in the cloud, as it is meant to.
    Released,
}

/// An object as the cloud holds it.
#[derive(Debug)]
pub struct Live<T> {
    pub(super) set: T,
    pub(super) effective: Option<T>,
    pub(super) drift_ignored: Vec<&'static str>,
    pub(super) unserved: Vec<String>,
    pub(super) left_out: Vec<&'static str>,
}

impl<T> Live<T> {
    /// `set` holds the computed values and the settings. A setting here that the config lacks is
    /// drift, unless its rule says otherwise.
    pub fn new(set: T) -> Self {
        Self {
            set,
            effective: None,
            drift_ignored: Vec::new(),
            unserved: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// Adds what the service filled in by itself, map entries included. A config may write such a
    /// value or leave it out, and neither is a change. It may repeat `set`, or hold only the extras.
    pub fn effective(self, effective: T) -> Self {
        Self {
            effective: Some(effective),
            ..self
        }
    }

    /// Names the object's settings that the schema cannot say. An import and the plan of a
    /// replacement warn of them.
    pub fn unserved(self, unserved: Vec<String>) -> Self {
        Self { unserved, ..self }
    }

    /// Leaves a top-level block out of state. For the first read of an import or a takeover, where
    /// the block says nothing that a config would write.
    pub fn leaving_out(mut self, block: &'static str) -> Self {
        self.left_out.push(block);
        self
    }

    /// Keeps the prior state of the field at `a.b.c`, whatever the cloud holds. Only an edit of
    /// the config is then a change, and it is still judged against the live value.
    pub fn ignoring_drift(mut self, dotted: &'static str) -> Self {
        self.drift_ignored.push(dotted);
        self
    }
}

/// One create, through all its retries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// A random UUID, for APIs that take an idempotency token.
    pub token: String,
    pub started: SystemTime,
    /// Ids that `create` saw before it sent anything, and that `recover` must therefore pass over.
    pub not_ours: Vec<String>,
}

impl Attempt {
    pub(super) fn new() -> Self {
        Self {
            token: uuid::Uuid::new_v4().to_string(),
            started: SystemTime::now(),
            not_ours: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Update<T> {
    /// The config after `ignore_changes`, with defaults and write-only values, and nothing computed.
    pub desired: T,
    pub prior: T,
    /// The settings that the plan saw in the cloud.
    pub live: T,
    pub changes: Changes,
}

#[derive(Debug)]
pub struct Listed<K> {
    pub key: K,
    pub name: String,
}
