//! The live cluster, told apart into what someone set and what Dataproc filled in.

use super::spec::Cluster;
use super::wire::Shown;
use super::{deletion, drift, entries, kept_counts, labels, sizes, takeover, unshown};
use crate::dataproc::Settings;
use crate::engine::{Live, Op, Result};

pub fn observe(
    op: &Op,
    settings: &Settings,
    shown: Shown,
    prior: Option<&Cluster>,
) -> Result<Live<Cluster>> {
    let mut set = shown.cluster;
    let mut effective = Cluster {
        name: set.name.clone(),
        ..Cluster::default()
    };
    let mut ignored = Vec::new();
    if let Some(prior) = prior {
        takeover::note_read(op, prior, settings)?;
        set.terraform_labels = Some(labels::still_managed(prior, &set));
        effective.deletion_policy = Some(deletion::policy_of(op, prior, settings)?);
        ignored = drift::ignored(prior, &set)?;
    }
    entries::set_apart(&mut set, &mut effective, prior, settings);
    if let Some(config) = &mut set.cluster_config {
        let filled_in = effective.cluster_config.get_or_insert_default();
        let before = prior.and_then(|prior| prior.cluster_config.as_ref());
        unshown::imply(op, config, filled_in, before)?;
        let unmanaged = kept_counts::groups(op, config)?;
        ignored.extend(sizes::set_apart(config, filled_in, &unmanaged));
    }
    let live = Live::new(set).effective(effective).unserved(shown.unserved);
    Ok(ignored.into_iter().fold(live, Live::ignoring_drift))
}
