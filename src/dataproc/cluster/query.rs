//! The arguments of a `list` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::TextMap;
use crate::dataproc::names;
use crate::model::{Diagnostics, Node, rule};

const STATES: &[&str] = &[
    "ACTIVE", "INACTIVE", "CREATING", "RUNNING", "UPDATING", "ERROR", "DELETING", "STOPPING",
    "STOPPED",
];

/// Finds the Dataproc clusters of one project and region.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Filter {
    /// Project to look in, if not the provider's.
    #[schemars(transform = rule().unset_as("").check(names::check_project))]
    pub project: Option<String>,

    /// Region to look in, if not the provider's.
    #[schemars(transform = rule().unset_as("").check(names::check_region))]
    pub region: Option<String>,

    /// Only clusters whose name starts with this.
    pub name_prefix: Option<String>,

    /// Only clusters with all these labels. The value `*` matches any.
    #[schemars(transform = rule().check(check_labels))]
    pub labels: Option<TextMap>,

    /// Only clusters in this state. `ACTIVE` covers creating, running and updating ones, and
    /// `INACTIVE` the rest.
    #[schemars(transform = rule().one_of(STATES))]
    pub state: Option<String>,
}

impl Filter {
    /// The part that Dataproc can check, in its filter language. Validation has kept spaces and
    /// operators out of every value.
    pub fn expression(&self) -> String {
        let state = self
            .state
            .iter()
            .map(|state| format!("status.state = {state}"));
        let labels = self
            .labels
            .iter()
            .flatten()
            .map(|(key, value)| match value.as_str() {
                "" => format!("labels.{key} = \"\""),
                value => format!("labels.{key} = {value}"),
            });
        state.chain(labels).collect::<Vec<_>>().join(" AND ")
    }
}

fn check_labels(node: &Node, diagnostics: &mut Diagnostics) {
    for (key, value) in node.entries() {
        names::check_label(
            key,
            value.as_str().filter(|value| *value != "*"),
            &value,
            diagnostics,
        );
    }
}
