//! Amazon EMR: settings, login, the API client, clusters and instance fleets.

mod capacity;
mod checkup;
mod client;
mod cluster;
pub mod endpoint;
mod fleet;
mod login;
mod quota;
mod refusal;
mod roles;
mod sdk_http;
mod settings;

pub use settings::Settings;

use std::sync::Arc;

use crate::engine::{Catalog, Configuration, Result};

pub fn register(catalog: Catalog, configuration: &Configuration) -> Result<Catalog> {
    let client = Arc::new(client::Client::new(Settings::of(configuration)?));
    let catalog = catalog.checkup(checkup::AccountCheckup(client.clone()));
    Ok(catalog
        .resource(cluster::Clusters::new(client.clone()))
        .resource(fleet::Fleets::new(client)))
}
