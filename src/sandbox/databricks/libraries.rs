//! Cluster libraries.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::ensure;
use super::json::{entries, items, listing, text};
use super::{Answer, ApiError, Databricks};
use crate::sandbox::{Context, Millis};

/// A library whose name or path holds this fails to install.
const MISSING: &str = "does-not-exist";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Libraries(Vec<Entry>);

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    library: Value,
    /// When its installation ends; `None` until one begins.
    done_at: Option<Millis>,
    failure: Option<String>,
    uninstall_on_restart: bool,
}

impl Libraries {
    /// What a start does: drops the uninstalled, and has the rest wait for the new nodes.
    pub fn reset(&mut self) {
        self.0.retain(|entry| !entry.uninstall_on_restart);
        for entry in &mut self.0 {
            entry.done_at = None;
            entry.failure = None;
        }
    }

    /// Begins to install whatever is waiting.
    pub fn begin(&mut self, done_at: Millis) {
        for index in 0..self.0.len() {
            let (earlier, rest) = self.0.split_at_mut(index);
            let entry = &mut rest[0];
            if entry.done_at.is_none() {
                entry.done_at = Some(done_at);
                entry.failure = failure_of(&entry.library, earlier);
            }
        }
    }

    fn find(&mut self, library: &Value) -> Option<&mut Entry> {
        self.0.iter_mut().find(|entry| entry.library == *library)
    }
}

fn failure_of(library: &Value, earlier: &[Entry]) -> Option<String> {
    if library.to_string().contains(MISSING) {
        return Some(format!(
            "Library installation failed: {library} could not be found."
        ));
    }
    let name = pypi_name(library)?;
    let mut installed = earlier.iter().filter(|entry| entry.failure.is_none());
    installed
        .any(|entry| pypi_name(&entry.library).as_ref() == Some(&name))
        .then(|| format!("ERROR_DUPLICATE_INSTALLATION: another version of {name} is installed."))
}

fn pypi_name(library: &Value) -> Option<String> {
    let package = text(library.get("pypi")?, "package");
    let name = package.split(['=', '<', '>', '~', '!', '[', ' ']).next()?;
    Some(name.to_lowercase().replace(['_', '.'], "-"))
}

impl Entry {
    fn describe(&self, is_up: bool, now: Millis) -> Value {
        let status = match self.done_at {
            _ if self.uninstall_on_restart => "UNINSTALL_ON_RESTART",
            Some(done_at) if is_up && now < done_at => "INSTALLING",
            Some(_) if is_up && self.failure.is_some() => "FAILED",
            Some(_) if is_up => "INSTALLED",
            _ => "PENDING",
        };
        let mut described = json!({"library": self.library, "status": status});
        if status == "FAILED" {
            described["messages"] = json!([self.failure]);
        }
        described
    }
}

impl Databricks {
    pub(super) fn install_libraries(&mut self, request: &Value, context: &Context) -> Answer {
        let cluster = self.cluster(request, context)?;
        let libraries = items(&request["libraries"]);
        ensure(
            libraries.iter().all(|l| entries(l).count() == 1),
            "A library must have exactly one kind.",
        )?;
        for library in libraries {
            match cluster.libraries.find(library) {
                Some(entry) => entry.uninstall_on_restart = false,
                None => cluster.libraries.0.push(Entry {
                    library: library.clone(),
                    done_at: None,
                    failure: None,
                    uninstall_on_restart: false,
                }),
            }
        }
        if cluster.is_up() {
            cluster.libraries.begin(context.transition_end());
        }
        Ok(json!({}))
    }

    pub(super) fn uninstall_libraries(&mut self, request: &Value, context: &Context) -> Answer {
        let cluster = self.cluster(request, context)?;
        for library in items(&request["libraries"]) {
            if let Some(entry) = cluster.libraries.find(library) {
                entry.uninstall_on_restart = true;
            }
        }
        Ok(json!({}))
    }

    pub(super) fn library_statuses(&mut self, query: &Value, context: &Context) -> Answer {
        let cluster = self.cluster(query, context)?;
        Ok(statuses(
            text(query, "cluster_id"),
            &cluster.libraries,
            cluster.is_up(),
            context.now,
        ))
    }

    pub(super) fn all_library_statuses(&mut self, context: &Context) -> Answer {
        if self.quirks.too_many_libraries {
            let message = "The workspace has too many libraries to list at once.";
            return Err(ApiError::new(400, "BAD_REQUEST", message));
        }
        let mut all = Vec::new();
        for (id, cluster) in &mut self.clusters {
            cluster.catch_up(context);
            if !cluster.libraries.0.is_empty() && !cluster.is_purged(context.now) {
                all.push(statuses(
                    id,
                    &cluster.libraries,
                    cluster.is_up(),
                    context.now,
                ));
            }
        }
        Ok(listing("statuses", all))
    }
}

fn statuses(id: &str, libraries: &Libraries, is_up: bool, now: Millis) -> Value {
    let entries = libraries.0.iter();
    let described = entries.map(|entry| entry.describe(is_up, now));
    let mut reply = listing("library_statuses", described.collect());
    reply["cluster_id"] = json!(id);
    reply
}
