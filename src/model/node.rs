use std::fmt::Debug;

use super::{Path, Step, Value};

/// What a node needs to know of a block or a field. It is a trait because the schema holds checks,
/// and those take nodes.
pub trait Outline: Debug + Sync {
    /// The field of that name, one step further in.
    fn inner(&self, name: &str) -> Option<&dyn Outline>;

    /// What each element is, if the value is the list of a block's elements.
    fn element(&self) -> Option<&dyn Outline>;

    fn repeats(&self) -> bool;
}

/// A value together with its path, for rules that read a config and blame a part of it.
///
/// An unknown value is neither set nor unset, and has no string or number, so a rule written
/// with these methods stays silent until its inputs are known.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub path: Path,
    /// `None` inside an attribute, and where the schema has no such field.
    outline: Option<&'a dyn Outline>,
}

impl<'a> Node<'a> {
    pub fn root(schema: &'a dyn Outline, value: &'a Value) -> Self {
        Self {
            value,
            path: Path::default(),
            outline: Some(schema),
        }
    }

    /// The field at `a.b.c`. A misspelt name would read as unset, so a debug build panics on one.
    /// It also panics on a repeated block on the way: use [`Self::items`] or [`Self::values_at`].
    #[track_caller]
    pub fn at(&self, dotted: &str) -> Self {
        if cfg!(debug_assertions) {
            self.assert_has(dotted);
            let mut outline = self.outline;
            for name in dotted.split('.') {
                let repeats = outline.is_some_and(Outline::repeats);
                assert!(!repeats, "{dotted} passes through a repeated block");
                outline = outline.and_then(|outline| outline.inner(name));
            }
        }
        self.lookup(dotted)
    }

    /// Like [`Self::at`], for a path that comes from outside. What the schema lacks is unset, and a
    /// repeated block stands for its first element.
    pub fn lookup(&self, dotted: &str) -> Self {
        let mut node = self.clone();
        for name in dotted.split('.') {
            if node.outline.and_then(Outline::element).is_some() {
                node.value = node.value.first();
                node.path.0.push(Step::Index(0));
            }
            node.value = node.value.get(name);
            node.path.0.push(Step::Name(name.into()));
            node.outline = node.outline.and_then(|outline| outline.inner(name));
        }
        node
    }

    /// The value at `a.b.c` in each element of the blocks on the way from this object.
    #[track_caller]
    pub fn values_at(&self, dotted: &str) -> Vec<&'a Value> {
        self.assert_has(dotted);
        let mut values = Vec::new();
        collect_values(self.value, dotted, &mut values);
        values
    }

    #[track_caller]
    fn assert_has(&self, dotted: &str) {
        debug_assert!(
            self.outline
                .and_then(|root| dotted.split('.').try_fold(root, Outline::inner))
                .is_some(),
            "the schema has no field {dotted}"
        );
    }

    /// The elements of a block, list or set.
    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (path, outline) = (self.path.clone(), self.outline.and_then(Outline::element));
        let items = self.value.items().iter().enumerate();
        items.map(move |(index, value)| Self {
            value,
            path: path.index(index),
            outline,
        })
    }

    /// One entry of a map.
    pub fn entry(&self, key: &str) -> Self {
        Self {
            value: self.value.get(key),
            path: self.path.key(key),
            outline: None,
        }
    }

    /// The entries of a map.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let map = self.clone();
        self.value
            .entries()
            .map(move |(key, _)| (key, map.entry(key)))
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

fn collect_values<'a>(object: &'a Value, dotted: &str, values: &mut Vec<&'a Value>) {
    match dotted.split_once('.') {
        None => values.push(object.get(dotted)),
        Some((block, rest)) => {
            for element in object.get(block).items() {
                collect_values(element, rest, values);
            }
        }
    }
}
