//! One CLI command, with the requests that it caused.

use std::fmt;
use std::ops::Deref;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;
use sparkfleet::sandbox::{Exchange, Gate, Sandbox};

use super::process::{Output, Process};

/// It also works as the command's [`Output`], for `errors()` and `warnings()`.
#[derive(Clone, Debug)]
pub struct Step {
    output: Output,
    requests: Vec<Exchange>,
}

impl Step {
    pub fn requests(&self) -> &[Exchange] {
        &self.requests
    }

    /// The requests that ask for a change.
    pub fn writes(&self) -> Vec<&Exchange> {
        self.requests.iter().filter(|sent| sent.is_write).collect()
    }

    /// The operations of [`Self::writes`], such as `["clusters/resize"]`.
    pub fn write_operations(&self) -> Vec<&str> {
        let writes = self.writes().into_iter();
        writes.map(|sent| sent.operation.as_str()).collect()
    }

    /// The JSON body of each request with this operation.
    pub fn bodies(&self, operation: &str) -> Vec<Value> {
        let requests = self.requests.iter();
        let matching = requests.filter(|sent| sent.operation == operation);
        matching.map(|sent| sent.request.json.clone()).collect()
    }

    /// Asserts that exactly one request has this operation, and returns its JSON body.
    #[track_caller]
    pub fn body(&self, operation: &str) -> Value {
        let mut bodies = self.bodies(operation);
        assert_eq!(bodies.len(), 1, "requests for {operation}\n{self}");
        bodies.remove(0)
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.is_success(), "the command failed\n{self}");
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(!self.is_success(), "the command should fail\n{self}");
        self
    }
}

impl Deref for Step {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.output
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 40;

        writeln!(f, "{}{} requests", self.output, self.requests.len())?;
        let latest = &self.requests[self.requests.len().saturating_sub(SHOWN)..];
        latest.iter().try_for_each(|sent| writeln!(f, "  {sent}"))
    }
}

/// A step that has started.
pub struct Running<'a> {
    process: Process,
    sandbox: &'a Sandbox,
    earlier_requests: usize,
}

impl<'a> Running<'a> {
    pub(super) fn start(command: &mut Command, sandbox: &'a Sandbox) -> Self {
        Running {
            earlier_requests: sandbox.requests().len(),
            process: Process::start(command),
            sandbox,
        }
    }

    /// Gives the CLI and its providers a process group, so that Ctrl-C reaches only them.
    pub(super) fn start_in_own_group(command: &mut Command, sandbox: &'a Sandbox) -> Self {
        Self::start(command.process_group(0), sandbox)
    }

    #[track_caller]
    pub fn wait_until_it_says(&mut self, phrase: &str) {
        self.process
            .wait_until(|output| output.stdout.contains(phrase));
    }

    /// Presses Ctrl-C, and returns once the CLI has begun to stop.
    #[track_caller]
    pub fn interrupt(&mut self) {
        self.process.press_ctrl_c();
        let is_stopping = |output: &Output| {
            // While an apply is still planning, the CLI only notes the signal.
            let is_planning = output.events("apply_start").is_empty();
            let sign = if is_planning {
                "Interrupt received"
            } else {
                "Stopping operation"
            };
            output.stdout.contains(sign) || output.stderr.contains(sign)
        };
        self.process.wait_until(is_stopping);
    }

    /// Presses Ctrl-C while the gate holds a request, then lets that request go on.
    #[track_caller]
    pub fn interrupt_at(mut self, gate: Gate) -> Step {
        gate.wait_for_request();
        self.interrupt();
        gate.release();
        self.finish()
    }

    /// Ends the CLI, and only the CLI, as `kill -9` does.
    pub fn kill(mut self) -> Step {
        self.process.kill();
        self.finish()
    }

    #[track_caller]
    pub fn finish(self) -> Step {
        let output = self.process.finish();
        let requests = self.sandbox.requests().into_iter();
        Step {
            output,
            requests: requests.skip(self.earlier_requests).collect(),
        }
    }
}
