//! The resource blocks: their types, `provider` lines and moves.

use hcl_edit::structure::Structure;

use super::config::{Placed, ProviderRef, Spot, Written, item_name, span};
use super::draft::Draft;
use super::edits::{Edits, block};
use super::finding::Level;
use super::official::FIXED_DEFAULTS;
use super::subjects::Subject;
use crate::model::Block;

const META_ARGUMENTS: [&str; 7] = [
    "connection",
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "provider",
    "provisioner",
];

pub fn convert(draft: &mut Draft, id: usize, provider: &ProviderRef) {
    let subject = &draft.subjects.all[id];
    let (old, new) = (subject.official_address(), subject.new_address());
    let primary = subject.declaration.primary();
    if subject.is_renamed()
        && draft.tree.modules[subject.module]
            .resources
            .contains_key(&new)
    {
        let text = format!("{new} exists already. Rename one of the two, and run this again.");
        return draft.hold_back(&[id], primary.spot(), text);
    }
    if let Some((spot, name)) = unserved(subject) {
        let text = format!(
            "{} cannot set {name}. Remove it, and run this again.",
            subject.kind.name
        );
        return draft.hold_back(&[id], spot, text);
    }

    for (index, part) in subject.declaration.0.iter().enumerate() {
        let sets_provider = index == 0 || part.attribute("provider").is_some();
        if !sets_provider && !subject.is_renamed() {
            continue;
        }
        let remedy = "switch this resource as the switching guide shows";
        let Some(edits) = draft.edit(&[id], part.spot(), remedy) else {
            continue;
        };
        if sets_provider {
            set_provider(edits, *part, provider);
        }
        if subject.is_renamed() {
            let label = span(&part.block.labels[0]);
            let written = &part.file.text[label.clone()];
            edits.replace(
                label,
                written.replace(subject.kind.official, subject.kind.name),
            );
            if index == 0 {
                let ends = vec![format!("from = {old}"), format!("to   = {new}")];
                edits.add_after(*part, block("moved", ends));
            }
        }
    }
    let module = &draft.tree.modules[subject.module];
    let base = subject.declaration.without_overrides();
    if base.is_some_and(|base| module.provider_of(&base) != subject.provider) {
        let text = format!(
            "An override file chose this resource's provider, and {provider} now stands here too. \
             If the configuration is also used without that file, correct this line."
        );
        draft.report(Level::Check, primary.spot(), text);
    }
    offer_defaults(draft, subject);
}

pub fn set_provider(edits: &mut Edits, block: Placed, provider: &ProviderRef) {
    match block.attribute("provider") {
        Some(line) => edits.replace(span(&line.value), provider.to_string()),
        None => edits.add_first(block, vec![format!("provider = {provider}")]),
    }
}

/// The first argument that our type would refuse.
fn unserved(subject: &Subject) -> Option<(Spot, &'static str)> {
    let items = subject.declaration.items();
    items
        .filter(|(_, item)| !META_ARGUMENTS.contains(&item_name(item)))
        .find_map(|(part, item)| unserved_item(subject.kind.schema, part, item))
}

fn unserved_item(
    schema: &Block,
    within: Placed,
    item: &'static Structure,
) -> Option<(Spot, &'static str)> {
    let name = item_name(item);
    let Some(field) = schema.field(name).filter(|field| !field.is_computed()) else {
        return Some((within.file.at(span(item).start), name));
    };
    let (schema, body) = (
        &field.nested()?.block,
        within.inner(item.as_block()?).content(),
    );
    body.items()
        .find_map(|item| unserved_item(schema, body, item))
}

fn offer_defaults(draft: &mut Draft, subject: &Subject) {
    let defaults = FIXED_DEFAULTS.iter();
    for default in defaults.filter(|it| it.official_type == subject.kind.official) {
        let steps: Vec<_> = default.path.split('.').collect();
        let mut within = subject.declaration.holder(steps[0]);
        for (depth, name) in steps.iter().enumerate() {
            match within.written(name) {
                Written::Block(inner) | Written::Perhaps(inner) => within = inner,
                Written::Not if depth + 1 == steps.len() => {
                    let text = format!(
                        "{} keeps its {name}, but a replacement {}. To keep the official \
                         default, write `{name} = {}` here.",
                        subject.new_address(),
                        default.otherwise,
                        default.value
                    );
                    draft.report(Level::Note, within.spot(), text);
                }
                Written::Not | Written::Attribute => break,
            }
        }
    }
}
