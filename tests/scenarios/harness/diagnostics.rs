//! Errors and warnings, as the CLI reports them.

use std::ops::Deref;

use serde_json::Value;

use super::process::{Output, on_one_line};

/// The harness's own doing, so no test wants to see it.
const OVERRIDES_WARNING: &str = "Provider development overrides are in effect";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub summary: String,
    pub detail: String,
    /// The resource to blame, or empty.
    pub address: String,
    /// The line of config that the CLI points at, trimmed, or empty.
    pub code: String,
}

impl Diagnostic {
    /// Whether any part holds the phrase.
    pub fn mentions(&self, phrase: &str) -> bool {
        [&self.summary, &self.detail, &self.address, &self.code]
            .iter()
            .any(|part| on_one_line(part).contains(phrase))
    }

    fn from_json(json: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
        Diagnostic {
            summary: text(&json["summary"]),
            detail: text(&json["detail"]),
            address: text(&json["address"]),
            code: text(&json["snippet"]["code"]),
        }
    }
}

/// The errors or the warnings of one command. It works as a slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Asserts that one diagnostic mentions all the phrases, and returns it.
    #[track_caller]
    pub fn expect(&self, phrases: &[&str]) -> &Diagnostic {
        let mentions_all = |found: &&Diagnostic| phrases.iter().all(|text| found.mentions(text));
        match self.iter().find(mentions_all) {
            Some(found) => found,
            None => panic!("none mentions {phrases:?}: {:#?}", self.0),
        }
    }

    /// Asserts that there is exactly one, and returns it.
    #[track_caller]
    pub fn only(&self) -> &Diagnostic {
        assert_eq!(self.len(), 1, "{:#?}", self.0);
        &self[0]
    }

    /// Those that blame this resource.
    pub fn about(&self, address: &str) -> Diagnostics {
        let matching = self.iter().filter(|found| found.address == address);
        Diagnostics(matching.cloned().collect())
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl Output {
    /// The errors of a CLI command that ran with `-json`.
    pub fn errors(&self) -> Diagnostics {
        self.diagnostics("error")
    }

    /// The warnings of a CLI command that ran with `-json`.
    pub fn warnings(&self) -> Diagnostics {
        self.diagnostics("warning")
    }

    fn diagnostics(&self, severity: &str) -> Diagnostics {
        // `validate` prints one document; the other commands print an event on each line.
        let document: Value = serde_json::from_str(&self.stdout).unwrap_or_default();
        let listed = document["diagnostics"].as_array().into_iter().flatten();
        let events = self.events("diagnostic");
        let streamed = events.iter().map(|event| &event["diagnostic"]);

        let wanted = listed
            .chain(streamed)
            .filter(|json| json["severity"] == severity && json["summary"] != OVERRIDES_WARNING);
        Diagnostics(wanted.map(Diagnostic::from_json).collect())
    }
}
