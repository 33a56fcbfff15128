//! The list of what is served.

use schemars::JsonSchema;

use crate::engine::{Catalog, Configuration, Provider, Result, SafeguardSettings};
use crate::model::{Block, rule};
use crate::{databricks, dataproc, emr};

/// The address under which users require the provider.
pub const SOURCE: &str = "terraform.local/local/sparkfleet";

pub const PROVIDER: Provider = Provider {
    settings: Block::joined::<Settings, SafeguardSettings>,
    catalog,
};

/// Spark compute on Databricks, Amazon EMR and Google Dataproc. Every block is optional, and a
/// cloud's credentials are looked up only when one of its resources is used.
#[derive(JsonSchema)]
pub struct Settings {
    /// How to reach a Databricks workspace.
    pub databricks: Option<databricks::Settings>,
    /// How to reach Amazon EMR.
    #[schemars(transform = rule().check(emr::Settings::check))]
    pub aws: Option<emr::Settings>,
    /// How to reach Google Dataproc.
    #[schemars(transform = rule().also_accepts(
        dataproc::Settings::OTHER_ENDPOINTS,
        dataproc::Settings::OTHER_SERVICE,
    ))]
    pub google: Option<dataproc::Settings>,
}

fn catalog(configuration: &Configuration) -> Result<Catalog> {
    let catalog = Catalog::new(configuration)?;
    let catalog = databricks::register(catalog, configuration)?;
    let catalog = emr::register(catalog, configuration)?;
    let catalog = dataproc::register(catalog, configuration)?;
    Ok(catalog)
}
