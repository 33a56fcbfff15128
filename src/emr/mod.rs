//! Amazon EMR: settings, login, the API client and the instance fleet.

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

use crate::engine::{Catalog, Configuration, Result};

pub fn register(catalog: Catalog, configuration: &Configuration) -> Result<Catalog> {
    Ok(catalog.resource(fleet::Fleets::new(configuration.block("aws")?)))
}
