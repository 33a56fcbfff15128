use std::fmt;

use ecow::EcoString;

use super::{Name, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Name(EcoString),
    Index(usize),
    Key(EcoString),
}

/// Where a value sits in a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn name(&self, name: impl Name) -> Self {
        self.then(Step::Name(name.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.into()))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The path of the object or collection that holds this value.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    /// What `root` has here. Whatever lies inside an unknown is unknown.
    pub fn value_in<'a>(&self, root: &'a Value) -> &'a Value {
        self.0.iter().fold(root, |value, step| match step {
            Step::Name(name) | Step::Key(name) => value.get(name),
            Step::Index(_) if value.is_unknown() => value,
            Step::Index(index) => value.items().get(*index).unwrap_or(Value::NULL),
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether this is the field `dotted`, or inside it. Indexes do not count.
    pub fn is_within(&self, dotted: &str) -> bool {
        let mut names = self.names();
        dotted.split('.').all(|name| names.next() == Some(name))
    }

    /// Whether this is the field `dotted`. Indexes do not count.
    pub fn is(&self, dotted: &str) -> bool {
        self.names().eq(dotted.split('.'))
    }
}

/// Reads `a.b.c` as a path through the first element of each block.
impl From<&str> for Path {
    fn from(dotted: &str) -> Self {
        let steps = dotted
            .split('.')
            .flat_map(|name| [Step::Index(0), Step::Name(name.into())]);
        Self(steps.skip(1).collect())
    }
}

/// Shows `a.b["key"]`. Indexes are left out: a set has none, and the CLI quotes the source line.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Name(name) if position == 0 => f.write_str(name)?,
                Step::Name(name) => write!(f, ".{name}")?,
                Step::Key(key) => write!(f, "[{key:?}]")?,
                Step::Index(_) => {}
            }
        }
        Ok(())
    }
}
