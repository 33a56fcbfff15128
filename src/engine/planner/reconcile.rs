//! Builds state from a read: the prior state where the cloud still agrees, and the drift.

use super::diff::{all_fit, fits, pair};
use super::live_value::{LiveRef, LiveValue};
use super::meaning::{agrees, departs, is_omitted_zero};
use super::normalize::resolve_aliases;
use super::pairing::with_effective;
use super::planned::from_cloud;
use crate::model::{Block, Field, Nested, Origin, Path, Unset, Value};

#[derive(Clone, Copy, Debug, Default)]
pub struct ReconcileOptions<'a> {
    /// After an import there is no config to go by, so every block that the cloud has is shown.
    pub every_block: bool,
    /// An import brings the shared entries that someone set, so that generated config has them.
    pub shared_entries: bool,
    /// Fields whose prior state stands.
    pub drift_ignored: &'a [&'static str],
}

pub fn reconcile(
    block: &Block,
    prior: &Value,
    live: &LiveValue,
    showing: ReconcileOptions,
) -> Value {
    block.sorted(showing.object(block, prior, live.by_ref(), &Path::default()))
}

impl ReconcileOptions<'_> {
    fn object(self, block: &Block, written: &Value, live: LiveRef, path: &Path) -> Value {
        let has_aliases = block
            .fields
            .iter()
            .any(|field| field.rule.alias_of.is_some());
        if !has_aliases {
            return self.fields(block, written, live, path);
        }
        let mut prior = written.clone();
        resolve_aliases(block, &mut prior);
        let mut state = self.fields(block, &prior, live, path);
        for field in &block.fields {
            let (Some(target), spelled) = (field.rule.alias_of, written.get(&field.name)) else {
                continue;
            };
            if spelled.is_empty() {
                state.set(&field.name, spelled.clone());
            } else {
                state.set(&field.name, state.get(target).clone());
                state.set(target, written.get(target).clone());
            }
        }
        state
    }

    fn fields(self, block: &Block, prior: &Value, live: LiveRef, path: &Path) -> Value {
        let mut state = Value::object();
        for field in &block.fields {
            state.set(
                &field.name,
                self.field(field, prior.get(&field.name), live.get(&field.name), path),
            );
        }
        state
    }

    fn field(self, field: &Field, prior: &Value, live: LiveRef, parent: &Path) -> Value {
        let path = || parent.name(&field.name);
        let is_this = |dotted: &&str| dotted.ends_with(field.name.as_str()) && path().is(dotted);
        let ignored = self.drift_ignored.iter().any(is_this);
        match (field.rule.origin, field.nested()) {
            (Origin::Computed, _) => from_cloud(field, live),
            (Origin::WriteOnly, _) => Value::Null,
            (Origin::Local, _) => prior.or(field.default()).clone(),
            (Origin::Unreadable, _) if live.value().is_null() => prior.clone(),
            // The config may give this secret as write-only, so the cloud's echo is not stored.
            _ if field.sensitive && prior.is_null() => Value::Null,
            _ if ignored && !(self.every_block && prior.is_null()) => prior.clone(),
            (_, None)
                if field.rule.others_add && self.shared_entries && !live.configured.is_empty() =>
            {
                live.configured.clone()
            }
            (_, None) => attribute(field, prior, live),
            (_, Some(_))
                if prior.is_null()
                    && field.rule.unset == Unset::ServerChooses
                    && !self.every_block =>
            {
                Value::Null
            }
            (_, Some(nested)) if nested.repeats() => {
                self.elements(field, nested, prior, live, &path())
            }
            (_, Some(nested)) => self.only_element(nested, prior, live, &path()),
        }
    }

    fn only_element(self, nested: &Nested, prior: &Value, live: LiveRef, path: &Path) -> Value {
        if prior.is_null() && live.value().is_null() {
            return Value::Null;
        }
        let element = self.object(&nested.block, prior.first(), live.first(), &path.index(0));
        let shown = match prior {
            Value::Null if self.every_block => !element.is_empty(),
            // A block that the user omits appears only as drift from a fixed default.
            Value::Null => self.has_drift(&nested.block, live.configured.first(), path),
            _ => !element.is_empty() || prior.first().is_empty() || !live.value().is_null(),
        };
        Value::blocks(shown.then_some(element))
    }

    fn has_drift(self, block: &Block, configured: &Value, path: &Path) -> bool {
        let mut shown = self.object(
            block,
            Value::NULL,
            LiveRef::only(configured),
            &path.index(0),
        );
        // Filled-in values cannot tell a setting from a default, so those are judged as read.
        for field in block.fields.iter().filter(|field| field.is_filled_in()) {
            shown.set(&field.name, configured.get(&field.name).clone());
        }
        !fits(block, Value::NULL, &shown)
    }

    fn elements(
        self,
        field: &Field,
        nested: &Nested,
        prior: &Value,
        live: LiveRef,
        path: &Path,
    ) -> Value {
        let as_filled_in =
            !live.effective.is_null() && all_fit(field, nested, prior, live.effective);
        let whole = live;
        let live = if as_filled_in {
            live.effective
        } else {
            live.configured
        }
        .items();
        // The cloud knows no aliases, so an element that uses one would find no partner.
        let mut resolved = prior.clone();
        for element in resolved.items_mut() {
            nested.block.each_object(element, &mut resolve_aliases);
        }
        let indexes = pair(field, &nested.block, resolved.items(), live);
        let ours = prior
            .items()
            .iter()
            .zip(&indexes)
            .filter_map(|(prior, index)| Some((prior, (*index)?)));
        let shows_new = !field.rule.others_add || self.shared_entries;
        let new = (0..live.len()).filter(|index| shows_new && !indexes.contains(&Some(*index)));
        Value::blocks(
            ours.chain(new.map(|index| (Value::NULL, index)))
                .map(|(prior, index)| {
                    self.object(
                        &nested.block,
                        prior,
                        with_effective(field, &nested.block, &live[index], whole),
                        &path.index(index),
                    )
                }),
        )
    }
}

fn attribute(field: &Field, prior: &Value, live: LiveRef) -> Value {
    if is_omitted_zero(field, prior, live)
        || (!prior.is_null() && agrees(field, prior, prior, live))
    {
        prior.clone()
    } else if field.rule.others_add {
        let ours = prior
            .entries()
            .map(|(key, _)| (key, live.get(key).value().clone()));
        if prior.is_null() {
            Value::Null
        } else {
            ours.filter(|(_, value)| !value.is_null()).collect()
        }
    } else if field.is_filled_in() {
        from_cloud(field, live)
    } else if departs(field, live.configured) || !prior.is_null() {
        live.configured.clone()
    } else {
        Value::Null
    }
}
