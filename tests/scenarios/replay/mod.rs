//! Holds the provider against replies that real clouds have sent. See docs/guides/replay.md.
//!
//! It speaks plain JSON, so that a setting which the provider's structs lack cannot go unseen.

mod checks;
pub mod databricks;
pub mod dataproc;
pub mod emr;
mod emr_cluster;
pub mod recording;
mod report;
pub mod subject;

use std::path::Path;
use std::thread;

use crate::harness::Cli;
use recording::Recording;
use report::{Entry, Report};

pub fn run(folder: &Path) -> anyhow::Result<Report> {
    let recordings = Recording::all_under(folder)?;
    Ok(Report(recordings.iter().map(replay).collect()))
}

fn replay(recording: &Recording) -> Entry {
    let under = |cli| {
        let failures = checks::failures(recording, cli).into_iter();
        failures.map(move |failure| format!("{cli:?}, {failure}"))
    };
    let failures = thread::scope(|scope| {
        let runs = [Cli::Terraform, Cli::Tofu].map(|cli| scope.spawn(move || under(cli)));
        let runs = runs.into_iter();
        runs.flat_map(|run| run.join().unwrap()).collect()
    });
    Entry {
        cloud: recording.subject.cloud(),
        name: recording.name.clone(),
        not_applicable: recording.subject.not_applicable(),
        failures,
    }
}
