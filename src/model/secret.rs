use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use parking_lot::RwLock;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The JSON schema format that makes an attribute sensitive.
pub(super) const FORMAT: &str = "password";

/// Masking anything shorter would shred ordinary words.
const SHORTEST_MASKED: usize = 4;

const MASK: &str = "[redacted]";

static SEEN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// A token, key or password. As a field it makes the attribute sensitive.
///
/// Making one also calls [`mask_from_now_on`].
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        mask_from_now_on(&text);
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// Keeps `secret` out of every later log line and diagnostic, in each spelling in which a request
/// may carry it and a server may quote it back.
pub fn mask_from_now_on(secret: &str) {
    if secret.len() < SHORTEST_MASKED {
        return;
    }
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    SEEN.write().extend([
        secret.to_owned(),
        unquoted(serde_json::Value::from(secret).to_string()),
        unquoted(format!("{secret:?}")),
        encoded.replace('+', "%20"),
        encoded,
    ]);
}

/// Masks every secret that this process has seen, and every JSON web token.
pub fn redact(text: &str) -> String {
    redact_except(text, |_| false)
}

/// Like [`redact`], but keeps each place that `is_ours` shows to be our own wording. A mask there
/// would hide nothing, and would tell the reader the secret.
pub fn redact_except(text: &str, is_ours: impl Fn(&Range<usize>) -> bool) -> String {
    let mut places = known_secrets(text);
    places.retain(|place| !is_ours(place));
    places.extend(web_tokens(text));
    places.sort_by_key(|place| place.start);

    let (mut masked, mut done) = (String::new(), 0);
    for place in places {
        // Secrets that overlap share one mask.
        if place.start >= done {
            masked += &text[done..place.start];
            masked += MASK;
        }
        done = done.max(place.end);
    }
    masked + &text[done..]
}

fn known_secrets(text: &str) -> Vec<Range<usize>> {
    let seen = SEEN.read();
    let found = seen.iter().flat_map(|secret| text.match_indices(secret));
    found.map(|(at, secret)| at..at + secret.len()).collect()
}

/// A login library reads some tokens by itself, so these are known only by their shape.
fn web_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte);
    let mut next = 0;
    text.as_bytes().split(is_gap).filter_map(move |word| {
        let (start, end) = (next, next + word.len());
        next = end + 1;
        let word = text.get(start..end)?;
        let header = word.find("eyJ")?;
        word[header..]
            .contains(".eyJ")
            .then_some(start + header..end)
    })
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": FORMAT})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_secret_is_left_showing() {
        for secret in ["one-two", "two-three", "e-tw", "dacte", "bell\u{7}"] {
            mask_from_now_on(secret);
        }
        for (text, masked) in [
            ("é one-two-three é", "é [redacted] é"),
            ("one-two, one-two", "[redacted], [redacted]"),
            (&format!("{:?}", "bell\u{7}"), "\"[redacted]\""),
            ("é Bearer%20eyJh.eyJz.c2ln é", "é Bearer%20[redacted] é"),
        ] {
            assert_eq!(redact(text), masked);
        }
    }
}
