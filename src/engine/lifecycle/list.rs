//! `terraform query`.

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

use super::{DynResource, Found, READ_LIMIT, ResourceDriver, reported};
use crate::engine::op::guarded;
use crate::engine::planner::{Model, Provenance};
use crate::engine::{Call, Listed, Op, Resource, Result};
use crate::model::{Value, from_value};

/// The CLI's own default parallelism.
const READS_AT_ONCE: usize = 10;

impl<R: Resource> ResourceDriver<R> {
    pub(super) async fn query<'a>(
        &'a self,
        call: &'a Call,
        filter: &Value,
        limit: usize,
        whole: bool,
    ) -> BoxStream<'a, Found> {
        let headline = || format!("Could not list {}", R::INFO.name);
        let listed = reported(
            call,
            self.listed(&call.op(READ_LIMIT).refreshing(), filter, limit)
                .await,
            headline,
        );
        stream::iter(listed.unwrap_or_default())
            .take(limit)
            .map(move |listed| async move {
                let found = self
                    .found(&call.op(READ_LIMIT).refreshing(), listed, whole)
                    .await;
                reported(call, found, headline).flatten()
            })
            .buffered(READS_AT_ONCE)
            .filter_map(std::future::ready)
            .boxed()
    }

    async fn listed(&self, op: &Op, filter: &Value, limit: usize) -> Result<Vec<Listed<R::Key>>> {
        let filter = from_value(&Model::plain(self.filter_schema()).desired(filter))?;
        guarded(self.resource.list(op, &filter, limit)).await
    }

    /// `None` if the object has gone since it was listed.
    async fn found(
        &self,
        op: &Op,
        Listed { key, name }: Listed<R::Key>,
        whole: bool,
    ) -> Result<Option<Found>> {
        let (state, import_id) = (self.state_of(&key), key.to_string());
        if !whole {
            return Ok(Some(Found {
                import_id,
                name,
                state,
            }));
        }
        let reading = self.observe(op, &key, None).await?;
        Ok(reading.map(|reading| Found {
            import_id,
            name,
            state: reading.state(self.schema(), &state, Provenance::UnreadImport),
        }))
    }
}
