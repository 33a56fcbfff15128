//! Maps and repeated blocks that others add to.

use super::diff::partners;
use crate::model::{Block, Field, Path, Value};

/// State without the shared entries, which after an import are not ours until a config writes them.
pub fn disclaim_shared(block: &Block, state: &Value) -> Value {
    block.without(state, |field, _| field.rule.others_add)
}

/// Counts the shared entries of `planned` as ours too, since a failed update may have added some.
pub fn claim_shared(block: &Block, prior: &mut Value, planned: &Value) {
    for field in &block.fields {
        let wanted = planned.get(&field.name);
        match field.nested() {
            _ if wanted.is_empty() => {}
            None if field.rule.others_add => {
                let entries = wanted.entries().chain(prior.get(&field.name).entries());
                let both: Value = entries.map(|(key, value)| (key, value.clone())).collect();
                prior.set(&field.name, both);
            }
            Some(nested) if field.rule.others_add => {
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
            None if field.rule.others_add => {
                let keys = value.entries().map(|(key, _)| key);
                let beyond = keys.filter(|key| others.iter().all(|other| other.get(key).is_null()));
                names.extend(beyond.map(|key| path.key(key).to_string()));
            }
            Some(nested) if field.rule.others_add => {
                let known: Vec<_> = others
                    .iter()
                    .flat_map(|other| other.items())
                    .cloned()
                    .collect();
                let beyond = unpaired(field, &nested.block, value.items(), &known);
                let texts = beyond.map(|element| without_credentials(first_text(element)));
                names.extend(texts.map(|text| format!("{path} {text}")));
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

fn first_text(value: &Value) -> &str {
    match value {
        Value::String(text) => text,
        Value::List(_) => first_text(value.first()),
        _ => value
            .entries()
            .next()
            .map_or("", |(_, part)| first_text(part)),
    }
}

/// An address without its user-info and query. An unescaped password may hold any character, so
/// everything from the scheme to the last `@` goes.
fn without_credentials(text: &str) -> String {
    let end = text.find(['?', '#']).unwrap_or(text.len());
    let Some(at) = text.rfind('@') else {
        return text[..end].to_owned();
    };
    let scheme = text[..at.min(end)]
        .split_once(':')
        .filter(|(_, rest)| rest.starts_with("//"))
        .map_or(String::new(), |(scheme, _)| format!("{scheme}://"));
    format!("{scheme}...{}", text.get(at..end).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn an_address_is_named_without_its_credentials() {
        for (address, named) in [
            ("polars==1.9.0", "polars==1.9.0"),
            ("org.acme:tool:1.2", "org.acme:tool:1.2"),
            ("https://host/a.jar?sig=secret", "https://host/a.jar"),
            ("https://secret@host/a.jar?secret", "https://...@host/a.jar"),
            ("s3a://key:se/cr@et@bucket/a.jar", "s3a://...@bucket/a.jar"),
            ("x @ git+ssh://u:secret@host/x", "x @ git+ssh://...@host/x"),
            ("https://u:sec?ret@host/a.jar", "https://..."),
            ("https://host/a.jar?by=a@b&sig=secret", "https://..."),
            ("u:secret@host:a.jar", "...@host:a.jar"),
        ] {
            assert_eq!(without_credentials(address), named);
        }
    }
}
