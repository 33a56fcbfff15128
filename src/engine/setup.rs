//! The provider block, as each cloud receives it.

use super::planner::Model;
use super::{Error, Result};
use crate::model::json::{self, Typed};
use crate::model::{Block, Value};

/// The provider's config. It is empty until the CLI has configured us.
#[derive(Debug, Default)]
pub struct Configuration {
    pub value: Value,
    pub cli_version: String,
}

/// One cloud's settings. Unknown ones are `None`.
#[derive(Clone, Debug, Default)]
pub struct Setup<T> {
    pub settings: T,
    pub user_agent: String,
    name: &'static str,
    written: Value,
}

impl Configuration {
    pub fn block<T: Typed + Default>(&self, name: &'static str) -> Result<Setup<T>> {
        let written = self.value.get(name).first().clone();
        let settings = if written.is_null() {
            T::default()
        } else {
            json::from_value(&Model::plain(Block::of::<T>()).canonical(&written))?
        };
        Ok(Setup {
            settings,
            user_agent: self.user_agent(),
            name,
            written,
        })
    }

    fn user_agent(&self) -> String {
        let ours = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
        let appended = std::env::var("TF_APPEND_USER_AGENT").unwrap_or_default();
        format!("Terraform/{} {ours} {}", self.cli_version, appended.trim())
            .trim_end()
            .to_owned()
    }
}

impl<T> Setup<T> {
    pub fn is_unknown(&self, setting: &str) -> bool {
        self.written.get(setting).has_unknown()
    }

    /// Call before any request: falling back on the environment could reach the wrong account.
    pub fn require_known(&self) -> Result<()> {
        if !self.written.has_unknown() {
            return Ok(());
        }
        let unknown = self
            .written
            .entries()
            .find(|(_, value)| value.has_unknown());
        let setting = unknown
            .map(|(name, _)| format!(".{name}"))
            .unwrap_or_default();
        Err(Error::failed(format!(
            "The provider setting {}{setting} is not known until apply, and this read needs it now. \
             For a data source, add depends_on with the resource that gives the setting: the read \
             then waits for the apply. For an object in state, apply that resource first, with -target.",
            self.name
        )))
    }
}
