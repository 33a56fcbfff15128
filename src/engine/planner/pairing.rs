//! Which element of one repeated block is which element of another.

use super::live_value::LiveRef;
use super::meaning::same;
use crate::model::{Block, Field, Value};

type Matches<'a> = &'a dyn Fn(&Value, &Value) -> bool;

/// For each of `written`, the index of its partner in `others`. No partner is used twice.
/// `fits` says whether the second element needs no change to be as the first.
pub fn pair_by(
    field: &Field,
    block: &Block,
    written: &[Value],
    others: &[Value],
    fits: Matches,
) -> Vec<Option<usize>> {
    if !field.rule.unordered {
        return (0..written.len())
            .map(|index| (index < others.len()).then_some(index))
            .collect();
    }
    let same_key = |ours: &Value, theirs: &Value| same_key(field, block, ours, theirs);
    // The closest matches go first, so that a looser one cannot take their partner.
    let passes: [Matches; 3] = [
        &|ours, theirs| ours == theirs,
        &|ours, theirs| same_key(ours, theirs) && fits(ours, theirs),
        &|ours, theirs| !field.rule.key.is_empty() && same_key(ours, theirs),
    ];
    let mut partners = vec![None; written.len()];
    let mut free: Vec<usize> = (0..others.len()).collect();
    for matches in passes {
        for (ours, partner) in written
            .iter()
            .zip(&mut partners)
            .filter(|(_, partner)| partner.is_none())
        {
            let found = free.iter().position(|&index| matches(ours, &others[index]));
            *partner = found.map(|position| free.remove(position));
        }
    }
    partners
}

fn same_key(field: &Field, block: &Block, ours: &Value, theirs: &Value) -> bool {
    let mut key = field.rule.key.iter().filter_map(|name| block.field(name));
    key.all(|part| same(part, ours.get(&part.name), theirs.get(&part.name)))
}

/// An element of the repeated block `live`, with what the service filled in under the same key.
pub(super) fn with_effective<'a>(
    field: &Field,
    block: &Block,
    configured: &'a Value,
    live: LiveRef<'a>,
) -> LiveRef<'a> {
    let mut namesakes =
        live.effective.items().iter().filter(|other| {
            !field.rule.key.is_empty() && same_key(field, block, configured, other)
        });
    match (namesakes.next(), namesakes.next()) {
        (Some(effective), None) => LiveRef {
            configured,
            effective,
        },
        _ => LiveRef::only(configured),
    }
}
