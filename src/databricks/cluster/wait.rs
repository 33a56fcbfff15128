//! Waiting for a cluster to change state.

use std::time::Duration;

use tokio::time::Instant;

use super::api::{self, Details, State};
use crate::databricks::client::Api;
use crate::engine::{Error, Pace, Poll, Result};

pub const PACE: Pace = Pace {
    longest_pause: Duration::from_secs(10),
    // A new cluster may take a moment to be readable.
    lag: Duration::from_secs(3),
};

/// A start, a stop or a restart begins after the reply. With no sign of it by then, none is coming.
pub const CHANGE_SHOWS_WITHIN: Duration = Duration::from_secs(20);

pub async fn until(
    api: &Api<'_>,
    id: &str,
    goal: &str,
    mut reached: impl FnMut(&Details) -> bool,
) -> Result<Details> {
    let classify = |found: Option<Details>| {
        Ok(match found {
            Some(details) if reached(&details) => Poll::Done(details),
            Some(details) => Poll::Pending(details.status()),
            None => Poll::Lagging(Error::failed(format!(
                "Cluster {id} has been deleted. Plan again."
            ))),
        })
    };
    api.op
        .wait_for(
            &format!("cluster {id} {goal}"),
            PACE,
            || api::get(api, id),
            classify,
        )
        .await
}

/// The cluster as it is now.
pub async fn seen(api: &Api<'_>, id: &str) -> Result<Details> {
    until(api, id, "to be read", |_| true).await
}

/// Waits for one of the two states in which a cluster can be changed.
pub async fn at_rest(api: &Api<'_>, id: &str) -> Result<Details> {
    let is_at_rest = |details: &Details| details.state().is_at_rest();
    until(
        api,
        id,
        "to finish starting, resizing or stopping",
        is_at_rest,
    )
    .await
}

/// False if the cluster of a killed run has run and been stopped since, which is no failure.
pub async fn started(api: &Api<'_>, id: &str) -> Result<bool> {
    let details = until(api, id, "to start", |details| {
        details.state() != State::Starting
    })
    .await?;
    let has_ended_well =
        details.state().is_down() && details.0["termination_reason"]["type"] == "SUCCESS";
    match api.op.is_resuming() && has_ended_well {
        true => Ok(false),
        false => running(&details).map(|()| true),
    }
}

/// `before` is the cluster just before the request that restarts it.
pub async fn restarted(api: &Api<'_>, before: &Details) -> Result<()> {
    let patience = Instant::now() + CHANGE_SHOWS_WITHIN;
    let mut has_begun = false;
    let is_over = |details: &Details| {
        let is_starting = details.state() == State::Starting;
        has_begun |=
            is_starting || details.state().is_down() || details.boot_marks() != before.boot_marks();
        !is_starting && (has_begun || Instant::now() > patience)
    };
    running(&until(api, before.id(), "to restart", is_over).await?)
}

pub fn running(details: &Details) -> Result<()> {
    if !details.state().is_down() {
        return Ok(());
    }
    let label = match details.text("cluster_name") {
        "" => details.id().to_owned(),
        name => format!("{name:?}"),
    };
    Err(Error::failed(details.why_stopped()).summary(format!("Cluster {label} did not start")))
}
