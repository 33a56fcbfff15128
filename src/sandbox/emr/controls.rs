//! Ways to make EMR behave badly.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Controls {
    /// The most Spot units that a fleet can get.
    pub spot_units_available: Option<u64>,
    /// Every resize ends in `SUSPENDED`.
    pub suspend_resizes: bool,
    /// Every reconfiguration fails and is rolled back.
    pub fail_reconfigurations: bool,
    /// The only EMR operations that callers are permitted.
    pub permitted_operations: Option<Vec<String>>,
    /// Splits a cluster's fleets over pages of this size.
    pub fleets_per_page: Option<usize>,
}

impl Controls {
    pub(super) fn permits(&self, operation: &str) -> bool {
        let permitted = self.permitted_operations.as_ref();
        permitted.is_none_or(|names| names.iter().any(|name| name == operation))
    }
}
