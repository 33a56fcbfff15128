//! Where an object was last seen. Every other workspace says "not found" of it too.

use std::fmt;

use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::client::Api;
use crate::engine::{Note, Op, Result, Scope};

#[derive(Serialize, Deserialize)]
struct Place {
    host: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    workspace_id: Option<String>,
}

impl Note for Place {
    const KEY: &'static str = "place";
}

/// Notes that the object is in the workspace that `api` asks.
pub fn remember(api: &Api<'_>) {
    api.op.remember(&Place::of(api));
}

pub fn scope(api: &Api<'_>, name: &str) -> Scope {
    Scope::new(Place::of(api).to_string(), name)
}

pub fn is_remembered(op: &Op) -> Result<bool> {
    Ok(op.recall::<Place>()?.is_some())
}

/// Fails unless "not found" came from the object's own workspace. `url` is its page, if state has one.
pub fn accept_absence(api: &Api<'_>, url: Option<&str>) -> Result<()> {
    let searched = Place::of(api);
    let from_url = || {
        Some(Place {
            host: Url::parse(url?).ok()?.origin().ascii_serialization(),
            workspace_id: api.workspace_id.map(String::from),
        })
    };
    match api.op.recall::<Place>()?.or_else(from_url) {
        Some(seen_in) if seen_in.is(&searched) => Ok(()),
        seen_in => {
            let seen_in = seen_in.map(|place| place.to_string());
            api.op
                .accept_absence(&searched.to_string(), seen_in.as_deref())?;
            if api.op.is_refresh() {
                warn_if_unproven(api)?;
            }
            Ok(())
        }
    }
}

/// For an object that is taken for gone. State from before places were noted may have none.
pub fn warn_if_unproven(api: &Api<'_>) -> Result<()> {
    if !is_remembered(api.op)? {
        api.op.warn(
            "An object is taken for gone",
            format!(
                "It is not in {}, and state does not say where it was. If it is in another \
                 workspace, it is still there: point the provider at that one, and import it if \
                 it has left state.",
                Place::of(api)
            ),
        );
    }
    Ok(())
}

impl Place {
    fn of(api: &Api<'_>) -> Self {
        Self {
            host: api.origin(),
            workspace_id: api.scope(),
        }
    }

    /// A host that answers without an id has only one workspace.
    fn is(&self, other: &Self) -> bool {
        let ids = self.workspace_id.as_ref().zip(other.workspace_id.as_ref());
        self.host == other.host && ids.is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.workspace_id {
            Some(id) => write!(f, "workspace {id} at {}", self.host),
            None => write!(f, "the workspace at {}", self.host),
        }
    }
}
