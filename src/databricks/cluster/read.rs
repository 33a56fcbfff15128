//! Reads a cluster with its libraries and its pin, sharing what can be shared.

use std::collections::BTreeSet;

use super::api;
use super::libraries::{self, Progress, Status};
use super::observe::Observation;
use super::policy;
use super::spec::Cluster;
use crate::databricks::client::Api;
use crate::databricks::policy::Policy;
use crate::databricks::{place, scope};
use crate::engine::{Access, Live, Result, run_state};
use crate::transport::SharedRead;

/// From the third cluster with libraries on, one list answers for all.
const DIRECT_LIBRARY_READS: usize = 2;

pub struct Reader {
    libraries: SharedRead<Option<String>, libraries::Listing>,
    pins: SharedRead<Option<String>, Access<BTreeSet<String>>>,
}

impl Default for Reader {
    fn default() -> Self {
        // Only a list shows whether a cluster is pinned.
        Self {
            libraries: SharedRead::new(DIRECT_LIBRARY_READS),
            pins: SharedRead::new(0),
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
            let url = prior.and_then(|prior| prior.url.as_deref());
            return place::accept_absence(api, url).map(|()| None);
        };
        let Some(statuses) = self.libraries(api, id, prior).await? else {
            return Ok(None);
        };
        let policy = match details.text("policy_id") {
            "" => None,
            id => Some(Policy::get(api, id).await?),
        };
        policy::unread::note(api.op, id, policy.as_ref());
        let mut observation = Observation::of(api.op, &details, policy.as_ref(), prior)?;
        place::remember(api);
        let cluster = &mut observation.configured;
        cluster.url = Some(format!(
            "{}/#setting/clusters/{id}/configuration",
            api.origin()
        ));
        cluster.is_pinned = self.is_pinned(api, id, prior).await?;
        cluster.desired_state = run_state::as_read(prior, Some(details.state().run_state()));

        let ours = prior.map_or(&[][..], |prior| &prior.library);
        for status in statuses {
            let is_ours = ours.contains(&status.library);
            if status.progress == Progress::Failed && is_ours && api.op.is_refresh() {
                let summary = format!(
                    "Library {} is not working on cluster {id}",
                    status.library.label()
                );
                api.op.warn(summary, status.failure());
            }
            let is_known = status.library.kind_and_name().is_some();
            if status.progress == Progress::Lingering {
                let lingering = cluster.lingering_libraries.get_or_insert_default();
                lingering.extend(is_known.then(|| libraries::fingerprint(&status.library)));
            } else if is_ours || !status.is_global {
                observation.unserved.extend(status.unserved());
                cluster.library.extend(is_known.then_some(status.library));
            }
        }
        Ok(Some(scope::inherit(api, observation.into_live())))
    }

    /// `None` if the cluster is gone.
    async fn libraries(
        &self,
        api: &Api<'_>,
        id: &str,
        prior: Option<&Cluster>,
    ) -> Result<Option<Vec<Status>>> {
        // Others' libraries are not ours to watch. After a write, one of ours may linger.
        if prior.is_some_and(Cluster::has_no_libraries) && api.op.is_refresh() {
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
        let pinned = self
            .pins
            .get_or_ask(api.op, &api.connection.http, api.scope(), || {
                api::ids(api, &api::PINNED)
            })
            .await?;
        match &*pinned {
            Access::Known(ids) => Ok(Some(ids.contains(id))),
            Access::Denied(reason) => {
                if was_pinned.is_some() {
                    api.op.warn(
                        format!("Could not check the pin of cluster {id}"),
                        format!("Listing clusters was denied, so is_pinned keeps the value in state. {reason}"),
                    );
                }
                Ok(was_pinned)
            }
        }
    }
}
