//! A definition is a string that holds a JSON object.

use serde_json::{Map, Value as Json};

use crate::model::Value;

/// Rules by path, such as `aws_attributes.availability` or `init_scripts.0.s3.destination`.
pub type Rules = Map<String, Json>;

/// The error is the cause and the remedy. It quotes none of the text, which may be sensitive.
pub fn parse(text: &str) -> Result<Rules, String> {
    if text.starts_with('\u{feff}') {
        return Err(
            "It starts with a byte order mark, so it is not JSON. Save the file without one."
                .into(),
        );
    }
    let cause = match serde_json::from_str(text) {
        Ok(Json::Object(rules)) => return Ok(rules),
        Ok(_) => "It is JSON, but not an object".to_owned(),
        Err(error) => format!("It is not JSON: {error}"),
    };
    Err(format!(
        "{cause}. Write an object with a rule for each path, for example with jsonencode()."
    ))
}

/// Spaces, key order, escapes and a number's spelling mean nothing.
pub fn same(written: &str, live: &str) -> bool {
    let meaning = |text| parse(text).map(|rules| Value::from(&Json::Object(rules)));
    matches!((meaning(written), meaning(live)), (Ok(written), Ok(live)) if written == live)
}

pub fn is_empty(text: &str) -> bool {
    text.is_empty() || parse(text).is_ok_and(|rules| rules.is_empty())
}
