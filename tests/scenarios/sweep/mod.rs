//! Injects each fault at each request of each create, update, delete and action, through the real CLI.
//!
//! After at most one more apply, the cloud and the state must be what a run without the fault
//! leaves, and the plan empty. `make test` runs a seeded selection, and `make sweep` every case.

mod case;
mod journey;
mod kill;
mod rehearsal;
mod trouble;

use std::collections::BTreeMap;
use std::thread;

use crate::trials;
use case::Case;
use rehearsal::Rehearsal;
use trouble::Trouble;

const BUSY_AT_ONCE: usize = 6;
/// These cases sit out a request's time limit of a minute.
const IDLE_AT_ONCE: usize = 20;

#[test]
fn no_fault_at_any_request_leaves_an_orphan_a_duplicate_or_a_diff() {
    let rehearsals: Vec<_> = thread::scope(|scope| {
        let start = |journey| scope.spawn(move || Rehearsal::of(journey));
        let running: Vec<_> = journey::all().into_iter().map(start).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    let all: Vec<_> = rehearsals.iter().flat_map(Case::all).collect();
    let chosen = if trials::is_whole() {
        all.clone()
    } else {
        quick_selection(&all)
    };

    let (idle, busy): (Vec<_>, Vec<_>) = chosen.into_iter().partition(Case::takes_a_minute);
    let run = |case: &Case| (case.rehearsal.journey.to_string(), case.run());
    let outcomes = thread::scope(|scope| {
        let idle = scope.spawn(|| trials::run_all(&idle, IDLE_AT_ONCE, run));
        let mut outcomes = trials::run_all(&busy, BUSY_AT_ONCE, run);
        outcomes.extend(idle.join().unwrap());
        outcomes
    });
    summarise(&outcomes, all.len());
}

/// Two faults at a write of each journey, where most can go wrong, and each fault at some read.
fn quick_selection<'a>(all: &[Case<'a>]) -> Vec<Case<'a>> {
    let mut shuffled = all.to_vec();
    shuffled.retain(|case| !case.takes_a_minute());
    trials::rng("sweep").shuffle(&mut shuffled);
    let (writes, reads): (Vec<_>, Vec<_>) = shuffled.into_iter().partition(Case::is_at_write);

    let mut chosen = Vec::new();
    for journey in journey::all() {
        let own = || {
            writes
                .iter()
                .filter(|case| case.rehearsal.journey == journey)
        };
        chosen.extend(own().find(|case| case.trouble.ends_the_apply()));
        chosen.extend(own().find(|case| case.trouble.hides_the_outcome()));
    }
    for trouble in Trouble::ALL {
        chosen.extend(reads.iter().find(|case| case.trouble == trouble));
    }
    chosen.extend(writes.iter().filter(|case| case.is_essential()));
    chosen
}

fn summarise(outcomes: &[(String, usize)], possible: usize) {
    let mut journeys: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (journey, applies) in outcomes {
        journeys.entry(journey).or_default().push(*applies);
    }
    println!("{:52} {:>5} {:>21}", "", "cases", "needed a second apply");
    for (journey, applies) in journeys {
        let repeated = applies.iter().filter(|count| **count > 1).count();
        println!("{journey:52} {:>5} {repeated:>21}", applies.len());
    }
    println!(
        "{} of {possible} cases ran, and all passed.",
        outcomes.len()
    );
}
