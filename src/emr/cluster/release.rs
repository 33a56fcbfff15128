//! What each EMR release can do.

/// A label such as `emr-spark-8.0.0` has no place in this order, and counts as the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release([u32; 3]);

/// A feature, by the first release that has it in each major line. Later lines have it throughout.
pub struct Feature(&'static [[u32; 3]]);

pub const AUTO_TERMINATION: Feature = Feature(&[[5, 30, 0], [6, 1, 0]]);
pub const CONCURRENT_STEPS: Feature = Feature(&[[5, 28, 0]]);
pub const CUSTOM_IMAGE: Feature = Feature(&[[5, 7, 0]]);
pub const FLEETS: Feature = Feature(&[[4, 8, 0], [5, 1, 0]]);
pub const KERBEROS: Feature = Feature(&[[5, 10, 0]]);
pub const LOG_ENCRYPTION: Feature = AUTO_TERMINATION;
pub const ONLY_TASK_COMPLETION: Feature = Feature(&[[5, 10, 0]]);
pub const OS_RELEASE: Feature = Feature(&[[5, 36, 0], [6, 6, 0]]);
pub const RECONFIGURATION: Feature = Feature(&[[5, 21, 0]]);
pub const RECONFIGURATION_OF_THREE_MASTERS: Feature = Feature(&[[5, 27, 0]]);
pub const ROOT_VOLUME_SPEED: Feature = Feature(&[[6, 15, 0]]);
pub const THREE_MASTERS: Feature = Feature(&[[5, 23, 0]]);
pub const THREE_MASTERS_IN_A_FLEET: Feature = Feature(&[[5, 36, 1], [6, 8, 1]]);

impl Release {
    pub fn of(label: Option<&str>) -> Self {
        let numbers = label.and_then(|label| {
            let parts = label.strip_prefix("emr-")?.split('.');
            let numbers: Option<Vec<u32>> = parts.map(|part| part.parse().ok()).collect();
            <[u32; 3]>::try_from(numbers?).ok()
        });
        Self(numbers.unwrap_or([u32::MAX; 3]))
    }

    pub fn has(self, feature: &Feature) -> bool {
        let mut lines = feature.0.iter();
        let first = lines.rfind(|first| first[0] <= self.0[0]);
        first.is_some_and(|first| self.0 >= *first)
    }

    /// Three of the 6.x lines gained a master fleet of three only in a patch.
    pub fn lacks_master_fleet_patch(self) -> bool {
        matches!(self.0, [6, 9..=11, 0])
    }
}

impl Feature {
    /// Such as `5.30.0 or 6.1.0`.
    pub fn first_releases(&self) -> String {
        let label = |[major, minor, patch]: &[u32; 3]| format!("{major}.{minor}.{patch}");
        self.0.iter().map(label).collect::<Vec<_>>().join(" or ")
    }
}
