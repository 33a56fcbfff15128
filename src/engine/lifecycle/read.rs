//! Refresh and import.

use super::memo::{Memo, Source};
use super::{Managed, Object, ResourceType};
use crate::engine::op::guarded;
use crate::engine::planner::{Observed, Showing, reconcile};
use crate::engine::{Error, Op, Resource, Result};
use crate::model::{Block, Value, json};

/// Far above the longest id of any cloud.
const LONGEST_ID: usize = 1024;

/// One read, as value trees.
pub struct Reading {
    pub live: Observed,
    drift_ignored: Vec<&'static str>,
}

impl Reading {
    /// State as the cloud has it, in the spelling of `prior`.
    pub fn state(&self, block: &Block, prior: &Value, source: Source) -> Value {
        let every_block = matches!(source, Source::Imported | Source::Foreign);
        reconcile(
            block,
            prior,
            &self.live,
            Showing {
                every_block,
                drift_ignored: &self.drift_ignored,
            },
        )
    }

    pub fn object(&self, block: &Block, state: Value, source: Source) -> Object {
        let source = if source == Source::Applied {
            source
        } else {
            Source::Adopted
        };
        Object {
            private: Memo::new(source)
                .with_live(block, &state, &self.live)
                .encode(),
            state,
        }
    }
}

impl<R: Resource> Managed<R> {
    pub(super) async fn observe(
        &self,
        op: &Op,
        key: &R::Key,
        prior: Option<&Value>,
    ) -> Result<Option<Reading>> {
        let prior = prior.map(json::from_value::<R::Spec>).transpose()?;
        let Some(live) = guarded(self.0.read(op, key, prior.as_ref())).await? else {
            return Ok(None);
        };
        let set = json::to_value(&live.set)?;
        let effective = live
            .effective
            .as_ref()
            .map(json::to_value)
            .transpose()?
            .unwrap_or_default();
        Ok(Some(Reading {
            live: Observed { set, effective },
            drift_ignored: live.drift_ignored,
        }))
    }

    pub(super) async fn refresh(&self, op: &Op, current: &Object) -> Result<Object> {
        let (block, memo) = (self.schema(), Memo::decode(&current.private));
        let Some(key) = self.locate(op, &current.state, &memo).await? else {
            return Ok(Object::default());
        };
        let importing = memo.source == Source::Imported;
        match self.observe(op, &key, (!importing).then_some(&current.state)).await? {
            Some(reading) => Ok(reading.object(block, reading.state(block, &current.state, memo.source), memo.source)),
            None if importing => Err(Error::failed(format!(
                "There is no {} {key}. Check the id, and that the provider points at the right place.",
                R::NOUN
            ))
            .summary(format!("Could not import {} {key}", R::NOUN))),
            None => Ok(Object::default()),
        }
    }

    /// The key of the object in state. `None` if an unconfirmed create turns out to have made none.
    pub(super) async fn locate(
        &self,
        op: &Op,
        state: &Value,
        memo: &Memo,
    ) -> Result<Option<R::Key>> {
        match &memo.pending {
            Some(attempt) => {
                let spec = json::from_value(&self.model().desired(state))?;
                let found = guarded(self.0.recover(op, &spec, attempt)).await;
                found.map_err(|error| {
                    error.and(format!(
                        "An earlier create was never confirmed, and this was the search for it. To give up \
                         the search, run `terraform state rm`. Then look for the {} yourself, and import it if it exists.",
                        R::NOUN
                    ))
                })
            }
            None if state.get("id").is_null() => Err(Error::failed(
                "State has no id for it, because its creation was never confirmed. \
                 Run again without -refresh=false, so that it can be looked for.",
            )),
            None => self.key(state).map(Some),
        }
    }

    pub(super) fn imported(&self, id: &str, identity: &Value) -> Result<Object> {
        let key = if identity.is_null() {
            Self::parsed(id)?
        } else {
            self.identified(identity)?
        };
        Ok(Object {
            state: self.state_of(&key),
            private: Memo::new(Source::Imported).encode(),
        })
    }

    fn parsed(id: &str) -> Result<R::Key> {
        if id.len() > LONGEST_ID {
            return Err(Error::failed(format!(
                "The id is over {LONGEST_ID} bytes long. Use {}.",
                R::ID_FORMS
            )));
        }
        R::parse_id(id.trim()).ok_or_else(|| {
            Error::failed(format!(
                "{id:?} is not an import id of {}. Use {}.",
                R::NAME,
                R::ID_FORMS
            ))
        })
    }

    /// An identity is held to the same forms as an id.
    fn identified(&self, identity: &Value) -> Result<R::Key> {
        let key: R::Key = json::from_value(identity)?;
        Self::parsed(&key.to_string())?;
        Ok(key)
    }
}
