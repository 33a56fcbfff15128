use super::{Changes, Disruptions, Provenance};
use crate::engine::Notes;
use crate::model::{Block, Cost, Diagnostic, Diagnostics, Node, Path, Value};

/// A plan, open for the resource to adjust. The trees are in canonical form. A debug build
/// panics on a name that the schema lacks.
#[derive(Debug)]
pub struct PlanDraft<'a> {
    /// With defaults, after `ignore_changes`.
    pub config: Node<'a>,
    /// This and the two below are null for a create.
    pub prior: Node<'a>,
    pub live: Node<'a>,
    pub effective: Node<'a>,
    pub changes: Changes,
    pub disruptions: Disruptions,
    pub diagnostics: Diagnostics,
    /// Edits reach `update` and state only if the plan is applied, which an empty one never is.
    /// A failed update takes them back, unless it has written that note itself.
    pub notes: Notes,
    pub(super) schema: &'static Block,
    pub(super) provenance: Provenance,
    pub(super) needs_apply: bool,
    pub(super) planned_values: Vec<(String, Value)>,
    pub(super) kept_sets: Vec<&'static str>,
    pub(super) kept_spellings: Vec<String>,
    pub(super) relies_on_state: bool,
    pub(super) distrusted: Vec<&'static str>,
    pub(super) lost: Vec<String>,
}

impl PlanDraft<'_> {
    pub fn is_create(&self) -> bool {
        self.prior.value.is_null()
    }

    /// Whether state is still the official provider's, with no apply of ours since.
    pub fn follows_takeover(&self) -> bool {
        self.provenance.is_takeover()
    }

    /// Whether state comes from an import, with no apply of ours since.
    pub fn follows_import(&self) -> bool {
        self.provenance.is_import()
    }

    /// Plans a value for the filled-in attribute at `a.b.c`, where the config leaves it out.
    pub fn plan_value(&mut self, dotted: &str, value: impl Into<Value>) {
        self.schema.assert_has(dotted);
        self.planned_values.push((dotted.to_owned(), value.into()));
    }

    /// Plans the filled-in attribute at `a.b.c` as "known after apply".
    pub fn plan_unknown(&mut self, dotted: &str) {
        self.plan_value(dotted, Value::Unknown);
    }

    /// Leaves the top-level set block `name` as state spells it, if the plan is then empty. The CLI
    /// does not hold a set's elements to the config, so this works for no other kind of field.
    pub fn keep_set_as_stored(&mut self, name: &'static str) {
        self.schema.assert_has(name);
        self.kept_sets.push(name);
    }

    /// Plans state's value for the written attribute at `a.b.c`, where the config's only covers it.
    pub fn keep_spelling(&mut self, dotted: &str) {
        self.schema.assert_has(dotted);
        self.kept_spellings.push(dotted.to_owned());
    }

    /// Says that state has every `unreadable` value that was ever sent, so none is taken on trust.
    pub fn rely_on_state(&mut self) {
        self.relies_on_state = true;
    }

    /// Like [`Self::rely_on_state`], for the one `unreadable` field at `a.b.c`.
    pub fn distrust(&mut self, dotted: &'static str) {
        self.distrusted.push(dotted);
    }

    /// Adds the field at `a.b.c` to the settings that a replacement is said to lose. The engine
    /// names none that the cloud may have chosen.
    pub fn name_as_lost(&mut self, dotted: &str) {
        self.lost.push(dotted.to_owned());
    }

    /// After an import or a takeover, records the change at `a.b.c` without sending it, and warns.
    /// For a field in which the cloud cannot show whether the config describes the object.
    /// False if there is no such change, or if we have applied before: it is then a real edit.
    pub fn take_on_trust(&mut self, dotted: &str, why: &str) -> bool {
        let is_trusted = self.changes.affects(dotted) && self.provenance.is_adopted();
        if is_trusted {
            self.changes.set_cost(dotted, Cost::StateOnly);
            self.diagnostics.push(taken_on_trust(dotted.into(), why));
        }
        is_trusted
    }

    /// Call this whenever the object has a field that some config could have taken on trust.
    /// The plan after an import or a takeover is then at least an update of state, so that a later
    /// edit of that field is known for one.
    pub fn end_adoption(&mut self) {
        self.needs_apply |= self.provenance.is_adopted();
    }
}

pub(super) fn taken_on_trust(path: Path, why: &str) -> Diagnostic {
    Diagnostic::warning(format!("{path} is taken on trust"), why).at(path)
}
