//! Finds a region's fleets for `terraform query`.

use futures_util::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key::Key;
use crate::emr::capacity::reading::{FleetStatus, Phase};
use crate::emr::capacity::role::FLEET_TYPES;
use crate::emr::client::{Client, ClusterRef};
use crate::emr::endpoint::check_region;
use crate::emr::refusal::{ApiError, Refusal};
use crate::engine::{Listed, Op, Result};
use crate::model::rule;

/// Just under the burst that EMR's quota allows.
const LISTS_AT_ONCE: usize = 4;

/// The fleets of a region's clusters that have not ended.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Filter {
    /// The region to search. Defaults to the provider's.
    #[schemars(transform = rule().unset_as("").check(check_region))]
    pub region: Option<String>,

    /// Only this cluster's fleets. With it, the `ListClusters` permission is not needed.
    #[schemars(transform = rule().unset_as(""))]
    pub cluster_id: Option<String>,

    /// Only the fleets of clusters whose name starts with this text.
    #[schemars(transform = rule().unset_as(""))]
    pub cluster_name_prefix: Option<String>,

    /// Only fleets of this type.
    #[schemars(transform = rule().unset_as("").one_of(FLEET_TYPES))]
    pub instance_fleet_type: Option<String>,
}

pub async fn search(
    client: &Client,
    op: &Op,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Listed<Key>>> {
    let region = client.region(op, filter.region.as_deref()).await?;
    if let (Some(id), None) = (&filter.cluster_id, &filter.cluster_name_prefix) {
        let cluster = ClusterRef {
            region,
            id: id.clone(),
        };
        return Ok(fleets_of(client, op, filter, &cluster, id).await?);
    }
    let mut lists = stream::iter(clusters(client, op, filter, &region).await?)
        .map(|(cluster, name)| async move {
            match fleets_of(client, op, filter, &cluster, &name).await {
                // The list of clusters does not say which of them have fleets.
                Err(failure) if failure.is(Refusal::InstanceGroups) => Ok(Vec::new()),
                fleets => fleets,
            }
        })
        .buffered(LISTS_AT_ONCE);
    let mut found = Vec::new();
    while found.len() < limit
        && let Some(fleets) = lists.try_next().await?
    {
        found.extend(fleets);
    }
    Ok(found)
}

/// The clusters that pass the filter, each with its name.
async fn clusters(
    client: &Client,
    op: &Op,
    filter: &Filter,
    region: &str,
) -> Result<Vec<(ClusterRef, String)>> {
    let prefix = filter.cluster_name_prefix.as_deref().unwrap_or_default();
    let mut clusters = client.list_clusters(op, region).await?;
    clusters.retain(|(cluster, name)| {
        let wanted = filter.cluster_id.as_ref();
        name.starts_with(prefix) && wanted.is_none_or(|id| *id == cluster.id)
    });
    Ok(clusters)
}

async fn fleets_of(
    client: &Client,
    op: &Op,
    filter: &Filter,
    cluster: &ClusterRef,
    label: &str,
) -> Result<Vec<Listed<Key>>, ApiError> {
    let wanted_type = filter.instance_fleet_type.as_deref();
    let mut fleets = FleetStatus::all(&client.fleets(op, cluster).await?, cluster)?;
    fleets.retain(|found| {
        found.phase != Phase::Ended
            && wanted_type.is_none_or(|wanted| wanted == found.fleet.fleet_type())
    });
    let listed = |found: &FleetStatus| Listed {
        key: Key::of(cluster, &found.id),
        name: format!("{label} {}", found.fleet.fleet_type()),
    };
    Ok(fleets.iter().map(listed).collect())
}
