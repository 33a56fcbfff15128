//! A field's documentation: its doc comment, then what its rule says.

use super::{Cost, Field, Limits, Origin, Unset};

impl Field {
    /// The cost to state, given the enclosing block's. Data sources and provider settings have none.
    pub fn stated_cost(&self, enclosing: Option<Cost>) -> Option<Cost> {
        Some(self.cost(enclosing.filter(|_| !self.rule.change_refused)?))
    }

    /// Markdown, complete in itself. `cost` is the field's [`Self::stated_cost`].
    pub fn documentation(&self, cost: Option<Cost>) -> String {
        let mut sentences = vec![self.particulars()];
        if matches!(self.rule.unset, Unset::ServerChooses) {
            sentences.push("If unset, a value is picked. Removing it changes nothing.".into());
        }
        sentences.extend(self.blank_sentence());
        sentences.extend(cost.and_then(|cost| self.cost_sentence(cost)));
        sentences.join(" ")
    }

    /// The documentation without what most fields share, which a reference page states once.
    pub fn particulars(&self) -> String {
        let mut sentences = vec![self.description.clone()];
        sentences.extend(
            self.rule
                .alias_of
                .map(|name| format!("Write this or `{name}`, not both.")),
        );
        sentences.extend(self.env_sentence());
        sentences.extend(limits(self));
        sentences.extend(self.default_sentence());
        sentences.join(" ")
    }

    pub fn blank_sentence(&self) -> Option<String> {
        let blank = self.rule.blank.as_ref()?;
        Some(format!("`{blank}` means unset."))
    }

    pub fn cost_sentence(&self, cost: Cost) -> Option<String> {
        // Such a block is compared field by field, and each field states its own cost.
        let only_groups = self.nested().is_some_and(|nested| !nested.repeats());
        match self.rule.origin {
            Origin::Computed => None,
            Origin::WriteOnly => Some("It is in no plan or state.".into()),
            _ if only_groups => None,
            _ => Some(format!("A change {}.", cost.effect())),
        }
    }

    fn env_sentence(&self) -> Option<String> {
        let variables = self.rule.env;
        (!variables.is_empty())
            .then(|| format!("Also read from `{}`.", variables.join("`, or else `")))
    }

    fn default_sentence(&self) -> Option<String> {
        match &self.rule.unset {
            Unset::Default(value) | Unset::Assumed(value) => Some(format!("Default: `{value}`.")),
            Unset::Derived => Some("If unset, the cloud works it out.".into()),
            Unset::ServerChooses | Unset::Absent => None,
        }
    }
}

impl Cost {
    /// The cost in words, to follow "a change".
    pub fn effect(self) -> &'static str {
        match self {
            Self::StateOnly => "affects only state",
            Self::InPlace => "is made in place",
            Self::Restart => "needs a restart",
            Self::Replace => "forces replacement",
        }
    }
}

fn limits(field: &Field) -> Vec<String> {
    let limits = &field.rule.limits;
    let mut sentences = Vec::new();
    sentences.extend(limits.range().map(|range| format!("Must be {range}.")));
    sentences.extend(limits.length.map(|(least, most)| match least {
        0 => format!("At most {most} characters."),
        _ => format!("{least} to {most} characters."),
    }));
    if field.nested().is_none_or(|nested| nested.repeats()) {
        sentences.extend(limits.max_items.map(|most| format!("At most {most}.")));
    }
    if !limits.choices.is_empty() {
        let lead = if limits.choices_may_grow {
            "Known values:"
        } else {
            "One of"
        };
        sentences.push(format!("{lead} `{}`.", limits.choices.join("`, `")));
    }
    sentences
}

impl Limits {
    /// The allowed numbers in words, to follow "must be".
    pub fn range(&self) -> Option<String> {
        match (self.least, self.most) {
            (Some(least), Some(most)) => Some(format!("from {least} to {most}")),
            (Some(least), None) => Some(format!("at least {least}")),
            (None, Some(most)) => Some(format!("at most {most}")),
            (None, None) => None,
        }
    }
}
