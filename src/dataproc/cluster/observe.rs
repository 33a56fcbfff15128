//! The live cluster, told apart into what someone set and what Dataproc filled in.

use super::spec::{Cluster, ClusterConfig};
use super::wire::Shown;
use super::{deletion, drift, kept_counts, labels, sizes, status, takeover, unshown};
use crate::dataproc::Settings;
use crate::engine::{Live, Op, Result, run_state, take_added_entries};
use crate::model::{Block, from_value, to_value};

pub fn observe(
    op: &Op,
    settings: &Settings,
    shown: Shown,
    prior: Option<&Cluster>,
) -> Result<Live<Cluster>> {
    let (mut tree, before) = (to_value(&shown.cluster)?, prior.map(to_value).transpose()?);
    let mut ignored = match &before {
        Some(before) => drift::ignored(before, &tree),
        None => Vec::new(),
    };
    let added = take_added_entries(
        Block::of::<Cluster>(),
        &mut tree,
        &before.unwrap_or_default(),
    );
    let (mut configured, mut effective): (Cluster, Cluster) =
        (from_value(&tree)?, from_value(&added)?);
    effective.name = configured.name.clone();
    let live = status::run_state(configured.state.as_deref().unwrap_or_default());
    configured.desired_state = run_state::as_read(prior, live);
    if let Some(prior) = prior {
        takeover::note_read(op, prior, settings)?;
        effective.deletion_policy = Some(deletion::policy_of(op, prior, settings)?);
    }
    labels::set_apart(&mut configured, &mut effective, prior, settings);
    if let Some(config) = &mut configured.cluster_config {
        let filled_in = effective.cluster_config.get_or_insert_default();
        let before = prior.and_then(|prior| prior.cluster_config.as_ref());
        hide_overrides(config, prior);
        unshown::imply(op, config, filled_in, before)?;
        let unmanaged = kept_counts::groups(op, config)?;
        ignored.extend(sizes::set_apart(config, filled_in, &unmanaged));
    }
    let live = Live::new(configured)
        .effective(effective)
        .unserved(shown.unserved);
    Ok(ignored.into_iter().fold(live, Live::ignoring_drift))
}

/// Takes the overrides out of `properties`: the CLI cannot follow a sensitive value into a computed
/// copy.
fn hide_overrides(config: &mut ClusterConfig, prior: Option<&Cluster>) {
    let Some(software) = &mut config.software_config else {
        return;
    };
    let overrides = match prior {
        Some(prior) => prior.cluster_config.as_ref().and_then(|config| {
            config
                .software_config
                .as_ref()?
                .override_properties
                .as_ref()
        }),
        None => software.override_properties.as_ref(),
    };
    if let (Some(properties), Some(overrides)) = (&mut software.properties, overrides) {
        properties.retain(|key, _| !overrides.contains_key(key));
    }
    software
        .properties
        .take_if(|properties| properties.is_empty());
}
