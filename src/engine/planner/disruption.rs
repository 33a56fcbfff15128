//! What a plan does to running work.

use super::Changes;
use crate::model::{Block, Cost, Diagnostic, Path, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disruption {
    Shrink,
    Restart,
    Replace,
}

impl Disruption {
    pub const ALL: [Self; 3] = [Self::Shrink, Self::Restart, Self::Replace];

    /// As `disruption` and `max_disruption` spell it.
    pub fn name(kind: Option<Self>) -> &'static str {
        kind.map_or("none", Self::verb)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Shrink => "shrink",
            Self::Restart => "restart",
            Self::Replace => "replace",
        }
    }
}

#[derive(Clone, Debug)]
struct Cause {
    kind: Disruption,
    field: Path,
    certain: bool,
    is_stop: bool,
}

/// `disruption`, the guard, and every warning of a shrink, a restart or a replacement come from this.
#[derive(Clone, Debug)]
pub struct Disruptions {
    schema: &'static Block,
    causes: Vec<Cause>,
    effects: Vec<(Disruption, String)>,
}

impl Disruptions {
    pub(super) fn new(schema: &'static Block) -> Self {
        Self {
            schema,
            causes: Vec::new(),
            effects: Vec::new(),
        }
    }

    /// Says what this kind of disruption means for the user's work. Without that, it gets no warning.
    pub fn explain(&mut self, kind: Disruption, effect: impl Into<String>) {
        let effect = (kind, effect.into());
        if !self.effects.contains(&effect) {
            self.effects.push(effect);
        }
    }

    /// For what the costs do not show. A change that costs a restart or a replacement adds itself.
    pub fn will(&mut self, kind: Disruption, dotted: &str, effect: impl Into<String>) {
        self.schema.assert_has(dotted);
        self.add(kind, dotted.into(), true);
        self.explain(kind, effect);
    }

    /// For what depends on an unknown value. `effect` says how.
    pub fn may(&mut self, kind: Disruption, dotted: &str, effect: impl Into<String>) {
        self.schema.assert_has(dotted);
        self.add(kind, dotted.into(), false);
        self.explain(kind, effect);
    }

    /// A stop, which counts as a restart. It is not `certain` while the field is unknown.
    pub(in crate::engine) fn stops(&mut self, dotted: &str, certain: bool, effect: String) {
        self.causes.push(Cause {
            kind: Disruption::Restart,
            field: dotted.into(),
            certain,
            is_stop: true,
        });
        self.explain(Disruption::Restart, effect);
    }

    pub fn worst(&self) -> Option<Disruption> {
        self.causes.iter().map(|cause| cause.kind).max()
    }

    /// Notes a shrink if the size at `a.b.c` goes below `present`, or may once it is known. The diff
    /// shows a new size, so this alone earns no warning.
    pub fn resizes(&mut self, dotted: &str, present: Option<i64>, wanted: &Value) {
        self.schema.assert_has(dotted);
        if wanted.as_i64().unwrap_or(0) < present.unwrap_or(0) {
            self.add(Disruption::Shrink, dotted.into(), !wanted.is_unknown());
        }
    }

    /// The worst that happens however the unknown values turn out.
    pub(in crate::engine) fn worst_certain(&self) -> Option<Disruption> {
        let certain = self.causes.iter().filter(|cause| cause.certain);
        certain.map(|cause| cause.kind).max()
    }

    /// What a message calls it. A stop takes the place of any restart.
    pub(in crate::engine) fn verb(&self, kind: Disruption) -> &'static str {
        let causes = self.causes.iter().filter(|cause| cause.kind == kind);
        let (stops, others): (Vec<_>, Vec<_>) = causes.partition(|cause| cause.is_stop);
        match stops.iter().any(|stop| stop.certain || others.is_empty()) {
            true => "stop",
            false => kind.verb(),
        }
    }

    pub(in crate::engine) fn fields_beyond(&self, limit: Option<Disruption>) -> Vec<String> {
        self.fields(|kind| Some(kind) > limit)
    }

    fn fields(&self, is_wanted: impl Fn(Disruption) -> bool) -> Vec<String> {
        let causes = self.causes.iter().filter(|cause| is_wanted(cause.kind));
        let mut fields: Vec<_> = causes.map(|cause| cause.field.to_string()).collect();
        fields.sort();
        fields.dedup();
        fields
    }

    pub(super) fn add_costs(&mut self, changes: &Changes) {
        for change in changes.iter() {
            match change.cost {
                // A planned replacement happens even if the unknown value turns out unchanged.
                Cost::Replace => self.add(Disruption::Replace, change.path.clone(), true),
                Cost::Restart => self.add(Disruption::Restart, change.path.clone(), change.certain),
                Cost::StateOnly | Cost::InPlace => {}
            }
        }
        let mut restarts = changes
            .iter()
            .filter(|change| change.cost == Cost::Restart)
            .peekable();
        if restarts.peek().is_some() && restarts.all(|change| !change.certain) {
            let condition = "That depends on values that are not known until apply.";
            self.effects
                .insert(0, (Disruption::Restart, condition.to_owned()));
        }
    }

    /// One for each kind. A replacement makes the others moot.
    pub(in crate::engine) fn warnings(&self, label: &str) -> Vec<Diagnostic> {
        let kinds = match self.worst() {
            Some(Disruption::Replace) => &[Disruption::Replace][..],
            _ => &[Disruption::Restart, Disruption::Shrink],
        };
        kinds
            .iter()
            .filter_map(|kind| self.warning(*kind, label))
            .collect()
    }

    fn warning(&self, kind: Disruption, label: &str) -> Option<Diagnostic> {
        let causes = || self.causes.iter().filter(|cause| cause.kind == kind);
        let effects = self.effects.iter().filter(|(of, _)| *of == kind);
        let effects: Vec<_> = effects.map(|(_, effect)| effect.as_str()).collect();
        let fields = self.fields(|other| other == kind);
        let will = if causes().any(|cause| cause.certain) {
            "will"
        } else {
            "may"
        };
        (!fields.is_empty() && !effects.is_empty()).then(|| {
            Diagnostic::warning(
                format!("This plan {will} {} {label}", self.verb(kind)),
                format!(
                    "Because of: {}.\n\n{}",
                    fields.join(", "),
                    effects.join("\n\n")
                ),
            )
        })
    }

    fn add(&mut self, kind: Disruption, field: Path, certain: bool) {
        self.causes.push(Cause {
            kind,
            field,
            certain,
            is_stop: false,
        });
    }
}
