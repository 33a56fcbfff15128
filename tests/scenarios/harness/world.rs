//! A real CLI, our binary and a sandbox, in a scratch folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::ops::Deref;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use sparkfleet::provider::SOURCE;
use sparkfleet::sandbox::{Options, Sandbox};

use super::attached::DebugProvider;
use super::installation::{Installation, Plugin};
use super::plan::Plan;
use super::scratch::Scratch;
use super::state::State;
use super::step::{Running, Step};
use super::tools::{Cli, Official, PROVIDER_BINARY};

const STATE_FILE: &str = "terraform.tfstate";

/// Each `config` becomes `main.tf`, beside `versions.tf` and `provider.tf`.
///
/// A world also works as its [`Scratch`], for files, variables and Python.
pub struct World {
    /// Started by the first run that attaches.
    provider: OnceLock<DebugProvider>,
    pub sandbox: Sandbox,
    scratch: Scratch,
    installation: Installation,
    first_environment: BTreeMap<String, OsString>,
    cli: Cli,
    plans: AtomicUsize,
}

#[derive(Default)]
pub struct WorldBuilder {
    cli: Cli,
    options: Options,
    official: Vec<Official>,
    installation: Installation,
}

impl WorldBuilder {
    pub fn cli(self, cli: Cli) -> Self {
        Self { cli, ..self }
    }

    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Declares an official provider too. The test writes its `provider` block.
    pub fn official(mut self, official: Official) -> Self {
        self.official.push(official);
        self
    }

    /// Installs from a mirror, with a lock file. The test calls [`World::init`].
    ///
    /// Each run then checksums each provider, which takes seconds for an official one.
    pub fn mirror(mut self) -> Self {
        self.installation = Installation::Mirror;
        self
    }

    pub fn build(self) -> World {
        let scratch = Scratch::new();
        let mut plugins = vec![Plugin::ours()];
        for official in self.official {
            plugins.push(Plugin::official(official, self.cli));
        }
        self.installation.set_up(&scratch, &plugins);

        let sandbox = Sandbox::start(self.options).unwrap();
        scratch.write("provider.tf", sandbox.provider_block());
        World {
            provider: OnceLock::new(),
            sandbox,
            first_environment: scratch.environment(),
            scratch,
            installation: self.installation,
            cli: self.cli,
            plans: AtomicUsize::new(0),
        }
    }
}

impl World {
    /// The newest Terraform, and a sandbox in which nothing takes time.
    pub fn new() -> Self {
        Self::builder().build()
    }

    pub fn with_cli(cli: Cli) -> Self {
        Self::builder().cli(cli).build()
    }

    pub fn with_options(options: Options) -> Self {
        Self::builder().options(options).build()
    }

    pub fn builder() -> WorldBuilder {
        WorldBuilder::default()
    }

    /// Replaces what is inside `provider "sparkfleet" { }`.
    pub fn set_provider(&self, body: &str) {
        let block = format!("provider \"sparkfleet\" {{\n{body}\n}}\n");
        self.write("provider.tf", block);
    }

    /// Needed only with a mirror, or for modules.
    #[track_caller]
    pub fn init(&self) -> Step {
        self.run(&["init"]).succeeded()
    }

    /// Checks nothing: look at `errors()` and `warnings()`.
    pub fn validate(&self, config: &str) -> Step {
        self.step(config, &["validate"])
    }

    #[track_caller]
    pub fn plan(&self, config: &str) -> Plan<'_> {
        self.plan_with(config, &[])
    }

    /// Plans with flags such as `-replace=ADDRESS` or `-generate-config-out=FILE`.
    #[track_caller]
    pub fn plan_with(&self, config: &str, flags: &[&str]) -> Plan<'_> {
        Plan::new(self, config, flags)
    }

    /// A plan that must fail.
    #[track_caller]
    pub fn plan_error(&self, config: &str) -> Step {
        self.step(config, &["plan"]).failed()
    }

    /// Applies, and checks that the next plan is empty.
    #[track_caller]
    pub fn apply(&self, config: &str) -> Step {
        self.settled(config, self.try_apply(config))
    }

    /// An apply that must fail.
    #[track_caller]
    pub fn apply_error(&self, config: &str) -> Step {
        self.try_apply(config).failed()
    }

    /// Applies, and checks nothing.
    pub fn try_apply(&self, config: &str) -> Step {
        self.step(config, &["apply", "-auto-approve"])
    }

    /// Starts an apply that the test can interrupt. The CLI starts the provider.
    pub fn start_apply(&self, config: &str) -> Running<'_> {
        self.write("main.tf", config);
        let mut command = self.cli(&["apply", "-json", "-auto-approve"]);
        Running::start_in_own_group(&mut command, &self.sandbox)
    }

    /// Destroys what the last config made, and checks that state is then empty.
    #[track_caller]
    pub fn destroy(&self) -> Step {
        let step = self.try_destroy().succeeded();
        assert_eq!(self.state().addresses(), [""; 0], "left in state\n{step}");
        step
    }

    pub fn try_destroy(&self) -> Step {
        self.run(&["destroy", "-json", "-auto-approve"])
    }

    /// The `import` command, which must succeed.
    #[track_caller]
    pub fn import(&self, config: &str, address: &str, id: &str) -> Step {
        self.try_import(config, address, id).succeeded()
    }

    /// The `import` command has no JSON output, so check its errors with `says`.
    pub fn try_import(&self, config: &str, address: &str, id: &str) -> Step {
        self.write("main.tf", config);
        self.run(&["import", address, id])
    }

    /// Runs `list` blocks. The results are `found()`.
    #[track_caller]
    pub fn query(&self, lists: &str, flags: &[&str]) -> Step {
        self.write("main.tfquery.hcl", lists);
        self.run(&[&["query", "-json"], flags].concat()).succeeded()
    }

    pub fn state(&self) -> State {
        // A CLI that has nothing to record leaves no file, or an empty one.
        let text = fs::read_to_string(self.path(STATE_FILE)).unwrap_or_default();
        let json = match text.as_str() {
            "" => Value::Null,
            text => serde_json::from_str(text).unwrap(),
        };
        State { json }
    }

    /// Writes a state file with these entries as its `resources`.
    pub fn seed_state(&self, resources: Value) {
        let state = json!({
            "version": 4,
            "terraform_version": "1.11.0",
            "serial": 1,
            "lineage": "00000000-0000-0000-0000-000000000000",
            "resources": resources,
        });
        self.write(STATE_FILE, state.to_string());
    }

    /// Hands all that a provider such as `databricks/databricks` has in state over to ours.
    #[track_caller]
    pub fn replace_provider(&self, official: &str) {
        let official = format!("{}/{official}", self.cli.default_registry());
        self.run(&[
            "state",
            "replace-provider",
            "-auto-approve",
            &official,
            SOURCE,
        ])
        .succeeded();
    }

    /// Drops the state, so that the cloud's objects can be imported.
    pub fn forget_state(&self) {
        self.remove(STATE_FILE);
    }

    /// Runs any CLI command on the files as they are. It checks only that a command which should
    /// just read, such as `plan` or `import`, sends no write.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Step {
        let mut command = self.cli(arguments);
        if self.may_attach() {
            let start = || DebugProvider::start(&mut self.command(PROVIDER_BINARY));
            let provider = self.provider.get_or_init(start);
            command.env("TF_REATTACH_PROVIDERS", &provider.setting);
        }
        let step = Running::start(&mut command, &self.sandbox).finish();
        assert!(
            may_write(arguments) || step.writes().is_empty(),
            "a command that only reads sent a write\n{step}"
        );
        step
    }

    /// Runs a command with `-json` on this config, and checks nothing.
    #[track_caller]
    pub fn step(&self, config: &str, arguments: &[&str]) -> Step {
        self.write("main.tf", config);
        let (command, flags) = arguments.split_at(1);
        self.run(&[command, &["-json"], flags].concat())
    }

    /// Checks that an apply succeeded and left nothing to do.
    #[track_caller]
    pub(super) fn settled(&self, config: &str, apply: Step) -> Step {
        let apply = apply.succeeded();
        let next = self.plan(config);
        assert!(
            next.is_empty(),
            "the plan after this apply is not empty\n{apply}\n{}",
            next.text()
        );
        apply
    }

    pub(super) fn next_plan_file(&self) -> String {
        format!("{}.tfplan", self.plans.fetch_add(1, Ordering::Relaxed))
    }

    /// Whether the test leaves alone all that belongs to a process: its installation, variables,
    /// logins and aliases, and the passwords that it has learnt to mask.
    fn may_attach(&self) -> bool {
        // Only a provider that the CLI starts is in the folder, where a killed run left its records.
        if self.path(".terraform/sparkfleet-creates").exists() {
            return false;
        }
        let text = |name| fs::read_to_string(self.path(name)).unwrap_or_default();
        let config = text("main.tf");
        let usual = self.sandbox.provider_block() + "rate_limit =";
        let is_usual = |line: &str| match line.split_once('=') {
            Some((name, _)) => usual.contains(&format!("{} ", name.trim())),
            None => true,
        };
        self.installation == Installation::Overrides
            && self.environment() == self.first_environment
            && !self.has_login_files()
            && text("provider.tf").lines().all(is_usual)
            && !config.contains("provider \"sparkfleet\"")
            && !config.contains("password")
    }

    fn cli(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.cli.path());
        command.args(arguments).env("TF_INPUT", "0");
        command.env("TF_CLI_ARGS", "-no-color");
        // A run this short costs less CPU time on one thread, and with no garbage collection.
        command.env("GOMAXPROCS", "1");
        command.env("GOGC", "off").env("GOMEMLIMIT", "512MiB");
        command
    }
}

fn may_write(arguments: &[&str]) -> bool {
    let command = arguments.iter().find(|word| !word.starts_with('-'));
    matches!(command, Some(&("apply" | "destroy" | "test")))
        && !arguments.contains(&"-refresh-only")
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for World {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Step {
    /// The results of a query, each with its `address`, `display_name` and `identity`.
    pub fn found(&self) -> Vec<Value> {
        let events = self.events("list_resource_found").into_iter();
        events
            .map(|mut event| event["list_resource_found"].take())
            .collect()
    }
}
