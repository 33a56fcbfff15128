//! The providers of `.tftest.hcl` files. A test that mocks only the official provider would make real
//! clusters through ours.

use std::collections::BTreeMap;

use hcl_edit::structure::Structure;

use super::blocks;
use super::scope::{Home, Scope};
use super::slots::{self, Demand, Part, Parts, Slot};
use crate::migrate::config::{
    Declaration, Lock, OURS, Placed, ProviderRef, Source, item_name, passed_providers, references,
};
use crate::migrate::draft::{Draft, locked};
use crate::migrate::edits::{Lines, paragraphs};
use crate::migrate::finding::Level;

/// The `run` block whose `providers` needs an entry, and the entry's key.
type Asker = Option<(Placed, ProviderRef)>;

pub fn wire(draft: &mut Draft, module: usize, slots: &[Vec<Slot>]) {
    if slots[module].iter().all(|slot| slot.parts.is_empty()) {
        return;
    }
    for file in &draft.tree.modules[module].tests {
        match &file.lock {
            Some(lock @ Lock::Json(json)) if !json.contains(OURS) => {
                let subjects: Vec<_> = slots[module].iter().flat_map(Slot::subjects).collect();
                let remedy = "mock or configure sparkfleet in this test, and then run this again";
                draft.hold_back(&subjects, file.at(0), locked(lock, remedy));
            }
            Some(Lock::Json(_)) => {}
            _ => wire_file(draft, module, file, slots),
        }
    }
}

fn wire_file(draft: &mut Draft, module: usize, file: &'static Source, slots: &[Vec<Slot>]) {
    let declared: BTreeMap<_, _> = Placed::all_in(file)
        .filter(|block| matches!(block.kind(), "provider" | "mock_provider"))
        .map(|block| (ProviderRef::declared_by(block), Declaration(vec![block])))
        .collect();
    let scope = Scope::of_test(draft.tree, module, &declared);
    let demands = demands(&scope, file, slots);
    let (own, granted) = slots::assign(draft, &scope, demands);

    let mut entries: BTreeMap<usize, (Placed, Lines, Vec<usize>)> = BTreeMap::new();
    for (asker, alias, subjects) in granted {
        if let Some((run, key)) = asker {
            let entry = entries.entry(run.spot().offset);
            let (_, lines, ids) = entry.or_insert_with(|| (run, Lines::new(), Vec::new()));
            lines.push(format!("{key} = {}", scope.module.ours(alias.as_deref())));
            ids.extend(subjects);
        }
    }
    for (run, lines, subjects) in entries.into_values() {
        if let Some(map) = run
            .attribute("providers")
            .and_then(|it| it.value.as_object())
            && let Some(edits) = draft.edit(&subjects, run.spot(), "pass sparkfleet to this run")
        {
            edits.add_entries(map, lines);
        }
    }
    for slot in &own {
        let ours = scope.our_block(slot.alias.as_deref());
        let is_home = |part: &Part| {
            scope.block(&part.official).is_some() && scope.home(&part.official) == slot.home
        };
        let stranger = slot.parts.values().find(|part| !is_home(part));
        if let Some(part) = stranger.filter(|part| part.is_new(draft.subjects)) {
            let text = format!(
                "This test's {} stands for several official providers, and cannot treat {} as the \
                 test did. Check it before you run the test.",
                scope.module.ours(slot.alias.as_deref()),
                part.official
            );
            let spot = ours.map_or(file.at(0), |ours| ours.primary().spot());
            draft.report(Level::Check, spot, text);
        }
        if slot.home == Home::Mocked {
            let body = mocked_values(draft, &scope, slot);
            blocks::put(draft, &scope, slot, "mock_provider", body);
        } else if slot
            .parts
            .values()
            .all(|it| scope.home(&it.official) != Home::Mocked)
        {
            blocks::declare(draft, &scope, slot);
        }
    }
}

fn demands(scope: &Scope, file: &'static Source, slots: &[Vec<Slot>]) -> Vec<(Asker, Demand)> {
    let mut demands = Vec::new();
    let own = &slots[scope.index];
    // A run without `providers` gets the file's blocks under their own names.
    for slot in own {
        if slot
            .parts
            .values()
            .any(|it| scope.block(&it.official).is_some())
        {
            let demand = Demand {
                parts: slot.parts.clone(),
                pinned: Some(slot.alias.clone()),
                ..Demand::new(file.at(0))
            };
            demands.push((None, demand));
        }
    }
    for run in Placed::all_in(file).filter(|block| block.kind() == "run") {
        let tested = scope.tree.tested_by(scope.index, run);
        if let Some((tested, map)) = tested.zip(run.attribute("providers").map(passed_providers)) {
            for slot in &slots[tested] {
                let key = scope.tree.modules[tested].ours(slot.alias.as_deref());
                let mut demand = Demand::new(run.spot());
                demand.parts = slot.parts.clone();
                let mut is_passed = false;
                for part in demand.parts.values_mut() {
                    if let Some(official) = map.get(&part.official) {
                        (part.official, is_passed) = (official.clone(), true);
                    }
                }
                demand.pinned = map.get(&key).map(|ours| ours.alias.clone());
                if is_passed {
                    demands.push((demand.pinned.is_none().then_some((run, key)), demand));
                }
            }
        }
    }
    // A run may test a module outside the tree, such as an example that calls this one.
    for (official, block) in scope.blocks() {
        let is_asked =
            |(_, it): &(Asker, Demand)| it.parts.values().any(|it| it.official == *official);
        let cloud = scope.cloud(official);
        let user = own.iter().find_map(|slot| slot.parts.get_key_value(cloud?));
        if let Some((cloud, part)) = user
            && scope.home(official) == Home::Mocked
            && !demands.iter().any(is_asked)
        {
            let part = Part {
                official: official.clone(),
                subjects: part.subjects.clone(),
            };
            let mut demand = Demand::new(block.primary().spot());
            demand.parts = Parts::from([(*cloud, part)]);
            demands.push((None, demand));
        }
    }
    demands
}

/// What the official mocks say of the converted resources.
fn mocked_values(draft: &mut Draft, scope: &Scope, slot: &Slot) -> Lines {
    let ours = scope.our_block(slot.alias.as_deref());
    let is_new = |lines: &Lines| ours.is_none_or(|it| !it.primary().text().contains(&lines[0]));
    let mut items: Vec<Lines> = Vec::new();
    for part in slot.parts.values() {
        let mock = scope.block(&part.official).map(Declaration::primary);
        let Some(mock) = mock.filter(|mock| mock.kind() == "mock_provider") else {
            continue;
        };
        for item in mock.items() {
            match item_name(item) {
                "override_during" if ours.is_none() && items.is_empty() => {
                    items.push(mock.lines_of(item));
                }
                "mock_resource" | "mock_data" => {
                    items.extend(mocked_type(draft, part, mock, item).filter(is_new));
                }
                "override_resource" | "override_data" => {
                    items.extend(moved_override(draft, scope.index, mock, item));
                }
                "source" if part.is_new(draft.subjects) => {
                    let text = "This mock reads its values from files. Give those of the \
                                converted types to the sparkfleet mock, under their new names.";
                    draft.report(Level::Check, mock.spot(), text);
                }
                _ => {}
            }
        }
    }
    paragraphs(items)
}

fn mocked_type(
    draft: &Draft,
    part: &Part,
    mock: Placed,
    item: &'static Structure,
) -> Option<Lines> {
    let block = mock.inner(item.as_block()?);
    let mut kinds = part.subjects.iter().map(|id| draft.subjects.all[*id].kind);
    let is_data = block.kind() == "mock_data";
    let kind = kinds.find(|it| it.official == block.label(0) && it.is_data == is_data)?;
    let mut lines = mock.lines_of(item);
    lines[0] = lines[0].replacen(kind.official, kind.name, 1);
    Some(lines)
}

/// An override inside a mock holds only for that provider's resources.
fn moved_override(
    draft: &mut Draft,
    module: usize,
    mock: Placed,
    item: &'static Structure,
) -> Option<Lines> {
    let block = mock.inner(item.as_block()?);
    let target = references(&block.attribute("target")?.value)
        .into_iter()
        .next()?;
    let (id, _) = draft.subjects.addressed(draft.tree, module, &target)?;
    let subject = &draft.subjects.all[id];
    let (old, new) = (subject.official_address(), subject.new_address());
    let remedy = "move this override to the sparkfleet mock";
    draft.edit(&[id], block.spot(), remedy)?.remove(block);
    let lines = mock.lines_of(item).into_iter();
    Some(lines.map(|line| line.replace(&old, &new)).collect())
}
