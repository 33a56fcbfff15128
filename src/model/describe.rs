//! A field's documentation: its doc comment, then what its rule says.

use super::{Cost, Field, Limits, Origin, Unset};

impl Field {
    /// The cost to state, given the enclosing block's. Data sources and provider settings have none.
    pub fn stated_cost(&self, enclosing: Option<Cost>) -> Option<Cost> {
        Some(self.cost(enclosing.filter(|_| !self.rule.fixed)?))
    }

    /// Markdown. `cost` is the field's [`Self::stated_cost`].
    pub fn documentation(&self, cost: Option<Cost>) -> String {
        let mut sentences = vec![self.description.clone()];
        sentences.extend(
            self.rule
                .alias_of
                .map(|name| format!("Write this or `{name}`, not both.")),
        );
        sentences.extend(self.env_sentence());
        sentences.extend(limits(self));
        sentences.extend(self.unset_sentence());
        sentences.extend(
            self.rule
                .blank
                .as_ref()
                .map(|blank| format!("`{blank}` means unset.")),
        );
        sentences.extend(
            cost.and_then(|cost| self.cost_sentence(cost))
                .map(String::from),
        );
        sentences.join(" ")
    }

    fn env_sentence(&self) -> Option<String> {
        let variables = self.rule.env;
        (!variables.is_empty())
            .then(|| format!("Also read from `{}`.", variables.join("`, or else `")))
    }

    fn unset_sentence(&self) -> Option<String> {
        match &self.rule.unset {
            Unset::Default(value) | Unset::Assumed(value) => Some(format!("Default: `{value}`.")),
            Unset::ServerChooses => Some("While unset, the live value stands.".into()),
            Unset::Derived => Some("When unset, the service works it out.".into()),
            Unset::Absent => None,
        }
    }

    fn cost_sentence(&self, cost: Cost) -> Option<&'static str> {
        // Such a block is compared field by field, and each field states its own cost.
        let only_groups = self.nested().is_some_and(|nested| !nested.repeats());
        match (self.rule.origin, cost) {
            (Origin::Computed, _) => None,
            (Origin::WriteOnly, _) => Some("Write-only: it is in no plan or state."),
            _ if only_groups => None,
            (_, Cost::StateOnly) => Some("Cost of a change: state only."),
            (_, Cost::InPlace) => Some("Cost of a change: in place."),
            (_, Cost::Restart) => Some("Cost of a change: restart."),
            (_, Cost::Replace) => Some("Cost of a change: replacement."),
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
