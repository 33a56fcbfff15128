//! Maps and repeated blocks that others add to.

use super::diff::partners;
use crate::model::{Block, Field, Path, Value};

/// State without the shared entries, which after an import are not ours until a config writes them.
pub fn disclaim_shared(block: &Block, state: &Value) -> Value {
    block.without(state, |field, _| field.rule.shared)
}

/// Counts the shared entries of `planned` as ours too, since a failed update may have added some.
pub fn claim_shared(block: &Block, prior: &mut Value, planned: &Value) {
    for field in &block.fields {
        let wanted = planned.get(&field.name);
        match field.nested() {
            _ if wanted.is_empty() => {}
            None if field.rule.shared => {
                let entries = wanted.entries().chain(prior.get(&field.name).entries());
                let both: Value = entries.map(|(key, value)| (key, value.clone())).collect();
                prior.set(&field.name, both);
            }
            Some(nested) if field.rule.shared => {
                let had = prior.get(&field.name).items();
                let added = unpaired(field, &nested.block, wanted.items(), had);
                let both = Value::blocks(had.iter().chain(added).cloned());
                prior.set(&field.name, both);
            }
            Some(nested) if !nested.repeats() => {
                if let Some(element) = prior
                    .get_mut(&field.name)
                    .and_then(|had| had.items_mut().first_mut())
                {
                    claim_shared(&nested.block, element, wanted.first());
                }
            }
            _ => {}
        }
    }
}

/// The shared entries that `object` has and none of `others` has. A map's are named by their key,
/// and a block's by their first text, since the rest may be sensitive.
pub fn shared_entries_beyond(
    block: &Block,
    object: &Value,
    others: &[&Value],
    parent: &Path,
) -> Vec<String> {
    let mut names = Vec::new();
    for field in &block.fields {
        let value = object.get(&field.name);
        let others: Vec<_> = others.iter().map(|other| other.get(&field.name)).collect();
        if value.is_empty() || others.iter().any(|other| other.is_unknown()) {
            continue;
        }
        let path = parent.name(&field.name);
        match field.nested() {
            None if field.rule.shared => {
                let keys = value.entries().map(|(key, _)| key);
                let beyond = keys.filter(|key| others.iter().all(|other| other.get(key).is_null()));
                names.extend(beyond.map(|key| path.key(key).to_string()));
            }
            Some(nested) if field.rule.shared => {
                let known: Vec<_> = others
                    .iter()
                    .flat_map(|other| other.items())
                    .cloned()
                    .collect();
                let beyond = unpaired(field, &nested.block, value.items(), &known);
                names.extend(beyond.map(|element| format!("{path} {}", first_text(element))));
            }
            Some(nested) if !nested.repeats() => {
                let others: Vec<_> = others.iter().map(|other| other.first()).collect();
                names.extend(shared_entries_beyond(
                    &nested.block,
                    value.first(),
                    &others,
                    &path,
                ));
            }
            _ => {}
        }
    }
    names
}

fn unpaired<'a>(
    field: &Field,
    block: &Block,
    elements: &'a [Value],
    others: &[Value],
) -> impl Iterator<Item = &'a Value> + use<'a> {
    let partners = partners(field, block, elements, others);
    let is_alone: Vec<_> = partners.iter().map(Option::is_none).collect();
    let elements = elements.iter().zip(is_alone);
    elements.filter_map(|(element, is_alone)| is_alone.then_some(element))
}

/// Without its query, which in an address may be a signature.
fn first_text(value: &Value) -> &str {
    match value {
        Value::String(text) => text.split('?').next().unwrap_or_default(),
        Value::List(_) => first_text(value.first()),
        _ => value
            .entries()
            .next()
            .map_or("", |(_, part)| first_text(part)),
    }
}
