use std::sync::OnceLock;

use ecow::EcoString;

use super::node::Outline;
use super::{Cost, Origin, Rule, Unset, Value};

/// The fields of a resource, or of one of its blocks. [`Block::of`] makes one from a struct.
#[derive(Clone, Debug)]
pub struct Block {
    pub description: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: EcoString,
    pub(super) camel_name: OnceLock<String>,
    pub(super) pascal_name: OnceLock<String>,
    pub description: String,
    pub shape: Shape,
    /// For attributes. A block has `min_items` instead.
    pub required: bool,
    pub sensitive: bool,
    pub rule: Rule,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Attribute(Type),
    Block(Nested),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Integer,
    Float,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
}

#[derive(Clone, Debug)]
pub struct Nested {
    pub block: Block,
    pub nesting: Nesting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// A struct, served as an object.
    Single,
    /// A struct, served as a list of at most one, which is how users index it.
    One,
    List,
    Set,
}

impl Type {
    pub fn zero(&self) -> Value {
        match self {
            Self::Bool => false.into(),
            Self::Integer | Self::Float => 0.into(),
            Self::String => "".into(),
            Self::List(_) | Self::Set(_) => Value::List(Vec::new()),
            Self::Map(_) => Value::object(),
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::Integer | Self::Float => "a number",
            Self::String => "a string",
            Self::List(_) | Self::Set(_) => "a list",
            Self::Map(_) => "a map",
        }
    }
}

impl Nested {
    pub fn repeats(&self) -> bool {
        matches!(self.nesting, Nesting::List | Nesting::Set)
    }
}

impl Field {
    pub fn nested(&self) -> Option<&Nested> {
        match &self.shape {
            Shape::Block(nested) => Some(nested),
            Shape::Attribute(_) => None,
        }
    }

    pub fn is_computed(&self) -> bool {
        self.rule.origin == Origin::Computed
    }

    /// Whether state can hold a value for this attribute that the config does not.
    pub fn is_filled_in(&self) -> bool {
        let filled = matches!(
            self.rule.unset,
            Unset::Default(_) | Unset::ServerChooses | Unset::Derived
        );
        self.is_computed() || (filled && self.nested().is_none())
    }

    pub fn is_secret(&self) -> bool {
        self.sensitive || self.rule.origin == Origin::WriteOnly
    }

    /// The value that we fill in, or null.
    pub fn default(&self) -> &Value {
        match &self.rule.unset {
            Unset::Default(value) => value,
            _ => Value::NULL,
        }
    }

    /// The fixed value that leaving the field out amounts to, or null.
    pub fn implied(&self) -> &Value {
        match &self.rule.unset {
            Unset::Default(value) | Unset::Assumed(value) => value,
            _ => Value::NULL,
        }
    }

    /// Whether `value` is this attribute's `0`, `false`, `""` or empty collection.
    pub fn is_zero(&self, value: &Value) -> bool {
        matches!(&self.shape, Shape::Attribute(kind) if kind.zero() == *value)
    }

    /// Null in place of the value that users write for "unset".
    pub fn unless_blank<'a>(&self, value: &'a Value) -> &'a Value {
        if self.rule.blank.as_ref() == Some(value) {
            Value::NULL
        } else {
            value
        }
    }

    /// What a change costs, given the cost of the enclosing block.
    pub fn cost(&self, enclosing: Cost) -> Cost {
        match self.rule.origin {
            Origin::Computed | Origin::Local | Origin::WriteOnly => Cost::StateOnly,
            Origin::Setting | Origin::Unreadable => self.rule.cost.unwrap_or(enclosing),
        }
    }
}

impl Block {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field at `a.b.c`.
    pub fn find(&self, dotted: &str) -> Option<&Field> {
        match dotted.split_once('.') {
            Some((name, rest)) => self.field(name)?.nested()?.block.find(rest),
            None => self.field(dotted),
        }
    }

    /// The fields of the block at `a.b.c`, each with its path. A debug build panics if there is none.
    #[track_caller]
    pub fn fields_in(&self, dotted: &str) -> impl Iterator<Item = (String, &Field)> + use<'_> {
        let nested = self.find(dotted).and_then(Field::nested);
        debug_assert!(nested.is_some(), "the schema has no block {dotted}");
        let (fields, block) = (
            nested.into_iter().flat_map(|it| &it.block.fields),
            dotted.to_owned(),
        );
        fields.map(move |field| (format!("{block}.{}", field.name), field))
    }

    /// The fields at every depth.
    pub fn all_fields(&self) -> Vec<&Field> {
        let blocks = self.fields.iter().filter_map(Field::nested);
        let inner = blocks.flat_map(|nested| nested.block.all_fields());
        self.fields.iter().chain(inner).collect()
    }

    /// Panics in a debug build if there is no field at `a.b.c`. A misspelt name would turn its
    /// rule off in silence.
    #[track_caller]
    pub fn assert_has(&self, dotted: &str) {
        debug_assert!(
            self.find(dotted).is_some(),
            "the schema has no field {dotted}"
        );
    }

    /// Calls `visit` on every object in the tree, inner ones first.
    pub fn each_object(&self, object: &mut Value, visit: &mut impl FnMut(&Self, &mut Value)) {
        for field in &self.fields {
            if let Some(nested) = field.nested()
                && let Some(elements) = object.get_mut(&field.name)
            {
                for element in elements.items_mut() {
                    nested.block.each_object(element, visit);
                }
            }
        }
        visit(self, object);
    }

    /// A copy of `object` without the fields that `unwanted` picks, at any depth.
    pub fn without(&self, object: &Value, unwanted: impl Fn(&Field, &Value) -> bool) -> Value {
        let mut copy = object.clone();
        self.each_object(&mut copy, &mut |block, object| {
            if let Value::Map(entries) = object {
                entries
                    .retain(|name, value| !block.field(name).is_some_and(|it| unwanted(it, value)));
            }
        });
        copy
    }

    /// Sorts every set and merges its equal elements, so that a value is the same before and
    /// after a trip through the CLI.
    pub fn sorted(&self, mut object: Value) -> Value {
        self.each_object(&mut object, &mut |block, object| {
            for field in block.fields.iter().filter(|field| field.rule.set) {
                if let Some(Value::List(items)) = object.get_mut(&field.name) {
                    items.sort();
                    items.dedup_by(|a, b| a == b && !a.has_unknown());
                }
            }
        });
        object
    }
}

impl Outline for Block {
    fn inner(&self, name: &str) -> Option<&dyn Outline> {
        Some(self.field(name)?)
    }

    fn element(&self) -> Option<&dyn Outline> {
        None
    }

    fn repeats(&self) -> bool {
        false
    }
}

impl Outline for Field {
    fn inner(&self, name: &str) -> Option<&dyn Outline> {
        self.element()?.inner(name)
    }

    fn element(&self) -> Option<&dyn Outline> {
        Some(&self.nested()?.block)
    }

    fn repeats(&self) -> bool {
        self.nested().is_some_and(Nested::repeats)
    }
}
