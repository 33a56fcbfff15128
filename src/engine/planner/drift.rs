//! A setting that no request can change cannot drift either.
//!
//! Where a reply departs from state in one, the service has filled it in, left it out or renamed
//! it, or shows a part that was empty before. To call that drift would replace the object, and then
//! its replacement.

use crate::model::{Block, Cost, Field, Node, Origin, Value};

/// A resource's settings that only a replacement changes.
#[derive(Default)]
pub struct FixedSettings {
    fixed: Vec<Fixed>,
    read_once: Vec<String>,
}

struct Fixed {
    path: String,
    field: &'static Field,
    /// What stands with it. Elements without an order are paired by their content, so all do.
    stands: String,
}

impl FixedSettings {
    /// `cost` is that of a field whose rule names none.
    pub fn of(schema: &'static Block, cost: Cost) -> Self {
        let mut settings = Self::default();
        settings.find(schema, "", cost, None);
        settings
    }

    /// The fields in which `prior` stands, for `Live::ignoring_drift`.
    pub fn standing(&self, prior: &Node, live: &Node) -> Vec<&str> {
        let fixed = self.fixed.iter();
        let fixed = fixed.filter(|fixed| fixed.only_seems_to_drift(prior, live));
        let is_written =
            |path: &&String| prior.values_at(path).iter().any(|value| !value.is_empty());
        let paths = fixed
            .map(|fixed| &fixed.stands)
            .chain(self.read_once.iter().filter(is_written));
        paths.map(String::as_str).collect()
    }

    fn find(
        &mut self,
        block: &'static Block,
        parent: &str,
        enclosing: Cost,
        unordered: Option<&str>,
    ) {
        for field in &block.fields {
            let (cost, path) = (field.cost(enclosing), format!("{parent}{}", field.name));
            if field.rule.read_once {
                self.read_once.push(path.clone());
            }
            if !matches!(field.rule.origin, Origin::Setting | Origin::Unreadable)
                || field.rule.others_add
            {
                continue;
            }
            if let Some(nested) = field.nested() {
                let unordered = unordered.or(field.rule.unordered.then_some(path.as_str()));
                self.find(&nested.block, &format!("{path}."), cost, unordered);
            }
            if cost == Cost::Replace && field.nested().is_none_or(|nested| nested.repeats()) {
                let stands = unordered.unwrap_or(&path).to_owned();
                self.fixed.push(Fixed {
                    path,
                    field,
                    stands,
                });
            }
        }
    }
}

impl Fixed {
    fn only_seems_to_drift(&self, prior: &Node, live: &Node) -> bool {
        let (had, has) = (self.values_in(prior), self.values_in(live));
        let has_appeared = has.len() > had.len() && !self.field.is_filled_in();
        let has_new_choice = !had.is_empty() && has.iter().any(|value| self.is_new_choice(value));
        has_appeared || has.len() < had.len() || has_new_choice
    }

    /// One for each element of a repeated block, and one for each attribute that is set.
    fn values_in<'a>(&self, object: &Node<'a>) -> Vec<&'a Value> {
        let values = object.values_at(&self.path).into_iter();
        match self.field.nested() {
            Some(_) => values.flat_map(Value::items).collect(),
            None => values
                .filter(|value| !self.field.unless_blank(value).is_empty())
                .collect(),
        }
    }

    fn is_new_choice(&self, value: &Value) -> bool {
        let known = self.field.rule.limits.choices;
        let mut texts = value
            .items()
            .iter()
            .chain([value])
            .filter_map(Value::as_str);
        !known.is_empty()
            && texts.any(|text| !known.iter().any(|choice| choice.eq_ignore_ascii_case(text)))
    }
}
