//! The cluster routes.

use std::ops::Bound;

use serde_json::{Value, json};

use super::effective::check_size;
use super::error::{ApiError, ensure};
use super::json::{at, fill, fill_at, listing, remove, remove_at, text};
use super::{Answer, Cluster, Databricks, State};
use crate::sandbox::{Context, Millis};

const MAX_PINNED: usize = 100;
const DEFAULT_PAGE: usize = 20;
const MAX_PAGE: usize = 100;

impl Databricks {
    /// The cluster that the request's `cluster_id` names, as it is by now.
    pub(super) fn cluster(
        &mut self,
        request: &Value,
        context: &Context,
    ) -> Result<&mut Cluster, ApiError> {
        let id = text(request, "cluster_id");
        let cluster = self
            .clusters
            .get_mut(id)
            .ok_or_else(|| ApiError::invalid(format!("Cluster {id} does not exist")))?;
        cluster.catch_up(context);
        if cluster.is_purged(context.now) {
            return Err(ApiError::invalid_state(format!(
                "Cannot access cluster {id} that was terminated or unpinned more than 30 days ago."
            )));
        }
        Ok(cluster)
    }

    pub(super) fn create_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        let token = request["idempotency_token"].as_str();
        ensure(
            token.is_none_or(|token| token.chars().count() <= 64),
            "idempotency_token can have at most 64 characters.",
        )?;
        if let Some(id) = token.and_then(|token| self.active_with_token(token, context)) {
            return Ok(json!({"cluster_id": id}));
        }

        let mut spec = request.clone();
        remove(&mut spec, "idempotency_token");
        let id = self.next_id("cl");
        let effective = self.effective(&id, &spec, context.options.flavour)?;
        let mut cluster = Cluster::new(spec, effective, context.now);
        cluster.idempotency_token = token.map(String::from);
        cluster.boot(&self.quirks, context);
        self.clusters.insert(id.clone(), cluster);
        Ok(json!({"cluster_id": id}))
    }

    fn active_with_token(&mut self, token: &str, context: &Context) -> Option<String> {
        if self.quirks.ignores_idempotency_token {
            return None;
        }
        self.clusters.iter_mut().find_map(|(id, cluster)| {
            cluster.catch_up(context);
            let has_token = cluster.idempotency_token.as_deref() == Some(token);
            (has_token && cluster.state != State::Terminated).then(|| id.clone())
        })
    }

    pub(super) fn edit_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        let id = text(request, "cluster_id");
        let state = self.cluster(request, context)?.state;
        if !matches!(state, State::Running | State::Terminated) {
            return Err(unexpected_state(request, state));
        }
        let mut spec = request.clone();
        remove(&mut spec, "cluster_id");
        let effective = self.effective(id, &spec, context.options.flavour)?;

        let cluster = self.cluster(request, context)?;
        cluster.spec = spec;
        cluster.effective = effective;
        self.restart_cluster(request, context)
    }

    pub(super) fn update_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        let mut spec = self.cluster(request, context)?.spec.clone();
        for path in text(request, "update_mask").split(',') {
            let steps: Vec<_> = path.split('.').collect();
            remove_at(&mut spec, &steps);
            fill_at(&mut spec, &steps, at(&request["cluster"], &steps));
        }
        spec["cluster_id"] = request["cluster_id"].clone();
        self.edit_cluster(&spec, context)
    }

    pub(super) fn resize_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        check_size(request)?;
        let governed = self.cluster(request, context)?.effective.clone();
        self.rules_for(&governed)?.check_resize(request)?;
        let cluster = self.cluster(request, context)?;
        if cluster.state != State::Running {
            return Err(unexpected_state(request, cluster.state));
        }
        ensure(
            cluster.effective["is_single_node"] != true,
            "A single node cluster cannot be resized.",
        )?;
        for field in ["num_workers", "autoscale"] {
            remove(&mut cluster.effective, field);
            fill(&mut cluster.effective, json!({field: request[field]}));
        }
        cluster.enter(State::Resizing, context);
        Ok(json!({}))
    }

    pub(super) fn start_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        let cluster = self.cluster(request, context)?;
        ensure(
            cluster.source != "JOB",
            "A cluster that was launched to run a job cannot be started.",
        )?;
        match cluster.state {
            State::Terminated => self.boot(request, context),
            // The API's text has a start do nothing in every other state, and users report errors.
            State::Terminating => Ok(json!({})),
            state => Err(unexpected_state(request, state)),
        }
    }

    pub(super) fn restart_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        match self.cluster(request, context)?.state {
            State::Running => self.boot(request, context),
            _ => Ok(json!({})),
        }
    }

    fn boot(&mut self, request: &Value, context: &Context) -> Answer {
        if let Some(cluster) = self.clusters.get_mut(text(request, "cluster_id")) {
            cluster.boot(&self.quirks, context);
        }
        Ok(json!({}))
    }

    pub(super) fn stop_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        let cluster = self.cluster(request, context)?;
        if !matches!(cluster.state, State::Terminating | State::Terminated) {
            cluster.stop(context);
        }
        Ok(json!({}))
    }

    pub(super) fn delete_cluster(&mut self, request: &Value, context: &Context) -> Answer {
        ensure(
            !self.cluster(request, context)?.is_pinned,
            "Can't delete a pinned cluster. Please unpin the cluster first.",
        )?;
        self.clusters.remove(text(request, "cluster_id"));
        Ok(json!({}))
    }

    pub(super) fn pin_cluster(&mut self, request: &Value, pin: bool, context: &Context) -> Answer {
        if self.quirks.not_admin {
            let message = "Only workspace admins can pin or unpin clusters.";
            return Err(ApiError::new(403, "PERMISSION_DENIED", message));
        }
        let pinned = self.clusters.values().filter(|c| c.is_pinned).count();
        let cluster = self.cluster(request, context)?;
        if pin && !cluster.is_pinned && pinned >= MAX_PINNED {
            let message = format!("At most {MAX_PINNED} clusters can be pinned.");
            return Err(ApiError::new(400, "QUOTA_EXCEEDED", message));
        }
        if cluster.is_pinned && !pin {
            cluster.unpinned_at = context.now;
        }
        cluster.is_pinned = pin;
        Ok(json!({}))
    }

    pub(super) fn get_cluster(&mut self, query: &Value, context: &Context) -> Answer {
        let has_spec = !self.quirks.omits_spec;
        let cluster = self.cluster(query, context)?;
        let mut details = cluster.describe(text(query, "cluster_id"), context.now);
        if has_spec {
            details["spec"] = cluster.spec.clone();
        }
        Ok(details)
    }

    pub(super) fn list_clusters(&mut self, query: &Value, context: &Context) -> Answer {
        let page_size = match text(query, "page_size") {
            "" | "0" => DEFAULT_PAGE,
            size => size.parse().unwrap_or(usize::MAX),
        };
        ensure(
            page_size <= MAX_PAGE,
            format!("page_size must be at most {MAX_PAGE}."),
        )?;
        let after = Bound::Excluded(text(query, "page_token"));
        let mut page = Vec::new();
        let mut next_page_token = "";
        let mut last_id = "";
        for (id, cluster) in self.clusters.range_mut::<str, _>((after, Bound::Unbounded)) {
            cluster.catch_up(context);
            if !is_listed(cluster, query, context.now) {
                continue;
            }
            if page.len() == page_size {
                next_page_token = last_id;
                break;
            }
            page.push(cluster.describe(id, context.now));
            last_id = id;
        }
        let mut reply = listing("clusters", page);
        reply["next_page_token"] = json!(next_page_token);
        Ok(reply)
    }
}

fn is_listed(cluster: &Cluster, query: &Value, now: Millis) -> bool {
    let passes = |filter: &str, value: &Value| {
        let wanted = query[filter].as_str();
        // The Python SDK writes `True`.
        let is_value = |choice: &str| choice.eq_ignore_ascii_case(value.as_str().unwrap_or(""));
        wanted.is_none_or(|wanted| wanted.split(',').any(is_value))
    };
    !cluster.is_purged(now)
        && passes("filter_by.cluster_sources", &json!(cluster.source))
        && passes("filter_by.cluster_states", &json!(cluster.shown_state(now)))
        && passes("filter_by.is_pinned", &json!(cluster.is_pinned.to_string()))
        && passes("filter_by.policy_id", &cluster.effective["policy_id"])
}

fn unexpected_state(request: &Value, state: State) -> ApiError {
    let id = text(request, "cluster_id");
    ApiError::invalid_state(format!("Cluster {id} is in unexpected state {state:?}."))
}
