//! The instance pool routes.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::databricks::client::{Api, WriteApi};
use crate::databricks::error::ApiError;
use crate::databricks::place;
use crate::engine::{Error, ErrorKind, Result};
use crate::transport::Repeat;

/// A workspace's pools by id, each as `get` would give it.
pub type Listing = BTreeMap<String, Json>;

pub fn name(pool: &Json) -> &str {
    pool["instance_pool_name"].as_str().unwrap_or_default()
}

fn is_deleted(pool: &Json) -> bool {
    pool["state"] == "DELETED"
}

pub async fn get(api: &Api<'_>, id: &str) -> Result<Option<Json>> {
    match api
        .get("/api/2.0/instance-pools/get", &[("instance_pool_id", id)])
        .await
    {
        Ok(pool) if is_deleted(&pool) => Ok(None),
        Ok(pool) if pool["instance_pool_id"] == id => Ok(Some(pool)),
        // Read as a pool with nothing set, such a reply would plan a replacement.
        Ok(_) => Err(Error::failed(format!(
            "The reply does not describe pool {id}. Check that the host is a workspace."
        ))),
        Err(error) if error.is_pool_gone() => place::accept_absence(api, None).map(|()| None),
        Err(error) => Err(error.into()),
    }
}

pub async fn list(api: &Api<'_>) -> Result<Listing, ApiError> {
    let mut reply = api.get("/api/2.0/instance-pools/list", &[]).await?;
    let pools = reply["instance_pools"]
        .as_array_mut()
        .map(std::mem::take)
        .unwrap_or_default();
    let with_id = |pool: Json| Some((pool["instance_pool_id"].as_str()?.to_owned(), pool));
    Ok(pools
        .into_iter()
        .filter(|pool| !is_deleted(pool))
        .filter_map(with_id)
        .collect())
}

pub async fn create(api: &WriteApi<'_>, body: &Json) -> Result<String> {
    let reply = api
        .post("/api/2.0/instance-pools/create", body, Repeat::Never)
        .await?;
    let id = reply["instance_pool_id"]
        .as_str()
        .filter(|id| !id.is_empty());
    id.map(String::from).ok_or_else(|| {
        Error::new(
            ErrorKind::Uncertain,
            "The reply to create holds no pool id.",
        )
    })
}

pub async fn edit(api: &WriteApi<'_>, body: &Json) -> Result<(), ApiError> {
    api.post("/api/2.0/instance-pools/edit", body, Repeat::Safe)
        .await?;
    Ok(())
}

pub async fn delete(api: &WriteApi<'_>, id: &str) -> Result<()> {
    match api
        .post(
            "/api/2.0/instance-pools/delete",
            &json!({"instance_pool_id": id}),
            Repeat::Safe,
        )
        .await
    {
        Ok(_) => place::remember(api),
        Err(error) if error.is_pool_gone() => {
            place::accept_absence(api, None)?;
            place::warn_if_unproven(api)?;
        }
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
