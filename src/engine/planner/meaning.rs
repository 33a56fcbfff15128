//! Whether an attribute in the cloud is what the user wrote.

use super::live_value::LiveRef;
use crate::model::{Field, Same, Shape, Type, Unset, Value};

/// Whether the cloud agrees with `written`, which may be unset. `prior` tells which entries of a
/// shared map were ours.
pub fn agrees(field: &Field, written: &Value, prior: &Value, live: LiveRef) -> bool {
    let written = field.unless_blank(written);
    if written.has_unknown() {
        return false;
    }
    if written.is_empty() && !field.rule.others_add {
        return !departs(field, live.configured);
    }
    if matches!(field.shape, Shape::Attribute(Type::Map(_)))
        && !matches!(field.rule.same, Some(Same::Whole(_)))
    {
        return map_agrees(field, written, prior, live);
    }
    same(field, written, live.value().or(field.implied()))
        || (!live.effective.is_null() && same(field, written, live.effective))
}

/// Whether a live setting is something other than what leaving the field out would give.
pub fn departs(field: &Field, configured: &Value) -> bool {
    field.rule.unset != Unset::ServerChooses
        && !is_nothing(field.unless_blank(configured))
        && !same(field, field.implied(), configured)
}

/// Where the cloud chooses, it always has a value, so one missing from a reply may be a zero.
pub fn is_omitted_zero(field: &Field, written: &Value, live: LiveRef) -> bool {
    field.rule.unset == Unset::ServerChooses && live.value().is_null() && field.is_zero(written)
}

fn map_agrees(field: &Field, written: &Value, prior: &Value, live: LiveRef) -> bool {
    let present = written
        .entries()
        .all(|(key, value)| same_part(field, value, live.get(key).value()));
    let ours = if field.rule.others_add {
        prior
    } else {
        live.configured
    };
    let mut dropped = ours.entries().filter(|(key, _)| written.get(key).is_null());
    present && dropped.all(|(key, _)| live.configured.get(key).is_null())
}

pub fn same(field: &Field, written: &Value, live: &Value) -> bool {
    if is_nothing(written) || is_nothing(live) {
        return is_nothing(written) && is_nothing(live);
    }
    match field.rule.same {
        Some(Same::Whole(same)) => written == live || same(written, live),
        _ => same_part(field, written, live),
    }
}

/// APIs leave empty strings and collections out of their replies.
fn is_nothing(value: &Value) -> bool {
    value.is_empty() || value.as_str() == Some("")
}

fn same_part(field: &Field, written: &Value, live: &Value) -> bool {
    let same = |written, live| same_part(field, written, live);
    match (written, live, field.rule.same) {
        (Value::String(written), Value::String(live), Some(Same::Text(same))) => {
            written == live || same(written, live)
        }
        (Value::List(written), Value::List(live), _) if field.rule.unordered => {
            written
                .iter()
                .all(|ours| live.iter().any(|theirs| same(ours, theirs)))
                && live
                    .iter()
                    .all(|theirs| written.iter().any(|ours| same(ours, theirs)))
        }
        (Value::List(written), Value::List(live), _) => {
            written.len() == live.len()
                && written
                    .iter()
                    .zip(live)
                    .all(|(ours, theirs)| same(ours, theirs))
        }
        _ => written == live,
    }
}
