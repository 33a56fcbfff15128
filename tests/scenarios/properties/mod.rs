//! Properties of every resource, on configs that are generated from its schema.
//!
//! Each has a case for every field that a config can set, and fails if no valid config sets it.
//! [`crate::trials`] tells how to run them all, rerun one, or use another seed.

mod adoption;
mod blanks;
mod codec;
mod corners;
mod disruption;
mod driver;
mod generator;
mod hints;
mod history;
mod import;
mod locked_in;
mod newer_cloud;
mod policies;
mod real_cli;
mod replies;
mod rules;
mod shared_reads;
mod unknowns;

use std::{env, fmt, thread};

use sparkfleet::model::{Block, Cost, Field, Value};

use crate::harness::{Output, Scratch};
use crate::trials::{self, Kind};

/// Starts a line that an isolated test passes on.
const TALLY: &str = "tally: ";
const AT_ONCE: usize = 12;
/// The quick selection deals a resource's fields out among this many properties.
const PROPERTIES: usize = 3;
const MOST_QUICK_CASES: usize = 24;
const WHOLE_ROUNDS_OF_A_CHEAP_FIELD: usize = 5;

/// A config in which one field is sure to be set.
#[derive(Clone, Hash)]
struct Case {
    kind: Kind,
    /// As `a.b.c`.
    field: String,
    round: usize,
}

impl Case {
    fn schema_field(&self) -> &'static Field {
        let mut names = self.field.split('.');
        let first = self.kind.schema().field(names.next().unwrap()).unwrap();
        names.fold(first, |outer, name| {
            outer.nested().unwrap().block.field(name).unwrap()
        })
    }

    /// Sets the field in the first element of each block around it.
    fn rewrite(&self, config: &mut Value, value: Value) {
        let (blocks, name) = self.field.rsplit_once('.').unwrap_or(("", &self.field));
        let blocks = blocks.split_terminator('.');
        let object = blocks.fold(config, |outer, block| {
            &mut outer.get_mut(block).unwrap().items_mut()[0]
        });
        object.set(name, value);
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{} #{}", self.kind, self.field, self.round)
    }
}

/// Runs `property` with each settable field of the resource in turn. The quick selection draws
/// from the property's `share` of them, and from those that are cheap to change.
fn for_each_field<T: Send>(
    kind: Kind,
    share: usize,
    property: impl Fn(&Case) -> T + Sync,
) -> Vec<T> {
    let mut fields = generator::settable_fields(kind);
    assert!(fields.len() > 15, "{fields:?}");
    trials::rng(kind).shuffle(&mut fields);
    let mut cases = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let rounds = match (trials::is_whole(), is_cheap(kind.schema(), field)) {
            (true, true) => WHOLE_ROUNDS_OF_A_CHEAP_FIELD,
            (false, false) if index % PROPERTIES != share => 0,
            _ => 1,
        };
        cases.extend((1..=rounds).map(|round| Case {
            kind,
            field: field.clone(),
            round,
        }));
    }
    if !trials::is_whole() {
        trials::rng((kind, share)).shuffle(&mut cases);
        cases.truncate(MOST_QUICK_CASES);
    }
    trials::run_all(&cases, AT_ONCE, property)
}

/// Runs `property` once with each settable field that `is_chosen` picks.
fn for_each_chosen_field<T: Send>(
    kind: Kind,
    is_chosen: impl Fn(&Case) -> bool,
    property: impl Fn(&Case) -> T + Sync,
) -> Vec<T> {
    let case = |field| Case {
        kind,
        field,
        round: 1,
    };
    let cases = generator::settable_fields(kind).into_iter().map(case);
    trials::run_all(
        &cases.filter(is_chosen).collect::<Vec<_>>(),
        AT_ONCE,
        property,
    )
}

/// Whether the field is marked as changing in place. Such a change has a route of its own.
fn is_cheap(block: &Block, dotted: &str) -> bool {
    let (name, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
    let field = block.field(name).unwrap();
    field.rule.cost == Some(Cost::InPlace)
        || field
            .nested()
            .is_some_and(|nested| is_cheap(&nested.block, rest))
}

/// Runs the calling test again in a child process with a scratch environment, and `test` only
/// there. The provider's code reads variables and HOME, which must not be the developer's.
fn isolated(test: impl FnOnce()) {
    const MARK: &str = "SPARKFLEET_ISOLATED";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let scratch = Scratch::new();
    let mut command = scratch.command(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    command
        .envs(env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SPARKFLEET_")));
    let output = Output::of(command.env(MARK, "1")).succeeded();
    output.says("1 passed");
    let tallies = output
        .stdout
        .lines()
        .filter_map(|line| line.split_once(TALLY));
    tallies.for_each(|(_, tally)| println!("{tally}"));
}

/// One isolated test for each resource.
macro_rules! test_each_resource {
    ($property:ident) => {
        mod $property {
            use $crate::properties::isolated;
            use $crate::trials::Kind;

            #[test]
            fn pool() {
                isolated(|| super::$property(Kind::Pool));
            }

            #[test]
            fn cluster() {
                isolated(|| super::$property(Kind::Cluster));
            }

            #[test]
            fn policy() {
                isolated(|| super::$property(Kind::Policy));
            }

            #[test]
            fn fleet() {
                isolated(|| super::$property(Kind::Fleet));
            }

            #[test]
            fn emr_cluster() {
                isolated(|| super::$property(Kind::EmrCluster));
            }

            #[test]
            fn dataproc() {
                isolated(|| super::$property(Kind::Dataproc));
            }
        }
    };
}
use test_each_resource;
