//! What the fault sweep and the properties share: many seeded cases, and a view of the cloud.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SPARKFLEET_SWEEP=whole` | Runs every case, not the quick selection |
//! | `SPARKFLEET_SEED=7` | Selects and generates other cases |
//! | `SPARKFLEET_CASE=text` | Runs just the cases, out of all, whose name holds the text |

mod emr_clusters;
mod inventory;

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{env, thread};

use fastrand::Rng;

pub use inventory::{Kind, assert_same, stopped_clusters};

/// Whether to go beyond the quick selection.
pub fn is_whole() -> bool {
    env::var("SPARKFLEET_SWEEP").is_ok_and(|extent| extent == "whole") || is_narrowed()
}

pub fn is_narrowed() -> bool {
    env::var("SPARKFLEET_CASE").is_ok()
}

/// The same numbers for the same purpose, whatever else runs.
pub fn rng(purpose: impl Hash) -> Rng {
    let seed = env::var("SPARKFLEET_SEED").unwrap_or_default();
    let mut hasher = DefaultHasher::new();
    (seed, purpose).hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// Runs the cases side by side, since most of their time is waiting. A failure stops no other
/// case, so that one run names them all.
pub fn run_all<C: Display + Sync, T: Send>(
    cases: &[C],
    at_once: usize,
    run: impl Fn(&C) -> T + Sync,
) -> Vec<T> {
    let wanted = env::var("SPARKFLEET_CASE").unwrap_or_default();
    let is_wanted = |case: &&C| case.to_string().contains(&wanted);
    let queue = Mutex::new(cases.iter().filter(is_wanted));
    let next = || queue.lock().unwrap().next();
    let (results, failed) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for _ in 0..at_once {
            scope.spawn(|| {
                while let Some(case) = next() {
                    match catch_unwind(AssertUnwindSafe(|| run(case))) {
                        Ok(result) => results.lock().unwrap().push(result),
                        Err(_) => {
                            eprintln!("^ in the case \"{case}\"\n");
                            failed.lock().unwrap().push(case.to_string());
                        }
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "rerun with SPARKFLEET_CASE: {failed:#?}");
    results.into_inner().unwrap()
}
