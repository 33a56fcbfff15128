//! Drives a [`Resource`] through the CLI's calls.

mod adopt;
mod apply;
mod create;
mod delete;
mod examine;
mod guard;
mod list;
mod patch;
mod pending;
mod plan;
mod private_data;
mod read;
mod rules;
mod search;
mod send;
mod stand_in;
mod twins;
mod upgrade;

use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream::BoxStream;

use super::ledger::Ledger;
use super::planner::{self, Model, Provenance};
use super::{
    Call, Change, Disruptions, Error, Key, Op, Resource, ResourceInfo, Result, Spec, WriteOp,
    timeouts,
};
use crate::model::json;
use crate::model::{Block, Diagnostics, Path, Value, project};
use private_data::PrivateData;

pub use examine::{Examination, Examiner};
pub(super) use guard::Guarded;
pub use upgrade::SCHEMA_VERSION;

/// Long enough to sit out throttling. Other failures end a read much sooner.
pub(super) const READ_LIMIT: Duration = Duration::from_secs(20 * 60);

/// A resource instance as the CLI stores it. A null state means that there is none.
#[derive(Clone, Debug, Default)]
pub struct Object {
    pub state: Value,
    pub private: Vec<u8>,
}

/// An [`Object`] with its private data open.
#[derive(Clone, Debug, Default)]
struct Stored {
    state: Value,
    private_data: PrivateData,
}

impl Stored {
    fn open(object: &Object) -> Result<Self> {
        let mut private_data = PrivateData::decode(&object.private)?;
        private_data.pending = private_data
            .pending
            .or_else(|| stand_in::attempt_in(&object.state));
        Ok(Self {
            state: object.state.clone(),
            private_data,
        })
    }

    fn op(&self, call: &Call, limit: Duration) -> Op {
        let is_unread_takeover = self.private_data.provenance == Provenance::UnreadTakeover;
        call.op(limit)
            .on_object(self.private_data.notes.clone(), is_unread_takeover)
    }

    /// The object with the notes that `op` ended with.
    fn close(mut self, op: &Op) -> Object {
        if self.state.is_null() {
            return Object::default();
        }
        self.private_data.notes = op.notes().clone();
        Object {
            state: self.state,
            private: self.private_data.encode(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Planned {
    pub object: Object,
    pub replace: Vec<Path>,
    changes: Vec<Change>,
    /// As the planner found them, which is without asking the cloud.
    disruptions: Option<Disruptions>,
    /// Whether to plan an update even if no value changes.
    needs_apply: bool,
    /// Until the first apply after a takeover: the fields whose change needs a request.
    takeover_sends: Option<Vec<String>>,
}

/// One result of a query.
#[derive(Debug)]
pub struct Found {
    pub import_id: String,
    pub name: String,
    /// Only the identity's attributes, unless the whole object was asked for.
    pub state: Value,
}

/// A [`Resource`] in terms of value trees. Failures are reported to the [`Call`].
#[async_trait]
pub trait DynResource: Send + Sync {
    fn schema(&self) -> &'static Block;
    /// Its attributes are top-level attributes of `schema`.
    fn identity_schema(&self) -> &'static Block;
    fn filter_schema(&self) -> &'static Block;
    fn info(&self) -> ResourceInfo;
    /// What the CLI is told at validation, which also precedes a refresh, an import and a destroy.
    fn check(&self, config: &Value) -> Diagnostics;
    /// Opens stored state of the type `source_type`: our own, or an official provider's.
    fn upgrade(&self, call: &Call, source_type: &str, version: i64, json: &[u8]) -> Option<Value>;
    /// Imports by `id`, or by `identity` if that is not null.
    fn import(&self, call: &Call, id: &str, identity: &Value) -> Option<Object>;
    fn generate_config(&self, state: &Value) -> Value;
    async fn read(&self, call: &Call, current: Object) -> Object;
    async fn plan(&self, call: &Call, prior: Object, config: &Value) -> Planned;
    /// Returns what exists afterwards, whether or not it worked.
    async fn apply(&self, call: &Call, prior: Value, planned: Object, config: &Value) -> Object;
    async fn list<'a>(
        &'a self,
        call: &'a Call,
        filter: &Value,
        limit: usize,
        whole: bool,
    ) -> BoxStream<'a, Found>;
}

struct ResourceDriver<R> {
    resource: R,
    ledger: Ledger,
    twins: twins::Twins,
}

#[async_trait]
impl<R: Resource> DynResource for ResourceDriver<R> {
    fn schema(&self) -> &'static Block {
        Block::of::<R::Spec>()
    }

    fn identity_schema(&self) -> &'static Block {
        Block::of::<R::Key>()
    }

    fn filter_schema(&self) -> &'static Block {
        Block::of::<R::Filter>()
    }

    fn info(&self) -> ResourceInfo {
        R::INFO
    }

    fn check(&self, config: &Value) -> Diagnostics {
        self.check_form(config)
    }

    fn upgrade(&self, call: &Call, source_type: &str, version: i64, json: &[u8]) -> Option<Value> {
        let opened = upgrade::open::<R>(source_type, version, json);
        reported(call, opened, || {
            format!("Could not open the state of this {}", R::INFO.noun)
        })
    }

    fn import(&self, call: &Call, id: &str, identity: &Value) -> Option<Object> {
        reported(call, self.imported(id, identity), || {
            format!("Could not import the {}", R::INFO.noun)
        })
    }

    fn generate_config(&self, state: &Value) -> Value {
        let mut config = planner::generated_config(self.schema(), state);
        R::Spec::shorten_config(&mut config);
        config
    }

    async fn read(&self, call: &Call, current: Object) -> Object {
        let refreshed = self.refresh(call, &current).await;
        let refreshed = reported(call, refreshed, || self.could_not("read", &current.state));
        identify(call, &[&current.state]);
        refreshed.unwrap_or(current)
    }

    async fn plan(&self, call: &Call, prior: Object, config: &Value) -> Planned {
        let planned = self.plan_change(call, &prior, config).await;
        let planned = reported(call, planned, || self.could_not("plan", config));
        identify(call, &[&prior.state]);
        planned.unwrap_or_default()
    }

    async fn apply(&self, call: &Call, prior: Value, planned: Object, config: &Value) -> Object {
        let (action, subject) = match (&prior, &planned.state) {
            (_, Value::Null) => ("delete", &prior),
            (Value::Null, state) => ("create", state),
            (_, state) => ("update", state),
        };
        let limit = timeouts::written(subject, action).unwrap_or(R::INFO.timeout);
        let headline = self.could_not(action, subject);
        let Some(planned) = reported(call, Stored::open(&planned), || headline.clone()) else {
            return Object {
                state: prior,
                private: planned.private,
            };
        };
        let op = WriteOp::new(planned.op(call, limit), None);
        let outcome = match (&prior, &planned.state) {
            (_, Value::Null) => self.delete(&op, &prior, &planned.private_data).await,
            (Value::Null, _) => self.create(&op, &planned, config).await,
            _ => self.update(&op, &prior, &planned, config).await,
        };
        let left = outcome.unwrap_or_else(|failure| {
            call.report(failure.error.diagnostic(headline));
            let untouched = || Stored {
                state: prior.clone(),
                private_data: planned.private_data.without_views(),
            };
            failure.left.map_or_else(untouched, |left| *left)
        });
        identify(call, &[&prior, &left.state]);
        left.close(&op)
    }

    async fn list<'a>(
        &'a self,
        call: &'a Call,
        filter: &Value,
        limit: usize,
        whole: bool,
    ) -> BoxStream<'a, Found> {
        self.query(call, filter, limit, whole).await
    }
}

impl<R: Resource> ResourceDriver<R> {
    fn new(resource: R) -> Self {
        Self {
            resource,
            ledger: Ledger::default(),
            twins: twins::Twins::default(),
        }
    }

    fn model(&self) -> Model {
        Model {
            block: self.schema(),
            cost: R::INFO.cost,
            canonicalize: R::Spec::canonicalize,
        }
    }

    fn key(&self, state: &Value) -> Result<R::Key> {
        project(self.schema(), state).map_err(|mismatch| {
            Error::failed(format!(
                "State does not say which {} this is: {mismatch}. Remove it with `terraform state rm`, then import it.",
                R::INFO.noun
            ))
        })
    }

    /// The attributes of state that a key determines.
    fn state_of(&self, key: &R::Key) -> Value {
        let fields = serde_json::to_value(key).unwrap_or_default();
        let mut state =
            json::from_state(self.schema(), &fields).unwrap_or_else(|_| Value::object());
        state.set("id", key.id());
        state
    }

    /// Such as `cluster "etl"`.
    fn label(&self, object: &Value) -> String {
        let named = |attribute| {
            object
                .get(attribute)
                .as_str()
                .filter(|name| !name.is_empty())
        };
        match (named(R::INFO.named_by), named("id")) {
            (Some(name), _) => format!("{} {name:?}", R::INFO.noun),
            (None, Some(id)) => format!("{} {id}", R::INFO.noun),
            (None, None) => format!("the {}", R::INFO.noun),
        }
    }

    fn could_not(&self, action: &str, object: &Value) -> String {
        format!("Could not {action} {}", self.label(object))
    }
}

fn identify(call: &Call, states: &[&Value]) {
    if let Some(id) = states.iter().find_map(|state| state.get("id").as_str()) {
        call.identify(id);
    }
}

fn reported<T>(call: &Call, result: Result<T>, headline: impl FnOnce() -> String) -> Option<T> {
    result
        .map_err(|error| call.report(error.diagnostic(headline())))
        .ok()
}
