//! Takes a live object through an import with generated config, as the CLI would.

use std::sync::Arc;

use futures_util::StreamExt;

use super::private_data::PrivateData;
use super::{DynResource, Found};
use crate::engine::{Call, Change};
use crate::model::{Block, Diagnostics, Value};

/// A resource type without its `apply`, which is the only source of a `WriteOp`.
pub struct Examiner(Arc<dyn DynResource>);

#[derive(Debug, Default)]
pub struct Examination {
    /// What the first plan would send.
    pub changes: Vec<Change>,
    /// Whether that plan shows an update, if only of state.
    pub shows_update: bool,
    /// The members of the replies that the schema cannot say.
    pub unserved: Vec<String>,
    pub diagnostics: Diagnostics,
}

impl Examiner {
    pub(in crate::engine) fn new(resource: Arc<dyn DynResource>) -> Self {
        Self(resource)
    }

    pub fn type_name(&self) -> &'static str {
        self.0.info().name
    }

    pub fn schema(&self) -> &'static Block {
        self.0.schema()
    }

    /// What a `list` block without arguments finds. A failure is reported to the call.
    pub async fn list(&self, call: &Call, limit: usize) -> Vec<Found> {
        let found = self.0.list(call, &Value::object(), limit, false).await;
        found.collect().await
    }

    pub async fn examine(&self, call: &Call, import_id: &str) -> Examination {
        let mut examination = Examination::default();
        self.import_and_plan(call, import_id, &mut examination)
            .await;
        examination.diagnostics = call.take_diagnostics();
        if !examination.unserved.is_empty() {
            // The import's warning would say it twice.
            let names = examination.unserved.join(", ");
            let all = &mut examination.diagnostics.0;
            all.retain(|found| found.is_error() || !found.detail.contains(&names));
        }
        examination
    }

    /// Stops at the first step that fails.
    async fn import_and_plan(&self, call: &Call, import_id: &str, found: &mut Examination) {
        let Some(imported) = self.0.import(call, import_id, Value::NULL) else {
            return;
        };
        let object = self.0.read(call, imported).await;
        if call.has_failed() {
            return;
        }
        found.unserved = PrivateData::decode(&object.private)
            .unwrap_or_default()
            .unserved;
        let config = self.schema().sorted(self.0.generate_config(&object.state));
        call.report(self.0.check(&config));
        if call.has_failed() {
            return;
        }
        let state = self.schema().sorted(object.state.clone());
        let plan = self.0.plan(call, object, &config).await;
        found.shows_update = self.schema().sorted(plan.object.state) != state;
        found.changes = plan.changes;
    }
}
