//! The provider's own settings, which hold for every cloud.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Configuration, Disruption, Error, Result, Setup};
use crate::model::rule;

/// The values of `max_disruption`, from the strictest.
pub(super) const LIMITS: &[&str] = &["none", "shrink", "restart", "replace"];

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SafeguardSettings {
    /// The most that a plan may do to running work. It holds for each resource that has no
    /// `max_disruption` of its own. A plan that would do more fails. Creates and destroys are not
    /// guarded. Default: `"replace"`.
    #[schemars(transform = rule().one_of(LIMITS).unset_as("").env(&["SPARKFLEET_MAX_DISRUPTION"]))]
    pub max_disruption: Option<String>,

    /// Refuses every request that would change something. Plans, refreshes, imports and queries
    /// work as usual. `false` does not overrule the variable.
    #[schemars(transform = rule().env(&["SPARKFLEET_READ_ONLY"]))]
    pub read_only: Option<bool>,
}

/// A value of `max_disruption`, and where it is set.
#[derive(Clone, Debug)]
pub(super) struct Limit {
    /// `None` allows no disruption.
    pub most: Option<Disruption>,
    /// Such a limit may turn out to be the strictest, and so counts as that.
    pub is_unknown: bool,
    pub source: String,
}

impl Limit {
    pub fn parse(text: &str, source: String) -> Result<Self> {
        let most = Disruption::ALL.into_iter().find(|kind| kind.verb() == text);
        if most.is_none() && text != Disruption::name(None) {
            return Err(Error::failed(format!(
                "{source} is {text:?}, but must be one of {}.",
                LIMITS.join(", ")
            )));
        }
        Ok(Self {
            most,
            is_unknown: false,
            source,
        })
    }

    pub fn unknown(source: String) -> Self {
        Self {
            most: None,
            is_unknown: true,
            source,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Safeguards {
    pub(super) limit: Option<Limit>,
    /// The setting that forbids writes.
    read_only: Option<String>,
    /// Whether any of the provider's settings is unknown, so that a plan may yet change.
    pub(super) has_unknown_settings: bool,
}

impl Safeguards {
    pub fn of(configuration: &Configuration) -> Result<Self> {
        // At start-up there is no call to report a malformed variable to.
        if configuration.value.is_null() {
            return Ok(Self::default());
        }
        let setup = configuration.top_level::<SafeguardSettings>()?;
        let environment = Configuration::default().top_level::<SafeguardSettings>()?;
        environment.require_well_formed()?;
        let forbids_writes = |setup: &&Setup<SafeguardSettings>| {
            setup.settings.read_only == Some(true) || setup.is_unknown("read_only")
        };
        let read_only = [&environment, &setup].into_iter().find(forbids_writes);

        let source = setup.source("max_disruption");
        let limit = match &setup.settings.max_disruption {
            Some(text) => Some(Limit::parse(text, source)?),
            None => (setup.is_unknown("max_disruption")).then(|| Limit::unknown(source)),
        };
        Ok(Self {
            limit,
            read_only: read_only.map(|setup| setup.source("read_only")),
            has_unknown_settings: configuration.value.has_unknown(),
        })
    }

    /// The call to give to whatever may write.
    pub(super) fn restrict(&self, call: &Call) -> Call {
        call.clone().read_only_by(self.read_only.as_deref())
    }
}
