//! A token from the Databricks CLI, after `databricks auth login`.

use std::io::ErrorKind;
use std::process::Stdio;
use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::Value as Json;
use tokio::process::Command;

use super::attempt::{Context, Grant, Miss, Outcome};
use crate::engine::Error;
use crate::engine::environment::expand_home;

pub async fn log_in(context: &Context<'_>) -> Outcome {
    let settings = context.settings;
    let program = settings.databricks_cli_path.as_deref();
    let program = program.unwrap_or("databricks");

    let mut command = Command::new(expand_home(program));
    command.args(["auth", "token"]);
    match &settings.profile {
        Some(profile) => command.args(["--profile", profile]),
        None => command.args(["--host", &context.origin()]),
    };
    if let Some(file) = &settings.config_file {
        command.env("DATABRICKS_CONFIG_FILE", expand_home(file));
    }
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = output.await.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Miss::NotSetUp(format!("{program} was not found")),
        _ => Miss::NotSetUp(format!("{program} cannot be started: {error}")),
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Miss::NotSetUp(format!(
            "needs `databricks auth login`; the CLI said: {}",
            said.trim()
        )));
    }

    // The output is not quoted, as it may hold a token.
    let reply: Json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let token = reply["access_token"].as_str().ok_or_else(|| {
        Error::failed(format!(
            "`{program} auth token` printed no JSON with an access_token. Upgrade the Databricks CLI."
        ))
    })?;
    Ok(Grant::new(token, expiry(&reply)))
}

fn expiry(reply: &Json) -> Option<SystemTime> {
    let expiry: Timestamp = reply["expiry"].as_str()?.parse().ok()?;
    expiry.try_into().ok()
}
