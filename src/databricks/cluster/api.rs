//! The cluster routes.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::databricks::client::{Api, WriteApi};
use crate::databricks::error::{ApiError, access};
use crate::databricks::place;
use crate::engine::{Access, Error, Result, RunState};
use crate::transport::{Page, Repeat, pages};

/// A filter of `list` that leaves out the clusters of jobs, which may be thousands.
pub const ALL_PURPOSE: [(&str, &str); 2] = [
    ("filter_by.cluster_sources", "API"),
    ("filter_by.cluster_sources", "UI"),
];
/// A workspace has at most 100 of these.
pub const PINNED: [(&str, &str); 1] = [("filter_by.is_pinned", "true")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Starting or restarting. A state that we do not know counts as this.
    Starting,
    Running,
    Resizing,
    Stopping,
    Stopped,
}

impl State {
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("RUNNING") => Self::Running,
            Some("RESIZING") => Self::Resizing,
            Some("TERMINATING") => Self::Stopping,
            Some("TERMINATED" | "ERROR") => Self::Stopped,
            _ => Self::Starting,
        }
    }

    pub fn is_down(self) -> bool {
        matches!(self, Self::Stopping | Self::Stopped)
    }

    /// Whether a cluster can be changed in this state.
    pub fn is_at_rest(self) -> bool {
        matches!(self, Self::Running | Self::Stopped)
    }

    pub fn run_state(self) -> RunState {
        match self.is_down() {
            true => RunState::Stopped,
            false => RunState::Running,
        }
    }
}

/// A cluster as `get` gives it. A row of `list` is the same, less `spec`.
#[derive(Clone, Debug)]
pub struct Details(pub Json);

impl Details {
    pub fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default()
    }

    pub fn id(&self) -> &str {
        self.text("cluster_id")
    }

    pub fn has_spec(&self) -> bool {
        self.0["spec"].is_object()
    }

    /// What the last create or edit sent, or failing that the effective values.
    pub fn sent(&self) -> &Json {
        if self.has_spec() {
            &self.0["spec"]
        } else {
            &self.0
        }
    }

    /// The member of [`Self::sent`] at `a.b.c`.
    pub fn sent_at(&self, dotted: &str) -> &Json {
        dotted
            .split('.')
            .fold(self.sent(), |json, name| &json[name])
    }

    pub fn state(&self) -> State {
        State::named(self.0["state"].as_str())
    }

    /// The most workers that the cluster may have.
    pub fn size(&self) -> i64 {
        let range = self.0["autoscale"]["max_workers"].as_i64();
        range.or(self.0["num_workers"].as_i64()).unwrap_or(0)
    }

    /// The state and its message, for a wait.
    pub fn status(&self) -> String {
        let (state, message) = (self.text("state"), self.text("state_message"));
        format!("It was {state}. {message}").trim_end().to_owned()
    }

    /// Values that change when the cluster has started anew.
    pub fn boot_marks(&self) -> [&Json; 2] {
        [&self.0["last_restarted_time"], &self.0["spark_context_id"]]
    }

    /// Databricks' own account of why the cluster stopped.
    pub fn why_stopped(&self) -> String {
        let reason = &self.0["termination_reason"];
        let mut account = format!(
            "Databricks stopped cluster {}: {}",
            self.id(),
            self.text("state_message")
        );
        let codes: Vec<_> = ["code", "type"]
            .iter()
            .filter_map(|field| reason[field].as_str())
            .collect();
        if !codes.is_empty() {
            account += &format!(" ({})", codes.join(", "));
        }
        for (name, value) in reason["parameters"].as_object().into_iter().flatten() {
            account += &format!("\n{name}: {}", value.as_str().unwrap_or_default());
        }
        account
    }
}

pub async fn get(api: &Api<'_>, id: &str) -> Result<Option<Details>> {
    match api
        .get("/api/2.1/clusters/get", &[("cluster_id", id)])
        .await
    {
        Ok(cluster) if cluster["cluster_id"] == id => Ok(Some(Details(cluster))),
        // Read as a cluster with nothing set, such a reply would plan a restart.
        Ok(_) => Err(Error::failed(format!(
            "The reply does not describe cluster {id}. Check that the host is a workspace."
        ))),
        Err(error) if error.is_cluster_gone() => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Lists the clusters that pass the service's `filters` and then `keep`, until there are `enough`.
pub async fn list(
    api: &Api<'_>,
    filters: &[(&str, &str)],
    enough: usize,
    keep: &(dyn Fn(&Details) -> bool + Sync),
) -> Result<Vec<Details>, ApiError> {
    pages(enough, |token| async move {
        let mut query = vec![("page_size", "100")];
        query.extend(filters);
        query.extend(token.as_deref().map(|token| ("page_token", token)));
        let mut reply = api.get("/api/2.1/clusters/list", &query).await?;
        let rows = reply["clusters"].as_array_mut().map(std::mem::take);
        Ok(Page {
            items: rows
                .into_iter()
                .flatten()
                .map(Details)
                .filter(keep)
                .collect(),
            next: reply["next_page_token"].as_str().map(String::from),
        })
    })
    .await
}

/// The ids of the clusters that pass `filters`.
pub async fn ids(api: &Api<'_>, filters: &[(&str, &str)]) -> Result<Access<BTreeSet<String>>> {
    let rows = access(list(api, filters, usize::MAX, &|_| true).await)?;
    Ok(rows.map(|rows| rows.iter().map(|row| row.id().to_owned()).collect()))
}

pub async fn post(
    api: &WriteApi<'_>,
    route: &str,
    body: &Json,
    repeat: Repeat,
) -> Result<Json, ApiError> {
    api.post(&format!("/api/2.1/clusters/{route}"), body, repeat)
        .await
}

pub async fn set_pinned(api: &WriteApi<'_>, id: &str, pinned: bool) -> Result<()> {
    let route = if pinned { "pin" } else { "unpin" };
    let sent = post(api, route, &json!({"cluster_id": id}), Repeat::Safe).await;
    sent.map(drop)
        .map_err(|error| Error::from(error).at("is_pinned"))
}

/// The route named `delete` only stops a cluster.
pub async fn delete(api: &WriteApi<'_>, id: &str, url: Option<&str>) -> Result<()> {
    let body = json!({"cluster_id": id});
    let mut deleted = post(api, "permanent-delete", &body, Repeat::Safe).await;
    if deleted.as_ref().is_err_and(ApiError::is_cluster_pinned) {
        set_pinned(api, id, false).await?;
        deleted = post(api, "permanent-delete", &body, Repeat::Safe).await;
    }
    match deleted {
        Ok(_) => {}
        Err(error) if error.is_cluster_gone() => place::accept_absence(api, url)?,
        Err(error) => return Err(error.into()),
    }
    place::remember(api);
    Ok(())
}
