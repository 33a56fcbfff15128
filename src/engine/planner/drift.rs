//! A setting that no request can change cannot drift either.
//!
//! Where a reply departs from state in one, the service has filled it in, left it out or renamed
//! it, or shows a part that was empty before. To call that drift would replace the object, and then
//! its replacement.

use crate::model::{Block, Cost, Field, Nested, Origin, Value};

/// A resource's fields, marked where only a replacement changes them.
#[derive(Default)]
pub struct FixedSettings(Vec<Setting>);

struct Setting {
    path: String,
    field: &'static Field,
    /// If it is fixed: what stands with it. Elements without an order are paired by their content,
    /// so all do.
    stands: Option<String>,
    inner: FixedSettings,
}

impl FixedSettings {
    /// `cost` is that of a field whose rule names none.
    pub fn of(schema: &'static Block, cost: Cost) -> Self {
        Self::within(schema, "", cost, None)
    }

    /// The fields in which `prior` stands, for `Live::ignoring_drift`.
    pub fn standing(&self, prior: &Value, live: &Value) -> Vec<&str> {
        let mut paths = Vec::new();
        self.find_standing(&[prior], &[live], &mut paths);
        paths
    }

    fn within(
        block: &'static Block,
        parent: &str,
        enclosing: Cost,
        unordered: Option<&str>,
    ) -> Self {
        let settings = block.fields.iter().map(|field| {
            let (cost, path) = (field.cost(enclosing), format!("{parent}{}", field.name));
            let is_ours = matches!(field.rule.origin, Origin::Setting | Origin::Unreadable)
                && !field.rule.others_add;
            let inner = field.nested().filter(|_| is_ours).map(|nested| {
                let unordered = unordered.or(field.rule.unordered.then_some(path.as_str()));
                Self::within(&nested.block, &format!("{path}."), cost, unordered)
            });
            let is_fixed =
                is_ours && cost == Cost::Replace && field.nested().is_none_or(Nested::repeats);
            Setting {
                stands: is_fixed.then(|| unordered.unwrap_or(&path).to_owned()),
                inner: inner.unwrap_or_default(),
                path,
                field,
            }
        });
        Self(settings.collect())
    }

    /// `prior` and `live` are all the elements of this block on each side.
    fn find_standing<'a>(&'a self, prior: &[&Value], live: &[&Value], paths: &mut Vec<&'a str>) {
        if prior.is_empty() && live.is_empty() {
            return;
        }
        for setting in &self.0 {
            let (field, had, has) = (
                setting.field,
                setting.values_in(prior),
                setting.values_in(live),
            );
            let is_written = |object: &&Value| !object.get(&field.name).is_empty();
            if field.rule.read_once && prior.iter().any(is_written) {
                paths.push(&setting.path);
            }
            if let Some(stands) = &setting.stands
                && setting.only_seems_to_drift(&had, &has)
            {
                paths.push(stands);
            }
            setting.inner.find_standing(&had, &has, paths);
        }
    }
}

impl Setting {
    fn only_seems_to_drift(&self, had: &[&Value], has: &[&Value]) -> bool {
        let has_appeared = has.len() > had.len() && !self.field.is_filled_in();
        let has_new_choice = !had.is_empty() && has.iter().any(|value| self.is_new_choice(value));
        has_appeared || has.len() < had.len() || has_new_choice
    }

    /// One for each element of a block, and one for each attribute that is set.
    fn values_in<'a>(&self, objects: &[&'a Value]) -> Vec<&'a Value> {
        let values = objects.iter().map(|object| object.get(&self.field.name));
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
