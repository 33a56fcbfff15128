//! The `doctor` command.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use crate::doctor::{Doctor, Flags, Recorder};
use crate::engine::Inspection;
use crate::provider::PROVIDER;

#[derive(clap::Args)]
pub struct Arguments {
    /// The clouds to check; without any, those that have settings
    #[arg(value_name = "CLOUD", value_parser = ["databricks", "aws", "google"])]
    clouds: Vec<String>,

    #[command(flatten)]
    flags: Flags,

    /// The most objects of each type to read
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// Save the replies in this new folder for a bug report, with private values replaced
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> ExitCode {
    let (output, is_well) = match check(&arguments) {
        Ok(outcome) => outcome,
        Err(error) if arguments.json => {
            let report = serde_json::json!({"ok": false, "error": format!("{error:#}")});
            (format!("{report:#}\n"), false)
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            return ExitCode::FAILURE;
        }
    };
    let is_printed = io::stdout().write_all(output.as_bytes()).is_ok();
    ExitCode::from(u8::from(!(is_well && is_printed)))
}

/// The report, and whether all is well.
fn check(arguments: &Arguments) -> Result<(String, bool)> {
    let flags = &arguments.flags;
    let chosen = flags.choose(&arguments.clouds, &inspections(&Flags::default())?)?;
    let mut inspections = inspections(flags)?;
    inspections.retain(|it| chosen.contains(&it.cloud.name()));
    let doctor = Doctor {
        limit: arguments.limit,
        flags,
        recorder: arguments
            .record
            .as_deref()
            .map(Recorder::open)
            .transpose()?,
        progress: &show_progress,
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let report = runtime.block_on(doctor.run(&inspections));
    // A login's program that has not answered must not keep us.
    runtime.shutdown_background();
    show_progress("");
    let output = match arguments.json {
        true => report.to_json()? + "\n",
        false => report.to_text(),
    };
    Ok((output, report.ok))
}

fn inspections(flags: &Flags) -> Result<Vec<Inspection>> {
    Inspection::of_each_cloud(PROVIDER, &flags.configuration())
        .map_err(|error| anyhow!(error.detail))
}

/// Rewrites one line of a terminal.
fn show_progress(text: &str) {
    let mut terminal = io::stderr();
    if terminal.is_terminal() {
        write!(terminal, "\r\x1b[K{text}").ok();
    }
}
