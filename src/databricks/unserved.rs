//! Members of a reply that no field of ours holds. An edit replaces the object, so it repeats them.

use serde_json::Value as Json;

use super::client::Api;
use super::error::ApiError;
use crate::model::Typed;
use crate::model::json::{Case, unknown_members};

/// `reply` without the members that only replies have.
pub fn settings_in(reply: &Json, reply_only: &[&str]) -> Json {
    let members = reply.as_object().into_iter().flatten();
    members
        .filter(|(name, _)| !reply_only.contains(&name.as_str()))
        .map(|(name, member)| (name.clone(), member.clone()))
        .collect()
}

pub fn omit(body: &mut Json, member: &str) {
    if let Some(members) = body.as_object_mut() {
        members.shift_remove(member);
    }
}

/// Members that an edit repeats without knowing whether they are settings.
#[derive(Default)]
pub struct Guesses(pub Vec<String>);

impl Guesses {
    /// The top-level members of `settings` that `T` lacks.
    pub fn among<T: Typed>(settings: &Json) -> Self {
        let mut names = unknown_members::<T>(settings, Case::Snake);
        names.retain(|name| settings.get(name).is_some());
        Self(names)
    }

    /// Takes the one that `error` blames out of `body`. False if it blames none.
    pub fn withdraw(&mut self, api: &Api<'_>, error: &ApiError, body: &mut Json) -> bool {
        let Some(index) = self.0.iter().position(|name| error.blames(name)) else {
            return false;
        };
        let name = self.0.swap_remove(index);
        omit(body, &name);
        api.op.warn(
            format!("The edit leaves out {name}"),
            format!("This release does not know that field, and could not send it back. {error}."),
        );
        true
    }
}
