//! A provider that was started with `-debug`, for CLI runs to attach to.

use std::process::Command;

use rustix::process::Signal;

use super::process::{Output, Process};

pub struct DebugProvider {
    process: Process,
    /// The value for `TF_REATTACH_PROVIDERS`.
    pub setting: String,
}

impl DebugProvider {
    #[track_caller]
    pub fn start(provider: &mut Command) -> Self {
        let mut process = Process::start_server(provider.arg("-debug"));
        let mut setting = String::new();
        process.wait_until(|output| {
            let printed = output.stdout.strip_suffix("'\n");
            let found = printed.and_then(|printed| printed.split_once("TF_REATTACH_PROVIDERS='"));
            found.map(|(_, value)| setting = value.to_owned()).is_some()
        });
        DebugProvider { process, setting }
    }

    #[track_caller]
    pub fn stop(self, signal: Signal) -> Output {
        self.process.signal(signal);
        self.process.finish()
    }
}
