use std::fmt;

use ecow::EcoString;

use super::{Entries, Name, Number};

/// A Terraform value, which may be unknown at any depth.
///
/// Objects are sparse maps: they hold no null attribute and no empty block. Every block is a
/// list of objects, whatever its nesting mode. Sets are lists in sorted order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    String(EcoString),
    List(Vec<Value>),
    Map(Entries<Value>),
}

impl Value {
    pub const NULL: &'static Self = &Self::Null;

    /// An object with no attribute set.
    pub fn object() -> Self {
        Self::Map(Entries::default())
    }

    /// A block's value: null when it has no elements.
    pub fn blocks(elements: impl IntoIterator<Item = Self>) -> Self {
        let elements: Vec<_> = elements.into_iter().collect();
        if elements.is_empty() {
            Self::Null
        } else {
            Self::List(elements)
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// Null, or a collection with nothing but nulls in it.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.values().all(Self::is_null),
            _ => false,
        }
    }

    pub fn has_unknown(&self) -> bool {
        match self {
            Self::Unknown => true,
            Self::List(items) => items.iter().any(Self::has_unknown),
            Self::Map(entries) => entries.values().any(Self::has_unknown),
            _ => false,
        }
    }

    /// This value, or `other` if this one is null.
    pub fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_null() { other } else { self }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Number(number) => number.as_i64(),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number.as_f64()),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// An attribute or map entry. Whatever lies inside an unknown is unknown.
    pub fn get(&self, name: &str) -> &Self {
        match self {
            Self::Map(entries) => entries.get(name).unwrap_or(Self::NULL),
            Self::Unknown => self,
            _ => Self::NULL,
        }
    }

    /// The only element of a block that appears at most once.
    pub fn first(&self) -> &Self {
        match self {
            Self::Unknown => self,
            _ => self.items().first().unwrap_or(Self::NULL),
        }
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        match self {
            Self::List(items) => items,
            _ => &mut [],
        }
    }

    /// A map's entries, less the null ones, which HCL authors write for "leave this out".
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        };
        entries
            .into_iter()
            .flat_map(Entries::iter)
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.as_str(), value))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        match self {
            Self::Map(entries) => entries.get_mut(name),
            _ => None,
        }
    }

    /// Sets an attribute of an object; null removes it.
    pub fn set(&mut self, name: impl Name, value: impl Into<Self>) {
        let Self::Map(entries) = self else { return };
        match value.into() {
            Self::Null => drop(entries.remove(name.as_ref())),
            value => entries.insert(name.into(), value),
        }
    }

    /// Removes an attribute of an object, and returns it.
    pub fn take(&mut self, name: &str) -> Self {
        match self {
            Self::Map(entries) => entries.remove(name).unwrap_or_default(),
            _ => Self::Null,
        }
    }

    /// A copy that leaves out whatever is unknown.
    pub fn without_unknowns(&self) -> Self {
        match self {
            Self::Unknown => Self::Null,
            Self::List(items) => {
                let known = items.iter().filter(|item| !item.is_unknown());
                Self::List(known.map(Self::without_unknowns).collect())
            }
            Self::Map(entries) => entries
                .iter()
                .filter(|(_, value)| !value.is_unknown())
                .map(|(key, value)| (key, value.without_unknowns()))
                .collect(),
            known => known.clone(),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i32> for Value {
    fn from(whole: i32) -> Self {
        i64::from(whole).into()
    }
}

impl From<i64> for Value {
    fn from(whole: i64) -> Self {
        Self::Number(Number::Int(whole))
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(Number::Float(number))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<K: Name> FromIterator<(K, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        Self::Map(entries.collect::<Vec<_>>().into())
    }
}

/// For messages and docs: JSON, which is also how HCL writes it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("(known after apply)"),
            Self::Number(number) => number.fmt(f),
            known => serde_json::Value::from(known).fmt(f),
        }
    }
}
