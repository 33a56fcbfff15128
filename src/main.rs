use std::process::ExitCode;

use sparkfleet::provider::{PROVIDER, SOURCE};
use sparkfleet::{cli, plugin};

/// A plan's own work is mostly small allocations, and musl's allocator is slow at those.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Debuggers pass Go's one-dash spelling, which the argument parser cannot take.
    let debugging = std::env::args_os()
        .nth(1)
        .is_some_and(|flag| flag == "-debug" || flag == "--debug");
    if debugging {
        plugin::run_for_debugger(PROVIDER, SOURCE)
    } else if plugin::started_by_cli() {
        plugin::run(PROVIDER)
    } else {
        cli::run()
    }
}
