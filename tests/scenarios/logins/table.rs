//! Runs rows of variables, files and settings through us, a vendor's SDK and an official provider.
//!
//! Each is judged by what the sandbox saw: the steps of the login, and who made the last request.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use sparkfleet::sandbox::Exchange;

use super::within;
use crate::harness::{Step, World, repository, tool};

pub const FAILS: &str = "fails";

#[derive(Default)]
pub struct Row {
    name: &'static str,
    variables: Vec<(&'static str, String)>,
    /// Under HOME.
    files: Vec<(&'static str, String)>,
    programs: Vec<(&'static str, String)>,
    settings: BTreeMap<&'static str, Value>,
    outcome: &'static str,
    /// Words of our error.
    cause: &'static str,
    sdk: Option<&'static str>,
    official: Option<&'static str>,
}

pub fn row(name: &'static str, outcome: &'static str) -> Row {
    Row {
        name,
        outcome,
        ..Row::default()
    }
}

pub fn refused(name: &'static str, cause: &'static str) -> Row {
    Row {
        cause,
        ..row(name, FAILS)
    }
}

impl Row {
    pub fn env(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    pub fn file(mut self, path: &'static str, text: impl ToString) -> Self {
        self.files.push((path, text.to_string()));
        self
    }

    pub fn program(mut self, name: &'static str, script: impl ToString) -> Self {
        self.programs.push((name, script.to_string()));
        self
    }

    pub fn setting(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.settings.insert(name, value.into());
        self
    }

    /// What the Python SDK does instead. We follow the official provider.
    pub fn but_sdk(mut self, outcome: &'static str) -> Self {
        self.sdk = Some(outcome);
        self
    }

    /// What the official provider does instead, where we depart from it on purpose.
    pub fn but_official(mut self, outcome: &'static str) -> Self {
        self.official = Some(outcome);
        self
    }

    fn arguments(&self) -> String {
        let settings = self.settings.iter();
        settings
            .map(|(name, value)| format!("{name} = {value}\n"))
            .collect()
    }

    fn with<T>(&self, world: &World, run: impl FnOnce() -> T) -> T {
        self.variables
            .iter()
            .for_each(|(name, value)| world.set_env(name, value));
        let files = self
            .files
            .iter()
            .map(|(path, text)| world.write(world.home().join(path), text));
        let programs = self
            .programs
            .iter()
            .map(|(name, script)| world.stand_in(name, script));
        let made: Vec<_> = files.chain(programs).collect();
        let result = run();
        self.variables
            .iter()
            .for_each(|(name, _)| world.unset_env(name));
        made.iter().for_each(|path| world.remove(path));
        result
    }
}

pub struct Table<'a> {
    pub world: &'a World,
    /// The name of the cloud's block.
    pub cloud: &'static str,
    pub rows: Vec<Row>,
    /// A request as a step of the outcome, or `None` if it says nothing of the login.
    pub step: &'a dyn Fn(&Exchange) -> Option<String>,
}

impl Table<'_> {
    /// `config` makes one read.
    pub fn check_ours(&self, config: &str) {
        self.check("we", self.rows.iter(), |row| {
            self.world
                .set_provider(&within(self.cloud, &row.arguments()));
            let plan = self.world.step(config, &["plan"]);
            let errors = plan.errors();
            let is_explained = errors.iter().all(|error| error.mentions(row.cause));
            let (outcome, notes) = self.judge(&plan);
            let outcome = if is_explained {
                outcome
            } else {
                format!("{outcome} without {:?}", row.cause)
            };
            (row.outcome, outcome, notes)
        });
    }

    /// One Python process serves every row, as importing an SDK takes seconds.
    pub fn check_sdk(&self) {
        let mut command = self.world.command(tool("venv/bin/python"));
        command.arg(repository("tests/scenarios/logins/sdks.py"));
        command.args([self.cloud, &self.world.sandbox.url()]);
        let mut python = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut answers = BufReader::new(python.stdout.take().unwrap()).lines();
        let mut questions = python.stdin.take().unwrap();

        self.check("the SDK", self.rows.iter(), |row| {
            let command = self.world.command("");
            let variables = command.get_envs();
            let variables =
                variables.filter_map(|(name, value)| name.to_str().zip(value?.to_str()));
            let variables: BTreeMap<_, _> = variables.collect();
            let earlier = self.world.sandbox.requests().len();
            writeln!(questions, "{}", json!([variables, row.settings])).unwrap();
            let error = answers.next().unwrap().unwrap();
            let outcome = match error.as_str() {
                "" => self.outcome(&self.world.sandbox.requests()[earlier..]),
                _ => FAILS.into(),
            };
            (row.sdk.unwrap_or(row.outcome), outcome, error)
        });
        drop(questions);
        assert!(python.wait().unwrap().success());
    }

    /// It is slow to start. So `make sweep` gives it the rows in dispute, and `make test` the first
    /// of those. `SPARKFLEET_CASE` picks any rows by name.
    pub fn check_official(&self, settings: &str, config: &str) {
        let case = std::env::var("SPARKFLEET_CASE").ok();
        let rows = self.rows.iter().filter(|row| match &case {
            Some(text) => row.name.contains(text),
            None => row.sdk.or(row.official).is_some(),
        });
        let is_whole = case.is_some() || std::env::var_os("SPARKFLEET_SWEEP").is_some();
        let rows = rows.take(if is_whole { usize::MAX } else { 1 });
        self.check("the official provider", rows, |row| {
            let header = format!("provider {:?}", self.cloud);
            let provider = within(&header, &(row.arguments() + settings));
            let (outcome, notes) = self.judge(&self.world.step(&(provider + config), &["plan"]));
            (row.official.unwrap_or(row.outcome), outcome, notes)
        });
    }

    /// `run` gives what is expected, what happened, and what was printed.
    fn check<'r>(
        &self,
        who: &str,
        rows: impl Iterator<Item = &'r Row>,
        mut run: impl FnMut(&Row) -> (&'static str, String, String),
    ) {
        let mut faults = String::new();
        for row in rows {
            let (expected, outcome, notes) = row.with(self.world, || run(row));
            if outcome != expected {
                faults += &format!(
                    "\n{}: {who}: {outcome:?}, not {expected:?}. {notes}",
                    row.name
                );
            }
        }
        assert!(faults.is_empty(), "{faults}");
    }

    fn judge(&self, plan: &Step) -> (String, String) {
        match plan.is_success() {
            true => (self.outcome(plan.requests()), String::new()),
            false => (FAILS.into(), format!("{:?}", plan.errors().first())),
        }
    }

    /// A login that is made twice counts once.
    fn outcome(&self, requests: &[Exchange]) -> String {
        let mut steps = Vec::new();
        for step in requests.iter().filter_map(self.step) {
            if !steps.contains(&step) {
                steps.push(step);
            }
        }
        steps.join(", ")
    }
}
