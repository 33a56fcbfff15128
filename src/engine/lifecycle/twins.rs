//! Warns when a create would make a second object just like one that is running.
//!
//! After a lost machine no record says that the first is ours, and a twin may be deliberate.

use std::sync::Arc;

use super::ResourceDriver;
use super::read::Reading;
use crate::engine::ledger::Turn;
use crate::engine::op::guarded;
use crate::engine::{
    Attempt, Key, KeyedLock, Lost, Namesakes, Op, Resource, Result, Scope, journal,
};
use crate::model::{Diagnostic, Value};

struct Namesake {
    id: String,
    import_id: String,
    reading: Reading,
}

#[derive(Default)]
pub struct Twins {
    /// Whether a place could not be read, so that each create of a plan does not try again.
    failed: KeyedLock<String, bool>,
    running: KeyedLock<(String, String), Option<Arc<[Namesake]>>>,
}

impl<R: Resource> ResourceDriver<R> {
    /// Silent where the cloud cannot be read: a plan that only creates needs no credentials.
    pub(super) async fn twins(&self, op: &Op, config: &Value) -> Option<Diagnostic> {
        if R::INFO.namesakes != Namesakes::Allowed || config.has_unknown() {
            return None;
        }
        let spec = self.body(config.clone()).ok()?.spec;
        let scope = guarded(self.resource.scope(op, &spec)).await.ok()?;
        let mut failed = self
            .twins
            .failed
            .lock(op, scope.place.clone(), "a list")
            .await
            .ok()?;
        if *failed || journal::has_record(&self.subject(&scope, config)) {
            return None;
        }
        let namesakes = self.running_namesakes(op, &scope, &spec).await;
        *failed = namesakes.is_err();
        let (noun, namesakes) = (R::INFO.noun, namesakes.ok()?);
        let is_twin = |other: &&Namesake| {
            !self.ledger.is_spoken_for(&other.id) && self.describes(config, &other.reading)
        };
        let twins: Vec<_> = namesakes.iter().filter(is_twin).collect();
        let imports = twins.iter().map(|twin| {
            format!(
                "\n\nimport {{\n  provider = sparkfleet\n  to       = {}.NAME\n  id       = {:?}\n}}",
                R::INFO.name, twin.import_id
            )
        });
        let ids: Vec<_> = twins.iter().map(|twin| twin.id.as_str()).collect();
        (!twins.is_empty()).then(|| {
            Diagnostic::warning(
                format!("This plan makes a twin of {noun} {}", ids.join(", ")),
                format!(
                    "A running {noun} has the same name and settings. If an apply was cut off \
                     and no state has that {noun}, import it, with this resource's address:{}",
                    imports.collect::<String>()
                ),
            )
        })
    }

    async fn running_namesakes(
        &self,
        op: &Op,
        scope: &Scope,
        spec: &R::Spec,
    ) -> Result<Arc<[Namesake]>> {
        let key = (scope.place.clone(), scope.name.clone());
        let mut known = self.twins.running.lock(op, key, "a list").await?;
        if let Some(namesakes) = &*known {
            return Ok(namesakes.clone());
        }
        let take = guarded(self.resource.census(op, spec));
        let attempt = Attempt::new(
            scope,
            &self.ledger.census(op, scope, take).await?,
            &Turn::default(),
        );
        let mut namesakes = Vec::new();
        if attempt.namesakes().any(|id| !self.ledger.is_spoken_for(id))
            && let Lost::Among(candidates) =
                guarded(self.resource.find_lost(op, spec, &attempt)).await?
        {
            let running = candidates
                .into_iter()
                .filter(|candidate| candidate.is_running);
            for key in running.map(|candidate| candidate.key) {
                if !self.ledger.is_spoken_for(&key.id())
                    && let Some(reading) = self.observe(&op.aside(), &key, None).await?
                {
                    let (id, import_id) = (key.id(), key.to_string());
                    namesakes.push(Namesake {
                        id,
                        import_id,
                        reading,
                    });
                }
            }
        }
        Ok(known.insert(namesakes.into()).clone())
    }
}
