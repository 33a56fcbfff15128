//! Checks a config against its fields' types and limits.

use std::collections::BTreeSet;

use super::meaning::same;
use super::normalize::without_blanks;
use crate::model::{
    Block, Check, Diagnostic, Diagnostics, Field, Node, Origin, Shape, Type, Value,
    mask_from_now_on,
};

/// More elements than any API here takes in one block. Pairing them is quadratic.
const MOST_ELEMENTS: usize = 1000;

/// What is wrong with a config.
#[derive(Debug, Default)]
pub struct Findings {
    /// Errors that make it meaningless to the provider, whatever the cloud allows.
    pub malformed: Diagnostics,
    /// Warnings, and the errors of the cloud's rules. An object that exists may break those.
    pub rules: Diagnostics,
}

/// For a config that describes no stored object, so that every finding counts.
pub fn validate(block: &Block, config: &Value, across_fields: Check) -> Diagnostics {
    let mut findings = examine(block, config, across_fields);
    findings.malformed.0.append(&mut findings.rules.0);
    findings.malformed
}

/// `across_fields` runs last, on the whole config.
pub fn examine(block: &Block, config: &Value, across_fields: Check) -> Findings {
    let config = without_blanks(block, config);
    let mut findings = Findings::default();
    let root = Node::root(block, &config);
    object(block, &root, &mut findings);
    across_fields(&root, &mut findings.rules);
    findings
}

impl Findings {
    /// The cloud never sees a field that only steers the provider, so its rules are ours.
    fn of_rules_for(&mut self, field: &Field) -> &mut Diagnostics {
        match field.rule.origin {
            Origin::Local => &mut self.malformed,
            _ => &mut self.rules,
        }
    }
}

fn object(block: &Block, parent: &Node, findings: &mut Findings) {
    for field in &block.fields {
        let value = parent.value.get(&field.name);
        if value.is_null() || value.is_unknown() {
            continue;
        }
        let node = parent.lookup(&field.name);
        if field.is_computed() {
            let advice = field.rule.instead.unwrap_or_default();
            let detail = format!("It is read-only: only the cloud sets it. Remove it. {advice}");
            findings.malformed.error_at(&node, detail.trim_end());
            continue;
        }
        if let Some(reason) = field.rule.no_effect {
            if node.is_set() && node.as_str() != Some("") {
                let summary = format!("{} has no effect", node.path);
                let warning = Diagnostic::warning(summary, format!("{reason} Remove the setting."));
                findings.rules.push(warning.at(node.path));
            }
            continue;
        }
        if let Some(target) = field.rule.alias_of {
            findings
                .malformed
                .at_most_one(parent, &[target, &field.name]);
        }
        if field.nested().is_some() && value.items().len() > MOST_ELEMENTS {
            too_many(
                &node,
                value.items().len(),
                MOST_ELEMENTS,
                &mut findings.malformed,
            );
            continue;
        }
        count(field, &node, findings.of_rules_for(field));
        let check = |node: &Node, findings: &mut Findings| {
            for check in &field.rule.limits.checks {
                check(node, findings.of_rules_for(field));
            }
        };
        match &field.shape {
            Shape::Attribute(kind) => {
                attribute(field, kind, &node, findings);
                check(&node, findings);
            }
            Shape::Block(nested) => {
                if field.rule.set {
                    twins(&nested.block, &node, &mut findings.malformed);
                }
                for element in node.items() {
                    if field.rule.as_attribute {
                        required_members(&nested.block, &element, &mut findings.malformed);
                    }
                    object(&nested.block, &element, findings);
                    check(&element, findings);
                }
            }
        }
    }
}

/// The CLI checks these in a block, and not in an object.
fn required_members(block: &Block, element: &Node, diagnostics: &mut Diagnostics) {
    for field in &block.fields {
        let member = element.lookup(&field.name);
        if member.value.is_null() && (field.required || field.rule.limits.min_items > 0) {
            diagnostics.error_at(&member, "It is required. Set it.");
        }
        if let Some(nested) = field.nested() {
            for inner in member.items() {
                required_members(&nested.block, &inner, diagnostics);
            }
        }
    }
}

/// The CLI merges a set's equal elements, but not those that differ only in a blank. The cloud
/// would show the two as one, and the plan would never be empty.
fn twins(block: &Block, set: &Node, diagnostics: &mut Diagnostics) {
    let mut seen = BTreeSet::new();
    let mut known = set
        .value
        .items()
        .iter()
        .filter(|element| !element.has_unknown());
    if !known.all(|element| seen.insert(block.without(element, |_, value| value.is_empty()))) {
        diagnostics.error_at(
            set,
            "Two of these blocks differ only in an empty value that means unset. Remove one.",
        );
    }
}

fn count(field: &Field, node: &Node, diagnostics: &mut Diagnostics) {
    let limits = &field.rule.limits;
    let count = node.value.items().len() + node.value.entries().count();
    // Unknown parts of a set or map may turn out equal or null.
    let may_shrink = node.value.has_unknown() && (field.rule.set || node.value.items().is_empty());
    if let Some(most) = limits.max_items.filter(|most| count > *most && !may_shrink) {
        too_many(node, count, most, diagnostics);
    }
    if count < limits.min_items {
        let least = limits.min_items;
        diagnostics.error_at(
            node,
            format!("It has {count} entries, and needs at least {least}."),
        );
    }
}

fn too_many(node: &Node, count: usize, most: usize, diagnostics: &mut Diagnostics) {
    diagnostics.error_at(
        node,
        format!("It has {count} entries, and at most {most} are allowed. Remove some."),
    );
}

fn attribute(field: &Field, kind: &Type, node: &Node, findings: &mut Findings) {
    match (kind, node.value) {
        (Type::List(inner) | Type::Set(inner), _) => {
            for item in node.items() {
                if item.value.is_null() {
                    findings.malformed.error_at(
                        &item,
                        "The list holds a null. Remove it, for example with compact().",
                    );
                }
                attribute(field, inner, &item, findings);
            }
        }
        (Type::Map(inner), _) => node
            .entries()
            .for_each(|(_, entry)| attribute(field, inner, &entry, findings)),
        (_, Value::Number(_)) => number(field, kind, node, findings),
        (_, Value::String(written)) => text(field, written, node, findings.of_rules_for(field)),
        _ => {}
    }
}

fn number(field: &Field, kind: &Type, node: &Node, findings: &mut Findings) {
    let (limits, number) = (&field.rule.limits, node.as_f64().unwrap_or_default());
    let too_low = limits.least.is_some_and(|least| number < least as f64);
    let too_high = limits.most.is_some_and(|most| number > most as f64);
    let (wanted, diagnostics) = match limits.range() {
        _ if *kind == Type::Integer && node.as_i64().is_none() => {
            let wanted = "a whole number that fits in 64 bits";
            (wanted.into(), &mut findings.malformed)
        }
        _ if !number.is_finite() => ("a finite number".into(), &mut findings.malformed),
        Some(range) if too_low || too_high => (range, findings.of_rules_for(field)),
        _ => return,
    };
    diagnostics.error_at(node, format!("It is {}, and must be {wanted}.", node.value));
}

fn text(field: &Field, written: &str, node: &Node, diagnostics: &mut Diagnostics) {
    if field.is_secret() {
        mask_from_now_on(written);
    }
    let limits = &field.rule.limits;
    let length = written.chars().count();
    if let Some((least, most)) = limits
        .length
        .filter(|(least, most)| !(least..=most).contains(&&length))
    {
        diagnostics.error_at(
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
        diagnostics.warn_at(
            node,
            format!(
                "{written:?} is not one of the known values: {choices}. It is sent as written."
            ),
        );
    } else {
        diagnostics.error_at(
            node,
            format!("{written:?} is not allowed. Use one of {choices}."),
        );
    }
}
