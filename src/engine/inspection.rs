//! The catalog as `doctor` gets it.

use std::sync::Arc;

use super::{Checkup, Configuration, Examiner, Provider, Result};

/// One cloud, with its resource types. Nothing in it can write.
pub struct Inspection {
    pub cloud: Arc<dyn Checkup>,
    pub types: Vec<Examiner>,
}

impl Inspection {
    pub fn of_each_cloud(provider: Provider, configuration: &Configuration) -> Result<Vec<Self>> {
        let catalog = (provider.catalog)(configuration)?;
        let inspection = |cloud: &Arc<dyn Checkup>| {
            let all = catalog.resources.iter();
            let own = all.filter(|(name, _)| name.starts_with(cloud.type_prefix()));
            Self {
                cloud: cloud.clone(),
                types: own.map(|(_, it)| Examiner::new(it.clone())).collect(),
            }
        };
        Ok(catalog.checkups.iter().map(inspection).collect())
    }
}
