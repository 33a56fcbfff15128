use super::{Path, Value};

/// A value together with its path, for rules that read a config and blame a part of it.
///
/// An unknown value is neither set nor unset, and has no string or number, so a rule written
/// with these methods stays silent until its inputs are known.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub path: Path,
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self {
            value,
            path: Path::default(),
        }
    }

    /// The field at `a.b.c`, passing through the first element of each block on the way.
    pub fn at(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |node, name| {
            let in_block = !node.path.0.is_empty() && !node.is_element();
            let (object, path) = match in_block {
                true => (node.value.first(), node.path.index(0)),
                false => (node.value, node.path),
            };
            Self {
                value: object.get(name),
                path: path.name(name),
            }
        })
    }

    fn is_element(&self) -> bool {
        matches!(self.path.0.last(), Some(super::Step::Index(_)))
    }

    /// The elements of a block, list or set.
    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let path = self.path.clone();
        let items = self.value.items().iter().enumerate();
        items.map(move |(index, value)| Self {
            value,
            path: path.index(index),
        })
    }

    /// The entries of a map.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let path = self.path.clone();
        self.value.entries().map(move |(key, value)| {
            (
                key,
                Self {
                    value,
                    path: path.key(key),
                },
            )
        })
    }

    /// Known to be written. An empty block counts; an empty list or map does not.
    pub fn is_set(&self) -> bool {
        !self.value.is_unknown() && !self.value.is_empty()
    }

    /// Known to be absent or an empty collection.
    pub fn is_unset(&self) -> bool {
        self.value.is_empty()
    }

    pub fn is_unknown(&self) -> bool {
        self.value.is_unknown()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.value.as_bool()
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.value.as_i64()
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.value.as_f64()
    }

    pub fn as_str(&self) -> Option<&'a str> {
        self.value.as_str()
    }
}
