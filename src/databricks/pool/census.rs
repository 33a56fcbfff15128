//! Tells our new pool from someone else's of the same name.
//!
//! A create has no idempotency token and a pool no creation time, and a lost reply may have been
//! the refusal of a duplicate name. So before the first create we note which pools exist.

use std::collections::BTreeMap;

use tokio::sync::Mutex;

use super::api;
use crate::databricks::client::Api;
use crate::databricks::error::access;
use crate::engine::{Access, Attempt, Error, Result};

/// Stands in `Attempt::not_ours` when we were not allowed to list.
const ANY_POOL: &str = "*";

#[derive(Default)]
pub struct Census(Mutex<BTreeMap<Option<String>, Names>>);

struct Names {
    /// Ids by name.
    existing: Access<BTreeMap<String, String>>,
    /// The token of the create, in this run, that uses each name.
    claimed: BTreeMap<String, String>,
}

impl Census {
    /// Claims `name` for this attempt, and notes in it who had the name before.
    pub async fn claim(&self, api: &Api<'_>, name: &str, attempt: &mut Attempt) -> Result<()> {
        let mut workspaces = self.0.lock().await;
        let names = match workspaces.entry(api.scope()) {
            std::collections::btree_map::Entry::Occupied(names) => names.into_mut(),
            std::collections::btree_map::Entry::Vacant(place) => {
                place.insert(Names::take(api).await?)
            }
        };
        if *names
            .claimed
            .entry(name.to_owned())
            .or_insert_with(|| attempt.token.clone())
            != attempt.token
        {
            let detail = "Another resource in this apply has the same name, and pool names are unique. Rename one.";
            return Err(Error::failed(detail).at("instance_pool_name"));
        }
        attempt.not_ours = match &names.existing {
            Access::Known(existing) => existing.get(name).cloned().into_iter().collect(),
            Access::Denied(_) => vec![ANY_POOL.to_owned()],
        };
        Ok(())
    }
}

impl Names {
    async fn take(api: &Api<'_>) -> Result<Self> {
        let existing = access(api::list(api).await)?.map(|pools| {
            let by_name = |(id, pool)| (api::name(&pool).to_owned(), id);
            pools.into_iter().map(by_name).collect()
        });
        Ok(Self {
            existing,
            claimed: BTreeMap::new(),
        })
    }
}

/// The pool that had the name before this attempt.
pub fn namesake(attempt: &Attempt) -> Option<&str> {
    attempt
        .not_ours
        .iter()
        .map(String::as_str)
        .find(|id| *id != ANY_POOL)
}

/// Whether the pool `id`, which has our name, appeared after the census.
pub fn is_new(attempt: &Attempt, id: &str) -> Result<bool> {
    if attempt.not_ours.iter().any(|id| id == ANY_POOL) {
        return Err(Error::failed(format!(
            "Pool {id} has this name, but may be someone else's. If it is yours, import it."
        )));
    }
    Ok(namesake(attempt) != Some(id))
}
