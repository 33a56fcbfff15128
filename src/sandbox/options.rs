//! How a sandbox behaves.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The loopback port; 0 takes any free one.
    pub port: u16,
    /// How long an object stays in a passing state, such as starting or resizing.
    pub transition: Duration,
    /// Added to every request.
    pub latency: Duration,
    pub flavour: Flavour,
    /// Whether the services' request quotas apply.
    pub quotas: bool,
    /// Where objects are kept across restarts.
    pub state_file: Option<PathBuf>,
    /// Prints each request to standard error, in place of keeping it in memory.
    pub print_requests: bool,
}

/// The cloud that the Databricks workspace runs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Flavour {
    #[default]
    Aws,
    Azure,
    Gcp,
}
