//! The `sandbox` command: serves the stand-in APIs until it is interrupted.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::sandbox::{Fault, Flavour, Options, Sandbox, When, emr};

#[derive(clap::Args)]
pub struct Arguments {
    /// Port on 127.0.0.1; 0 takes any free one
    #[arg(long, default_value_t = 4599)]
    port: u16,

    /// Keep the objects in this file across restarts
    #[arg(long, value_name = "FILE")]
    state_file: Option<PathBuf>,

    /// The cloud that the Databricks workspace runs on
    #[arg(long, value_enum, value_name = "CLOUD", default_value = "aws")]
    databricks_cloud: Flavour,

    /// How long starting, resizing and stopping take, such as 0s or 2m
    #[arg(long, value_name = "DURATION", default_value = "500ms", value_parser = humantime::parse_duration)]
    transition: Duration,

    /// Added to every request, such as 100ms
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = humantime::parse_duration)]
    latency: Duration,

    /// Enforce the services' request quotas
    #[arg(long)]
    quotas: bool,

    /// Answer every Nth request with the cloud's throttling error
    #[arg(long, value_name = "N")]
    throttle_every: Option<NonZeroUsize>,

    /// Answer every Nth request with a 503
    #[arg(long, value_name = "N")]
    fail_every: Option<NonZeroUsize>,

    /// Carry out every Nth write, then close the connection without a reply
    #[arg(long, value_name = "N")]
    lose_reply_every: Option<NonZeroUsize>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let sandbox = Sandbox::start(arguments.options())?;
    for (when, fault) in arguments.faults() {
        sandbox.inject(when, fault);
    }
    // Standard output holds only the block, so that it can be redirected into a .tf file.
    write!(std::io::stdout(), "{}", sandbox.provider_block())?;
    eprintln!(
        "\nThe sandbox is serving on {}. Put the provider block in your configuration.\n\
         EMR fleets can attach to cluster {}. Requests are shown below; Ctrl-C stops.\n",
        sandbox.url(),
        emr::CLUSTER_ID,
    );
    // Each write is saved before its reply, so a signal may simply end the process.
    loop {
        std::thread::park();
    }
}

impl Arguments {
    fn options(&self) -> Options {
        Options {
            port: self.port,
            transition: self.transition,
            latency: self.latency,
            flavour: self.databricks_cloud,
            quotas: self.quotas,
            state_file: self.state_file.clone(),
            print_requests: true,
        }
    }

    fn faults(&self) -> impl Iterator<Item = (When, Fault)> {
        let throttled = Fault::Throttled { retry_after: 1 };
        [
            (self.throttle_every, When::any(), throttled),
            (self.fail_every, When::any(), Fault::Unavailable),
            (self.lose_reply_every, When::write(), Fault::LostReply),
        ]
        .into_iter()
        .filter_map(|(stride, when, fault)| Some((when.every(stride?.get()), fault)))
    }
}
