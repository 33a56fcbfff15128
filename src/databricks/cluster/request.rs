//! The bodies of create, edit and resize. They come from config alone.

use serde_json::{Value as Json, json};

use super::api;
use super::spec::{Cluster, DEFAULT_AUTOTERMINATION};
use crate::databricks::client::Api;
use crate::databricks::error::ApiError;
use crate::engine::Result;
use crate::model::json::{Case, to_api};
use crate::transport::Repeat;

/// The body of a create or an edit.
pub struct Settings {
    body: Json,
    /// The fields that the config leaves out and we have filled in.
    our_defaults: Vec<&'static str>,
}

impl Settings {
    pub fn of(cluster: &Cluster) -> Result<Self> {
        let mut settings = Self {
            body: to_api(cluster, Case::Snake)?,
            our_defaults: Vec::new(),
        };
        if let Some(image) = &cluster.docker_image {
            image.send_password(&mut settings.body["docker_image"]);
        }
        if cluster.takes_policy_defaults() {
            return Ok(settings);
        }
        if !cluster.has_size() {
            settings.fill("num_workers", 0);
        }
        if cluster.autotermination_minutes.is_none() {
            settings.fill("autotermination_minutes", DEFAULT_AUTOTERMINATION);
        }
        Ok(settings)
    }

    fn fill(&mut self, field: &'static str, value: i64) {
        self.body[field] = value.into();
        self.our_defaults.push(field);
    }

    pub fn with(mut self, field: &str, value: &str) -> Self {
        self.body[field] = value.into();
        self
    }

    /// A default of ours that the policy refuses is dropped, so that the policy's value applies.
    pub async fn send(mut self, api: &Api<'_>, route: &str) -> Result<Json, ApiError> {
        loop {
            let error = match api::post(api, route, &self.body, Repeat::Never).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let refused = self
                .our_defaults
                .iter()
                .position(|field| error.is_against_policy(field));
            let (Some(index), Some(body)) = (refused, self.body.as_object_mut()) else {
                return Err(error);
            };
            body.shift_remove(self.our_defaults.swap_remove(index));
        }
    }
}

pub fn resize(id: &str, cluster: &Cluster) -> Result<Json> {
    Ok(match &cluster.autoscale {
        Some(range) => json!({"cluster_id": id, "autoscale": to_api(range, Case::Snake)?}),
        None => json!({"cluster_id": id, "num_workers": cluster.num_workers.unwrap_or(0)}),
    })
}
