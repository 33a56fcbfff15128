//! What a field says about itself, beyond its type:
//!
//! ```text
//! /// Instances kept warm.
//! #[schemars(transform = rule().cost(Cost::InPlace).assumed(0).at_least(0))]
//! pub min_idle_instances: Option<i64>,
//! ```

use super::{Diagnostics, Node, Value};

/// What a change costs. A plan costs as much as its dearest change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// No mutating request is sent.
    StateOnly,
    InPlace,
    Restart,
    Replace,
}

/// Which way a field's value travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Sent and read back.
    #[default]
    Setting,
    /// Only read.
    Computed,
    /// Neither sent nor read: it steers the provider.
    Local,
    /// Sent, but perhaps not returned.
    Unreadable,
    /// Sent, and never stored.
    WriteOnly,
}

/// What it means to leave a field out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Unset {
    /// The object has no such setting.
    #[default]
    Absent,
    Default(Value),
    Assumed(Value),
    ServerChooses,
    Derived,
}

/// Whether a written value (first) means the same as the cloud's (second).
#[derive(Clone, Copy, Debug)]
pub enum Same {
    Text(fn(&str, &str) -> bool),
    Whole(fn(&Value, &Value) -> bool),
}

/// A rule of validation for one attribute, or for one element of a block.
pub type Check = fn(&Node, &mut Diagnostics);

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub least: Option<i64>,
    pub most: Option<i64>,
    pub length: Option<(usize, usize)>,
    pub min_items: usize,
    pub max_items: Option<usize>,
    pub choices: &'static [&'static str],
    /// Whether a value outside `choices` earns only a warning.
    pub choices_may_grow: bool,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Default)]
pub struct Rule {
    pub cost: Option<Cost>,
    pub change_refused: bool,
    pub set_after_create: bool,
    pub origin: Origin,
    pub unset: Unset,
    pub blank: Option<Value>,
    pub same: Option<Same>,
    pub limits: Limits,
    pub api_name: Option<&'static str>,
    pub custom_mapping: bool,
    pub alias_of: Option<&'static str>,
    pub set: bool,
    pub unordered: bool,
    pub single: bool,
    pub as_attribute: bool,
    pub key: &'static [&'static str],
    pub others_add: bool,
    pub service_adds: Option<fn(&str) -> bool>,
    pub read_once: bool,
    pub quoted: bool,
    pub volatile: bool,
    pub keep_in_generated_config: bool,
    pub instead: Option<&'static str>,
    pub env: &'static [&'static str],
    pub no_effect: Option<&'static str>,
    /// Names, and why each has no effect.
    pub also_accepts: (&'static [&'static str], &'static str),
}

/// Starts a field's rule. It goes on the field, never on the struct.
pub fn rule() -> Rule {
    Rule::default()
}

/// Cost and origin.
impl Rule {
    /// What a change costs. Without this, the enclosing block's cost holds, or the resource's.
    pub fn cost(self, cost: Cost) -> Self {
        Self {
            cost: Some(cost),
            ..self
        }
    }

    /// The resource's `modify_plan` refuses a change, so the docs state no cost for it or its parts.
    pub fn change_refused(self) -> Self {
        Self {
            change_refused: true,
            ..self
        }
    }

    /// `wait_until_ready` sends this top-level field, so the object of a lost create does not have it yet.
    pub fn set_after_create(self) -> Self {
        Self {
            set_after_create: true,
            ..self
        }
    }

    /// Only the cloud sets it. On a struct or a list of them, it makes a list-of-objects attribute.
    pub fn computed(self) -> Self {
        Self {
            origin: Origin::Computed,
            ..self
        }
    }

    /// What to tell someone who writes this computed attribute.
    pub fn instead(self, advice: &'static str) -> Self {
        Self {
            instead: Some(advice),
            ..self
        }
    }

    /// A value left to the cloud that may move with any real update, and is then planned unknown.
    pub fn volatile(self) -> Self {
        Self {
            volatile: true,
            ..self
        }
    }

    /// Steers the provider, and is no part of the cloud's object. A change is state-only. A
    /// provider setting with this rule may be unknown while requests are sent.
    pub fn provider_only(self) -> Self {
        Self {
            origin: Origin::Local,
            ..self
        }
    }

    /// The cloud may not return it, and then state stands in for the live value. After an import
    /// the first value is recorded without being sent. Implied for a `Secret`.
    pub fn unreadable(self) -> Self {
        Self {
            origin: Origin::Unreadable,
            ..self
        }
    }

    /// Reaches `create` and `update`, but no state or plan. Changing it is no diff.
    pub fn write_only(self) -> Self {
        Self {
            origin: Origin::WriteOnly,
            ..self
        }
    }
}

/// What unset means. Without any of these, a value in the cloud that the config lacks is drift.
impl Rule {
    /// We fill in this value: it shows in the plan, and is sent if its block is written.
    pub fn default_to(self, value: impl Into<Value>) -> Self {
        Self {
            unset: Unset::Default(value.into()),
            ..self
        }
    }

    /// The cloud behaves as if given this value, and may return it or leave it out. While the
    /// field is unset, nothing is sent and state holds null.
    pub fn cloud_default(self, value: impl Into<Value>) -> Self {
        Self {
            unset: Unset::Assumed(value.into()),
            ..self
        }
    }

    /// The cloud picks a value, state shows it, and removing the setting keeps the live value.
    /// On a block: whatever the cloud holds is accepted while the block is unwritten.
    pub fn server_chooses(self) -> Self {
        Self {
            unset: Unset::ServerChooses,
            ..self
        }
    }

    /// The cloud works out a value and state shows it, but removing the setting is a real change.
    /// `read` must tell a set value from a filled-in one: see `Live::effective`.
    pub fn cloud_derives(self) -> Self {
        Self {
            unset: Unset::Derived,
            ..self
        }
    }

    /// Users write this value for "unset": it is neither checked nor sent.
    pub fn unset_as(self, value: impl Into<Value>) -> Self {
        Self {
            blank: Some(value.into()),
            ..self
        }
    }

    /// Keeps a value that the cloud could choose in generated config, as people expect it there.
    pub fn keep_in_generated_config(self) -> Self {
        Self {
            keep_in_generated_config: true,
            ..self
        }
    }
}

/// Provider settings.
impl Rule {
    /// A setting that is left out takes the first of these variables that is not blank.
    pub fn env(self, variables: &'static [&'static str]) -> Self {
        Self {
            env: variables,
            ..self
        }
    }

    /// An official provider's setting that means nothing here. It is dropped with a warning, and
    /// `reason` is its documentation.
    pub fn no_effect(self, reason: &'static str) -> Self {
        Self {
            no_effect: Some(reason),
            ..self
        }
    }

    /// Adds strings with these names to a block, each with `no_effect(reason)`.
    pub fn also_accepts(self, names: &'static [&'static str], reason: &'static str) -> Self {
        Self {
            also_accepts: (names, reason),
            ..self
        }
    }
}

/// Comparison.
impl Rule {
    /// Compares a string, or each string of a collection, by meaning: `same(written, live)`.
    pub fn same_text(self, same: fn(&str, &str) -> bool) -> Self {
        Self {
            same: Some(Same::Text(same)),
            ..self
        }
    }

    /// Compares the whole attribute by meaning: `same(written, live)`, both known and not null.
    pub fn same_value(self, same: fn(&Value, &Value) -> bool) -> Self {
        Self {
            same: Some(Same::Whole(same)),
            ..self
        }
    }

    /// Serves a `Vec` as a set.
    pub fn set(self) -> Self {
        Self {
            set: true,
            unordered: true,
            ..self
        }
    }

    /// Serves a `Vec` as a list whose order means nothing.
    pub fn unordered(self) -> Self {
        Self {
            unordered: true,
            ..self
        }
    }

    /// The attributes that identify an element of an unordered block, so that an edit is blamed
    /// on the edited field and not on the whole block.
    pub fn keyed_by(self, key: &'static [&'static str]) -> Self {
        Self {
            key,
            unordered: true,
            ..self
        }
    }

    /// Others add to this map or repeated block too. `read` returns all of it, and only what state
    /// or config holds is ours. An import brings what `Live` has as set, so the service's own
    /// entries belong in `Live::effective`. Those that the config then lacks are left alone.
    pub fn others_add(self) -> Self {
        Self {
            others_add: true,
            ..self
        }
    }

    /// A shared map to which the service itself adds the keys that `is_added` picks. `read` tells
    /// them apart with `take_added_entries`.
    pub fn service_adds(self, is_added: fn(&str) -> bool) -> Self {
        Self {
            service_adds: Some(is_added),
            ..self.others_add()
        }
    }

    /// The cloud reads it at creation, and may not return it as given. So `FixedSettings` lets a
    /// value in state stand.
    pub fn read_once(self) -> Self {
        Self {
            read_once: true,
            ..self
        }
    }

    /// Another name for a sibling attribute, which must not be computed. Writing both is an error,
    /// and the resource sees only the sibling.
    pub fn alias_of(self, sibling: &'static str) -> Self {
        Self {
            alias_of: Some(sibling),
            ..self
        }
    }

    /// Serves a `Vec` of structs as a list of objects, which users may write as blocks or as `= []`.
    /// The CLI allows both only while the resource has no attribute that is one object. No member
    /// may be filled in.
    pub fn as_attribute(self) -> Self {
        Self {
            as_attribute: true,
            ..self
        }
    }

    /// Serves an optional struct as a block that is an object, not a list of one.
    pub fn single(self) -> Self {
        Self {
            single: true,
            ..self
        }
    }
}

/// The API's side.
impl Rule {
    /// The name in the API, where the cloud's case rule does not give it.
    pub fn api(self, name: &'static str) -> Self {
        Self {
            api_name: Some(name),
            ..self
        }
    }

    /// A request has this number as a string, as proto3's JSON has a 64-bit one.
    pub fn quoted(self) -> Self {
        Self {
            quoted: true,
            ..self
        }
    }

    /// Left out of `to_api` and `from_api`: the resource sends and reads it by hand.
    pub fn custom_mapping(self) -> Self {
        Self {
            custom_mapping: true,
            ..self
        }
    }
}

/// Limits, which are checked at plan and stated in the docs.
impl Rule {
    pub fn at_least(mut self, least: i64) -> Self {
        self.limits.least = Some(least);
        self
    }

    pub fn at_most(mut self, most: i64) -> Self {
        self.limits.most = Some(most);
        self
    }

    pub fn between(self, least: i64, most: i64) -> Self {
        self.at_least(least).at_most(most)
    }

    /// Length of a string, in characters.
    pub fn length(mut self, least: usize, most: usize) -> Self {
        self.limits.length = Some((least, most));
        self
    }

    pub fn min_items(mut self, least: usize) -> Self {
        self.limits.min_items = least;
        self
    }

    pub fn max_items(mut self, most: usize) -> Self {
        self.limits.max_items = Some(most);
        self
    }

    /// Refuses any other string, as judged by `same_text` if there is one.
    pub fn one_of(mut self, choices: &'static [&'static str]) -> Self {
        self.limits.choices = choices;
        self
    }

    /// Warns of any other string, for an enum that may grow.
    pub fn known_values(mut self, choices: &'static [&'static str]) -> Self {
        self.limits.choices_may_grow = true;
        self.one_of(choices)
    }

    /// Runs on a written attribute, or on each element of a block. Parts may still be unknown.
    pub fn check(mut self, check: Check) -> Self {
        self.limits.checks.push(check);
        self
    }
}
