//! Databricks: instance pools, clusters and their data sources.

mod auth;
mod client;
mod docker;
mod error;
mod pool;
mod scope;
mod settings;

use std::sync::Arc;

use crate::engine::{Catalog, Configuration, Result};
use client::Workspace;
pub use settings::Settings;

pub fn register(catalog: Catalog, configuration: &Configuration) -> Result<Catalog> {
    let workspace = Arc::new(Workspace::new(configuration.block("databricks")?));
    Ok(catalog.resource(pool::Pools::new(workspace)))
}

/// Whether the text has the form of a pool's or a cluster's id.
fn is_id(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}
