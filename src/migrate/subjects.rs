//! The resources of a configuration that are of a served type.

use std::collections::{BTreeMap, BTreeSet};

use super::config::{Declaration, Module, ProviderRef, Reference, Tree, references};
use super::served::Kind;

pub struct Subject {
    pub module: usize,
    pub kind: Kind,
    pub name: &'static str,
    pub declaration: Declaration,
    pub provider: ProviderRef,
    /// Whether it is on our provider already.
    pub is_ours: bool,
    /// Whether this root module's state still has it on the official provider, as far as the files tell.
    pub awaits_takeover: bool,
    /// Whether it is ours and may have been official. Only a renamed type shows that, by its move.
    pub may_be_switched: bool,
}

impl Subject {
    pub fn is_renamed(&self) -> bool {
        self.kind.name != self.kind.official
    }

    /// Whether only state could tell if this root module has applied it with our provider.
    pub fn may_be_applied(&self) -> bool {
        self.may_be_switched && !self.awaits_takeover
    }

    /// As the files have it now.
    pub fn address(&self) -> String {
        self.address_as(self.declaration.primary().label(0))
    }

    pub fn official_address(&self) -> String {
        self.address_as(self.kind.official)
    }

    pub fn new_address(&self) -> String {
        self.address_as(self.kind.name)
    }

    fn address_as(&self, type_name: &str) -> String {
        let mode = if self.kind.is_data { "data." } else { "" };
        format!("{mode}{type_name}.{}", self.name)
    }
}

pub struct Subjects {
    /// Other parts know a subject by its index here.
    pub all: Vec<Subject>,
    /// For each module, its subjects by their official addresses. Those that are ours are there
    /// only after a move, since another root module may still use the old address.
    by_address: Vec<BTreeMap<String, usize>>,
    /// For each module, its subjects by the addresses that they have now.
    by_module: Vec<BTreeMap<String, usize>>,
    /// Those that must stay as they are.
    pub held_back: BTreeSet<usize>,
}

impl Subjects {
    pub fn of(tree: &Tree, kinds: &[Kind]) -> Self {
        let mut subjects = Self {
            all: Vec::new(),
            by_address: vec![BTreeMap::new(); tree.modules.len()],
            by_module: vec![BTreeMap::new(); tree.modules.len()],
            held_back: BTreeSet::new(),
        };
        let set_up = clouds_set_up(tree, kinds);
        for (index, module) in tree.modules.iter().enumerate() {
            let moved = moved_from(module);
            for declaration in module.resources.values() {
                let Some(mut subject) = subject(index, module, declaration, kinds, &set_up) else {
                    continue;
                };
                let (id, address) = (subjects.all.len(), subject.official_address());
                let has_moved =
                    moved.contains(&address) && !module.resources.contains_key(&address);
                subject.may_be_switched = subject.is_ours && (has_moved || !subject.is_renamed());
                if !subject.is_ours || has_moved {
                    subjects.by_address[index].insert(address, id);
                }
                if module.is_frozen {
                    subjects.held_back.insert(id);
                }
                subjects.by_module[index].insert(subject.address(), id);
                subjects.all.push(subject);
            }
        }
        subjects
    }

    /// Those of a module that are not held back, ours included.
    pub fn in_module(&self, module: usize) -> impl Iterator<Item = (usize, &Subject)> {
        let ids = self.by_module[module].values();
        ids.filter(|id| !self.held_back.contains(id))
            .map(|id| (*id, &self.all[*id]))
    }

    pub fn converted(&self) -> impl Iterator<Item = (usize, &Subject)> {
        let all = (0..self.by_module.len()).flat_map(|module| self.in_module(module));
        all.filter(|(_, subject)| !subject.is_ours)
    }

    /// The subject that had this address, and is or will be ours.
    fn formerly_at(&self, module: usize, address: &str) -> Option<(usize, &Subject)> {
        let id = *self.by_address[module].get(address)?;
        (!self.held_back.contains(&id)).then(|| (id, &self.all[id]))
    }

    /// The same for an address that may lead through module calls, with the index of its type.
    pub fn addressed(
        &self,
        tree: &Tree,
        module: usize,
        address: &Reference,
    ) -> Option<(usize, usize)> {
        let (module, next) = tree.follow(module, address)?;
        let (id, _) = self.formerly_at(module, &address.object_at(next))?;
        Some((id, next))
    }

    /// The subject that has this address now.
    pub fn at(&self, module: usize, address: &str) -> Option<&Subject> {
        Some(&self.all[*self.by_module[module].get(address)?])
    }

    /// The same, if the next apply may take it over.
    pub fn awaiting_at(&self, module: usize, address: &str) -> Option<&Subject> {
        let id = self.by_module[module].get(address)?;
        let subject = Some(&self.all[*id]).filter(|_| !self.held_back.contains(id));
        subject.filter(|it| it.awaits_takeover || it.may_be_switched)
    }

    /// The subject at this address, if this run converts it.
    pub fn converted_at(&self, module: usize, address: &str) -> Option<(usize, &Subject)> {
        let found = self.formerly_at(module, address);
        found.filter(|(_, subject)| !subject.is_ours)
    }
}

fn subject(
    index: usize,
    module: &Module,
    declaration: &Declaration,
    kinds: &[Kind],
    set_up: &BTreeSet<&str>,
) -> Option<Subject> {
    let (block, provider) = (declaration.primary(), module.provider_of(declaration));
    let is_ours = module.is_ours(&provider);
    let kind = kinds.iter().find(|kind| {
        let name = if is_ours { kind.name } else { kind.official };
        name == block.label(0) && kind.is_data == (block.kind() == "data")
    })?;
    (is_ours || kind.is_selected).then(|| Subject {
        module: index,
        kind: *kind,
        name: block.label(1),
        declaration: declaration.clone(),
        provider,
        is_ours,
        awaits_takeover: !is_ours || !set_up.contains(kind.cloud),
        may_be_switched: false,
    })
}

/// The clouds for which this configuration has our provider. A child module that uses us for any
/// other was converted from another root module, which shares it.
fn clouds_set_up(tree: &Tree, kinds: &[Kind]) -> BTreeSet<&'static str> {
    let root = &tree.modules[tree.root()];
    let is_in_root = |kind: &Kind| {
        let mut resources = root.resources.values();
        resources
            .any(|it| it.primary().label(0) == kind.name && root.is_ours(&root.provider_of(it)))
    };
    let has_settings = |kind: &Kind| {
        tree.modules.iter().any(|module| {
            let mut blocks = module.providers.iter();
            blocks.any(|(name, block)| module.is_ours(name) && block.writes(kind.cloud))
        })
    };
    let set_up = kinds.iter().filter(|it| is_in_root(it) || has_settings(it));
    set_up.map(|kind| kind.cloud).collect()
}

fn moved_from(module: &Module) -> BTreeSet<String> {
    let moves = module.blocks().filter(|block| block.kind() == "moved");
    moves
        .filter_map(|block| {
            Some(
                references(&block.attribute("from")?.value)
                    .first()?
                    .object_at(0),
            )
        })
        .collect()
}
