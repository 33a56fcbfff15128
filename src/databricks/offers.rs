//! Warns of a change to a runtime or a node type that the workspace does not list.
//!
//! Such a change restarts a cluster, or deletes a pool, before Databricks finds the fault. The lists
//! lack some values that still work, such as older runtimes, so this is no error.

use super::client::{Api, Workspace};
use super::error::ApiError;
use super::scope::workspace_id;
use crate::engine::{Op, Proposal};
use crate::model::{Value, from_value};
use crate::transport::SharedRead;

pub const RUNTIMES: &str = "/api/2.1/clusters/spark-versions";
pub const NODE_TYPES: &str = "/api/2.1/clusters/list-node-types";

/// How alike a listed value must be to be suggested, from 0 to 1.
const LIKENESS: f32 = 0.8;

struct List {
    noun: &'static str,
    path: &'static str,
    member: &'static str,
    key: &'static str,
    /// Those of pools and of clusters.
    fields: &'static [&'static str],
}

const LISTS: [List; 2] = [
    List {
        noun: "runtime",
        path: RUNTIMES,
        member: "versions",
        key: "key",
        fields: &["spark_version", "preloaded_spark_versions"],
    },
    List {
        noun: "node type",
        path: NODE_TYPES,
        member: "node_types",
        key: "node_type_id",
        fields: &["node_type_id", "driver_node_type_id"],
    },
];

/// Each list is read once in a plan, for each workspace.
pub struct Offers(SharedRead<(Option<String>, &'static str), Vec<String>>);

impl Default for Offers {
    fn default() -> Self {
        Self(SharedRead::new(0))
    }
}

impl Offers {
    /// A list that cannot be read says nothing.
    pub async fn check(&self, workspace: &Workspace, op: &Op, plan: &mut Proposal<'_>) {
        let scope = plan.config.at("provider_config").value;
        if plan.is_create() || scope.has_unknown() {
            return;
        }
        let scope = from_value(scope.first())
            .ok()
            .filter(|_| !scope.first().is_null());
        for list in &LISTS {
            for field in list.fields {
                let Some(wanted) = text_of(plan.config.value.get(field)) else {
                    continue;
                };
                // `auto:latest` and `custom:…` name no runtime of the list.
                if wanted.contains(':') || text_of(plan.prior.value.get(field)) == Some(wanted) {
                    continue;
                }
                let Ok(api) = workspace.api(op, workspace_id(&scope)).await else {
                    return;
                };
                let (http, key) = (&api.connection.http, (api.scope(), list.path));
                if let Some(offered) = self.0.get(op, http, key, list.read(&api)).await
                    && let Some(detail) = list.warning(wanted, &offered)
                {
                    plan.diagnostics.warn_at(&plan.config.at(field), detail);
                }
            }
        }
    }
}

impl List {
    async fn read(&self, api: &Api<'_>) -> Result<Vec<String>, ApiError> {
        let reply = api.get(self.path, &[]).await?;
        let entries = reply[self.member].as_array().into_iter().flatten();
        let names = entries.filter_map(|entry| entry[self.key].as_str());
        Ok(names.map(String::from).collect())
    }

    fn warning(&self, wanted: &str, offered: &[String]) -> Option<String> {
        let offered: Vec<_> = offered.iter().map(String::as_str).collect();
        if offered.is_empty() || offered.contains(&wanted) {
            return None;
        }
        let closest = similar::get_close_matches(wanted, &offered, 1, LIKENESS);
        let advice = match closest.first() {
            Some(closest) => format!("Did you mean {closest:?}?"),
            None => "Check the spelling.".to_owned(),
        };
        Some(format!(
            "The workspace does not list the {} {wanted:?}, so the apply may fail. {advice}",
            self.noun
        ))
    }
}

/// A pool has its one runtime in a list.
fn text_of(value: &Value) -> Option<&str> {
    value.as_str().or(value.first().as_str())
}
