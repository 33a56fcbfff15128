//! The steps that a fleet or a cluster has still to go through.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::sandbox::{Context, Millis};

/// How long a step that is due waits for someone to see the one before it.
const PATIENCE: Millis = 5_000;

/// On AWS each state lasts long enough to be seen. Here operations can be
/// instant, so a step also waits until a reader has seen the previous one.
#[derive(Serialize, Deserialize)]
pub struct Timeline<Step> {
    steps: VecDeque<(Millis, Step)>,
    seen: bool,
}

impl<Step> Default for Timeline<Step> {
    fn default() -> Self {
        Self {
            steps: VecDeque::new(),
            seen: false,
        }
    }
}

impl<Step> Timeline<Step> {
    /// Queues an operation behind those under way, with its steps spread over one transition.
    pub fn queue(&mut self, steps: Vec<Step>, context: &Context) {
        let start = self
            .steps
            .back()
            .map_or(context.now, |(due, _)| context.now.max(*due));
        let pace = context.transition() / steps.len().max(1) as Millis;
        self.steps
            .extend((1..).map(|n| start + pace * n).zip(steps));
        self.seen = false;
    }

    pub fn next_due(&mut self, context: &Context) -> Option<Step> {
        let (due, _) = self.steps.front()?;
        let wait = if self.seen { 0 } else { PATIENCE };
        if context.now < due + wait {
            return None;
        }
        self.seen = false;
        self.steps.pop_front().map(|(_, step)| step)
    }

    pub fn mark_seen(&mut self) {
        self.seen = true;
    }
}
