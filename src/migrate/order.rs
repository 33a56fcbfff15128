//! Splits the first apply where an update that changes only state would set off other changes.
//!
//! A data source that depends on an updated resource is not read until the apply, and its unknown
//! result can replace a pool. A `replace_triggered_by` fires. Neither happens once the update is done.

use std::collections::BTreeMap;

use hcl_edit::structure::Structure;

use super::config::{Call, Placed, Spot, Tree, item_name, references, references_in};
use super::subjects::Subjects;

/// The applies that must precede the whole one. Usually there are none.
#[derive(Default)]
pub struct Order {
    /// Whether a refresh must save the moves first. The CLI refuses a `-target` that leaves a move out.
    pub saves_moves_first: bool,
    pub targets: Vec<Vec<String>>,
    /// The blocks that need this.
    pub causes: Vec<Spot>,
}

/// Applies are numbered from 0.
#[derive(Clone, Copy, Default)]
struct Stage {
    /// The first apply that can safely include the object.
    earliest: usize,
    /// The first apply at whose start no update is pending at the object or upstream of it.
    settled: usize,
}

impl Stage {
    fn and(self, other: Self) -> Self {
        Self {
            earliest: self.earliest.max(other.earliest),
            settled: self.settled.max(other.settled),
        }
    }
}

struct Target {
    address: String,
    /// The address that it moves from.
    former: Option<String>,
    apply: usize,
}

pub fn of(tree: &Tree, subjects: &Subjects) -> Order {
    let mut causes = Vec::new();
    let (stage, targets) = Walk::new(tree, subjects, tree.root(), &mut causes).run();
    if stage.earliest == 0 {
        return Order::default();
    }
    let saves_moves_first = targets.iter().any(|it| it.former.is_some() && it.apply > 0);
    let addresses = |apply| {
        let mut addresses = Vec::new();
        for target in targets.iter().filter(|target| target.apply == apply) {
            addresses.extend(target.former.clone().filter(|_| !saves_moves_first));
            addresses.push(target.address.clone());
        }
        addresses.dedup();
        addresses
    };
    let applies = (0..stage.earliest).map(addresses);
    Order {
        saves_moves_first,
        targets: applies.filter(|targets| !targets.is_empty()).collect(),
        causes,
    }
}

/// One call of one module.
struct Walk<'a> {
    tree: &'a Tree,
    subjects: &'a Subjects,
    module: usize,
    /// Of the call's arguments.
    inputs: Stage,
    /// The first apply in which the `depends_on` of the calls above lets a data source be read.
    reads_from: usize,
    locals: BTreeMap<&'static str, &'static Structure>,
    stages: BTreeMap<String, Stage>,
    targets: Vec<Target>,
    causes: &'a mut Vec<Spot>,
}

impl<'a> Walk<'a> {
    fn new(
        tree: &'a Tree,
        subjects: &'a Subjects,
        module: usize,
        causes: &'a mut Vec<Spot>,
    ) -> Self {
        let blocks = tree.modules[module].blocks();
        let locals = blocks
            .filter(|it| it.kind() == "locals")
            .flat_map(Placed::items);
        Self {
            tree,
            subjects,
            module,
            inputs: Stage::default(),
            reads_from: 0,
            locals: locals.map(|item| (item_name(item), item)).collect(),
            stages: BTreeMap::new(),
            targets: Vec::new(),
            causes,
        }
    }

    fn run(mut self) -> (Stage, Vec<Target>) {
        let module = &self.tree.modules[self.module];
        let calls = module.calls.iter().map(|it| format!("module.{}", it.name));
        let mut whole = self.inputs;
        for object in module.resources.keys().cloned().chain(calls) {
            whole = whole.and(self.stage(object));
        }
        (whole, self.targets)
    }

    fn stage(&mut self, object: String) -> Stage {
        if let Some(stage) = self.stages.get(&object) {
            return *stage;
        }
        // Two modules may use each other's outputs.
        self.stages.insert(object.clone(), Stage::default());
        let module = &self.tree.modules[self.module];
        let stage = match object.split_once('.') {
            Some(("var" | "each", _)) => self.inputs,
            Some(("local", name)) => match self.locals.get(name).copied() {
                Some(item) => self.upstream(item),
                None => Stage::default(),
            },
            Some(("module", name)) => module
                .call(name)
                .map(|it| self.call(it))
                .unwrap_or_default(),
            _ => self.resource(&object),
        };
        self.stages.insert(object, stage);
        stage
    }

    fn upstream(&mut self, item: &Structure) -> Stage {
        let objects = references_in(item).into_iter().map(|it| it.object_at(0));
        objects.fold(Stage::default(), |all, object| all.and(self.stage(object)))
    }

    fn resource(&mut self, address: &str) -> Stage {
        let (tree, subjects) = (self.tree, self.subjects);
        let Some(declaration) = tree.modules[self.module].resources.get(address) else {
            return Stage::default();
        };
        let is_data = address.starts_with("data.");
        let mut stage = Stage {
            earliest: self.inputs.earliest,
            settled: 0,
        };
        let mut waits_for = 0;
        for (within, item) in declaration.items() {
            let upstream = self.upstream(item);
            stage = stage.and(upstream);
            let watched = match (item_name(item), item.as_block()) {
                ("depends_on", _) if is_data => {
                    waits_for = waits_for.max(upstream.settled);
                    continue;
                }
                ("lifecycle", Some(block)) => {
                    let triggers = within.inner(block).attribute("replace_triggered_by");
                    triggers.map_or_else(Vec::new, |list| references(&list.value))
                }
                // The CLI takes a data source's reference to a resource for a `depends_on`.
                _ if is_data => references_in(item),
                _ => continue,
            };
            for object in watched.iter().map(|reference| reference.object_at(0)) {
                if subjects.awaiting_at(self.module, &object).is_some() {
                    waits_for = waits_for.max(self.stage(object).settled);
                }
            }
        }
        if waits_for > 0 {
            self.causes.push(declaration.primary().spot());
        }
        let reads_from = if is_data { self.reads_from } else { 0 };
        stage.earliest = stage.earliest.max(waits_for).max(reads_from);
        let taken_over = subjects.awaiting_at(self.module, address);
        if let Some(subject) = taken_over.filter(|_| !is_data) {
            stage.settled = stage.settled.max(stage.earliest + 1);
            self.targets.push(Target {
                address: subject.new_address(),
                former: subject.is_renamed().then(|| subject.official_address()),
                apply: stage.earliest,
            });
        }
        stage
    }

    fn call(&mut self, call: &Call) -> Stage {
        let (mut inputs, mut waits_for) = (Stage::default(), 0);
        inputs.earliest = self.inputs.earliest;
        for (_, item) in call.declaration.items() {
            let upstream = self.upstream(item);
            inputs = inputs.and(upstream);
            if item_name(item) == "depends_on" {
                waits_for = upstream.settled;
            }
        }
        let reads_from = self.reads_from.max(waits_for);
        let (stage, targets) = match call.callee {
            Some(callee) => Walk {
                inputs,
                reads_from,
                ..Walk::new(self.tree, self.subjects, callee, self.causes)
            }
            .run(),
            // What cannot be seen may have a data source.
            None => {
                let earliest = inputs.earliest.max(reads_from);
                (Stage { earliest, ..inputs }, Vec::new())
            }
        };
        if waits_for > inputs.earliest && stage.earliest >= waits_for {
            self.causes.push(call.declaration.primary().spot());
        }

        let (name, is_repeated) = (
            format!("module.{}", call.name),
            call.declaration.is_repeated(),
        );
        let is_one_apply = targets.iter().all(|it| it.apply == stage.earliest);
        // Only state has the keys of a repeated module, and a target without one misses its resources.
        let within = |address: String| match (is_repeated, is_one_apply) {
            (true, true) => name.clone(),
            (true, false) => format!("{name}[KEY].{address}"),
            (false, _) => format!("{name}.{address}"),
        };
        self.targets
            .extend(targets.into_iter().map(|target| Target {
                address: within(target.address),
                former: target.former.map(within),
                ..target
            }));
        stage
    }
}
