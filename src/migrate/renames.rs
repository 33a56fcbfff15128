//! The references to resources whose type changes, and the `import` blocks.

use std::collections::BTreeMap;

use hcl_edit::structure::Structure;

use super::config::{Lock, Placed, ProviderRef, Source, item_name, references_in};
use super::draft::{Draft, locked};
use super::finding::{Finding, Level};
use super::resources::set_provider;

/// The arguments of test files that hold addresses. Elsewhere `module.a.b` is an output.
const ADDRESSES_IN_TESTS: [&str; 3] = ["override_resource", "plan_options", "target"];

const RENAME_BY_HAND: &str = "switch the resource that this refers to";

/// `providers` has the new provider of each converted subject.
pub fn rewrite(draft: &mut Draft, module: usize, providers: &BTreeMap<usize, ProviderRef>) {
    let tree = draft.tree;
    for block in tree.modules[module].blocks() {
        match block.kind() {
            // An older move must still end at the official address, where ours starts. Two moves
            // to one address are an error.
            "moved" | "removed" | "terraform" => {}
            "import" => import(draft, module, block, providers),
            _ => rewrite_body(draft, module, block, &[]),
        }
    }
    for file in &tree.modules[module].files {
        if let Some(lock @ Lock::Json(json)) = &file.lock {
            hold_back_for_json(draft, module, file, json, lock);
        }
    }
    for block in tree.modules[module]
        .tests
        .iter()
        .flat_map(|it| Placed::all_in(it))
    {
        if block.kind() != "mock_provider"
            && let Some(tested) = tree.tested_by(module, block)
        {
            rewrite_body(draft, tested, block, &ADDRESSES_IN_TESTS);
        }
    }
}

fn rewrite_body(draft: &mut Draft, module: usize, block: Placed, addresses: &[&str]) {
    for item in block.items() {
        let has_addresses = addresses.contains(&item_name(item));
        rewrite_item(draft, module, block.file, item, has_addresses);
    }
}

fn rewrite_item(
    draft: &mut Draft,
    module: usize,
    file: &'static Source,
    item: &Structure,
    has_addresses: bool,
) {
    for reference in references_in(item) {
        if !has_addresses && reference.name(0) == "module" {
            continue;
        }
        let Some((id, index)) = draft.subjects.addressed(draft.tree, module, &reference) else {
            continue;
        };
        let (subject, place) = (&draft.subjects.all[id], reference.0[index].1.clone());
        if subject.is_renamed()
            && let Some(edits) = draft.edit(&[id], file.at(place.start), RENAME_BY_HAND)
        {
            edits.replace(place, subject.kind.name);
        }
    }
}

fn import(draft: &mut Draft, module: usize, block: Placed, new: &BTreeMap<usize, ProviderRef>) {
    rewrite_body(draft, module, block, &["to"]);
    let to = block.items().find(|item| item_name(item) == "to");
    let target = to.and_then(|to| references_in(to).into_iter().next());
    // Terraform refuses the line where the target is in a child module.
    if let Some((id, 0)) =
        target.and_then(|target| draft.subjects.addressed(draft.tree, module, &target))
        && let Some(provider) = new.get(&id)
        && let Some(edits) = draft.edit(&[id], block.spot(), RENAME_BY_HAND)
    {
        set_provider(edits, block, provider);
    }
}

fn hold_back_for_json(draft: &mut Draft, module: usize, file: &Source, json: &str, lock: &Lock) {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let subjects = draft.subjects;
    for (id, subject) in subjects.converted().filter(|(_, it)| it.is_renamed()) {
        let address = subject.official_address();
        let mut mentions = json.match_indices(&address).map(|(start, _)| start);
        let mention = mentions.find(|start| {
            let (before, after) = (&json[..*start], &json[start + address.len()..]);
            let bare = before.strip_suffix("resource.");
            let before = bare
                .filter(|it| !it.ends_with(is_in_name))
                .unwrap_or(before);
            // After a dot, it is the end of an address in a child module.
            let is_reached = before.ends_with('.') != (subject.module == module);
            is_reached && !before.ends_with(is_in_name) && !after.starts_with(is_in_name)
        });
        if let Some(start) = mention {
            let obstacle = Finding {
                level: Level::Left,
                path: file.path.clone(),
                line: json[..start].matches('\n').count() + 1,
                text: locked(lock, RENAME_BY_HAND),
            };
            draft.obstruct(&[id], obstacle);
        }
    }
}
