//! Refresh and import.

use super::private_data::PrivateData;
use super::search::Found;
use super::stand_in::with_stand_in_id;
use super::{DynResource, Object, READ_LIMIT, ResourceDriver, Stored};
use crate::engine::op::guarded;
use crate::engine::planner::{LiveValue, Provenance, ReconcileOptions, reconcile};
use crate::engine::{Call, Error, Key, Live, Op, Resource, Result, Spec, journal};
use crate::model::{Block, Value, from_value};

/// Far above the longest id of any cloud.
const LONGEST_ID: usize = 1024;

/// One read, as value trees.
pub struct Reading {
    pub live: LiveValue,
    drift_ignored: Vec<&'static str>,
    unserved: Vec<String>,
    pub remark: String,
    takeover_picks_blocks: bool,
    left_out: Vec<&'static str>,
}

impl Reading {
    pub fn of<S: Spec>(live: Live<Value>) -> Self {
        Self {
            live: LiveValue {
                configured: live.configured,
                effective: live.effective.unwrap_or_default(),
            },
            drift_ignored: live.drift_ignored,
            unserved: live.unserved,
            left_out: live.left_out,
            remark: live.remark,
            takeover_picks_blocks: S::TAKEOVER_PICKS_BLOCKS,
        }
    }

    /// State as the cloud has it, in the spelling of `prior`.
    pub fn state(&self, block: &Block, prior: &Value, provenance: Provenance) -> Value {
        let showing = ReconcileOptions {
            every_block: match provenance {
                Provenance::UnreadTakeover => !self.takeover_picks_blocks,
                _ => provenance == Provenance::UnreadImport,
            },
            shared_entries: provenance == Provenance::UnreadImport,
            drift_ignored: &self.drift_ignored,
        };
        let mut state = reconcile(block, prior, &self.live, showing);
        for dotted in &self.left_out {
            let (blocks, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
            let mut blocks = blocks.split_terminator('.');
            let holder = blocks.try_fold(&mut state, |outer, block| {
                outer.get_mut(block)?.items_mut().first_mut()
            });
            if let Some(holder) = holder {
                holder.take(name);
            }
        }
        state
    }

    pub(super) fn stored(&self, block: &Block, state: Value, provenance: Provenance) -> Stored {
        let mut private_data =
            PrivateData::new(provenance.once_read()).with_live(block, &state, &self.live);
        private_data.unserved = self.unserved.clone();
        Stored {
            state,
            private_data,
        }
    }
}

impl<R: Resource> ResourceDriver<R> {
    pub(super) async fn observe(
        &self,
        op: &Op,
        key: &R::Key,
        prior: Option<&Value>,
    ) -> Result<Option<Reading>> {
        let prior = prior.map(from_value::<R::Spec>).transpose()?;
        let live = guarded(self.resource.read(op, key, prior.as_ref())).await?;
        Ok(live
            .map(Live::into_values)
            .transpose()?
            .map(Reading::of::<R::Spec>))
    }

    pub(super) async fn refresh(&self, call: &Call, object: &Object) -> Result<Object> {
        let (block, current) = (self.schema(), Stored::open(object)?);
        let op = current.op(call, READ_LIMIT).refreshing();
        let key = match self
            .locate(&op, &current.state, &current.private_data)
            .await?
        {
            Found::Ours(key) => key,
            Found::Nothing => return Ok(Object::default()),
            Found::Undecided => return Ok(with_stand_in_id(current).close(&op)),
        };
        let provenance = current.private_data.provenance;
        let importing = provenance == Provenance::UnreadImport;
        let prior = (!importing).then_some(&current.state);
        let Some(reading) = self.observe(&op, &key, prior).await? else {
            return match importing {
                true => Err(Self::nothing_to_import(&key)),
                false => Ok(Object::default()),
            };
        };
        let state = reading.state(block, &current.state, provenance);
        if let Some(id) = state.get("id").as_str() {
            self.ledger.note_in_state(id);
            journal::note_in_state(R::INFO.name, id);
        }
        if importing && !reading.unserved.is_empty() {
            op.warn(
                format!("No config can hold all the settings of {}", self.label(&state)),
                format!(
                    "This release does not serve {}. The {} keeps them, and a replacement would not.",
                    reading.unserved.join(", "),
                    R::INFO.noun
                ),
            );
        }
        Ok(reading.stored(block, state, provenance).close(&op))
    }

    fn nothing_to_import(key: &R::Key) -> Error {
        Error::failed(format!(
            "There is no {} {key}. Check the id, and that the provider points at the right place.",
            R::INFO.noun
        ))
        .summary(format!("Could not import {} {key}", R::INFO.noun))
    }

    pub(super) fn imported(&self, id: &str, identity: &Value) -> Result<Object> {
        let key = if identity.is_null() {
            Self::parsed(id)?
        } else {
            self.identified(identity)?
        };
        Ok(Object {
            state: self.state_of(&key),
            private: PrivateData::new(Provenance::UnreadImport).encode(),
        })
    }

    fn parsed(id: &str) -> Result<R::Key> {
        if id.len() > LONGEST_ID {
            return Err(Error::failed(format!(
                "The id is over {LONGEST_ID} bytes long. Use {}.",
                R::INFO.id_forms
            )));
        }
        R::Key::parse(id.trim()).ok_or_else(|| {
            Error::failed(format!(
                "{id:?} is not an import id of {}. Use {}.",
                R::INFO.name,
                R::INFO.id_forms
            ))
        })
    }

    /// An identity is held to the same forms as an id.
    fn identified(&self, identity: &Value) -> Result<R::Key> {
        let key: R::Key = from_value(identity)?;
        Self::parsed(&key.to_string())?;
        Ok(key)
    }
}
