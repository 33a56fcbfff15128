//! The create request, what follows it, and the clusters that it may have made. The service may
//! ignore its token.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use super::api::{self, Details};
use super::key::ClusterKey;
use super::power::Switch;
use super::request::ClusterRequest;
use super::spec::Cluster;
use super::{libraries, wait};
use crate::databricks::client::{Api, WriteApi};
use crate::databricks::error::access;
use crate::databricks::place;
use crate::engine::{
    Access, Attempt, Candidate, Error, ErrorKind, Result, RunState, Scope, Stoppable,
};
use crate::transport::SharedRead;

/// A cluster that began this long after our request is someone else's. No clock is so far out.
const LATEST_START: Duration = Duration::from_secs(12 * 3600);
/// For an attempt that took no census, only the start time can tell an older cluster.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(5);

pub struct Creations(SharedRead<Option<String>, Access<Vec<Row>>>);

/// What we keep of an entry in the workspace's list, which may hold thousands.
struct Row {
    id: String,
    name: String,
    creator: String,
    started: Duration,
    is_running: bool,
}

pub fn scope(api: &Api<'_>, cluster: &Cluster) -> Scope {
    Scope {
        // Create answers with the id of whichever active cluster has the token, and does not say so.
        when_taken: |id| {
            let detail = format!(
                "Cluster {id} already has this token, so Databricks created none. That cluster is \
                 untouched.\n\nRemove the token or write a new one, which a replacement under \
                 create_before_destroy needs too. To manage that cluster, import it."
            );
            Error::failed(detail).at("idempotency_token")
        },
        ..place::scope(api, name_of(cluster))
    }
}

pub async fn send(api: &WriteApi<'_>, cluster: &Cluster, attempt: &Attempt) -> Result<ClusterKey> {
    place::remember(api);
    let token = match &cluster.idempotency_token {
        Some(written) if !attempt.is_blind() => written,
        Some(_) => {
            api.op.warn(
                "idempotency_token was not sent",
                "Listing clusters was denied, so an existing cluster with this token could not be told \
                 from a new one. A random token was sent instead.",
            );
            &attempt.token
        }
        None => &attempt.token,
    };
    let settings = ClusterRequest::of(api, cluster).await?;
    let reply = settings
        .with("idempotency_token", token)
        .send(api, "create")
        .await?;
    match reply["cluster_id"].as_str().filter(|id| !id.is_empty()) {
        Some(id) => Ok(ClusterKey::new(id, &cluster.provider_config)),
        None => Err(Error::new(
            ErrorKind::Uncertain,
            "The reply to create holds no cluster id.",
        )),
    }
}

/// Gives a new cluster its pin, its libraries and its state.
pub async fn finish(api: &WriteApi<'_>, id: &str, cluster: &Cluster) -> Result<()> {
    let goal = cluster.first_run_state();
    let is_up = (cluster.waits() || goal.is_some()) && wait::started(api, id).await?;
    let equipped = pin_and_install(api, id, cluster).await;
    if goal == Some(RunState::Stopped) {
        // Even after a failure, which would otherwise leave it billing.
        return equipped.and(Switch::Stop.run(api, id).await);
    }
    equipped?;
    if goal.is_some() {
        Switch::Start.run(api, id).await?;
    }
    if cluster.waits() && (is_up || goal.is_some()) {
        libraries::wait_until_installed(api, id, &cluster.library, &cluster.library).await?;
    }
    Ok(())
}

async fn pin_and_install(api: &WriteApi<'_>, id: &str, cluster: &Cluster) -> Result<()> {
    if cluster.is_pinned == Some(true) {
        api::set_pinned(api, id, true).await?;
    }
    match api.op.is_resuming() {
        true => libraries::install_missing(api, id, &cluster.library).await,
        false => libraries::install(api, id, &cluster.library).await,
    }
}

impl Default for Creations {
    fn default() -> Self {
        Self(SharedRead::new(0))
    }
}

impl Creations {
    pub async fn census(&self, api: &Api<'_>) -> Result<Access<BTreeMap<String, String>>> {
        let names = |rows: &Vec<Row>| {
            rows.iter()
                .map(|row| (row.id.clone(), row.name.clone()))
                .collect()
        };
        Ok(self.rows(api).await?.as_ref().by_ref().map(names))
    }

    pub async fn candidates(
        &self,
        api: &Api<'_>,
        cluster: &Cluster,
        attempt: &Attempt,
    ) -> Result<Vec<Candidate<ClusterKey>>> {
        let rows = self.rows(api).await?;
        let rows = match &*rows {
            Access::Known(rows) => rows,
            Access::Denied(reason) => return Err(Error::failed(reason)),
        };
        let sent = attempt
            .started
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let earliest = match attempt.has_census {
            true => Duration::ZERO,
            false => sent.saturating_sub(CLOCK_TOLERANCE),
        };
        let fits = |row: &&Row| {
            row.name == name_of(cluster) && (earliest..sent + LATEST_START).contains(&row.started)
        };
        let mut rows: Vec<_> = rows.iter().filter(fits).collect();
        let mut doubt = None;
        if !rows.is_empty() {
            match caller(api).await? {
                Access::Known(name) => rows.retain(|row| row.creator.eq_ignore_ascii_case(&name)),
                Access::Denied(reason) => {
                    doubt = Some(format!(
                        "The workspace does not say who is calling. {reason}"
                    ))
                }
            }
        }
        let candidate = |row: &Row| Candidate {
            key: ClusterKey::new(&row.id, &cluster.provider_config),
            is_running: row.is_running,
            doubt: doubt.clone(),
        };
        Ok(rows.into_iter().map(candidate).collect())
    }

    async fn rows(&self, api: &Api<'_>) -> Result<Arc<Access<Vec<Row>>>> {
        let list = || async {
            let listed = access(api::list(api, &api::ALL_PURPOSE, usize::MAX, &|_| true).await)?;
            Ok(listed.map(|clusters| clusters.iter().map(Row::of).collect()))
        };
        self.0
            .get_or_ask(api.op, &api.connection.http, api.scope(), list)
            .await
    }
}

impl Row {
    fn of(cluster: &Details) -> Self {
        Self {
            id: cluster.id().to_owned(),
            name: cluster.text("cluster_name").to_owned(),
            creator: cluster.text("creator_user_name").to_owned(),
            started: Duration::from_millis(cluster.0["start_time"].as_u64().unwrap_or_default()),
            is_running: !cluster.state().is_down(),
        }
    }
}

fn name_of(cluster: &Cluster) -> &str {
    cluster.cluster_name.as_deref().unwrap_or_default()
}

/// Who we are to the workspace.
async fn caller(api: &Api<'_>) -> Result<Access<String>> {
    match api.get("/api/2.0/preview/scim/v2/Me", &[]).await {
        Ok(me) => Ok(match me["userName"].as_str() {
            Some(name) => Access::Known(name.to_owned()),
            None => Access::Denied("Its reply names no user.".into()),
        }),
        // A token's scopes may not reach this route.
        Err(error) if error.is_final() => Ok(Access::Denied(format!("{error}."))),
        Err(error) => Err(error.into()),
    }
}
