use super::diff::{Diff, diff};
use super::planned::Outlook;
use super::{Changes, Model, Observed, Review};
use crate::model::{Cost, Diagnostic, Node, Path, Problems, Step, Value};

/// An object that is in state.
#[derive(Clone, Copy, Debug)]
pub struct Existing<'a> {
    pub state: &'a Value,
    pub live: &'a Observed,
    pub adopted: bool,
}

#[derive(Debug)]
pub struct Plan {
    pub state: Value,
    pub changes: Changes,
    pub replace: Vec<Path>,
    pub problems: Problems,
}

pub fn plan(
    model: Model,
    config: &Value,
    existing: Option<Existing>,
    review: &dyn Fn(&mut Review),
) -> Plan {
    let nothing = Observed::default();
    let Existing {
        state,
        live,
        adopted,
    } = existing.unwrap_or(Existing {
        state: Value::NULL,
        live: &nothing,
        adopted: false,
    });
    let (desired, prior) = (model.desired(config), model.desired(state));
    let canonical = live.map(|tree| model.canonical(tree));
    let found = match existing {
        Some(_) => diff(model, &desired, &prior, &canonical, adopted),
        None => Diff::default(),
    };

    let mut draft = Review {
        config: Node::root(&desired),
        prior: Node::root(&prior),
        live: Node::root(&canonical.set),
        effective: Node::root(&canonical.effective),
        adopted,
        changes: found.changes,
        problems: Problems(found.unverified.into_iter().map(taken_on_trust).collect()),
        foreseen: Vec::new(),
    };
    review(&mut draft);
    let Review {
        changes,
        problems,
        foreseen,
        ..
    } = draft;

    let outlook = Outlook {
        creating: existing.is_none(),
        changes: &changes,
        foreseen: &foreseen,
    };
    let mut planned = outlook.state(model.block, config, state, live);
    let replace = replace_paths(&changes, state, &mut planned);
    Plan {
        state: planned,
        changes,
        replace,
        problems,
    }
}

fn taken_on_trust(path: Path) -> Diagnostic {
    let detail = "The cloud does not show this value, so it is recorded as written and not sent. \
                  If the object holds another, change it again after this apply.";
    Diagnostic::warning(format!("{path} is taken on trust"), detail).at(path)
}

/// The CLI ignores a path whose value stays the same, so each is cut back to where it differs.
fn replace_paths(changes: &Changes, prior: &Value, planned: &mut Value) -> Vec<Path> {
    let forcing = changes
        .0
        .iter()
        .filter(|change| change.cost == Cost::Replace);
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
