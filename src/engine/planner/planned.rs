//! Builds the planned state from the config, and completes it after apply.

use super::Changes;
use super::diff::partners;
use super::live_value::{LiveRef, LiveValue};
use super::meaning::same;
use crate::model::{Block, Cost, Field, Nested, Origin, Path, Shape, Type, Value};

/// What the plan has decided, and so which values left to the cloud can be foreseen.
pub struct PlanBuilder<'a> {
    pub creating: bool,
    pub changes: &'a Changes,
    pub planned_values: &'a [(String, Value)],
    pub kept_spellings: &'a [String],
}

struct Site<'a> {
    config: &'a Value,
    /// Null where state lacks this object.
    prior: &'a Value,
    live: LiveRef<'a>,
    path: Path,
    /// Inside a block whose elements may pair up differently once unknowns are known.
    unordered: bool,
}

pub fn planned_create(block: &'static Block, config: &Value) -> Value {
    let builder = PlanBuilder {
        creating: true,
        changes: &Changes::new(block, Vec::new()),
        planned_values: &[],
        kept_spellings: &[],
    };
    builder.state(block, config, Value::NULL, &LiveValue::default())
}

impl PlanBuilder<'_> {
    pub fn state(&self, block: &Block, config: &Value, prior: &Value, live: &LiveValue) -> Value {
        let site = Site {
            config,
            prior,
            live: live.by_ref(),
            path: Path::default(),
            unordered: false,
        };
        block.sorted(self.object(block, &site))
    }

    fn object(&self, block: &Block, site: &Site) -> Value {
        let mut planned = Value::object();
        for field in block
            .fields
            .iter()
            .filter(|field| field.rule.origin != Origin::WriteOnly)
        {
            let written = site.config.get(&field.name);
            let value = match field.nested() {
                _ if written.is_null() && field.is_filled_in() => self.left_to_cloud(field, site),
                _ if written.is_null() || written.is_unknown() => written.clone(),
                // The CLI holds the whole of it to the config.
                _ if field.rule.as_attribute => written.clone(),
                Some(nested) => self.elements(field, nested, site),
                None if self.keeps_spelling(field, site) => site.prior.get(&field.name).clone(),
                None => spelling(field, written, site).clone(),
            };
            planned.set(&field.name, value);
        }
        planned
    }

    fn keeps_spelling(&self, field: &Field, parent: &Site) -> bool {
        let mut kept = self.kept_spellings.iter();
        kept.any(|dotted| parent.path.name(&field.name).is(dotted))
    }

    fn elements(&self, field: &Field, nested: &Nested, site: &Site) -> Value {
        let (written, live) = (
            site.config.get(&field.name).items(),
            site.live.get(&field.name),
        );
        let in_state = partners(
            field,
            &nested.block,
            written,
            site.prior.get(&field.name).items(),
        );
        let in_cloud = partners(field, &nested.block, written, live.value().items());
        Value::blocks(written.iter().enumerate().map(|(index, config)| {
            let element = Site {
                config,
                prior: in_state[index].unwrap_or(Value::NULL),
                live: if nested.repeats() {
                    in_cloud[index].map_or(LiveRef::NOTHING, LiveRef::only)
                } else {
                    live.first()
                },
                path: site.path.name(&field.name).index(index),
                unordered: site.unordered || field.rule.unordered,
            };
            if config.is_unknown() {
                Value::Unknown
            } else {
                self.object(&nested.block, &element)
            }
        }))
    }

    fn left_to_cloud(&self, field: &Field, parent: &Site) -> Value {
        let path = parent.path.name(&field.name);
        if let Some((_, value)) = self
            .planned_values
            .iter()
            .rfind(|(dotted, _)| path.is(dotted))
        {
            return value.clone();
        }
        if !field.default().is_null() {
            return field.default().clone();
        }
        let acts = self.changes.cost() > Cost::StateOnly;
        let is_reset = self
            .changes
            .needing_requests()
            .any(|change| change.path == path);
        if self.creating || is_reset || (acts && field.rule.volatile) {
            return Value::Unknown;
        }
        if !parent.prior.is_null() {
            return parent.prior.get(&field.name).clone();
        }
        match parent.live.get(&field.name) {
            live if acts && live.value().is_null() => Value::Unknown,
            live => from_cloud(field, live),
        }
    }
}

/// A mere respelling is no diff. Where one value only covers the other, the config's is recorded.
fn spelling<'a>(field: &Field, written: &'a Value, parent: &Site<'a>) -> &'a Value {
    let prior = parent.prior.get(&field.name);
    let comparable = !parent.unordered && !prior.is_null() && !written.has_unknown();
    if comparable && same(field, written, prior) && same(field, prior, written) {
        prior
    } else {
        written
    }
}

/// State's value for a field that the cloud fills in.
pub(super) fn from_cloud(field: &Field, live: LiveRef) -> Value {
    match (&field.shape, live.value().or(field.default())) {
        // `length()` and `for` fail on null, and an API leaves an empty collection out.
        (Shape::Attribute(kind @ (Type::List(_) | Type::Set(_) | Type::Map(_))), Value::Null)
            if field.is_computed() =>
        {
            kind.zero()
        }
        (_, value) => value.clone(),
    }
}

/// Replaces each unknown in `planned` with the live value, and leaves the rest as promised.
pub fn fill(block: &Block, planned: &Value, live: &LiveValue) -> Value {
    block.sorted(fill_object(block, planned, live.by_ref()))
}

fn fill_object(block: &Block, planned: &Value, live: LiveRef) -> Value {
    let mut state = Value::object();
    for field in &block.fields {
        let (promised, live) = (planned.get(&field.name), live.get(&field.name));
        let value = match field.nested() {
            _ if !promised.has_unknown() => promised.clone(),
            Some(nested) if !promised.is_unknown() => fill_elements(field, nested, promised, live),
            _ => from_cloud(field, live),
        };
        state.set(&field.name, value);
    }
    state
}

fn fill_elements(field: &Field, nested: &Nested, promised: &Value, live: LiveRef) -> Value {
    if !nested.repeats() {
        return Value::blocks([fill_object(&nested.block, promised.first(), live.first())]);
    }
    let known: Vec<_> = promised
        .items()
        .iter()
        .map(Value::without_unknowns)
        .collect();
    let in_cloud = partners(field, &nested.block, &known, live.value().items());
    Value::blocks(
        promised
            .items()
            .iter()
            .zip(in_cloud)
            .map(|(element, live)| {
                fill_object(
                    &nested.block,
                    element,
                    live.map_or(LiveRef::NOTHING, LiveRef::only),
                )
            }),
    )
}
