use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{PoisonError, RwLock};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The JSON schema format that makes an attribute sensitive.
pub(super) const FORMAT: &str = "password";

/// Masking anything shorter would shred ordinary words.
const SHORTEST_MASKED: usize = 4;

static SEEN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// A token, key or password. As a field it makes the attribute sensitive.
///
/// Making one also tells [`redact`] about it, so a cloud that quotes it back in an error cannot
/// get it into a log or a diagnostic.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        if text.len() >= SHORTEST_MASKED {
            let quoted = serde_json::Value::from(text.as_str()).to_string();
            let escaped = quoted[1..quoted.len() - 1].to_owned();
            let encoded: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
            SEEN.write()
                .unwrap_or_else(PoisonError::into_inner)
                .extend([text.clone(), escaped, encoded.replace('+', "%20"), encoded]);
        }
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// Masks every secret that this process has seen, and every JSON web token.
pub fn redact(text: &str) -> String {
    let seen = SEEN.read().unwrap_or_else(PoisonError::into_inner);
    let mut present: Vec<_> = seen
        .iter()
        .filter(|secret| text.contains(*secret))
        .collect();
    // Longest first, or a secret inside another would leave the rest of that one showing.
    present.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let mask = |text: String, secret: &str| text.replace(secret, "[redacted]");
    let text = present
        .into_iter()
        .map(String::as_str)
        .fold(text.to_owned(), mask);
    web_tokens(&text).fold(text.clone(), mask)
}

/// A login library reads some tokens by itself, so these are known only by their shape.
fn web_tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        .filter(|word| word.starts_with("eyJ") && word.contains(".eyJ"))
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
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
