//! One trouble at one request of one journey.

use std::time::Duration;
use std::{fmt, thread};

use sparkfleet::sandbox::Exchange;

use super::rehearsal::{Rehearsal, restarts};
use super::trouble::{LONG_OPERATION, Trouble};
use crate::harness::{Step, World};
use crate::trials::Kind;

/// Enough for a refresh, and for the first look and the first write of what follows it.
const REQUESTS_WHILE_BUSY: usize = 5;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub rehearsal: &'a Rehearsal,
    pub trouble: Trouble,
    /// Counted from 1.
    nth: usize,
}

impl<'a> Case<'a> {
    pub fn all(rehearsal: &'a Rehearsal) -> Vec<Self> {
        let at = |nth| {
            Trouble::ALL.map(|trouble| Self {
                rehearsal,
                trouble,
                nth,
            })
        };
        let cases = (1..=rehearsal.requests.len()).flat_map(at);
        cases.filter(Self::is_worth_running).collect()
    }

    fn is_worth_running(&self) -> bool {
        // Past the create, this journey is the usual one.
        if self.rehearsal.journey.ignores_tokens {
            // A create that lands after its repeat is the one duplicate that nothing but the token
            // can prevent. docs/guides/failures.md says so.
            return self.request().operation == "clusters/create"
                && self.trouble != Trouble::LateWork;
        }
        // The same holds for EMR, which takes no token, and for a cluster whose stop ends its token.
        let operation = self.request().operation.as_str();
        if operation == "RunJobFlow"
            || (operation == "clusters/create" && self.rehearsal.journey.creates_stopped())
        {
            return self.trouble != Trouble::LateWork;
        }
        self.is_at_write() || !self.trouble.needs_a_write()
    }

    pub fn is_at_write(&self) -> bool {
        self.request().is_write
    }

    /// These always run, since they guard the narrowest paths to a create's outcome.
    pub fn is_essential(&self) -> bool {
        matches!(
            (self.trouble, self.request().operation.as_str()),
            (Trouble::LostReplyThenExpired, "clusters.create")
                | (Trouble::CtrlCThenLateWork, "instance-pools/create")
        )
    }

    pub fn takes_a_minute(&self) -> bool {
        self.trouble.is_stall()
            && matches!(
                self.rehearsal.journey.kind,
                Kind::Fleet | Kind::EmrCluster | Kind::Dataproc
            )
    }

    fn request(&self) -> &Exchange {
        &self.rehearsal.requests[self.nth - 1]
    }

    /// Returns how many applies it took.
    pub fn run(&self) -> usize {
        let world = self.rehearsal.stage();
        let config = self.rehearsal.journey.after();
        let so_far = &self.rehearsal.requests[..self.nth];
        let mut applies = vec![self.trouble.strike(&world, &config, so_far)];
        self.assert_struck(&applies[0]);
        world.sandbox.clear_faults();
        if self.trouble.ends_the_apply() {
            applies.push(apply_while_the_cloud_is_busy(&world, &config));
        }

        let story: String = applies.iter().map(Step::to_string).collect();
        assert!(applies.last().unwrap().is_success(), "{story}");
        self.rehearsal.assert_same_end(&world, &story);
        // An edit that lands after its repeat restarts the cluster again, whatever the provider does.
        if self.trouble != Trouble::LateWork {
            // Each invocation asks for a restart of its own.
            let asked_again =
                self.rehearsal.journey.invokes == Some("restart") && applies.len() > 1;
            assert!(
                restarts(&world) <= self.rehearsal.restarts + u32::from(asked_again),
                "restarted twice\n{story}"
            );
        }
        applies.iter().filter(|apply| !apply.is_success()).count() + 1
    }

    fn assert_struck(&self, apply: &Step) {
        let struck = apply.requests().iter().find(|sent| sent.injected);
        let operation = struck.map(|sent| &sent.operation);
        assert_eq!(operation, Some(&self.request().operation), "{apply}");
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            rehearsal,
            trouble,
            nth,
        } = self;
        let operation = &self.request().operation;
        write!(
            f,
            "{}: {trouble:?} at request {nth}, {operation}",
            rehearsal.journey
        )
    }
}

/// Applies, and lets the cloud finish its earlier work only once that apply has met it.
pub fn apply_while_the_cloud_is_busy(world: &World, config: &str) -> Step {
    let sandbox = &world.sandbox;
    sandbox.configure(|options| options.transition = Duration::ZERO);
    let enough = sandbox.requests().len() + REQUESTS_WHILE_BUSY;
    thread::scope(|scope| {
        let apply = scope.spawn(|| world.try_apply(config));
        while !apply.is_finished() && sandbox.requests().len() < enough {
            thread::sleep(Duration::from_millis(10));
        }
        // EMR queues a resize behind a reconfiguration.
        sandbox.advance(2 * LONG_OPERATION);
        apply.join().unwrap()
    })
}
