//! Small helpers for plain JSON.

use std::collections::BTreeSet;

use serde_json::{Value, json};

/// A text field; empty if it is absent.
pub fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub fn remove(object: &mut Value, field: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(field)
}

/// A copy without the members of these names, at any depth.
pub fn without(value: &Value, names: &BTreeSet<String>) -> Value {
    match value {
        Value::Array(list) => list.iter().map(|item| without(item, names)).collect(),
        Value::Object(_) => entries(value)
            .filter(|(name, _)| !names.contains(*name))
            .map(|(name, member)| (name.clone(), without(member, names)))
            .collect(),
        plain => plain.clone(),
    }
}

/// Gives `target` whatever it lacks of `defaults`, at any depth.
pub fn fill(target: &mut Value, defaults: Value) {
    match (target, defaults) {
        (target @ Value::Null, defaults) => *target = defaults,
        (Value::Object(target), Value::Object(defaults)) => {
            for (field, default) in defaults {
                if !default.is_null() {
                    fill(target.entry(field).or_insert(Value::Null), default);
                }
            }
        }
        _ => {}
    }
}

/// An object that holds `list` under `field`. The service leaves an empty list out.
pub fn listing(field: &str, list: Vec<Value>) -> Value {
    if list.is_empty() {
        json!({})
    } else {
        json!({field: list})
    }
}

pub fn at<'a>(object: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(object, |value, step| &value[step])
}

/// Puts `value` at `path`, unless it is null or something is there.
pub fn fill_at(object: &mut Value, path: &[&str], value: &Value) {
    if !value.is_null() {
        let nest = |inner, step: &&str| json!({*step: inner});
        fill(object, path.iter().rev().fold(value.clone(), nest));
    }
}

pub fn remove_at(object: &mut Value, path: &[&str]) -> Option<Value> {
    let (field, parents) = path.split_last()?;
    let parent = parents
        .iter()
        .try_fold(object, |value, step| value.get_mut(step))?;
    remove(parent, field)
}
