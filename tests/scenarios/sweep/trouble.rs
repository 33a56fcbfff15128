//! What can go wrong at one request.

use std::thread;
use std::time::Duration;

use sparkfleet::sandbox::{Exchange, Fault, Moment, When, databricks};

use crate::harness::{Step, World};

/// How long the cloud goes on with a write that Ctrl-C met.
pub const LONG_OPERATION: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Throttled,
    Unavailable,
    UnavailableAfterWork,
    LostReply,
    TruncatedReply,
    NotJson,
    /// The token is refused once.
    ExpiredToken,
    /// The token is refused from here to the end of the apply.
    ExpiredForGood,
    /// The same, from just after a lost reply, so that nothing can be looked up.
    LostReplyThenExpired,
    /// The work is done, and the reply comes after the provider has given up on it.
    Stall,
    /// The work itself is done only after the apply has ended.
    LateWork,
    CtrlC,
    /// Ctrl-C during a stall, whose work is done once the apply has ended.
    CtrlCThenLateWork,
    /// `kill -9`, once the cloud has done the work and before its reply.
    Kill,
    /// The same, and the request never arrives.
    KillBeforeWork,
}

impl Trouble {
    pub const ALL: [Self; 15] = [
        Self::Throttled,
        Self::Unavailable,
        Self::UnavailableAfterWork,
        Self::LostReply,
        Self::TruncatedReply,
        Self::NotJson,
        Self::ExpiredToken,
        Self::ExpiredForGood,
        Self::LostReplyThenExpired,
        Self::Stall,
        Self::LateWork,
        Self::CtrlC,
        Self::CtrlCThenLateWork,
        Self::Kill,
        Self::KillBeforeWork,
    ];

    /// Any other must be ridden out, with no second apply.
    pub fn ends_the_apply(self) -> bool {
        matches!(
            self,
            Self::ExpiredForGood
                | Self::LostReplyThenExpired
                | Self::Kill
                | Self::KillBeforeWork
                | Self::CtrlC
                | Self::CtrlCThenLateWork
        )
    }

    /// Whether the work is done without the provider being told.
    pub fn hides_the_outcome(self) -> bool {
        matches!(
            self,
            Self::UnavailableAfterWork
                | Self::LostReply
                | Self::TruncatedReply
                | Self::NotJson
                | Self::Stall
        )
    }

    /// Whether, at a read, it would only repeat another.
    pub fn needs_a_write(self) -> bool {
        matches!(
            self,
            Self::UnavailableAfterWork
                | Self::LostReplyThenExpired
                | Self::KillBeforeWork
                | Self::LateWork
                | Self::CtrlCThenLateWork
        )
    }

    pub fn is_stall(self) -> bool {
        matches!(self, Self::Stall | Self::LateWork | Self::CtrlCThenLateWork)
    }

    /// Applies `config`, with this trouble at the last of these rehearsed requests.
    pub fn strike(self, world: &World, config: &str, so_far: &[Exchange]) -> Step {
        // Counted by operation, because reads that go side by side arrive in either order.
        let operation = &so_far.last().unwrap().operation;
        let nth = so_far
            .iter()
            .filter(|it| it.operation == *operation)
            .count();
        let request = When::operation(operation).nth(nth);
        let once = |fault| vec![(request.clone(), fault)];
        let then_expired = |fault| {
            let the_rest = When::any().nth(so_far.len() + 1).always();
            vec![(request.clone(), fault), (the_rest, Fault::ExpiredToken)]
        };
        let faults = match self {
            Self::Throttled => once(Fault::Throttled { retry_after: 0 }),
            Self::Unavailable => once(Fault::Unavailable),
            Self::UnavailableAfterWork => once(Fault::UnavailableAfterWork),
            Self::LostReply => once(Fault::LostReply),
            Self::TruncatedReply => once(Fault::TruncatedReply),
            Self::NotJson => once(Fault::NotJson),
            Self::ExpiredToken => once(Fault::ExpiredToken),
            Self::ExpiredForGood => then_expired(Fault::ExpiredToken),
            Self::LostReplyThenExpired => then_expired(Fault::LostReply),
            Self::Stall | Self::LateWork | Self::CtrlCThenLateWork => {
                return self.stall(world, config, request);
            }
            Self::Kill => return kill(request, Moment::AfterWork, world, config),
            Self::KillBeforeWork => return kill(request, Moment::BeforeWork, world, config),
            Self::CtrlC => return interrupt(world, config, request),
        };
        for (when, fault) in faults {
            world.sandbox.inject(when, fault);
        }
        world.try_apply(config)
    }

    fn stall(self, world: &World, config: &str, request: When) -> Step {
        // Only Databricks has a setting for how long a request may take.
        let token = format!("\"{}\"", databricks::TOKEN);
        let impatient = format!("{token}\nhttp_timeout_seconds = 3");
        world.write(
            "provider.tf",
            world.read("provider.tf").replace(&token, &impatient),
        );

        let moment = if self == Self::Stall {
            Moment::AfterWork
        } else {
            Moment::BeforeWork
        };
        let gate = world.sandbox.hold(request, moment);
        let mut apply = world.start_apply(config);
        gate.wait_for_request();
        if self == Self::CtrlCThenLateWork {
            apply.interrupt();
        }
        let apply = apply.finish();
        gate.release();
        while world
            .sandbox
            .requests()
            .iter()
            .any(|sent| sent.status.is_none())
        {
            thread::sleep(Duration::from_millis(5));
        }
        apply
    }
}

/// Kills the CLI while the cloud holds this request.
pub fn kill(request: When, moment: Moment, world: &World, config: &str) -> Step {
    let gate = world.sandbox.hold(request, moment);
    let apply = world.start_apply(config);
    gate.wait_for_request();
    let apply = apply.kill();
    assert_eq!(apply.code, None);
    // With a reply, the provider could send more before it notices that the CLI has gone.
    std::mem::forget(gate);
    apply
}

fn interrupt(world: &World, config: &str, request: When) -> Step {
    let gate = world.sandbox.hold(request, Moment::BeforeWork);
    let mut apply = world.start_apply(config);
    gate.wait_for_request();
    world
        .sandbox
        .configure(|options| options.transition = LONG_OPERATION);
    apply.interrupt();
    gate.release();
    apply.finish()
}
