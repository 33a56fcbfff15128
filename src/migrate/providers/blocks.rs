//! Writes our `provider` blocks.

use super::scope::Scope;
use super::settings;
use super::slots::Slot;
use crate::migrate::config::{Lock, Placed, Spot};
use crate::migrate::draft::{Draft, locked};
use crate::migrate::edits::{Lines, block, paragraphs};
use crate::migrate::finding::Level;

const BY_HAND: &str =
    "write a provider \"sparkfleet\" block like this one, and then run this again";

pub fn declare(draft: &mut Draft, scope: &Scope, slot: &Slot) {
    let ours = scope.our_block(slot.alias.as_deref());
    let mut clouds = Vec::new();
    for (cloud, part) in &slot.parts {
        let Some(official) = scope.block(&part.official) else {
            continue;
        };
        if let Some(ours) = ours.filter(|ours| ours.writes(cloud)) {
            let written = ours.holder(cloud).block(cloud);
            if part.is_new(draft.subjects)
                && !written.is_some_and(|it| scope.is_copy(it, cloud, &part.official))
            {
                let text = format!(
                    "These {cloud} settings are used as they are, in place of {}. If they name \
                     another place, the plan fails.",
                    part.official
                );
                draft.report(Level::Note, ours.holder(cloud).spot(), text);
            }
            continue;
        }
        let mut blocks = official.0.iter();
        let lock = blocks.find_map(|it| Some((it.spot(), it.file.lock.as_ref()?)));
        match lock.map_or_else(|| settings::copy(cloud, Some(official)), refusal) {
            Ok(copied) => {
                clouds.push(copied.lines);
                for (spot, text) in copied.notes {
                    draft.report(Level::Note, spot, text);
                }
            }
            Err((spot, text)) => draft.hold_back(&part.subjects, spot, text),
        }
    }
    put(draft, scope, slot, "provider", paragraphs(clouds));
}

fn refusal<T>((spot, lock): (Spot, &Lock)) -> Result<T, settings::Refusal> {
    Err((spot, locked(lock, BY_HAND)))
}

/// Adds `body` to our block for the slot. A new block goes after the official ones.
pub fn put(draft: &mut Draft, scope: &Scope, slot: &Slot, kind: &str, body: Lines) {
    let subjects = slot.subjects();
    if let Some(ours) = scope.our_block(slot.alias.as_deref()) {
        let (ours, remedy) = (ours.primary(), "add the official provider's settings");
        if !body.is_empty()
            && let Some(edits) = draft.edit(&subjects, ours.spot(), remedy)
        {
            edits.add_paragraph(ours, body);
        }
        return;
    }
    let officials = slot
        .parts
        .values()
        .filter_map(|it| scope.block(&it.official));
    let is_editable = |block: &Placed| block.file.lock.is_none();
    let position = |block: &Placed| (&block.file.path, block.spot().offset);
    let last = officials
        .map(|it| it.primary())
        .filter(is_editable)
        .max_by_key(position);
    // An alias needs a block, even where the environment gives all the settings.
    let mut any = scope.blocks().map(|(_, it)| it.primary());
    let any = any.find(|it| slot.alias.is_some() && !it.file.is_override());
    let Some(anchor) = last.or(any) else {
        return;
    };
    let alias = slot.alias.iter().map(|it| format!("alias = \"{it}\""));
    let head = format!("{kind} \"{}\"", scope.module.ours(None));
    if let Some(edits) = draft.edit(&subjects, anchor.spot(), BY_HAND) {
        edits.add_after(anchor, block(&head, paragraphs([alias.collect(), body])));
    }
}
