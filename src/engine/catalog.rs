use std::collections::BTreeMap;
use std::sync::Arc;

use super::lifecycle::ResourceDriver;
use super::{Configuration, DataSource, DataSourceType, DynResource, Resource, Result};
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
}

impl Catalog {
    pub fn resource<R: Resource>(mut self, resource: R) -> Self {
        self.resources
            .insert(R::INFO.name, Arc::new(ResourceDriver::new(resource)));
        self
    }

    pub fn data_source<D: DataSource>(mut self, source: D) -> Self {
        self.data_sources.insert(D::NAME, Arc::new(source));
        self
    }
}
