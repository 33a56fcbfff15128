//! Gets a create its one object, through lost replies and from killed runs.

use super::search::Body;
use super::{DynResource, ResourceDriver};
use crate::engine::journal::{self, Record};
use crate::engine::ledger::{Census, Turn};
use crate::engine::op::guarded;
use crate::engine::{
    Access, Attempt, Created, Error, ErrorKind, Key, Namesakes, Op, Resource, Result, Scope,
    WriteOp,
};
use crate::model::{Origin, Value};

const MOST_SENDS: usize = 4;

pub(super) enum Sent<K> {
    New(K),
    /// A killed run made it.
    Inherited(K),
    Existing(K),
    Unconfirmed(Error, Attempt),
}

impl<R: Resource> ResourceDriver<R> {
    /// An error means that nothing was made. The record, if any, is left in `record`.
    pub(super) async fn obtain(
        &self,
        op: &WriteOp,
        body: &Body<R::Spec>,
        record: &mut Option<Record>,
    ) -> Result<Sent<R::Key>> {
        let scope = guarded(self.resource.scope(op, &body.spec)).await?;
        let mut turn = self.ledger.turn(op, &scope, R::INFO.noun).await?;
        if turn.has_unconfirmed {
            return Err(Error::failed(format!(
                "Another {} of this name may or may not have been created in this apply, and a \
                 second could be mistaken for it. Nothing was sent. Apply again.",
                R::INFO.noun
            )));
        }
        if turn.has_made_one() && R::INFO.namesakes.are_refused() {
            let detail = "Another resource in this apply has the same name, and names are unique. Rename one.";
            return Err(Error::failed(detail).at(R::INFO.named_by));
        }
        let subject = self.subject(&scope, &body.config);
        let sent = match self.inherit(op, &subject, body).await? {
            Some((inherited, key)) => {
                *record = Some(inherited);
                Sent::Inherited(key)
            }
            None => {
                let census = self.census_if_possible(op, &scope, &body.spec).await?;
                let attempt = Attempt::new(&scope, &census, &turn);
                // A create that adopts finds its object again by itself.
                if R::INFO.namesakes != Namesakes::Adopted {
                    *record = journal::begin(&subject, &attempt);
                }
                self.send(op, body, attempt).await?
            }
        };
        // After a kill, a record would pass the object off as made, and so as having its settings.
        if matches!(sent, Sent::Existing(_)) && R::INFO.namesakes.may_be_adopted() {
            record.take().into_iter().for_each(Record::discard);
        }
        self.enter(&mut turn, &scope, &sent, record.as_ref())?;
        Ok(sent)
    }

    /// Only a lost reply needs it, so a list that fails stops no create.
    async fn census_if_possible(&self, op: &Op, scope: &Scope, spec: &R::Spec) -> Result<Census> {
        let take = async {
            guarded(self.resource.census(op, spec))
                .await
                .or_else(|error| match error.kind {
                    ErrorKind::Interrupted | ErrorKind::TimedOut => Err(error),
                    _ => Ok(Access::Denied(error.detail)),
                })
        };
        self.ledger.census(op, scope, take).await
    }

    /// Time limits and the like may change between a kill and the next apply.
    pub(super) fn subject(&self, scope: &Scope, config: &Value) -> String {
        let settings = self
            .schema()
            .without(&self.model().desired(config), |field, _| {
                field.is_secret() || field.rule.origin == Origin::Local
            });
        journal::subject(R::INFO.name, scope, &settings)
    }

    fn enter(
        &self,
        turn: &mut Turn,
        scope: &Scope,
        sent: &Sent<R::Key>,
        record: Option<&Record>,
    ) -> Result<()> {
        let (Sent::New(key) | Sent::Inherited(key) | Sent::Existing(key)) = sent else {
            turn.has_unconfirmed = true;
            return Ok(());
        };
        let id = key.id();
        let is_old = matches!(sent, Sent::New(_)) && self.ledger.is_earlier(&id);
        if is_old || !self.ledger.claim(turn, &id) {
            return Err((scope.when_taken)(&id));
        }
        record.inspect(|record| record.note_made(&id, key));
        Ok(())
    }

    /// The object that a killed create of the same body made, if it is still there.
    async fn inherit(
        &self,
        op: &WriteOp,
        subject: &str,
        body: &Body<R::Spec>,
    ) -> Result<Option<(Record, R::Key)>> {
        while let Some((record, contents)) = journal::inherit(op, subject).await? {
            let key = contents
                .key
                .and_then(|key| serde_json::from_value::<R::Key>(key).ok());
            let found = match (key, contents.attempt) {
                (Some(key), _) if self.ledger.is_spoken_for(&key.id()) => Ok(None),
                (Some(key), _) => self
                    .observe(op, &key, None)
                    .await
                    .map(|read| read.map(|_| key)),
                (None, Some(attempt)) => self.await_own(op, body, &attempt).await,
                (None, None) => Ok(None),
            };
            let found = found.map_err(|error| {
                error.and(format!(
                    "An earlier apply was killed while it created this {}, and this was the search \
                     for it. To give up the search, delete {}.",
                    R::INFO.noun,
                    record.path().display()
                ))
            })?;
            match found {
                Some(key) => return Ok(Some((record, key))),
                None => record.discard(),
            }
        }
        Ok(None)
    }

    async fn send(
        &self,
        op: &WriteOp,
        body: &Body<R::Spec>,
        attempt: Attempt,
    ) -> Result<Sent<R::Key>> {
        let mut sends = 0;
        loop {
            sends += 1;
            let error = match guarded(self.resource.create(op, &body.spec, &attempt)).await {
                Ok(Created::New(key)) => return Ok(Sent::New(key)),
                Ok(Created::Existing(key)) => return Ok(Sent::Existing(key)),
                Ok(Created::IfAlike(key, refusal)) => {
                    let is_ours = self.is_as_written(op, &key, &body.config).await?;
                    return is_ours.then_some(Sent::Existing(key)).ok_or(refusal);
                }
                Err(error) => error,
            };
            // A repeat may be refused because an earlier request took effect late.
            let is_uncertain = error.kind == ErrorKind::Uncertain;
            if !is_uncertain && sends == 1 {
                return Err(error);
            }
            match self.await_own(op, body, &attempt).await {
                Ok(Some(key)) => return Ok(Sent::New(key)),
                Ok(None) if is_uncertain && sends < MOST_SENDS => {}
                Ok(None) => return Err(error),
                Err(search) => {
                    let error = error.and(format!("Looking for it failed too: {search}"));
                    return Ok(Sent::Unconfirmed(error, attempt));
                }
            }
        }
    }
}
