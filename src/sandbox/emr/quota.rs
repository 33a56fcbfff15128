//! EMR's request quotas: in each region, a token bucket for each operation and one for them all.

use std::collections::HashMap;

use crate::sandbox::Millis;

const ALL_OPERATIONS: &str = "*";

#[derive(Default)]
pub struct Quotas(HashMap<(String, String), Bucket>);

struct Bucket {
    tokens: f64,
    filled_at: Millis,
}

impl Quotas {
    /// Takes a token from both buckets, if both have one.
    pub fn admit(&mut self, region: &str, operation: &str, now: Millis) -> bool {
        let both = [operation, ALL_OPERATIONS];
        let admitted = both.iter().all(|it| *self.tokens(region, it, now) >= 1.0);
        for operation in both.iter().filter(|_| admitted) {
            *self.tokens(region, operation, now) -= 1.0;
        }
        admitted
    }

    fn tokens(&mut self, region: &str, operation: &str, now: Millis) -> &mut f64 {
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
        &mut bucket.tokens
    }
}

fn limits(operation: &str) -> (f64, f64) {
    match operation {
        ALL_OPERATIONS => (25.0, 5.0),
        "DescribeCluster" | "ListInstanceGroups" | "ListBootstrapActions" => (10.0, 1.0),
        "ListClusters" => (20.0, 0.5),
        "RunJobFlow" | "TerminateJobFlows" | "ListSteps" | "AddJobFlowSteps" | "ModifyCluster" => {
            (10.0, 0.5)
        }
        _ if operation.starts_with("Set") => (5.0, 0.2),
        _ => (5.0, 0.5),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_within_their_own_quotas_still_share_their_regions() {
        let mut quotas = Quotas::default();
        let mut admitted = |region, operation, now| {
            let calls = (0..10).filter(|_| quotas.admit(region, operation, now));
            calls.count()
        };
        assert_eq!(admitted("us-east-1", "DescribeCluster", 0), 10);
        assert_eq!(admitted("us-east-1", "ListInstanceGroups", 0), 10);
        assert_eq!(admitted("us-east-1", "ListSteps", 0), 5);
        assert_eq!(admitted("eu-west-1", "ListSteps", 0), 10);
        // The refused calls took nothing from their own bucket, which alone would refill by a half.
        assert_eq!(admitted("us-east-1", "ListSteps", 1000), 5);
    }
}
