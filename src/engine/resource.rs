//! What a cloud writes to serve a resource.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use async_trait::async_trait;

use super::{
    Access, Attempt, Changes, Error, Live, Notes, Op, PlanDraft, Proposal, Result, Scope, WriteOp,
};
use crate::model::{Cost, Diagnostics, Node, Typed, Value};

#[derive(Debug)]
pub struct ResourceInfo {
    /// The type's name in config.
    pub name: &'static str,
    /// The official provider's type, whose state we take over.
    pub official_name: &'static str,
    /// How messages speak of an object: the noun, then the value of the attribute `named_by`.
    pub noun: &'static str,
    pub named_by: &'static str,
    /// The accepted import ids, for the error about a malformed one.
    pub id_forms: &'static str,
    /// The cost of changing a field whose rule names none.
    pub cost: Cost,
    /// The time limit of a write, unless a `timeouts` block sets another.
    pub timeout: Duration,
    /// For how long a read may fail to show a change that has finished.
    pub read_lag: Duration,
    pub namesakes: Namesakes,
}

/// What the cloud does when a create meets an object in its [`Scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namesakes {
    Refused,
    /// The same, except that a create takes over an object that the cloud supplies itself.
    RefusedUnlessBuiltIn,
    /// It makes a second one, so the plan of a create warns of a twin.
    Allowed,
    /// Objects outlast their destroy, and a create takes the one that is there.
    Adopted,
}

impl Namesakes {
    pub(super) fn are_refused(self) -> bool {
        matches!(self, Self::Refused | Self::RefusedUnlessBuiltIn)
    }

    pub(super) fn may_be_adopted(self) -> bool {
        matches!(self, Self::Adopted | Self::RefusedUnlessBuiltIn)
    }
}

/// A resource's body, with the hooks that need nothing else. It must have a computed `id`.
pub trait Spec: Typed {
    /// Whether `from_official_state` decides which blocks are in state. If not, the first read adds them all.
    const TAKEOVER_PICKS_BLOCKS: bool = false;

    /// The cloud's rules across fields. It gets the config as written, less its blanks. Its errors,
    /// like those of the fields' own rules, stop only a plan that would send something new.
    fn validate(_config: &Node, _problems: &mut Diagnostics) {}

    /// Warns of a destroy, or refuses it. The destroy half of a replacement does not come here.
    fn validate_destroy(_state: &Node, _problems: &mut Diagnostics) {}

    /// Rewrites a config, state or live object so that two ways to write one thing compare equal.
    /// The planner, `create` and `update` see only the result. Any part may be unknown.
    fn canonicalize(_object: &mut Value) {}

    /// Adapts an official provider's state, once its zero values and foreign attributes are gone.
    /// It needs to yield a [`Key`]; a read follows.
    fn from_official_state(_state: &mut Value) {}

    /// Called by the apply that ends an import or a takeover. `written` is the config from before
    /// `ignore_changes`, which no plan sees: it may have `unreadable` values that state never gets.
    fn note_adoption(_written: &Node, _state: &Node, _notes: &mut Notes) {}

    /// Shortens generated config, once computed values and defaults are gone.
    fn shorten_config(_config: &mut Value) {}
}

/// What finds an object again. It is read from state and written to it, so its fields are named
/// after top-level fields of the [`Spec`]. They are the resource's identity too, but for those
/// marked `#[schemars(skip)]`. A `#[serde(skip)]` field only travels from `create` to `wait_until_ready`.
/// It displays as an import id.
pub trait Key: Typed + Display {
    fn parse(import_id: &str) -> Option<Self>;

    /// The `id` attribute.
    fn id(&self) -> String {
        self.to_string()
    }
}

#[async_trait]
pub trait Resource: Send + Sync + 'static {
    const INFO: ResourceInfo;
    /// Whether `check_plan` also gets the plans that send nothing.
    const CHECKS_EVERY_PLAN: bool = false;
    type Spec: Spec;
    type Key: Key;
    /// The arguments of a `list` block.
    type Filter: Typed;

    /// Adjusts a plan, for a create too, where costs depend on the live object. It must be a pure
    /// function of its input and the provider's settings: it runs again at apply.
    fn modify_plan(&self, _plan: &mut PlanDraft) {}

    /// Holds a create, or a change that would send something, against the cloud. It cannot change
    /// the plan. A read that fails is at most a warning, since a plan may precede its credentials.
    async fn check_plan(&self, _op: &Op, _plan: &mut Proposal<'_>) {}

    /// `None` only when the cloud says that the object is gone. `prior` is `None` for an import.
    async fn read(
        &self,
        op: &Op,
        key: &Self::Key,
        prior: Option<&Self::Spec>,
    ) -> Result<Option<Live<Self::Spec>>>;

    async fn scope(&self, op: &Op, spec: &Self::Spec) -> Result<Scope>;

    /// The names of the objects in the scope's place, by id. The engine asks once a run, before it
    /// creates any. It is not needed where the cloud itself can tell whose an object is.
    async fn census(
        &self,
        _op: &Op,
        _spec: &Self::Spec,
    ) -> Result<Access<BTreeMap<String, String>>> {
        Ok(Access::Known(BTreeMap::new()))
    }

    /// Sends the request that creates the object, and does not wait. After an uncertain failure
    /// the engine searches, and then calls this again with the same `attempt`.
    async fn create(
        &self,
        op: &WriteOp,
        spec: &Self::Spec,
        attempt: &Attempt,
    ) -> Result<Created<Self::Key>>;

    /// The objects in the scope that this login may have made. The engine takes one for ours only
    /// if it is new, unclaimed and the only one in which the planner finds no difference.
    async fn find_lost(
        &self,
        op: &Op,
        spec: &Self::Spec,
        attempt: &Attempt,
    ) -> Result<Lost<Self::Key>>;

    /// Makes a new object usable. Whatever happens here, the object is in state. After a kill it
    /// runs again, on the same object.
    async fn wait_until_ready(
        &self,
        _op: &WriteOp,
        _key: &Self::Key,
        _spec: &Self::Spec,
    ) -> Result<()> {
        Ok(())
    }

    /// Carries out the planned changes and waits for them. A state-only plan comes here only if
    /// the config has `desired_state`.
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

#[derive(Debug)]
pub enum Created<K> {
    New(K),
    /// Nothing was sent. The engine plans as after an import, and calls `update`.
    Existing(K),
    /// The same, if the object is just as the config says. If not, it may be someone else's, and
    /// the create fails with this error.
    IfAlike(K, Error),
}

/// What the search for a lost create found.
#[derive(Debug)]
pub enum Lost<K> {
    Among(Vec<Candidate<K>>),
    /// An object has the name, and only a repeat of the request can tell whose it is. In an apply
    /// the engine calls `create` again, which gives the key or fails as `NameTaken`.
    Undecided,
}

#[derive(Debug)]
pub struct Candidate<K> {
    pub key: K,
    /// The plan of a create warns only of a twin that is running.
    pub is_running: bool,
    /// Why it may be another login's, if the cloud would not say. It is then never taken.
    pub doubt: Option<String>,
}

impl<K> Lost<K> {
    /// For objects that cannot be stopped.
    pub fn among(keys: impl IntoIterator<Item = K>) -> Self {
        let running = |key| Candidate {
            key,
            is_running: true,
            doubt: None,
        };
        Self::Among(keys.into_iter().map(running).collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deleted {
    /// The object leaves state once a read no longer finds it.
    Gone,
    /// The object stays in the cloud, as it is meant to.
    Released,
}

#[derive(Debug)]
pub struct Update<T> {
    /// The config after `ignore_changes`, with defaults and write-only values, and nothing computed.
    pub desired: T,
    pub prior: T,
    /// The settings that the plan saw in the cloud.
    pub live: T,
    pub changes: Changes,
    /// Whether a create has found the object. There may then be no change at all.
    pub is_adoption: bool,
}

#[derive(Debug)]
pub struct Listed<K> {
    pub key: K,
    pub name: String,
}
