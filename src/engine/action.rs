//! Work that a config asks for by `-invoke` or from an `action_trigger`. It has no state.

use std::time::Duration;

use async_trait::async_trait;

use super::op::guarded;
use super::{Call, Result, Safeguards, WriteOp, planner};
use crate::model::{Block, Diagnostics, Node, Typed, Value, from_value};

#[derive(Clone, Copy, Debug)]
pub struct ActionInfo {
    /// The type's name in config.
    pub name: &'static str,
    /// Its documentation, since several actions may share one `Config`.
    pub description: &'static str,
    pub timeout: Duration,
}

#[async_trait]
pub trait Action: Send + Sync + 'static {
    /// The `config` block.
    type Config: Typed;

    fn info(&self) -> ActionInfo;

    /// Follows "Could not", as in `start cluster "etl"`.
    fn task(&self, config: &Self::Config) -> String;

    /// Does the work and waits for its end. Each wait reports its progress to the user.
    async fn invoke(&self, op: &WriteOp, config: &Self::Config) -> Result<()>;
}

/// An [`Action`] in terms of value trees. Failures are reported to the [`Call`].
#[async_trait]
pub trait DynAction: Send + Sync {
    fn info(&self) -> ActionInfo;
    fn schema(&self) -> &'static Block;
    fn check(&self, config: &Value) -> Diagnostics;
    async fn invoke(&self, call: &Call, config: &Value);
}

pub(super) struct ActionDriver<A> {
    pub action: A,
    pub safeguards: Safeguards,
}

#[async_trait]
impl<A: Action> DynAction for ActionDriver<A> {
    fn info(&self) -> ActionInfo {
        self.action.info()
    }

    fn schema(&self) -> &'static Block {
        Block::of::<A::Config>()
    }

    fn check(&self, config: &Value) -> Diagnostics {
        let mut diagnostics = planner::validate(self.schema(), config, |_, _| {});
        // The CLI lets a required argument be null.
        for field in self.schema().fields.iter().filter(|field| field.required) {
            let node = Node::root(self.schema(), config).at(&field.name);
            if node.value.is_null() {
                diagnostics.error_at(&node, "It is null, and the action needs it. Set it.");
            }
        }
        diagnostics
    }

    async fn invoke(&self, call: &Call, config: &Value) {
        // A value may have been unknown until now.
        let diagnostics = self.check(config);
        if diagnostics.has_errors() {
            return call.report(diagnostics);
        }
        let ActionInfo { name, timeout, .. } = self.info();
        let desired = planner::Model::plain(self.schema()).desired(config);
        let (task, outcome) = match from_value::<A::Config>(&desired) {
            Ok(config) => {
                let op = WriteOp::new(self.safeguards.restrict(call).op(timeout), None);
                let outcome = guarded(self.action.invoke(&op, &config)).await;
                (self.action.task(&config), outcome)
            }
            Err(mismatch) => (format!("invoke {name}"), Err(mismatch.into())),
        };
        if let Err(error) = outcome {
            call.report(error.diagnostic(format!("Could not {task}")));
        }
    }
}
