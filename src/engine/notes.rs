use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Error, Result};

/// Something that a resource remembers about one object, outside its attributes.
///
/// It is kept in private data, which is plain text in state and plan files. So it holds no secret,
/// and its JSON is part of the state format.
pub trait Note: Serialize + DeserializeOwned {
    const KEY: &'static str;
}

/// The [`Note`]s of one object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes(BTreeMap<String, Json>);

impl Notes {
    pub fn get<N: Note>(&self) -> Result<Option<N>> {
        let note = self.0.get(N::KEY).map(N::deserialize).transpose();
        note.map_err(|cause| Error::unreadable_private_data(&format!("{}: {cause}", N::KEY)))
    }

    pub fn set<N: Note>(&mut self, note: &N) {
        let json = serde_json::to_value(note).unwrap_or_default();
        self.0.insert(N::KEY.to_owned(), json);
    }

    pub fn remove<N: Note>(&mut self) {
        self.0.remove(N::KEY);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
