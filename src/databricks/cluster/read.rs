//! Reads a cluster with its libraries and its pin, sharing what can be shared.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::api;
use super::libraries::{self, Progress, Status};
use super::observe::Observation;
use super::policy::Policy;
use super::spec::Cluster;
use crate::databricks::client::Api;
use crate::engine::{Live, Result};
use crate::transport::SharedRead;

/// From the third cluster with libraries on, one list answers for all.
const DIRECT_LIBRARY_READS: usize = 2;

pub struct Reader {
    libraries: SharedRead<Option<String>, libraries::Listing>,
    pins: SharedRead<Option<String>, Option<BTreeSet<String>>>,
    policies: SharedRead<(Option<String>, String), Policy>,
}

impl Default for Reader {
    fn default() -> Self {
        // Only a list shows whether a cluster is pinned.
        Self {
            libraries: SharedRead::new(DIRECT_LIBRARY_READS),
            pins: SharedRead::new(0),
            policies: SharedRead::new(0),
        }
    }
}

impl Reader {
    pub async fn read(
        &self,
        api: &Api<'_>,
        id: &str,
        prior: Option<&Cluster>,
    ) -> Result<Option<Live<Cluster>>> {
        // A list has no `spec`, so it cannot stand in for this.
        let Some(details) = api::get(api, id).await? else {
            return Ok(None);
        };
        let Some(statuses) = self.libraries(api, id, prior).await? else {
            return Ok(None);
        };
        let policy = self.policy(api, details.text("policy_id")).await?;
        let mut observation = Observation::of(&details, policy.as_deref(), prior)?;
        let cluster = &mut observation.set;
        let host = api.connection.host.origin().ascii_serialization();
        cluster.url = Some(format!("{host}/#setting/clusters/{id}/configuration"));
        cluster.is_pinned = self.is_pinned(api, id, prior).await?;

        let ours = prior.map_or(&[][..], |prior| &prior.library);
        for status in statuses {
            if status.progress == Progress::Failed
                && ours.contains(&status.library)
                && api.op.is_refresh()
            {
                let summary = format!(
                    "Library {} is not working on cluster {id}",
                    status.library.label()
                );
                api.op.warn(summary, status.failure());
            }
            match status.progress {
                Progress::Lingering => cluster
                    .lingering_libraries
                    .get_or_insert_default()
                    .push(status.library.label()),
                _ => cluster.library.push(status.library),
            }
        }
        Ok(Some(observation.into_live()))
    }

    async fn policy(&self, api: &Api<'_>, id: &str) -> Result<Option<Arc<Policy>>> {
        if id.is_empty() {
            return Ok(None);
        }
        let scope = (api.scope(), id.to_owned());
        let policy = shared(&self.policies, api, scope, || Policy::get(api, id)).await?;
        Ok(Some(policy))
    }

    /// `None` if the cluster is gone.
    async fn libraries(
        &self,
        api: &Api<'_>,
        id: &str,
        prior: Option<&Cluster>,
    ) -> Result<Option<Vec<Status>>> {
        let has_none = |cluster: &Cluster| {
            cluster.library.is_empty() && cluster.lingering_libraries.iter().flatten().count() == 0
        };
        // Others' libraries are not ours to watch. After a write, one of ours may linger.
        if prior.is_some_and(has_none) && api.op.is_refresh() {
            return Ok(Some(Vec::new()));
        }
        let all = libraries::of_all_clusters(api);
        let listing = self
            .libraries
            .get(api.op, &api.connection.http, api.scope(), all)
            .await;
        match listing.as_ref().and_then(|listing| listing.get(id)) {
            Some(statuses) => Ok(Some(statuses.clone())),
            None => libraries::of_cluster(api, id).await,
        }
    }

    async fn is_pinned(
        &self,
        api: &Api<'_>,
        id: &str,
        prior: Option<&Cluster>,
    ) -> Result<Option<bool>> {
        let was_pinned = prior.and_then(|prior| prior.is_pinned);
        if !api.op.is_refresh() && was_pinned != Some(true) {
            return Ok(was_pinned);
        }
        // Even where state has no pin: one from outside is drift, like any other setting.
        let pinned = shared(&self.pins, api, api.scope(), || api::ids(api, &api::PINNED)).await?;
        if pinned.is_none() && was_pinned.is_some() {
            let detail = "Listing clusters was denied, so is_pinned keeps the value in state.";
            api.op
                .warn(format!("Could not check the pin of cluster {id}"), detail);
        }
        Ok(pinned
            .as_ref()
            .as_ref()
            .map_or(was_pinned, |ids| Some(ids.contains(id))))
    }
}

/// One answer for the whole refresh, or a new one where that cannot be had.
async fn shared<K: Ord, V, F: Future<Output = Result<V>>>(
    answers: &SharedRead<K, V>,
    api: &Api<'_>,
    scope: K,
    ask: impl Fn() -> F,
) -> Result<Arc<V>> {
    match answers
        .get(api.op, &api.connection.http, scope, ask())
        .await
    {
        Some(answer) => Ok(answer),
        None => ask().await.map(Arc::new),
    }
}
