use std::collections::BTreeMap;
use std::sync::Arc;

use super::action::{Action, ActionDriver, DynAction};
use super::lifecycle::Guarded;
use super::{
    Checkup, Configuration, DataSource, DataSourceType, DynResource, Resource, Result, Safeguards,
};
use crate::model::Block;

/// Everything that the plugin serves.
#[derive(Clone, Copy)]
pub struct Provider {
    pub settings: fn() -> &'static Block,
    /// Runs at start-up with an empty configuration, and again with the real one. It must do no
    /// I/O: credentials are looked up at a cloud's first request.
    pub catalog: fn(&Configuration) -> Result<Catalog>,
}

#[derive(Default)]
pub struct Catalog {
    pub resources: BTreeMap<&'static str, Arc<dyn DynResource>>,
    pub data_sources: BTreeMap<&'static str, Arc<dyn DataSourceType>>,
    pub actions: BTreeMap<&'static str, Arc<dyn DynAction>>,
    safeguards: Safeguards,
    pub(super) checkups: Vec<Arc<dyn Checkup>>,
}

impl Catalog {
    pub fn new(configuration: &Configuration) -> Result<Self> {
        Ok(Self {
            safeguards: Safeguards::of(configuration)?,
            ..Self::default()
        })
    }

    pub fn checkup(mut self, checkup: impl Checkup + 'static) -> Self {
        self.checkups.push(Arc::new(checkup));
        self
    }

    pub fn resource<R: Resource>(mut self, resource: R) -> Self {
        let guarded = Guarded::new(resource, self.safeguards.clone());
        self.resources.insert(R::INFO.name, Arc::new(guarded));
        self
    }

    pub fn actions<A: Action>(mut self, actions: impl IntoIterator<Item = A>) -> Self {
        for action in actions {
            let (name, safeguards) = (action.info().name, self.safeguards.clone());
            self.actions
                .insert(name, Arc::new(ActionDriver { action, safeguards }));
        }
        self
    }

    pub fn data_source<D: DataSource>(mut self, source: D) -> Self {
        self.data_sources.insert(D::NAME, Arc::new(source));
        self
    }
}
