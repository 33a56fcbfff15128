use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Name(String),
    Index(usize),
    Key(String),
}

/// Where a value sits in a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn name(&self, name: &str) -> Self {
        self.then(Step::Name(name.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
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
            .flat_map(|name| [Step::Index(0), Step::Name(name.to_owned())]);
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
