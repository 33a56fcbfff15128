//! The checks that every cloud shares. Each panics if it does not hold.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};
use sparkfleet::sandbox::Reply;

use super::recording::Recording;
use super::subject::Editable;
use crate::harness::{Action, Cli, Plan, World};

pub const GENERATED: &str = "generated.tf";

/// A name for the report, and what to run in a world of its own.
pub type Check = (&'static str, fn(&Stage));

/// A world in which the recording answers.
pub struct Stage<'a> {
    world: World,
    pub recording: &'a Recording,
    pub address: String,
}

pub fn failures(recording: &Recording, cli: Cli) -> Vec<String> {
    let failure = |(name, check): Check| {
        let run = || check(&Stage::new(recording, cli));
        let panic = catch_unwind(AssertUnwindSafe(run)).err()?;
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Some(format!("{name}: {}", text.unwrap_or_default()))
    };
    let checks = recording.subject.checks(recording).into_iter();
    checks.filter_map(failure).collect()
}

impl<'a> Stage<'a> {
    fn new(recording: &'a Recording, cli: Cli) -> Self {
        let (world, subject) = (World::with_cli(cli), recording.subject);
        let block = subject.place(recording, world.sandbox.provider_block());
        world.write("provider.tf", block);
        let stage = Stage {
            world,
            recording,
            address: format!("{}.main", subject.resource_type()),
        };
        stage.serve(recording.clone());
        stage
    }

    /// Answers from these replies from now on.
    pub fn serve(&self, mut live: Recording) {
        self.sandbox.intercept(move |exchange, sandbox| {
            let subject = live.subject;
            let recorded = live.replies.to(&exchange.request);
            match recorded.filter(|_| !exchange.is_write) {
                Some(reply) => Reply::json(reply.status, reply.body.clone()),
                None => subject
                    .answer(&mut live, exchange)
                    .unwrap_or_else(|| sandbox(&exchange.request)),
            }
        });
    }

    pub fn import_block(&self, id: &str) -> String {
        let address = &self.address;
        format!("import {{\nprovider = sparkfleet\nto = {address}\nid = {id:?}\n}}\n")
    }

    pub fn hcl(&self) -> String {
        let hcl = self.recording.hcl.as_deref().unwrap();
        hcl.replacen('{', "{\nprovider = sparkfleet", 1)
    }

    pub fn plan_generated(&self) -> Plan<'_> {
        let flag = format!("-generate-config-out={GENERATED}");
        self.plan_with(&self.import_block(&self.recording.import_id), &[&flag])
    }

    /// Carries out an import, whose plan may only tidy state.
    pub fn adopt(&self, plan: &Plan) {
        let action = plan.action(&self.address);
        assert!(
            matches!(action, Action::NoOp | Action::Update),
            "the import plans {action:?}\n{}",
            plan.text()
        );
        let warnings = plan.warnings();
        let restart = warnings.iter().find(|it| it.summary.contains("restart"));
        assert!(restart.is_none(), "the import warns {restart:?}");
        // Neither CLI can apply the file of a plan that generated its config.
        let applied = self.apply(&self.read("main.tf"));
        let writes = applied.write_operations().join(", ");
        assert!(
            writes.is_empty(),
            "the import sends {writes}\n{}",
            plan.text()
        );
    }

    /// Edits the generated config of an object that has been adopted.
    pub fn edit(&self, subject: &dyn Editable) {
        subject.edit(self);
        let applied = self.try_apply("").succeeded();
        let [sent] = applied.writes()[..] else {
            panic!("the edit sends {:?}", applied.write_operations());
        };
        let faults = subject.faults(self.recording, sent).join("\n");
        assert!(faults.is_empty(), "the edit is wrong\n{faults}");
        self.plan("").assert_empty();
    }

    /// Sets an attribute over the generated config.
    pub fn set_attribute(&self, name: &str, value: Value) {
        let resource_type = self.recording.subject.resource_type();
        let config = json!({"resource": {resource_type: {"main": {name: value}}}});
        self.write("edit_override.tf.json", config.to_string());
    }
}

impl Deref for Stage<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

/// The checks of a recording's `hcl`, if it has one.
pub fn with_hcl(recording: &Recording, more: &[Check]) -> Vec<Check> {
    let import: Check = ("import under hcl", |stage| {
        let config = stage.import_block(&stage.recording.import_id) + &stage.hcl();
        stage.adopt(&stage.plan(&config));
    });
    match recording.hcl {
        Some(_) => [&[import], more].concat(),
        None => Vec::new(),
    }
}
