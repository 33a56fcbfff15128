//! Keeps a written `idempotency_token` from yielding a cluster that is not new.
//!
//! Create answers with the id of whichever active cluster has the token, and does not say so. That
//! may be someone else's, or the one that `create_before_destroy` is about to delete. No read shows
//! a token, so before the first one is sent we note which clusters exist.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::Mutex;

use super::api;
use super::spec::Cluster;
use crate::databricks::client::Api;
use crate::engine::{Access, Attempt, Error, Result};

/// The ids that are spoken for, by workspace.
#[derive(Default)]
pub struct Tokens(Mutex<BTreeMap<Option<String>, Access<BTreeSet<String>>>>);

impl Tokens {
    /// The written token if its outcome can be checked, and otherwise the attempt's random one.
    pub async fn choose<'a>(
        &self,
        api: &Api<'_>,
        cluster: &'a Cluster,
        attempt: &'a Attempt,
    ) -> Result<&'a str> {
        let Some(written) = &cluster.idempotency_token else {
            return Ok(&attempt.token);
        };
        let mut workspaces = self.0.lock().await;
        let taken = match workspaces.entry(api.scope()) {
            Entry::Occupied(taken) => taken.into_mut(),
            Entry::Vacant(place) => place.insert(api::ids(api, &api::ALL_PURPOSE).await?),
        };
        let Access::Denied(reason) = taken else {
            return Ok(written);
        };
        api.op.warn(
            "idempotency_token was not sent",
            format!(
                "Listing clusters was denied, so an existing cluster with this token could not be told \
                 from a new one. A random token was sent instead. {reason}"
            ),
        );
        Ok(&attempt.token)
    }

    /// Fails if the cluster existed before, or went to another resource in this run.
    pub async fn claim(&self, api: &Api<'_>, cluster: &Cluster, id: &str) -> Result<()> {
        if cluster.idempotency_token.is_none() {
            return Ok(());
        }
        let mut workspaces = self.0.lock().await;
        let Some(Access::Known(taken)) = workspaces.get_mut(&api.scope()) else {
            return Ok(());
        };
        if taken.insert(id.to_owned()) {
            return Ok(());
        }
        let detail = format!(
            "Cluster {id} already has this token, so Databricks created none. That cluster is \
             untouched.\n\nRemove the token or write a new one, which a replacement under \
             create_before_destroy needs too. To manage that cluster, import it."
        );
        Err(Error::failed(detail).at("idempotency_token"))
    }
}
