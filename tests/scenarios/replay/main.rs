//! `make replay`: replays the recordings under the folder that is its argument.

#[path = "../harness/mod.rs"]
pub mod harness;
#[path = "mod.rs"]
mod replay;

use std::process::ExitCode;

fn main() -> ExitCode {
    // The report holds each failure.
    std::panic::set_hook(Box::new(|_| {}));
    let folder = std::env::args_os().nth(1).unwrap_or_default();
    match replay::run(folder.as_ref()) {
        Ok(report) => {
            print!("{report}");
            ExitCode::from(u8::from(report.has_failures()))
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
