//! The proto3 rules for JSON: which spellings come in, and the one that goes out.

use heck::ToSnakeCase;
use serde_json::{Map, Value, json};

use super::status::{Outcome, Status};
use crate::sandbox::Millis;

pub type Message = &'static [(&'static str, Kind)];

pub enum Kind {
    Text,
    Flag,
    Int32,
    Int64,
    Double,
    Duration,
    Timestamp,
    Map,
    Enum(&'static [&'static str]),
    List(&'static Kind),
    Object(Message),
    /// A scalar with presence: its zero differs from its absence.
    KeepsZero(&'static Kind),
    /// Accepted in a request and ignored.
    OutputOnly,
}

/// Checks `value` against `message`, and respells it as replies do, with zero values left out.
pub fn decode(value: &Value, message: Message, path: &str) -> Outcome<Value> {
    let fields = value.as_object().ok_or_else(|| bad_value(path, value))?;
    let mut decoded = Map::new();
    for (key, value) in fields {
        let is_named = |(name, _): &&(&str, Kind)| name == key || name.to_snake_case() == *key;
        let Some((name, kind)) = message.iter().find(is_named) else {
            return Err(Status::invalid(format!(
                "Invalid JSON payload received. Unknown name \"{key}\" at '{path}': Cannot find field."
            )));
        };
        if value.is_null() {
            continue;
        }
        let value = decode_field(value, kind, &format!("{path}.{}", name.to_snake_case()))?;
        if !is_left_out(&value, kind) {
            decoded.insert(name.to_string(), value);
        }
    }
    Ok(decoded.into())
}

fn decode_field(value: &Value, kind: &Kind, path: &str) -> Outcome<Value> {
    let decoded = match kind {
        Kind::Object(message) => return decode(value, message, path),
        Kind::KeepsZero(kind) => return decode_field(value, kind, path),
        Kind::List(kind) => {
            let items = value.as_array().ok_or_else(|| bad_value(path, value))?;
            return items
                .iter()
                .map(|item| decode_field(item, kind, path))
                .collect();
        }
        Kind::OutputOnly => Some(Value::Null),
        Kind::Text => value.as_str().map(Value::from),
        Kind::Flag => value.as_bool().map(Value::from),
        Kind::Double => value.as_f64().map(Value::from),
        Kind::Int32 => integer(value)
            .and_then(|n| i32::try_from(n).ok())
            .map(Value::from),
        Kind::Int64 => integer(value).map(|n| json!(n.to_string())),
        Kind::Duration => value.as_str().and_then(seconds).map(duration),
        Kind::Timestamp => value
            .as_str()
            .and_then(|text| text.parse().ok())
            .map(timestamp),
        Kind::Enum(names) => enum_name(value, names).map(Value::from),
        Kind::Map => {
            let is_text = |map: &&Map<String, Value>| map.values().all(Value::is_string);
            value.as_object().filter(is_text).cloned().map(Value::from)
        }
    };
    decoded.ok_or_else(|| bad_value(path, value))
}

fn is_left_out(value: &Value, kind: &Kind) -> bool {
    match kind {
        Kind::OutputOnly => true,
        Kind::Text => value == "",
        Kind::Flag => value == false,
        Kind::Int32 => value == 0,
        Kind::Int64 => value == "0",
        Kind::Double => value == 0.0,
        Kind::Enum(names) => value == names[0],
        Kind::Map => *value == json!({}),
        Kind::List(_) => *value == json!([]),
        Kind::Duration | Kind::Timestamp | Kind::Object(_) | Kind::KeepsZero(_) => false,
    }
}

fn bad_value(path: &str, value: &Value) -> Status {
    Status::invalid(format!("Invalid value at '{path}', {value}"))
}

fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

fn enum_name(value: &Value, names: &[&'static str]) -> Option<&'static str> {
    let name = match value.as_u64() {
        Some(number) => names.get(usize::try_from(number).ok()?),
        None => names.iter().find(|name| value == **name),
    };
    name.copied().filter(|name| !name.is_empty())
}

/// Reads a duration, which is always a number of seconds and an `s`.
pub fn seconds(text: &str) -> Option<f64> {
    let number = text.strip_suffix('s')?;
    let is_plain = number.chars().all(|c| c.is_ascii_digit() || c == '.');
    number.parse().ok().filter(|_| is_plain)
}

fn duration(seconds: f64) -> Value {
    if seconds.fract() == 0.0 {
        json!(format!("{seconds}s"))
    } else {
        json!(format!("{seconds:.3}s"))
    }
}

pub fn time(millis: Millis) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(millis as i64).unwrap_or(jiff::Timestamp::MAX)
}

/// Writes a time in UTC with 0, 3, 6 or 9 decimals.
pub fn timestamp(time: jiff::Timestamp) -> Value {
    let decimals = match time.subsec_nanosecond() {
        0 => 0,
        nanos if nanos % 1_000_000 == 0 => 3,
        nanos if nanos % 1_000 == 0 => 6,
        _ => 9,
    };
    json!(format!("{time:.decimals$}"))
}

/// The text of a field, which is empty when the field is absent.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The number in a field, which is 0 when the field is absent.
pub fn number(value: &Value) -> i64 {
    integer(value).unwrap_or_default()
}

/// The items of a repeated field.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of a repeated field of `message`, without adding the field when it is absent.
pub fn items_mut<'a>(message: &'a mut Value, field: &str) -> &'a mut [Value] {
    let list = message.get_mut(field).and_then(Value::as_array_mut);
    list.map_or(&mut [], Vec::as_mut_slice)
}

/// Sets a field unless it has a value.
pub fn fill(field: &mut Value, default: impl Into<Value>) {
    if field.is_null() {
        *field = default.into();
    }
}

/// Takes a field out of `message`.
pub fn remove(message: &mut Value, field: &str) -> Option<Value> {
    message.as_object_mut()?.shift_remove(field)
}
