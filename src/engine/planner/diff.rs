//! Finds the changes between a config and the live object.

use super::Change;
use super::live_value::{LiveRef, LiveValue};
use super::meaning::{agrees, is_omitted_zero};
use super::normalize::Model;
use super::pairing::{pair_by, with_effective};
use crate::model::{
    Block, Cost, Field, Mismatch, Nested, Origin, Path, Typed, Unset, Value, to_value,
};

#[derive(Debug, Default)]
pub struct Diff {
    /// The object came from an import or another provider, and we have not applied to it yet.
    adopted: bool,
    /// The values were sent already, so a zero that the reply leaves out counts as there.
    sent: bool,
    pub changes: Vec<Change>,
    /// What may be no change, because the cloud does not show the value and state never had it.
    pub unverified: Vec<Change>,
}

/// One place in the three trees.
#[derive(Clone)]
struct Site<'a> {
    config: &'a Value,
    /// `None` where state has no counterpart.
    prior: Option<&'a Value>,
    live: LiveRef<'a>,
    path: Path,
    cost: Cost,
}

pub fn diff(model: Model, config: &Value, prior: &Value, live: &LiveValue, adopted: bool) -> Diff {
    let mut diff = Diff {
        adopted,
        ..Diff::default()
    };
    let site = Site {
        config,
        prior: Some(prior),
        live: live.by_ref(),
        path: Path::default(),
        cost: model.cost,
    };
    diff.object(model.block, &site);
    diff
}

/// Whether `live` needs no change to be as `written`.
pub fn fits(block: &Block, written: &Value, live: &Value) -> bool {
    Diff::default().finds_nothing(block, written, live)
}

/// For each of `written`, the index of its partner in `others`. No partner is used twice.
pub fn pair(
    field: &Field,
    block: &Block,
    written: &[Value],
    others: &[Value],
) -> Vec<Option<usize>> {
    pair_by(field, block, written, others, &|ours, theirs| {
        fits(block, ours, theirs)
    })
}

/// Like [`pair`], but gives the partners themselves.
pub fn partners<'a>(
    field: &Field,
    block: &Block,
    written: &[Value],
    others: &'a [Value],
) -> Vec<Option<&'a Value>> {
    let indexes = pair(field, block, written, others).into_iter();
    indexes
        .map(|index| index.map(|index| &others[index]))
        .collect()
}

/// Whether the repeated block `live` needs no change to be as `written`.
pub fn all_fit(field: &Field, nested: &Nested, written: &Value, live: &Value) -> bool {
    let mut diff = Diff::default();
    diff.elements(field, nested, &Site::bare(written, live));
    diff.changes.is_empty()
}

/// Whether `live` has the settings of `spec`, as far as the cloud shows them.
pub fn describes<T: Typed>(spec: &T, live: &T) -> Result<bool, Mismatch> {
    let block = Block::of::<T>();
    let visible = |spec| {
        let value = to_value(spec)?;
        Ok(block.without(&value, |field, _| field.rule.origin == Origin::Unreadable))
    };
    let diff = Diff {
        sent: true,
        ..Diff::default()
    };
    Ok(diff.finds_nothing(block, &visible(spec)?, &visible(live)?))
}

impl<'a> Site<'a> {
    fn bare(config: &'a Value, live: &'a Value) -> Self {
        Self {
            config,
            prior: None,
            live: LiveRef::only(live),
            path: Path::default(),
            cost: Cost::InPlace,
        }
    }

    fn prior(&self) -> &'a Value {
        self.prior.unwrap_or(Value::NULL)
    }

    fn change(&self, field: &Field) -> Change {
        let certain = !self.config.has_unknown();
        // An update must not become a replacement at apply, so an unknown costs the most it could.
        let cost = if certain {
            self.cost
        } else {
            dearest(field, self.config, self.cost)
        };
        Change {
            path: self.path.clone(),
            cost,
            certain,
        }
    }
}

impl Diff {
    fn finds_nothing(mut self, block: &Block, written: &Value, live: &Value) -> bool {
        self.object(block, &Site::bare(written, live));
        self.changes.is_empty()
    }

    fn object(&mut self, block: &Block, site: &Site) {
        for field in &block.fields {
            let (config, live) = (site.config.get(&field.name), site.live.get(&field.name));
            let prior = site.prior.map(|prior| prior.get(&field.name));
            let compared = matches!(field.rule.origin, Origin::Setting | Origin::Unreadable);
            // A refresh puts all drift into state, so what equals state is no change. That is
            // also what makes `ignore_changes` work.
            if compared && prior != Some(config) && !(config.is_null() && live.configured.is_null())
            {
                let (path, cost) = (site.path.name(&field.name), field.cost(site.cost));
                self.field(
                    field,
                    &Site {
                        config,
                        prior,
                        live,
                        path,
                        cost,
                    },
                );
            }
        }
    }

    fn field(&mut self, field: &Field, site: &Site) {
        // Where state has no value, `prior` holds the field's default, if it has one.
        let never_seen = site.prior() == field.default() && site.live.value().is_null();
        if self.adopted && field.rule.origin == Origin::Unreadable && never_seen {
            return self.unverified.push(site.change(field));
        }
        match field.nested() {
            None if agrees(field, site.config, site.prior(), site.live) => {}
            None if (self.sent || self.adopted)
                && is_omitted_zero(field, site.config, site.live) => {}
            None => self.change(field, site),
            Some(_) if site.config.is_unknown() => self.change(field, site),
            Some(_) if site.config.is_null() && field.rule.unset == Unset::ServerChooses => {}
            Some(nested) if field.rule.others_add => self.shared_elements(field, nested, site),
            Some(nested) if nested.repeats() => {
                let effective = site.live.effective;
                if effective.is_null() || !all_fit(field, nested, site.config, effective) {
                    self.elements(field, nested, site);
                }
            }
            // An omitted block means the same as an empty one.
            Some(nested) => {
                let inner = Site {
                    config: site.config.first(),
                    prior: site.prior.map(Value::first),
                    live: site.live.first(),
                    path: site.path.index(0),
                    cost: site.cost,
                };
                self.object(&nested.block, &inner);
            }
        }
    }

    fn elements(&mut self, field: &Field, nested: &Nested, site: &Site) {
        let (written, live) = (site.config.items(), site.live.configured.items());
        let in_cloud = partners(field, &nested.block, written, live);
        if written.len() != live.len() || in_cloud.contains(&None) {
            self.change(field, site);
        }
        let in_state = partners(field, &nested.block, written, site.prior().items());
        for (index, config) in written.iter().enumerate() {
            if let Some(live) = in_cloud[index] {
                let path = site.path.index(index);
                let element = Site {
                    config,
                    prior: in_state[index],
                    live: with_effective(field, &nested.block, live, site.live),
                    path,
                    cost: site.cost,
                };
                self.object(&nested.block, &element);
            }
        }
    }

    /// What is written must be there, and what we had and is no longer written must not.
    fn shared_elements(&mut self, field: &Field, nested: &Nested, site: &Site) {
        let (block, live) = (&nested.block, site.live.configured.items());
        let kept = pair(field, block, site.config.items(), live);
        let mut written = site.config.items().iter().zip(&kept);
        let missing =
            written.any(|(ours, index)| index.is_none_or(|index| !fits(block, ours, &live[index])));
        let had = pair(field, block, site.prior().items(), live);
        if missing
            || had
                .iter()
                .any(|index| index.is_some() && !kept.contains(index))
        {
            self.change(field, site);
        }
    }

    fn change(&mut self, field: &Field, site: &Site) {
        self.changes.push(site.change(field));
    }
}

fn dearest(field: &Field, config: &Value, cost: Cost) -> Cost {
    let Some(nested) = field.nested().filter(|_| cost > Cost::StateOnly) else {
        return cost;
    };
    // While every element's key is known, the elements are compared one by one.
    let has_known_key = |element: &Value| {
        field
            .rule
            .key
            .iter()
            .all(|name| !element.get(name).has_unknown())
    };
    if !field.rule.key.is_empty()
        && !config.is_unknown()
        && config.items().iter().all(has_known_key)
    {
        return cost;
    }
    let inner = nested
        .block
        .fields
        .iter()
        .map(|inner| dearest(inner, &Value::Unknown, inner.cost(cost)));
    let own = nested.repeats().then_some(cost);
    inner.chain(own).max().unwrap_or(cost)
}
