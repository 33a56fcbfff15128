//! The bodies of create, edit and resize. They come from config alone.

use serde_json::{Value as Json, json};

use super::api;
use super::policy::Policy;
use super::spec::{Cluster, DEFAULT_AUTOTERMINATION};
use crate::databricks::client::{Api, WriteApi};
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
    pub async fn of(api: &Api<'_>, cluster: &Cluster) -> Result<Self> {
        let mut settings = Self {
            body: to_api(cluster, Case::Snake)?,
            our_defaults: Vec::new(),
        };
        if let Some(image) = &cluster.docker_image {
            image.send_password(&mut settings.body["docker_image"]);
        }
        if cluster.kind.is_none() {
            // The API documents these only beside a kind, and without one they can only be false.
            settings.omit("is_single_node");
            settings.omit("use_ml_runtime");
        }
        if !cluster.has_size() && !cluster.takes_policy_defaults() {
            settings.fill("num_workers", 0);
        }
        if cluster.autotermination_minutes.is_none() && !has_policy_limit(api, cluster).await? {
            settings.fill("autotermination_minutes", DEFAULT_AUTOTERMINATION);
        }
        Ok(settings)
    }

    fn fill(&mut self, field: &'static str, value: i64) {
        self.body[field] = value.into();
        self.our_defaults.push(field);
    }

    fn omit(&mut self, field: &str) {
        if let Some(body) = self.body.as_object_mut() {
            body.shift_remove(field);
        }
    }

    pub fn with(mut self, field: &str, value: &str) -> Self {
        self.body[field] = value.into();
        self
    }

    /// A default of ours that the policy refuses is dropped, so that the policy's value applies.
    pub async fn send(mut self, api: &WriteApi<'_>, route: &str) -> Result<Json, ApiError> {
        loop {
            let error = match api::post(api, route, &self.body, Repeat::Never).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let refused = self
                .our_defaults
                .iter()
                .position(|field| error.is_against_policy(field));
            let Some(index) = refused else {
                return Err(error);
            };
            let field = self.our_defaults.swap_remove(index);
            self.omit(field);
        }
    }
}

/// Whether the policy gives an idle limit. With none from there or from us, a cluster never stops.
async fn has_policy_limit(api: &Api<'_>, cluster: &Cluster) -> Result<bool> {
    match &cluster.policy_id {
        Some(id) if cluster.takes_policy_defaults() => {
            let policy = Policy::get(api, id).await?;
            Ok(policy.value("autotermination_minutes", true).is_some())
        }
        _ => Ok(false),
    }
}

pub fn resize(id: &str, cluster: &Cluster) -> Result<Json> {
    Ok(match &cluster.autoscale {
        Some(range) => json!({"cluster_id": id, "autoscale": to_api(range, Case::Snake)?}),
        None => json!({"cluster_id": id, "num_workers": cluster.num_workers.unwrap_or(0)}),
    })
}
