//! Child processes whose output ends up in the failure message.

use std::fmt;
use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Far beyond any honest step. It turns a hang into a failure with output.
const PATIENCE: Duration = Duration::from_secs(300);

/// A running child. It is killed if the test ends first.
pub struct Process {
    command: String,
    child: Child,
    /// Whether a failure may be that it has not ended.
    should_end: bool,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        let description = describe(command);
        let child = command
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {description}: {error}"));
        Process {
            command: description,
            child,
            should_end: true,
            stdout,
            stderr,
        }
    }

    /// Starts a child that is meant to run until the test is over.
    pub fn start_server(command: &mut Command) -> Self {
        let mut process = Self::start(command);
        process.should_end = false;
        process
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for something that the child should bring about while it still runs.
    #[track_caller]
    pub fn wait_until(&mut self, mut happened: impl FnMut(&Output) -> bool) {
        self.poll(|process| {
            let ended = process.has_ended();
            let output = process.output();
            let happened = happened(&output);
            assert!(happened || !ended, "the command ended too early\n{output}");
            happened
        });
    }

    /// Does what a terminal does on Ctrl-C. The child must lead its own process group.
    pub fn press_ctrl_c(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Ends the child at once, as `kill -9` does.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
    }

    #[track_caller]
    pub fn finish(mut self) -> Output {
        self.poll(Self::has_ended);
        self.output()
    }

    #[track_caller]
    fn poll(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !done(self) {
            assert!(Instant::now() < deadline, "timed out\n{}", self.output());
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    fn output(&mut self) -> Output {
        let text = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        let status = self.child.try_wait().unwrap();
        Output {
            command: self.command.clone(),
            code: status.and_then(|status| status.code()),
            stdout: text(self.stdout.path()),
            stderr: text(self.stderr.path()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() && self.should_end && !self.has_ended() {
            eprintln!("still running: {}", self.output());
        }
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn describe(command: &Command) -> String {
    let mut words = vec![command.get_program().to_string_lossy()];
    words.extend(command.get_args().map(|word| word.to_string_lossy()));
    words.join(" ")
}

/// What a command printed, and how it ended.
#[derive(Clone, Debug)]
pub struct Output {
    command: String,
    /// `None` if a signal ended it, or it still runs.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs the command to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Process::start(command).finish()
    }

    pub fn is_success(&self) -> bool {
        self.code == Some(0)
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

    /// Asserts that either stream holds the phrase, wherever its lines were wrapped.
    #[track_caller]
    pub fn says(&self, phrase: &str) -> &Self {
        let printed = format!("{} {}", self.stdout, self.stderr);
        assert!(
            on_one_line(&printed).contains(&on_one_line(phrase)),
            "expected {phrase:?}\n{self}"
        );
        self
    }

    /// Standard output as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("not JSON: {error}\n{self}"),
        }
    }

    /// The lines of this type that a CLI printed under `-json`.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.stdout
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|event| event["type"] == kind)
            .collect()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "$ {} (exit code {:?})", self.command, self.code)?;
        for line in self.stdout.lines().chain(self.stderr.lines()) {
            let event: Value = serde_json::from_str(line).unwrap_or_default();
            writeln!(f, "{}", event["@message"].as_str().unwrap_or(line))?;
            for part in ["address", "detail"] {
                if let Some(text) = event["diagnostic"][part].as_str() {
                    writeln!(f, "    {text}")?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
