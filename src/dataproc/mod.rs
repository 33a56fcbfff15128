//! Google Dataproc.

mod api;
mod checkup;
mod client;
mod cluster;
mod login;
mod master_config;
mod names;
mod settings;

use std::sync::Arc;

use crate::engine::{Catalog, Configuration, Result};
use api::Api;

pub use settings::Settings;

/// Adds this cloud's resource, actions and data source.
pub fn register(catalog: Catalog, configuration: &Configuration) -> Result<Catalog> {
    let api = Arc::new(Api::new(configuration.block("google")?));
    Ok(catalog
        .checkup(checkup::ProjectCheckup(api.clone()))
        .resource(cluster::Clusters::new(api.clone()))
        .actions(cluster::ClusterAction::all(&api))
        .data_source(master_config::MasterConfigs::new(api)))
}
