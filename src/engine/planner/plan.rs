use super::diff::{Diff, diff};
use super::draft::taken_on_trust;
use super::losses::losses;
use super::planned::PlanBuilder;
use super::shared::{disclaim_shared, shared_entries_beyond};
use super::{Change, Changes, Disruptions, LiveValue, Model, PlanDraft, Provenance};
use crate::engine::Notes;
use crate::model::{Block, Cost, Diagnostic, Diagnostics, Node, Origin, Path, Step, Value};

const NOT_SHOWN: &str = "The cloud does not show this value, so it is recorded as written and not \
    sent. If the object holds another, change it again after this apply.";

/// An object that is in state.
#[derive(Clone, Copy, Debug)]
pub struct Existing<'a> {
    pub state: &'a Value,
    pub live: &'a LiveValue,
    pub provenance: Provenance,
    pub notes: &'a Notes,
}

#[derive(Debug)]
pub struct Plan {
    pub state: Value,
    pub changes: Changes,
    pub disruptions: Disruptions,
    pub replace: Vec<Path>,
    pub diagnostics: Diagnostics,
    pub notes: Notes,
    /// Whether even an empty plan must be applied, to end an adoption.
    pub needs_apply: bool,
    /// For a replacement: the old object's settings that go without showing in the diff.
    pub losses: Vec<String>,
}

pub fn plan(
    model: Model,
    config: &Value,
    existing: Option<Existing>,
    modify_plan: &dyn Fn(&mut PlanDraft),
) -> Plan {
    let (nothing, no_notes) = (LiveValue::default(), Notes::default());
    let Existing {
        state,
        live,
        provenance,
        notes,
    } = existing.unwrap_or(Existing {
        state: Value::NULL,
        live: &nothing,
        provenance: Provenance::Applied,
        notes: &no_notes,
    });
    let (block, desired, stored) = (model.block, model.desired(config), model.desired(state));
    let disclaimed = provenance
        .is_import()
        .then(|| disclaim_shared(block, &stored));
    let prior = disclaimed.as_ref().unwrap_or(&stored);
    let canonical = live.map(|tree| model.canonical(tree));
    let mut found = match existing {
        Some(_) => diff(model, &desired, prior, &canonical, provenance.is_adopted()),
        None => Diff::default(),
    };

    let mut draft = loop {
        let mut draft = PlanDraft {
            config: Node::root(block, &desired),
            prior: Node::root(block, prior),
            live: Node::root(block, &canonical.configured),
            effective: Node::root(block, &canonical.effective),
            changes: Changes::new(block, found.changes.clone()),
            disruptions: Disruptions::new(block),
            diagnostics: Diagnostics::default(),
            notes: notes.clone(),
            schema: block,
            provenance,
            needs_apply: false,
            planned_values: Vec::new(),
            kept_sets: Vec::new(),
            kept_spellings: Vec::new(),
            relies_on_state: false,
            distrusted: Vec::new(),
            lost: Vec::new(),
        };
        modify_plan(&mut draft);
        if draft.relies_on_state && !found.unverified.is_empty() {
            found = diff(model, &desired, prior, &canonical, false);
            continue;
        }
        // A change to its block acts on whatever the object really has, so trust ends there.
        let is_real = |change: &mut Change| {
            draft.changes.affects_block_of(&change.path)
                || draft
                    .distrusted
                    .iter()
                    .any(|field| change.path.is_within(field))
        };
        let distrusted: Vec<_> = found.unverified.extract_if(.., is_real).collect();
        if distrusted.is_empty() {
            break draft;
        }
        found.changes.extend(distrusted);
    };
    for change in found.unverified {
        draft
            .diagnostics
            .push(taken_on_trust(change.path, NOT_SHOWN));
    }
    let replaces = draft.changes.cost() == Cost::Replace;
    if *prior != stored && !replaces {
        draft.end_adoption();
        draft
            .diagnostics
            .0
            .extend(left_alone(block, &stored, &desired));
    }
    if provenance.is_adopted() && lacks_a_secret(block, prior) {
        draft.end_adoption();
    }

    let builder = PlanBuilder {
        creating: existing.is_none(),
        changes: &draft.changes,
        planned_values: &draft.planned_values,
        kept_spellings: &draft.kept_spellings,
    };
    let mut planned = builder.state(block, config, state, live);
    if draft.changes.is_empty() && differs_only_in(&draft.kept_sets, &planned, state) {
        planned = state.clone();
    }
    draft.disruptions.add_costs(&draft.changes);
    Plan {
        disruptions: draft.disruptions,
        replace: replace_paths(&draft.changes, state, &mut planned),
        state: planned,
        changes: draft.changes,
        diagnostics: draft.diagnostics,
        notes: draft.notes,
        needs_apply: draft.needs_apply,
        losses: match replaces {
            true => [
                losses(block, &desired, prior, &canonical.configured),
                draft.lost,
            ]
            .concat(),
            false => Vec::new(),
        },
    }
}

/// The diff shows these entries going away, and they only leave state.
fn left_alone(block: &Block, imported: &Value, config: &Value) -> Option<Diagnostic> {
    let entries = shared_entries_beyond(block, imported, &[config], &Path::default());
    let detail = format!(
        "The import found these, and the config lacks them: {}. They only leave state. To manage \
         one, or to keep it through a replacement, add it to the config.",
        entries.join(", ")
    );
    (!entries.is_empty())
        .then(|| Diagnostic::warning("The object keeps what the config lacks", detail))
}

/// Whether a block is there without its secret, which a config could then have taken on trust.
fn lacks_a_secret(block: &Block, object: &Value) -> bool {
    block.fields.iter().any(|field| {
        let value = object.get(&field.name);
        match field.nested() {
            Some(nested) => {
                let mut elements = value.items().iter();
                elements.any(|element| lacks_a_secret(&nested.block, element))
            }
            None => field.sensitive && field.rule.origin == Origin::Unreadable && value.is_null(),
        }
    })
}

/// A block that is absent or not yet known is more than another spelling.
fn differs_only_in(blocks: &[&str], planned: &Value, state: &Value) -> bool {
    if blocks.is_empty() {
        return false;
    }
    let mut respelled = planned.clone();
    for &name in blocks {
        let (written, stored) = (planned.get(name), state.get(name));
        if !written.is_null() && !written.has_unknown() && !stored.is_null() {
            respelled.set(name, stored.clone());
        }
    }
    respelled == *state
}

/// The CLI ignores a path whose value stays the same, so each is cut back to where it differs.
fn replace_paths(changes: &Changes, prior: &Value, planned: &mut Value) -> Vec<Path> {
    let forcing = changes.iter().filter(|change| change.cost == Cost::Replace);
    let mut paths: Vec<_> = forcing
        .filter_map(|change| differing(&change.path, prior, planned))
        .collect();
    if paths.is_empty() && changes.cost() == Cost::Replace {
        planned.set("id", Value::Unknown);
        paths.push("id".into());
    }
    paths
}

fn differing<'a>(path: &Path, mut before: &'a Value, mut after: &'a Value) -> Option<Path> {
    let mut steps = Vec::new();
    for step in &path.0 {
        let descend = |value: &'a Value| match step {
            Step::Name(name) | Step::Key(name) => value.get(name),
            Step::Index(index) => value.items().get(*index).unwrap_or(Value::NULL),
        };
        (before, after) = (descend(before), descend(after));
        if before == after {
            break;
        }
        steps.push(step.clone());
        if before.is_null() || after.is_null() || after.is_unknown() {
            break;
        }
    }
    (!steps.is_empty()).then_some(Path(steps))
}
