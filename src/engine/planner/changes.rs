use crate::model::{Block, Cost, Path};

/// A field in which the config and the cloud differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: Path,
    pub cost: Cost,
    /// False while the new value is unknown: it may turn out to be the live one.
    pub certain: bool,
}

/// Fields are named as `a.b.c`, and a name covers everything inside it. A debug build panics on a
/// name that the schema lacks.
#[derive(Clone, Debug)]
pub struct Changes {
    schema: &'static Block,
    all: Vec<Change>,
}

impl Changes {
    pub(super) fn new(schema: &'static Block, all: Vec<Change>) -> Self {
        Self { schema, all }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Change> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Change> {
        self.all.iter_mut()
    }

    pub fn retain(&mut self, keep: impl Fn(&Change) -> bool) {
        self.all.retain(keep);
    }

    pub fn cost(&self) -> Cost {
        self.iter()
            .map(|change| change.cost)
            .max()
            .unwrap_or(Cost::StateOnly)
    }

    /// The changes that need a request.
    pub fn needing_requests(&self) -> impl Iterator<Item = &Change> {
        self.iter().filter(|change| change.cost > Cost::StateOnly)
    }

    /// Whether a real change lies at the field, inside it, or covers a whole block around it.
    pub fn affects(&self, dotted: &str) -> bool {
        self.schema.assert_has(dotted);
        let field = Path::from(dotted);
        self.needing_requests().any(|change| {
            change.path.is_within(dotted) || field.is_within(&change.path.to_string())
        })
    }

    /// Whether a real change lies in the block that holds this field. The body is no such block.
    pub(super) fn affects_block_of(&self, field: &Path) -> bool {
        let dotted = field.to_string();
        let block = dotted.rsplit_once('.');
        block.is_some_and(|(block, _)| self.affects(block))
    }

    /// Leaves the cost of an unknown block around the field as it is.
    pub fn set_own_cost(&mut self, dotted: &str, cost: Cost) {
        self.schema.assert_has(dotted);
        for change in self.all.iter_mut().filter(|it| it.path.is(dotted)) {
            change.cost = cost;
        }
    }

    /// Sets the cost of the changes at or inside a field. An unknown block around the field may
    /// hide such a change, so it costs at least as much.
    pub fn set_cost(&mut self, dotted: &str, cost: Cost) {
        self.schema.assert_has(dotted);
        let field = Path::from(dotted);
        for change in &mut self.all {
            if change.path.is_within(dotted) {
                change.cost = cost;
            } else if !change.certain && field.is_within(&change.path.to_string()) {
                change.cost = change.cost.max(cost);
            }
        }
    }

    /// Adds a change that comparing the field could not find.
    pub fn add(&mut self, dotted: &str, cost: Cost) {
        self.schema.assert_has(dotted);
        self.all.push(Change {
            path: dotted.into(),
            cost,
            certain: true,
        });
    }

    /// The fields to blame for a cost, as a list for a message.
    pub fn fields_costing(&self, cost: Cost) -> String {
        names(self.iter().filter(|change| change.cost == cost)).join(", ")
    }

    pub(in crate::engine) fn fields_sent(&self) -> Vec<String> {
        names(self.needing_requests())
    }

    /// The real changes that are also among `earlier`.
    pub(in crate::engine) fn left_over_from(&self, earlier: &Self) -> Option<String> {
        let left = names(
            self.needing_requests()
                .filter(|change| earlier.affects(&change.path.to_string())),
        );
        (!left.is_empty()).then(|| left.join(", "))
    }
}

fn names<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<String> {
    let mut names: Vec<_> = changes.map(|change| change.path.to_string()).collect();
    names.sort();
    names.dedup();
    names
}
