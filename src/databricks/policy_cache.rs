//! What one run knows of cluster policies, which many clusters share.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::Value as Json;

use crate::engine::{Held, KeyedLock, Op, Result};

/// How hard a plan is on a cluster that breaks its policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    #[default]
    Error,
    Warn,
    Off,
}

impl Strictness {
    pub const NAMES: &[&str] = &["error", "warn", "off"];

    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("warn") => Self::Warn,
            Some("off") => Self::Off,
            _ => Self::Error,
        }
    }
}

/// What the workspace said when asked for a policy. Each text is a sentence.
#[derive(Clone, Debug)]
pub enum Answer {
    Found(Json),
    Gone(String),
    Refused(String),
    Outage(String),
}

/// A value for each workspace behind the host. One whose id nobody named may be any of them.
pub struct ByWorkspace<T>(Vec<(Option<String>, T)>);

impl<T> Default for ByWorkspace<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> ByWorkspace<T> {
    pub fn get(&self, workspace: &Option<String>) -> Option<T> {
        let fits = |id: &Option<String>| id.is_none() || workspace.is_none() || id == workspace;
        let latest = self.0.iter().rfind(|(id, _)| fits(id));
        latest.map(|(_, value)| value.clone())
    }

    pub fn set(&mut self, workspace: Option<String>, value: T) {
        self.0.retain(|(id, _)| *id != workspace);
        self.0.push((workspace, value));
    }
}

/// Both maps go by the policy's id.
#[derive(Default)]
pub struct PolicyCache {
    saved: KeyedLock<String, ByWorkspace<Answer>>,
    /// As `get` will give it after the apply, or `None` while that is unknown.
    planned: Mutex<BTreeMap<String, ByWorkspace<Option<Json>>>>,
}

impl PolicyCache {
    /// Hold it during the request, so that other readers wait for its answer.
    pub async fn saved(&self, op: &Op, id: &str) -> Result<Held<ByWorkspace<Answer>>> {
        self.saved.lock(op, id.to_owned(), "a cluster policy").await
    }

    pub fn plan(&self, workspace: Option<String>, id: &str, policy: Option<Json>) {
        let mut planned = self.planned.lock();
        let entry = planned.entry(id.to_owned()).or_default();
        entry.set(workspace, policy);
    }

    /// `None` if this run plans no change to the policy.
    pub fn planned(&self, workspace: &Option<String>, id: &str) -> Option<Option<Json>> {
        self.planned.lock().get(id)?.get(workspace)
    }

    /// Call after each write, whatever its outcome.
    pub async fn forget(&self, op: &Op, id: &str) {
        self.planned.lock().remove(id);
        if let Ok(mut saved) = self.saved(&op.with_grace(), id).await {
            *saved = ByWorkspace::default();
        }
    }
}
