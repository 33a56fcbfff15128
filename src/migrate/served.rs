//! The official types that we can take over, from the catalog.

use anyhow::{Result, anyhow, ensure};

use crate::engine::Configuration;
use crate::model::Block;
use crate::provider::PROVIDER;

#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    pub official: &'static str,
    /// The block of our provider's settings that it uses.
    pub cloud: &'static str,
    pub schema: &'static Block,
    pub is_data: bool,
    pub is_selected: bool,
}

/// A data source is selected only by name: official resources share it, and ours may fail where
/// the official one guesses.
pub fn kinds(only: &[String]) -> Result<Vec<Kind>> {
    let catalog = (PROVIDER.catalog)(&Configuration::default());
    let catalog = catalog.map_err(|error| anyhow!("{error}"))?;
    let is_named = |official: &str| only.iter().any(|name| name == official);
    let kind = |name, official: &'static str, schema| {
        Some(Kind {
            name,
            official,
            cloud: cloud_of(official.split('_').next()?)?,
            schema,
            is_data: false,
            is_selected: only.is_empty() || is_named(official),
        })
    };
    let resources = catalog.resources.values().filter_map(|resource| {
        let info = resource.info();
        kind(info.name, info.official_name, resource.schema())
    });
    let lookups = catalog.data_sources.iter().filter_map(|(name, source)| {
        Some(Kind {
            is_data: true,
            is_selected: is_named(name) && !catalog.resources.contains_key(name),
            ..kind(*name, name, source.schema())?
        })
    });
    let kinds: Vec<_> = resources.chain(lookups).collect();

    let mut names: Vec<_> = kinds.iter().map(|kind| kind.official).collect();
    names.sort_unstable();
    names.dedup();
    for name in only {
        ensure!(
            names.contains(&name.as_str()),
            "--only {name} names no official type that can be converted. Choose from: {}.",
            names.join(", ")
        );
    }
    Ok(kinds)
}

/// Our provider has a block for each official provider, under that provider's name.
pub fn cloud_of(provider_type: &str) -> Option<&'static str> {
    let field = (PROVIDER.settings)().field(provider_type.trim_end_matches("-beta"))?;
    field.nested().map(|_| field.name.as_str())
}

pub fn settings_of(cloud: &str) -> Option<&'static Block> {
    Some(&(PROVIDER.settings)().field(cloud)?.nested()?.block)
}
