//! Checks a config against its fields' types and limits.

use std::collections::BTreeSet;

use super::meaning::same;
use super::normalize::without_blanks;
use crate::model::{Block, Check, Field, Node, Problems, Secret, Shape, Type, Value};

/// More elements than any API here takes in one block. Pairing them is quadratic.
const MOST_ELEMENTS: usize = 1000;

/// `across_fields` runs last, on the whole config.
pub fn validate(block: &Block, config: &Value, across_fields: Check) -> Problems {
    let config = without_blanks(block, config);
    let mut problems = Problems::default();
    object(block, &Node::root(&config), &mut problems);
    across_fields(&Node::root(&config), &mut problems);
    problems
}

fn object(block: &Block, parent: &Node, problems: &mut Problems) {
    for field in &block.fields {
        let value = parent.value.get(&field.name);
        if value.is_null() || value.is_unknown() {
            continue;
        }
        let node = Node {
            value,
            path: parent.path.name(&field.name),
        };
        if let Some(target) = field.rule.alias_of {
            problems.at_most_one(parent, &[target, &field.name]);
        }
        if !count(field, &node, problems) {
            continue;
        }
        match &field.shape {
            Shape::Attribute(kind) => {
                attribute(field, kind, &node, problems);
                field
                    .rule
                    .limits
                    .checks
                    .iter()
                    .for_each(|check| check(&node, problems));
            }
            Shape::Block(nested) => {
                if field.rule.set {
                    twins(&nested.block, &node, problems);
                }
                for element in node.items() {
                    object(&nested.block, &element, problems);
                    field
                        .rule
                        .limits
                        .checks
                        .iter()
                        .for_each(|check| check(&element, problems));
                }
            }
        }
    }
}

/// The CLI merges a set's equal elements, but not those that differ only in a blank. The cloud
/// would show the two as one, and the plan would never be empty.
fn twins(block: &Block, set: &Node, problems: &mut Problems) {
    let mut seen = BTreeSet::new();
    let mut known = set
        .value
        .items()
        .iter()
        .filter(|element| !element.has_unknown());
    if !known.all(|element| seen.insert(block.without(element, |_, value| value.is_empty()))) {
        problems.refuse(
            set,
            "Two of these blocks differ only in an empty value that means unset. Remove one.",
        );
    }
}

/// Whether the number of elements is within the limits.
fn count(field: &Field, node: &Node, problems: &mut Problems) -> bool {
    let limits = &field.rule.limits;
    let most = limits
        .max_items
        .or(field.nested().map(|_| MOST_ELEMENTS))
        .unwrap_or(usize::MAX);
    let count = node.value.items().len() + node.value.entries().count();
    // Unknown parts of a set or map may turn out equal or null.
    let may_shrink = node.value.has_unknown() && (field.rule.set || node.value.items().is_empty());
    if count > most && !(may_shrink && count <= MOST_ELEMENTS) {
        problems.refuse(
            node,
            format!("It has {count} entries, and at most {most} are allowed. Remove some."),
        );
        return false;
    }
    if count < limits.min_items {
        problems.refuse(
            node,
            format!(
                "It has {count} entries, and needs at least {}.",
                limits.min_items
            ),
        );
    }
    true
}

fn attribute(field: &Field, kind: &Type, node: &Node, problems: &mut Problems) {
    match (kind, node.value) {
        (Type::List(inner) | Type::Set(inner), _) => {
            for item in node.items() {
                if item.value.is_null() {
                    problems.refuse(
                        &item,
                        "The list holds a null. Remove it, for example with compact().",
                    );
                }
                attribute(field, inner, &item, problems);
            }
        }
        (Type::Map(inner), _) => node
            .entries()
            .for_each(|(_, entry)| attribute(field, inner, &entry, problems)),
        (_, Value::Number(_)) => number(field, kind, node, problems),
        (_, Value::String(written)) => text(field, written, node, problems),
        _ => {}
    }
}

fn number(field: &Field, kind: &Type, node: &Node, problems: &mut Problems) {
    let (limits, number) = (&field.rule.limits, node.as_f64().unwrap_or_default());
    let too_low = limits.least.is_some_and(|least| number < least as f64);
    let too_high = limits.most.is_some_and(|most| number > most as f64);
    let wanted = match limits.range() {
        Some(range) if too_low || too_high => range,
        _ if *kind == Type::Integer && node.as_i64().is_none() => {
            "a whole number that fits in 64 bits".into()
        }
        _ if !number.is_finite() => "a finite number".into(),
        _ => return,
    };
    problems.refuse(node, format!("It is {}, and must be {wanted}.", node.value));
}

fn text(field: &Field, written: &str, node: &Node, problems: &mut Problems) {
    if field.is_secret() {
        // From here on, no message can quote it.
        Secret::new(written);
    }
    let limits = &field.rule.limits;
    let length = written.chars().count();
    if let Some((least, most)) = limits
        .length
        .filter(|(least, most)| !(least..=most).contains(&&length))
    {
        problems.refuse(
            node,
            format!("It has {length} characters, and must have {least} to {most}."),
        );
    }
    let is_choice = |choice: &&str| same(field, node.value, &Value::from(*choice));
    if limits.choices.is_empty() || limits.choices.iter().any(is_choice) {
        return;
    }
    let choices = limits.choices.join(", ");
    if limits.choices_may_grow {
        problems.doubt(
            node,
            format!(
                "{written:?} is not one of the known values: {choices}. It is sent as written."
            ),
        );
    } else {
        problems.refuse(
            node,
            format!("{written:?} is not allowed. Use one of {choices}."),
        );
    }
}
