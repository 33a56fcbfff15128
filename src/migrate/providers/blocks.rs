//! Writes our `provider` blocks.

use std::collections::BTreeMap;
use std::path::Path;

use super::scope::Scope;
use super::settings::{self, Refusal};
use super::slots::Slot;
use crate::migrate::config::{Declaration, Placed, Spot, item_name};
use crate::migrate::draft::{Draft, locked};
use crate::migrate::edits::{Lines, block, paragraphs};
use crate::migrate::finding::Level;

const BY_HAND: &str =
    "write a provider \"sparkfleet\" block like this one, and then run this again";

/// Our settings for one cloud. An override file may hold secrets, so its values stay in it.
struct Layers {
    base: Lines,
    /// With the official block that it goes beside. It has the base's values too, since an
    /// override replaces a nested block whole.
    overlay: Option<(Placed, Lines)>,
    notes: Vec<(Spot, String)>,
}

pub fn declare(draft: &mut Draft, scope: &Scope, slot: &Slot) {
    let alias = slot.alias.as_deref();
    let ours = scope.our_block(alias);
    let mut clouds = Vec::new();
    let mut overlays: BTreeMap<&Path, (Placed, Vec<Lines>)> = BTreeMap::new();
    for (cloud, part) in &slot.parts {
        let Some(official) = scope.block(&part.official) else {
            continue;
        };
        if let Some(ours) = ours.filter(|ours| ours.writes(cloud)) {
            if part.is_new(draft.subjects) && !scope.is_made_from(alias, cloud, &part.official) {
                let text = format!(
                    "These {cloud} settings are used as they are, in place of {}. If they name \
                     another place, the plan fails.",
                    part.official
                );
                draft.report(Level::Note, ours.holder(cloud).spot(), text);
            }
            continue;
        }
        let layers = match layers(cloud, official) {
            Ok(layers) => layers,
            Err((spot, text)) => {
                draft.hold_back(&part.subjects, spot, text);
                continue;
            }
        };
        clouds.push(layers.base);
        if let Some((beside, lines)) = layers.overlay {
            let entry = overlays.entry(&beside.file.path);
            entry.or_insert((beside, Vec::new())).1.push(lines);
        }
        for (spot, text) in layers.notes {
            draft.report(Level::Note, spot, text);
        }
        if part.may_be_applied(draft.subjects)
            && (alias.is_none() || ours.is_some())
            && scope.would_change(alias, cloud, &part.official)
        {
            let text = format!(
                "{} now gets these settings, for a module that was switched earlier. If you have \
                 applied that module here since, check that they name the same place.",
                scope.module.ours(alias)
            );
            draft.report(Level::Check, official.primary().spot(), text);
        }
    }
    put(draft, scope, slot, "provider", paragraphs(clouds));
    for (beside, clouds) in overlays.into_values() {
        put_override(draft, scope, slot, beside, paragraphs(clouds));
    }
}

fn layers(cloud: &str, official: &Declaration) -> Result<Layers, Refusal> {
    let mut blocks = official.0.iter();
    if let Some((spot, lock)) = blocks.find_map(|it| Some((it.spot(), it.file.lock.as_ref()?))) {
        return Err((spot, locked(lock, BY_HAND)));
    }
    let settings::Copied { lines, mut notes } = settings::copy(cloud, Some(official))?;
    let mut overrides = official.0.iter().filter(|part| {
        let mut names = part.items().map(item_name);
        part.file.is_override() && names.any(|name| !settings::META_ARGUMENTS.contains(&name))
    });
    let Some(beside) = overrides.next().copied() else {
        return Ok(Layers {
            base: lines,
            overlay: None,
            notes,
        });
    };
    if let Some(other) = overrides.find(|it| it.file.path != beside.file.path) {
        let text = format!(
            "{} overrides this provider too, and no value is copied out of an override file. \
             By hand, {BY_HAND}.",
            beside.file.name()
        );
        return Err((other.spot(), text));
    }
    let base = match official.without_overrides() {
        Some(base) => settings::copy(cloud, Some(&base))?.lines,
        None => Lines::new(),
    };
    let overlay = (lines != base).then_some((beside, lines));
    if overlay.is_some() {
        let text = format!(
            "These values stay in this file, in a {cloud} block that replaces ours whole. Every \
             other copy of this file needs that block too."
        );
        notes.push((beside.spot(), text));
    }
    Ok(Layers {
        base,
        overlay,
        notes,
    })
}

/// Adds `body` to our block for the slot. A new block goes after the official ones.
pub fn put(draft: &mut Draft, scope: &Scope, slot: &Slot, kind: &str, body: Lines) {
    let subjects = slot.subjects();
    if let Some(ours) = base_of(scope.our_block(slot.alias.as_deref())) {
        let remedy = "add the official provider's settings";
        if !body.is_empty()
            && let Some(edits) = draft.edit(&subjects, ours.spot(), remedy)
        {
            edits.add_paragraph(ours, body);
        }
    } else if let Some(anchor) = anchor(scope, slot)
        && let Some(edits) = draft.edit(&subjects, anchor.spot(), BY_HAND)
    {
        edits.add_after(anchor, new_block(scope, slot, kind, body));
    }
}

fn put_override(draft: &mut Draft, scope: &Scope, slot: &Slot, beside: Placed, body: Lines) {
    let (subjects, ours) = (slot.subjects(), scope.our_block(slot.alias.as_deref()));
    // Only a default provider can be declared in an override file alone.
    if slot.alias.is_some() && base_of(ours).or_else(|| anchor(scope, slot)).is_none() {
        let text = "This provider needs an alias of ours, which an override file cannot declare. \
                    Add an empty block for this provider to another file, and run this again.";
        return draft.hold_back(&subjects, beside.spot(), text);
    }
    let mut parts = ours.into_iter().flat_map(|ours| &ours.0);
    let written = parts.find(|part| part.file.path == beside.file.path);
    if let Some(edits) = draft.edit(&subjects, beside.spot(), BY_HAND) {
        match written {
            Some(ours) => edits.add_paragraph(*ours, body),
            None => edits.add_after(beside, new_block(scope, slot, "provider", body)),
        }
    }
}

fn base_of(declaration: Option<&Declaration>) -> Option<Placed> {
    Some(declaration?.primary()).filter(|block| !block.file.is_override())
}

/// The block after which a new one of ours goes.
fn anchor(scope: &Scope, slot: &Slot) -> Option<Placed> {
    let parts = slot.parts.values();
    let officials = parts.filter_map(|it| base_of(scope.block(&it.official)));
    let last = officials
        .filter(|block| block.file.lock.is_none())
        .max_by_key(|block| (&block.file.path, block.spot().offset));
    // An alias needs a block, even where the environment gives all the settings.
    let any = scope.blocks().find_map(|(_, it)| base_of(Some(it)));
    last.or(any.filter(|_| slot.alias.is_some()))
}

fn new_block(scope: &Scope, slot: &Slot, kind: &str, body: Lines) -> Lines {
    let alias = slot.alias.iter().map(|it| format!("alias = \"{it}\""));
    let head = format!("{kind} \"{}\"", scope.module.ours(None));
    block(&head, paragraphs([alias.collect(), body]))
}
