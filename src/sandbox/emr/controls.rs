//! Ways to make EMR behave badly.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Controls {
    /// The most Spot units that a fleet can get.
    pub spot_units_available: Option<u64>,
    /// The fewest nodes that a core group can shrink to, since HDFS needs them.
    pub core_nodes_needed: Option<u64>,
    /// Every new cluster ends with errors, as after a bootstrap action that fails.
    pub fail_launches: bool,
    /// Every resize ends in `SUSPENDED`.
    pub suspend_resizes: bool,
    /// Every reconfiguration fails and is rolled back.
    pub fail_reconfigurations: bool,
    /// The only EMR operations that callers are permitted.
    pub permitted_operations: Option<Vec<String>>,
    /// Splits a cluster's fleets over pages of this size.
    pub fleets_per_page: Option<usize>,
    /// The volumes of an EBS-only type that is sent without any, in place of the documented ones.
    pub default_volumes: Option<Vec<Value>>,
    /// Members that a later EMR takes and lists, in instance types, volumes and resize settings.
    pub new_members: Vec<String>,
}

impl Controls {
    /// A request as today's API definition would have it.
    pub(super) fn without_new_members(&self, input: &Value) -> Value {
        match input {
            Value::Array(items) => items
                .iter()
                .map(|it| self.without_new_members(it))
                .collect(),
            Value::Object(members) => members
                .iter()
                .filter(|(name, _)| !self.new_members.contains(name))
                .map(|(name, member)| (name, self.without_new_members(member)))
                .collect(),
            other => other.clone(),
        }
    }

    pub(super) fn permits(&self, operation: &str) -> bool {
        let permitted = self.permitted_operations.as_ref();
        permitted.is_none_or(|names| names.iter().any(|name| name == operation))
    }
}
