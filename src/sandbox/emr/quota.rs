//! EMR's request quotas: one token bucket for each operation and region.

use std::collections::HashMap;

use crate::sandbox::Millis;

#[derive(Default)]
pub struct Quotas(HashMap<(String, String), Bucket>);

struct Bucket {
    tokens: f64,
    filled_at: Millis,
}

impl Quotas {
    /// Takes a token, if there is one.
    pub fn admit(&mut self, region: &str, operation: &str, now: Millis) -> bool {
        let (burst, refill_per_second) = limits(operation);
        let full = Bucket {
            tokens: burst,
            filled_at: now,
        };
        let bucket = self
            .0
            .entry((region.into(), operation.into()))
            .or_insert(full);
        let seconds = now.saturating_sub(bucket.filled_at) as f64 / 1000.0;
        bucket.tokens = burst.min(bucket.tokens + seconds * refill_per_second);
        bucket.filled_at = now;
        let admitted = bucket.tokens >= 1.0;
        if admitted {
            bucket.tokens -= 1.0;
        }
        admitted
    }
}

fn limits(operation: &str) -> (f64, f64) {
    match operation {
        "DescribeCluster" | "ListInstanceGroups" | "ListBootstrapActions" => (10.0, 1.0),
        "ListClusters" => (20.0, 0.5),
        "RunJobFlow" | "TerminateJobFlows" | "ListSteps" | "AddJobFlowSteps" | "ModifyCluster" => {
            (10.0, 0.5)
        }
        _ if operation.starts_with("Set") => (5.0, 0.2),
        _ => (5.0, 0.5),
    }
}
