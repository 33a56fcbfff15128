//! Gives each converted resource a configuration of our provider that means what its official one did.
//!
//! One of our configurations stands for up to one official configuration of each cloud. That is a
//! `Slot`. A module's slots come from its own resources, and from the slots that its callees are passed.

mod blocks;
mod requirements;
mod scope;
mod settings;
mod slots;
mod test_files;

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::expr::Object;

use super::config::{Call, ProviderRef, span};
use super::draft::Draft;
use super::edits::{aligned, block};
use super::finding::Level;
use super::subjects::Subject;
use requirements::Need;
pub use requirements::source;
use scope::{Home, Scope, full_name, passed_as};
use slots::{Demand, InUse, Part, Slot};

/// What a demand is made for.
enum Asker {
    Resource(usize),
    /// A call, by its index, and the alias under which the callee expects the configuration.
    Call(usize, Option<String>),
    /// It names its configuration already.
    Nobody,
}

/// Gives the new provider of each converted subject.
pub fn wire(draft: &mut Draft) -> BTreeMap<usize, ProviderRef> {
    let tree = draft.tree;
    let mut providers = BTreeMap::new();
    let mut needs: BTreeMap<usize, Need> = BTreeMap::new();
    let mut slots: Vec<Vec<Slot>> = Vec::new();
    for (index, module) in tree.modules.iter().enumerate() {
        let scope = Scope::of_module(tree, index);
        let mut demands = of_resources(draft, &scope);
        demands.extend(of_calls(draft, &scope, &slots));
        let (own, granted) = slots::assign(draft, &scope, demands);

        let mut entries: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for (asker, alias, subjects) in granted {
            match asker {
                Asker::Resource(id) if !draft.subjects.all[id].is_ours => {
                    providers.insert(id, module.ours(alias.as_deref()));
                    needs.entry(index).or_default().subjects.push(id);
                }
                Asker::Call(call, key) if !subjects.is_empty() => {
                    entries
                        .entry(call)
                        .or_default()
                        .push((key, alias, subjects));
                }
                _ => {}
            }
        }
        for (call, entries) in entries {
            pass(draft, index, &module.calls[call], entries, &mut needs);
        }
        for slot in own.iter().filter(|slot| !slot.parts.is_empty()) {
            let is_passed = slot.home == Home::Passed;
            if !is_passed {
                blocks::declare(draft, &scope, slot);
            }
            if !is_passed || slot.alias.is_some() || !module.tests.is_empty() {
                let need = needs.entry(index).or_default();
                need.subjects.extend(slot.subjects());
                need.aliases
                    .extend(slot.alias.clone().filter(|_| is_passed));
            }
        }
        slots.push(own);
    }
    for index in 0..tree.modules.len() {
        test_files::wire(draft, index, &slots);
    }
    let all = providers.keys().copied().collect::<Vec<_>>();
    if !all.is_empty() {
        needs.entry(tree.root()).or_default().subjects.extend(all);
    }
    for (module, need) in needs {
        requirements::require(draft, module, &need);
    }
    providers
}

fn of_resources(draft: &mut Draft, scope: &Scope) -> Vec<(Asker, Demand)> {
    let (module, subjects) = (scope.module, draft.subjects);
    let (mut demands, mut asking) = (Vec::new(), BTreeSet::new());
    for (id, subject) in subjects.in_module(scope.index) {
        let (cloud, spot) = (subject.kind.cloud, subject.declaration.primary().spot());
        let mut demand = Demand::new(spot);
        let official = if subject.is_ours {
            let origin = scope.origin_of(cloud, subject.provider.alias.as_deref());
            // Any call may be new since the switch, so each is looked at.
            let is_up_to_callers = subject.may_be_switched
                && scope.index != scope.tree.root()
                && [&subject.provider, &origin].map(|it| scope.home(it)) == [Home::Passed; 2];
            if !subject.awaits_takeover && !is_up_to_callers {
                continue;
            }
            demand.pinned = Some(subject.provider.alias.clone());
            origin
        } else if picks_an_instance(subject) {
            let text = "A provider with for_each is not converted. Switch this resource by hand, \
                        with a provider \"sparkfleet\" block that has the same for_each.";
            draft.hold_back(&[id], spot, text);
            continue;
        } else {
            let official = subject.provider.clone();
            // The alias is all that tells a run in another root module which provider this was.
            if scope.is_variant(cloud, &official) && scope.home(&official) == Home::Passed {
                demand.pinned = Some(Some(full_name(&official)));
            } else if scope.is_variant(cloud, &official) && scope.blocks().next().is_none() {
                let text = format!(
                    "This module has no provider block, so {official} is taken to have the \
                     settings of {cloud}. If other modules call this one, restore its files and \
                     run this command in their root modules."
                );
                draft.report(Level::Check, spot, text);
            }
            official
        };
        let subjects = vec![id];
        demand.parts.insert(cloud, Part { official, subjects });
        demands.push((Asker::Resource(id), demand));
        asking.insert(subject.address());
    }
    let others = module.resources.iter().filter_map(|(address, resource)| {
        let provider = module.provider_of(resource);
        let cloud = subjects.at(scope.index, address).map(|it| it.kind.cloud);
        (module.is_ours(&provider) && !asking.contains(address)).then(|| Demand {
            pinned: Some(provider.alias),
            in_use: InUse::from([cloud]),
            ..Demand::new(resource.primary().spot())
        })
    });
    demands.extend(others.map(|demand| (Asker::Nobody, demand)));
    demands
}

fn picks_an_instance(subject: &Subject) -> bool {
    let line = subject.declaration.attribute("provider");
    let steps = line.and_then(|line| line.value.as_traversal());
    steps.is_some_and(|steps| steps.operators.len() > 1)
}

fn of_calls(draft: &mut Draft, scope: &Scope, slots: &[Vec<Slot>]) -> Vec<(Asker, Demand)> {
    let mut demands = Vec::new();
    for (index, call) in scope.module.calls.iter().enumerate() {
        let Some(callee) = call.callee else {
            continue;
        };
        let (module, map) = (&scope.tree.modules[callee], call.providers());
        let spot = call.declaration.primary().spot();
        for slot in slots[callee].iter().filter(|it| it.home == Home::Passed) {
            let key = module.ours(slot.alias.as_deref());
            let entry = map.as_ref().and_then(|map| map.get(&key));
            let mut demand = Demand {
                pinned: entry.map(|it| it.alias.clone()),
                in_use: slot.in_use.clone(),
                ..Demand::new(spot)
            };
            for (cloud, part) in &slot.parts {
                let (is_new, subjects) = (part.is_new(draft.subjects), part.subjects.clone());
                let official = passed_as(scope.module, call, module, &part.official);
                let is_wired = entry.is_some_and(|ours| {
                    official.is_none() || scope.has_settings(ours.alias.as_deref(), cloud)
                });
                if is_wired && !is_new {
                    demand.in_use.insert(Some(*cloud));
                } else if let Some(official) = official {
                    demand.parts.insert(cloud, Part { official, subjects });
                } else {
                    let text = format!(
                        "Module \"{}\" is not passed {}. Add it to providers, and run this again.",
                        call.name,
                        if is_new { &part.official } else { &key }
                    );
                    draft.hold_back(&subjects, spot, text);
                }
            }
            // What works with the inherited default must keep it.
            let suits_default = demand.parts.iter().all(|(cloud, part)| {
                part.may_be_applied(draft.subjects)
                    && scope.is_made_from(None, cloud, &part.official)
            });
            if entry.is_none() && slot.alias.is_none() && (suits_default || !slot.in_use.is_empty())
            {
                demand.pinned = Some(None);
            }
            let asker = match entry {
                Some(_) => Asker::Nobody,
                None => Asker::Call(index, slot.alias.clone()),
            };
            demands.push((asker, demand));
        }
    }
    demands
}

/// The callee's alias, the caller's, and the subjects that need them.
type Entry = (Option<String>, Option<String>, Vec<usize>);

/// Adds to a call's `providers`.
fn pass(
    draft: &mut Draft,
    caller: usize,
    call: &Call,
    mut entries: Vec<Entry>,
    needs: &mut BTreeMap<usize, Need>,
) {
    let (modules, holder) = (&draft.tree.modules, call.declaration.holder("providers"));
    let map = holder.attribute("providers");
    let is_inherited = |(key, value, _): &Entry| key.is_none() && value.is_none();
    let Some(callee) = call.callee else {
        return;
    };
    let all = &draft.subjects.all;
    let may_be_applied = |id: &usize| all[*id].may_be_applied();
    entries.retain(|entry| !is_inherited(entry) || !entry.2.iter().all(may_be_applied));
    if entries.is_empty() || (map.is_none() && entries.iter().all(is_inherited)) {
        return;
    }
    for (key, value, subjects) in &entries {
        if key.is_none() && value.is_some() && subjects.iter().any(may_be_applied) {
            let text = format!(
                "Module \"{}\" was switched earlier, and now gets {} in place of the default. If \
                 you have applied it here since, check that both name the same place.",
                call.name,
                modules[caller].ours(value.as_deref())
            );
            draft.report(Level::Check, holder.spot(), text);
        }
    }
    if holder.file.is_override() && !call.declaration.primary().file.is_override() {
        let text = "Our provider is passed in this override only. If the configuration is also \
                    used without this file, check which one the module gets there.";
        draft.report(Level::Check, holder.spot(), text);
    }
    let line = |(key, value, _): &Entry| {
        let key = modules[callee].ours(key.as_deref());
        format!("{key} = {}", modules[caller].ours(value.as_deref()))
    };
    let lines: Vec<_> = entries.iter().map(line).collect();
    let subjects: Vec<_> = entries.into_iter().flat_map(|(.., ids)| ids).collect();
    for module in [caller, callee] {
        needs.entry(module).or_default().subjects.extend(&subjects);
    }
    let remedy = format!("add `{}` to this call's providers", lines.join("`, `"));
    let Some(edits) = draft.edit(&subjects, holder.spot(), &remedy) else {
        return;
    };
    match map.map(|map| (map, map.value.as_object())) {
        Some((_, Some(object))) if !has_instance_keys(object) => edits.add_entries(object, lines),
        Some((map, _)) => {
            let text = "This providers map is not converted. Switch the module by hand.";
            draft.hold_back(&subjects, holder.file.at(span(map).start), text);
        }
        None => {
            let lines = aligned(lines.into_iter().map(|line| vec![line]).collect());
            edits.add_paragraph(holder, block("providers =", lines));
        }
    }
}

/// OpenTofu's `aws.by_region[each.key]`, which a `ProviderRef` cannot hold.
fn has_instance_keys(map: &Object) -> bool {
    let mut values = map.iter().filter_map(|(_, it)| it.expr().as_traversal());
    values.any(|steps| steps.operators.len() > 1)
}
