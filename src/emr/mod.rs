//! Amazon EMR: settings, login, the API client and the instance fleet.

mod capacity;
mod checkup;
mod client;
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
    Ok(catalog.resource(fleet::Fleets::new(client)))
}
