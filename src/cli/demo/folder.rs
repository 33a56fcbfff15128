//! A temporary Terraform folder that uses none of the user's settings or credentials.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::install;

/// Variables that could bring in the user's own backend, flags or cloud logins. The rest stay,
/// HOME included, because version managers need them to find the real CLI.
const PRIVATE_PREFIXES: [&str; 10] = [
    "TF_",
    "TERRAFORM_CONFIG",
    "SPARKFLEET_",
    "DATABRICKS_",
    "ARM_",
    "AZURE_",
    "AWS_",
    "GOOGLE_",
    "GCLOUD_",
    "CLOUDSDK_",
];

pub struct Folder {
    root: TempDir,
    cli: &'static str,
}

impl Folder {
    /// Makes the folder, with this binary in a mirror of its own.
    pub fn new() -> Result<Self> {
        let cli = ["terraform", "tofu"]
            .into_iter()
            .find(|cli| is_on_path(cli));
        let cli = cli.context("the demo needs terraform or tofu on PATH; install either one")?;
        let root = TempDir::with_prefix("sparkfleet-demo-");
        let root = root.context("cannot make a temporary folder")?;
        let folder = Self { root, cli };

        let mirror = folder.path("mirror");
        install::copy_into(&mirror)?;
        let mirror = Value::from(mirror.to_string_lossy());
        let method = format!("filesystem_mirror {{ path = {mirror} }}");
        folder.write(
            "cli.tfrc",
            &format!("provider_installation {{\n{method}\n}}\n"),
        )?;
        folder.write("versions.tf", &install::required_providers())?;
        Ok(folder)
    }

    pub fn write(&self, name: &str, contents: &str) -> Result<()> {
        fs::write(self.path(name), contents).with_context(|| format!("cannot write {name}"))
    }

    /// Runs the CLI, and lets the user see the command and its output.
    pub fn show(&self, arguments: &[&str]) -> Result<()> {
        let line = self.announce(arguments)?;
        let status = self.command(arguments).status();
        let status = status.with_context(|| format!("cannot start {}", self.cli))?;
        ensure!(status.success(), "`{line}` failed");
        Ok(())
    }

    /// Runs the CLI, and lets the user see only the command.
    pub fn show_briefly(&self, arguments: &[&str]) -> Result<()> {
        self.announce(arguments)?;
        self.capture(arguments).map(drop)
    }

    /// Runs a command that must fail for this reason, and lets the user see only its errors.
    pub fn show_refusal(&self, arguments: &[&str], reason: &str) -> Result<()> {
        let line = self.announce(arguments)?;
        let output = self.command(arguments).output();
        let output = output.with_context(|| format!("cannot start {}", self.cli))?;
        io::stdout().write_all(&output.stderr)?;
        let is_refused = String::from_utf8_lossy(&output.stderr).contains(reason);
        ensure!(
            is_refused && !output.status.success(),
            "`{line}` was not refused over {reason}"
        );
        Ok(())
    }

    /// The `address` and `values` of each resource in state.
    pub fn resources(&self) -> Result<Vec<Value>> {
        let mut state: Value = serde_json::from_slice(&self.capture(&["show", "-json"])?)?;
        let resources = state["values"]["root_module"]["resources"].take();
        serde_json::from_value(resources).context("the state holds no resources")
    }

    pub fn delete_state(&self) -> Result<()> {
        fs::remove_file(self.path("terraform.tfstate")).context("cannot delete the state")
    }

    fn announce(&self, arguments: &[&str]) -> Result<String> {
        let line = format!("{} {}", self.cli, arguments.join(" "));
        writeln!(io::stdout(), "\n$ {line}")?;
        Ok(line)
    }

    fn capture(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.command(arguments).stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start {}", self.cli))?;
        let line = arguments.join(" ");
        ensure!(output.status.success(), "`{} {line}` failed", self.cli);
        Ok(output.stdout)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.cli);
        command
            .args(arguments)
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| !is_private(name)))
            .env("TF_CLI_CONFIG_FILE", self.path("cli.tfrc"))
            .env("TF_IN_AUTOMATION", "1")
            .env("CHECKPOINT_DISABLE", "1")
            .env("AWS_CONFIG_FILE", self.path("absent"))
            .env("AWS_SHARED_CREDENTIALS_FILE", self.path("absent"))
            .env("AWS_EC2_METADATA_DISABLED", "true");
        if !io::stdout().is_terminal() {
            command.env("TF_CLI_ARGS", "-no-color");
        }
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }
}

fn is_private(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy();
    PRIVATE_PREFIXES.iter().any(|start| name.starts_with(start))
}

fn is_on_path(program: &str) -> bool {
    let file = format!("{program}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(&file).is_file())
}
