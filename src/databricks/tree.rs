//! Edits of a value tree at a path `a.b.c`, which passes through the first element of each block.

use crate::model::Value;

/// The object that holds the field, if it is there, and the field's name in it.
pub fn parent_mut<'a, 'b>(
    object: &'a mut Value,
    dotted: &'b str,
) -> Option<(&'a mut Value, &'b str)> {
    match dotted.split_once('.') {
        Some((block, rest)) => parent_mut(object.get_mut(block)?.items_mut().first_mut()?, rest),
        None => Some((object, dotted)),
    }
}

pub fn take_at(object: &mut Value, dotted: &str) {
    if let Some((parent, name)) = parent_mut(object, dotted) {
        parent.take(name);
    }
}
