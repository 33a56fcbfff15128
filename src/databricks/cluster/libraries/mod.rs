//! Reading, installing and uninstalling a cluster's libraries.

mod difference;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::spec::Library;
use super::{api, wait};
use crate::databricks::client::{Api, WriteApi};
use crate::engine::{Error, ErrorKind, Poll, Result};
use crate::model::json::{Case, from_api, to_api, unknown_members};
use crate::transport::Repeat;
pub use difference::{Difference, fingerprint};

/// The libraries of every cluster that has any, by cluster id.
pub type Listing = BTreeMap<String, Vec<Status>>;

#[derive(Clone, Debug)]
pub struct Status {
    pub library: Library,
    pub progress: Progress,
    /// The workspace installs it on every cluster.
    pub is_global: bool,
    /// The library as the reply has it, with any members that we do not know.
    shown: Json,
    messages: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Underway,
    Done,
    Failed,
    /// Uninstalled, but loaded until the cluster next starts.
    Lingering,
}

impl Status {
    fn of(reply: &Json) -> Result<Self> {
        let progress = match reply["status"].as_str() {
            Some("INSTALLED" | "SKIPPED" | "RESTORED") => Progress::Done,
            Some("FAILED") => Progress::Failed,
            Some("UNINSTALL_ON_RESTART") => Progress::Lingering,
            _ => Progress::Underway,
        };
        let mut library: Library = from_api(&reply["library"], Case::Snake)?;
        if let Some(maven) = &mut library.maven {
            maven.exclusions.take_if(|exclusions| exclusions.is_empty());
        }
        let packages = library.pypi.iter_mut().chain(&mut library.cran);
        let repos = packages.map(|package| &mut package.repo);
        for repo in repos.chain(library.maven.iter_mut().map(|maven| &mut maven.repo)) {
            repo.take_if(|repo| repo.is_empty());
        }
        let messages: Vec<_> = items(&reply["messages"]).filter_map(Json::as_str).collect();
        Ok(Self {
            library,
            progress,
            is_global: reply["is_library_for_all_clusters"] == true,
            shown: reply["library"].clone(),
            messages: messages.join(" "),
        })
    }

    pub fn failure(&self) -> String {
        format!(
            "Library {} failed to install. Databricks said: {}",
            self.library.label(),
            self.library.masked_in(self.messages.clone())
        )
    }

    pub fn unserved(&self) -> impl Iterator<Item = String> + use<> {
        let members = unknown_members::<Library>(&self.shown, Case::Snake);
        members
            .into_iter()
            .map(|member| format!("library.{member}"))
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn statuses_in(cluster: &Json) -> Result<Vec<Status>> {
    items(&cluster["library_statuses"])
        .map(Status::of)
        .collect()
}

/// `None` if the cluster is gone, which only its own route can say.
pub async fn of_cluster(api: &Api<'_>, id: &str) -> Result<Option<Vec<Status>>> {
    let read = || async {
        let error = match api
            .get("/api/2.0/libraries/cluster-status", &[("cluster_id", id)])
            .await
        {
            Ok(cluster) => return Ok(Poll::Done(Some(statuses_in(&cluster)?))),
            Err(error) if error.is_cluster_gone() => error,
            Err(error) => return Err(error.into()),
        };
        let detail =
            format!("Cluster {id} exists, but its libraries cannot be read. {error}. Try again.");
        Ok(match api::get(api, id).await? {
            Some(_) => Poll::Lagging(Error::new(ErrorKind::Unavailable, detail)),
            None => Poll::Done(None),
        })
    };
    api.op
        .retry(
            &format!("the libraries of cluster {id} to show"),
            wait::PACE,
            read,
        )
        .await
}

pub async fn of_all_clusters(api: &Api<'_>) -> Result<Listing> {
    let reply = api
        .get("/api/2.0/libraries/all-cluster-statuses", &[])
        .await?;
    let entry = |cluster: &Json| {
        let id = cluster["cluster_id"].as_str().unwrap_or_default();
        Ok((id.to_owned(), statuses_in(cluster)?))
    };
    items(&reply["statuses"]).map(entry).collect()
}

pub async fn install(api: &WriteApi<'_>, id: &str, libraries: &[Library]) -> Result<()> {
    send(api, "/api/2.0/libraries/install", id, libraries, &[]).await
}

/// A refresh reads the libraries only if state has some, so the plan may not know what is there.
pub async fn install_missing(api: &WriteApi<'_>, id: &str, libraries: &[Library]) -> Result<()> {
    if libraries.is_empty() {
        return Ok(());
    }
    let mut present = of_cluster(api, id).await?.unwrap_or_default();
    present.retain(|status| status.progress != Progress::Lingering);
    let mut missing = libraries.to_vec();
    missing.retain(|library| !present.iter().any(|status| status.library == *library));
    install(api, id, &missing).await
}

pub async fn uninstall(api: &WriteApi<'_>, id: &str, libraries: &[Library]) -> Result<()> {
    if libraries.is_empty() {
        return Ok(());
    }
    let present = of_cluster(api, id).await?.unwrap_or_default();
    send(api, "/api/2.0/libraries/uninstall", id, libraries, &present).await
}

/// A library among `present` is named as the reply has it, or the service might not know it again.
async fn send(
    api: &WriteApi<'_>,
    path: &str,
    id: &str,
    libraries: &[Library],
    present: &[Status],
) -> Result<()> {
    if libraries.is_empty() {
        return Ok(());
    }
    let named = libraries.iter().map(|library| {
        match present.iter().find(|status| status.library == *library) {
            Some(status) => Ok(status.shown.clone()),
            None => to_api(library, Case::Snake),
        }
    });
    let body = json!({"cluster_id": id, "libraries": named.collect::<Result<Vec<_>, _>>()?});
    let sent = api.post(path, &body, Repeat::Safe).await;
    sent.map(drop).map_err(|error| {
        let mut error = Error::from(error);
        error.detail = libraries
            .iter()
            .fold(error.detail, |detail, library| library.masked_in(detail));
        error
    })
}

/// Waits until `awaited` have finished installing, and fails if one of `added` could not.
pub async fn wait_until_installed(
    api: &WriteApi<'_>,
    id: &str,
    awaited: &[Library],
    added: &[Library],
) -> Result<()> {
    let mut statuses = finished(api, id, awaited).await?;
    statuses
        .retain(|status| status.progress == Progress::Failed && added.contains(&status.library));
    if statuses.is_empty() {
        return Ok(());
    }
    let reasons: Vec<_> = statuses.iter().map(Status::failure).collect();
    let error = Error::failed(reasons.join("\n")).at("library");
    // Left in place, a failed library would read as installed, and no plan would try it again.
    let failed: Vec<_> = statuses.into_iter().map(|status| status.library).collect();
    Err(match uninstall(api, id, &failed).await {
        Ok(()) => error.and("What failed has been uninstalled. Correct it, and apply again."),
        Err(second) => error.and(format!("Uninstalling it failed too: {second}")),
    })
}

async fn finished(api: &Api<'_>, id: &str, awaited: &[Library]) -> Result<Vec<Status>> {
    if awaited.is_empty() {
        return Ok(Vec::new());
    }
    let check = || async {
        let is_underway = |status: &Status| {
            status.progress == Progress::Underway && awaited.contains(&status.library)
        };
        if let Some(statuses) = of_cluster(api, id)
            .await?
            .filter(|statuses| !statuses.iter().any(is_underway))
        {
            return Ok(Poll::Done(statuses));
        }
        let cluster = wait::seen(api, id).await?;
        match cluster.state().is_down() {
            true => Err(Error::failed(cluster.why_stopped())
                .and("Its libraries had not finished installing.")),
            false => Ok(Poll::Pending(String::new())),
        }
    };
    api.op
        .wait_for(
            &format!("the libraries of cluster {id} to install"),
            wait::PACE,
            check,
            Ok,
        )
        .await
}
