//! Makes configs from a resource's schema.

use fastrand::Rng;
use sparkfleet::model::{Block, Diagnostics, Field, Node, Shape, Type, Value};
use sparkfleet::sandbox::Flavour;

use super::driver::Driver;
use super::{Case, hints};
use crate::trials::{self, Kind};

/// Rules across fields are met by chance, so some fields take many tries.
const MOST_TRIES: usize = 5000;
const TRIES_FOR_ONE_FIELD: usize = 30;

/// Every attribute that a config can set, as `a.b.c`.
pub fn settable_fields(kind: Kind) -> Vec<String> {
    fn within(block: &Block, parent: &str) -> Vec<String> {
        let settable = block.fields.iter().filter(|field| !field.is_computed());
        let paths = |field: &Field| match (field.nested(), join(parent, &field.name)) {
            (Some(nested), path) => within(&nested.block, &path),
            (None, path) => vec![path],
        };
        settable.flat_map(paths).collect()
    }
    let mut fields = within(kind.schema(), "");
    fields.retain(|path| !hints::is_left_out(kind, path));
    fields
}

pub struct Generator {
    pub rng: Rng,
    pub flavour: Flavour,
    kind: Kind,
    /// Whether an EMR cluster has fleets, and not groups.
    has_fleets: bool,
    /// The field that must be set.
    focus: String,
}

impl Generator {
    pub fn new(case: &Case, purpose: &str) -> Self {
        let mut rng = trials::rng((case, purpose));
        Self {
            flavour: hints::flavour(&case.field, &mut rng),
            has_fleets: case.kind == Kind::EmrCluster && hints::has_fleets(&case.field, &mut rng),
            rng,
            kind: case.kind,
            focus: case.field.clone(),
        }
    }

    pub fn driver(&self) -> Driver {
        Driver::new(self.kind, self.flavour)
    }

    /// A config that the provider accepts, with the case's field set.
    pub fn config(&mut self, driver: &Driver) -> Value {
        let candidates = (0..MOST_TRIES).map(|_| self.unfiltered());
        let mut valid = candidates.filter(|config| driver.accepts(config));
        let config = valid.next().expect("no valid config sets this field");
        assert_ne!(values_at(&config, &self.focus), [Value::NULL; 0]);
        config
    }

    /// A config with the case's field set, which may break the rules across fields.
    pub fn unfiltered(&mut self) -> Value {
        let schema = self.kind.schema();
        schema.sorted(self.object(schema, ""))
    }

    /// Two valid configs that differ in the case's field. Mostly they differ in little else, since
    /// another change could hide a missed one.
    pub fn pair(&mut self, driver: &Driver) -> [Value; 2] {
        let (schema, focus) = (driver.schema(), self.focus.clone());
        for _ in 0..MOST_TRIES {
            let config = self.config(driver);
            let mut edited = config.clone();
            self.edit(schema, &mut edited, "", &focus);
            while self.rng.f32() < 0.3 {
                let other = &schema.fields[self.rng.usize(..schema.fields.len())];
                self.edit(schema, &mut edited, "", &other.name);
            }
            let mut pair = [config, schema.sorted(edited)];
            let differs = values_at(&pair[0], &focus) != values_at(&pair[1], &focus);
            if (differs || hints::has_one_value(self.kind, &focus)) && driver.accepts(&pair[1]) {
                self.rng.shuffle(&mut pair);
                return pair;
            }
        }
        panic!("no two valid configs differ in this field");
    }

    /// Removes or draws anew the field at `target`, or now and then a block around it.
    fn edit(&mut self, block: &Block, object: &mut Value, parent: &str, target: &str) {
        let (name, rest) = target.split_once('.').unwrap_or((target, ""));
        let (field, path) = (block.field(name).unwrap(), join(parent, name));
        if !rest.is_empty() && self.rng.f32() < 0.85 {
            let element = &mut object.get_mut(name).unwrap().items_mut()[0];
            self.edit(&field.nested().unwrap().block, element, &path, rest);
        } else if !is_required(field) && self.rng.bool() {
            object.take(name);
        } else if self.may_set(field, &path) {
            object.set(name, self.field(field, &path));
        }
    }

    fn object(&mut self, block: &Block, parent: &str) -> Value {
        let mut object = Value::object();
        for field in &block.fields {
            let path = join(parent, &field.name);
            let is_wanted = is_required(field)
                || format!("{}.", self.focus).starts_with(&format!("{path}."))
                || self.rng.f32() < hints::likelihood(self.kind, &path);
            if is_wanted && self.may_set(field, &path) {
                object.set(&field.name, self.field(field, &path));
            }
        }
        object
    }

    fn may_set(&self, field: &Field, path: &str) -> bool {
        !field.is_computed()
            && !hints::is_left_out(self.kind, path)
            && hints::suits(self.flavour, path)
            && hints::suits_nodes(self.has_fleets, path)
    }

    fn field(&mut self, field: &Field, path: &str) -> Value {
        let nested = match &field.shape {
            Shape::Attribute(kind) => {
                return self.checked(field, |this| this.attribute(field, kind, path));
            }
            Shape::Block(nested) => nested,
        };
        let count = if nested.repeats() {
            self.count(field)
        } else {
            1
        };
        let mut elements: Vec<Value> = Vec::new();
        for _ in 0..count {
            let element = self.checked(field, |this| this.object(&nested.block, path));
            let key = field.rule.key;
            let part = |of: &Value, name: &str| {
                let part = nested.block.field(name).unwrap();
                part.unless_blank(of.get(name)).clone()
            };
            let is_namesake = |other: &Value| {
                key.iter()
                    .all(|name| part(other, name) == part(&element, name))
            };
            if key.is_empty() || !elements.iter().any(is_namesake) {
                elements.push(element);
            }
        }
        Value::blocks(elements)
    }

    /// Draws until the field's own checks pass.
    fn checked(&mut self, field: &Field, draw: impl Fn(&mut Self) -> Value) -> Value {
        let passes = |value: &Value| {
            let mut diagnostics = Diagnostics::default();
            let node = match field.nested() {
                Some(nested) => Node::root(&nested.block, value),
                None => Node::root(field, value),
            };
            for check in &field.rule.limits.checks {
                check(&node, &mut diagnostics);
            }
            !diagnostics.has_errors()
        };
        let passing = (0..TRIES_FOR_ONE_FIELD).map(|_| draw(self)).find(passes);
        passing.unwrap_or_else(|| draw(self))
    }

    fn count(&mut self, field: &Field) -> usize {
        self.rng
            .usize(1..=field.rule.limits.max_items.unwrap_or(3).min(3))
    }

    fn attribute(&mut self, field: &Field, kind: &Type, path: &str) -> Value {
        let is_rare = self.rng.f32() < 0.1 && !field.required;
        match (kind, &field.rule.blank) {
            (_, Some(blank)) if is_rare => blank.clone(),
            (Type::List(_) | Type::Set(_) | Type::Map(_), _) if is_rare => kind.zero(),
            (Type::List(inner) | Type::Set(inner), _) => {
                let mut items = Vec::new();
                for _ in 0..self.count(field) {
                    let item = self.scalar(field, inner, path);
                    // Where order means nothing, nor does a repeat.
                    if !(field.rule.unordered && items.contains(&item)) {
                        items.push(item);
                    }
                }
                Value::List(items)
            }
            (Type::Map(inner), _) => (0..self.count(field))
                .map(|_| {
                    (
                        self.pick(hints::keys(path)),
                        self.scalar(field, inner, path),
                    )
                })
                .collect(),
            _ => self.scalar(field, kind, path),
        }
    }

    fn scalar(&mut self, field: &Field, kind: &Type, path: &str) -> Value {
        let limits = &field.rule.limits;
        match kind {
            Type::Bool => self.rng.bool().into(),
            Type::String => self
                .pick(hints::texts(self.kind, path, limits.choices))
                .into(),
            Type::List(inner) => Value::List(vec![self.scalar(field, inner, path)]),
            _ if !hints::numbers(path).is_empty() => self.pick(hints::numbers(path)).into(),
            _ if !field.implied().is_null() && self.rng.f32() < 0.2 => field.implied().clone(),
            Type::Float => self.pick(&[0.0, 0.1, 0.5, 37.5, 100.0]).into(),
            _ => {
                let number = limits.least.unwrap_or(0) + self.pick(&[0, 1, 2, 3, 10, 60, 120]);
                number.min(limits.most.unwrap_or(number)).into()
            }
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}

fn is_required(field: &Field) -> bool {
    field.required || field.rule.limits.min_items > 0
}

fn join(parent: &str, name: &str) -> String {
    match parent {
        "" => name.to_owned(),
        _ => format!("{parent}.{name}"),
    }
}

/// The field's value in each element of the blocks around it, where it is set.
fn values_at<'a>(object: &'a Value, dotted: &str) -> Vec<&'a Value> {
    match dotted.split_once('.') {
        Some((block, rest)) => {
            let elements = object.get(block).items().iter();
            elements
                .flat_map(|element| values_at(element, rest))
                .collect()
        }
        None => [object.get(dotted)]
            .into_iter()
            .filter(|value| !value.is_null())
            .collect(),
    }
}
