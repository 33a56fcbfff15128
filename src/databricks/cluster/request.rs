//! The bodies of create, edit and resize. They come from config, and an edit also repeats
//! what the cluster has and its config does not decide.

use serde_json::{Value as Json, json};

use super::api::{self, Details};
use super::spec::{Cluster, DEFAULT_AUTOTERMINATION};
use super::{access_mode, kept, unknown};
use crate::databricks::client::{Api, WriteApi};
use crate::databricks::error::ApiError;
use crate::databricks::policy::Policy;
use crate::databricks::unserved::{Guesses, omit};
use crate::engine::{Access, Result, Update};
use crate::model::json::{Case, to_api};
use crate::transport::Repeat;

/// The body of a create or an edit.
pub struct ClusterRequest {
    body: Json,
    /// The fields that the config leaves out and we have filled in.
    our_defaults: Vec<&'static str>,
    guesses: Guesses,
}

impl ClusterRequest {
    pub async fn of(api: &Api<'_>, cluster: &Cluster) -> Result<Self> {
        let mut settings = Self {
            body: to_api(cluster, Case::Snake)?,
            our_defaults: Vec::new(),
            guesses: Guesses::default(),
        };
        if let Some(image) = &cluster.docker_image {
            image.send_password(&mut settings.body["docker_image"]);
        }
        if cluster.kind.is_none() {
            // The API documents these only beside a kind, and without one they can only be false.
            omit(&mut settings.body, "is_single_node");
            omit(&mut settings.body, "use_ml_runtime");
        }
        if !cluster.has_size() || cluster.autotermination_minutes.is_none() {
            settings.fill_defaults(api, cluster).await?;
        }
        Ok(settings)
    }

    /// Ours are sent only where the policy gives none. With no idle limit from either, a cluster
    /// never stops.
    async fn fill_defaults(&mut self, api: &Api<'_>, cluster: &Cluster) -> Result<()> {
        const IDLE_LIMIT: &str = "autotermination_minutes";
        let with_defaults = cluster.takes_policy_defaults();
        let policy = match &cluster.policy_id {
            Some(id) => Some(Policy::get(api, id).await?),
            None => None,
        };
        let (gives_size, gives_limit) = match &policy {
            Some(Access::Known(policy)) => (
                policy.gives_size(with_defaults),
                policy.value(IDLE_LIMIT, with_defaults).is_some(),
            ),
            _ => (with_defaults, false),
        };
        if !cluster.has_size() && !gives_size {
            self.fill("num_workers", 0);
        }
        if cluster.autotermination_minutes.is_some() || gives_limit {
            return Ok(());
        }
        self.fill(IDLE_LIMIT, DEFAULT_AUTOTERMINATION);
        if let Some(Access::Denied(reason)) = policy.filter(|_| with_defaults) {
            api.op.warn(
                "The policy's default for autotermination_minutes is not known",
                format!("{reason} So that the cluster does stop, {DEFAULT_AUTOTERMINATION} is sent. Write another value to choose."),
            );
        }
        Ok(())
    }

    /// `current` is the cluster as just read.
    pub async fn for_edit(
        api: &Api<'_>,
        update: &Update<Cluster>,
        current: &Details,
    ) -> Result<Self> {
        let desired = &update.desired;
        let mut settings = Self::of(api, desired)
            .await?
            .with("cluster_id", current.id());
        // Left out, the user would be whoever applies.
        let user = current.text("single_user_name");
        let keeps_user =
            !update.changes.affects(access_mode::FIELD) || access_mode::is_for_one_user(desired);
        if desired.single_user_name.is_none() && !user.is_empty() && keeps_user {
            settings.fill("single_user_name", user);
        }
        kept::carry(api.op, current, &update.prior, &mut settings.body)?;
        settings.guesses = unknown::carry(current, &mut settings.body);
        Ok(settings)
    }

    fn fill(&mut self, field: &'static str, value: impl Into<Json>) {
        self.body[field] = value.into();
        self.our_defaults.push(field);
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
            if self.guesses.withdraw(api, &error, &mut self.body) {
                continue;
            }
            let refused = self
                .our_defaults
                .iter()
                .position(|field| error.is_against_policy(field));
            let Some(index) = refused else {
                return Err(error);
            };
            let field = self.our_defaults.swap_remove(index);
            omit(&mut self.body, field);
        }
    }
}

pub fn resize(id: &str, cluster: &Cluster) -> Result<Json> {
    Ok(match &cluster.autoscale {
        Some(range) => json!({"cluster_id": id, "autoscale": to_api(range, Case::Snake)?}),
        None => json!({"cluster_id": id, "num_workers": cluster.num_workers.unwrap_or(0)}),
    })
}
