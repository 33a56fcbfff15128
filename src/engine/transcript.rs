//! The replies that a call's reads got, for `doctor`.

use std::fmt;

use http::{HeaderMap, Method, StatusCode};
use parking_lot::Mutex;
use serde_json::Value as Json;
use url::Url;

/// One read, before credentials were added, with its final reply. It may be a login's, so its
/// body may hold a token.
#[derive(Clone)]
pub struct Heard {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub status: StatusCode,
    pub body: Json,
}

#[derive(Default)]
pub struct Transcript {
    heard: Mutex<Vec<Heard>>,
    unknown_members: Mutex<Vec<String>>,
    is_whole: bool,
}

impl Transcript {
    /// One that keeps only refusals, unless it is whole.
    pub fn new(is_whole: bool) -> Self {
        Self {
            is_whole,
            ..Self::default()
        }
    }

    /// Whether it needs every reply, so that no read may use another's list.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn wants(&self, status: StatusCode) -> bool {
        self.is_whole || !status.is_success()
    }

    pub fn add(&self, heard: Heard) {
        self.heard.lock().push(heard);
    }

    /// For the members of a reply that are no settings, and so are not among a read's `unserved`.
    pub fn note_unknown_members(&self, paths: Vec<String>) {
        self.unknown_members.lock().extend(paths);
    }

    pub fn take_unknown_members(&self) -> Vec<String> {
        std::mem::take(&mut self.unknown_members.lock())
    }

    pub fn take(&self) -> Vec<Heard> {
        std::mem::take(&mut self.heard.lock())
    }
}

impl fmt::Debug for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Transcript").finish_non_exhaustive()
    }
}
