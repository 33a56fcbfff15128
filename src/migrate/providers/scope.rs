//! The provider configurations that a module or a test file can name.

use std::collections::BTreeMap;

use super::settings;
use crate::migrate::config::{Call, Declaration, Module, Placed, ProviderRef, Tree, item_name};
use crate::migrate::served::cloud_of;

/// Where a configuration comes from. Only those of one home can share one of ours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    /// From the module's callers.
    Passed,
    /// From a block here, or from the environment.
    Declared,
    Mocked,
}

pub struct Scope<'a> {
    pub tree: &'a Tree,
    pub index: usize,
    pub module: &'a Module,
    blocks: &'a BTreeMap<ProviderRef, Declaration>,
    is_test: bool,
}

impl<'a> Scope<'a> {
    pub fn of_module(tree: &'a Tree, index: usize) -> Self {
        let module = &tree.modules[index];
        Self {
            tree,
            index,
            module,
            blocks: &module.providers,
            is_test: false,
        }
    }

    pub fn of_test(
        tree: &'a Tree,
        index: usize,
        blocks: &'a BTreeMap<ProviderRef, Declaration>,
    ) -> Self {
        Self {
            blocks,
            is_test: true,
            ..Self::of_module(tree, index)
        }
    }

    fn is_root(&self) -> bool {
        self.is_test || self.index == self.tree.root()
    }

    /// In a child module, a block without settings only stands for what is passed.
    pub fn block(&self, provider: &ProviderRef) -> Option<&'a Declaration> {
        let has_settings = |block: &&Declaration| {
            let mut names = block.items().map(|(_, item)| item_name(item));
            names.any(|name| !settings::META_ARGUMENTS.contains(&name))
        };
        let found = self.blocks.get(provider);
        found.filter(|block| self.is_root() || has_settings(block))
    }

    pub fn blocks(&self) -> impl Iterator<Item = (&'a ProviderRef, &'a Declaration)> + use<'a> {
        self.blocks.iter()
    }

    pub fn our_block(&self, alias: Option<&str>) -> Option<&'a Declaration> {
        self.block(&self.module.ours(alias))
    }

    pub fn home(&self, provider: &ProviderRef) -> Home {
        match self.block(provider) {
            Some(block) if block.primary().kind() == "mock_provider" => Home::Mocked,
            Some(_) => Home::Declared,
            None if self.is_test || (self.is_root() && provider.alias.is_none()) => Home::Declared,
            None => Home::Passed,
        }
    }

    pub fn cloud(&self, provider: &ProviderRef) -> Option<&'static str> {
        cloud_of(self.module.provider_type(&provider.local))
    }

    /// Whether two configurations, such as those of `google` and `google-beta`, can share one of ours.
    pub fn are_alike(&self, cloud: &str, one: &ProviderRef, other: &ProviderRef) -> bool {
        if one == other {
            return true;
        }
        match (self.home(one), self.home(other)) {
            (Home::Passed, Home::Passed) if self.is_root() => false,
            (Home::Passed, Home::Passed) => {
                let modules = self.tree.modules.iter().enumerate();
                let mut calls = modules.flat_map(|(index, caller)| {
                    let calls = caller.calls.iter();
                    let calls = calls.filter(|call| call.callee == Some(self.index));
                    calls.map(move |call| (Self::of_module(self.tree, index), call))
                });
                calls.all(|(caller, call)| {
                    let passed = |name| passed_as(caller.module, call, self.module, name);
                    let both = passed(one).zip(passed(other));
                    both.is_some_and(|(one, other)| caller.are_alike(cloud, &one, &other))
                })
            }
            (Home::Declared, Home::Declared) => {
                let copy = self.copy(cloud, one);
                copy.is_some() && copy == self.copy(cloud, other)
            }
            _ => false,
        }
    }

    /// Whether the cloud's settings in our block were evidently made from another official block.
    pub fn is_taken(&self, alias: Option<&str>, cloud: &str, official: &ProviderRef) -> bool {
        let ours = self.our_block(alias);
        let Some(written) = ours.and_then(|block| block.holder(cloud).block(cloud)) else {
            return false;
        };
        let mut others = self
            .blocks
            .keys()
            .filter(|it| self.cloud(it) == Some(cloud));
        !self.is_copy(written, cloud, official) && others.any(|it| self.is_copy(written, cloud, it))
    }

    pub fn is_copy(&self, written: Placed, cloud: &str, official: &ProviderRef) -> bool {
        self.copy(cloud, official) == Some(squeezed(written.text()))
    }

    /// Our settings for an official configuration, in a form for comparing.
    fn copy(&self, cloud: &str, official: &ProviderRef) -> Option<String> {
        let copied = settings::copy(cloud, self.block(official)).ok()?;
        Some(squeezed(&copied.lines.concat()))
    }

    /// The official configuration from which ours of this alias was most likely made.
    pub fn origin_of(&self, cloud: &str, alias: Option<&str>) -> ProviderRef {
        let requirements = self.module.requirements.iter();
        let mut known: Vec<_> = requirements
            .flat_map(|(local, entry)| entry.aliases().chain([ProviderRef::new(local, None)]))
            .chain(self.blocks.keys().cloned())
            .filter(|provider| self.cloud(provider) == Some(cloud))
            .collect();
        known.sort();
        let found = known.iter().find(|it| it.alias.as_deref() == alias);
        let found = found.or_else(|| known.iter().find(|it| Some(&*full_name(it)) == alias));
        found.map_or_else(|| ProviderRef::new(cloud, alias), Clone::clone)
    }
}

/// The caller's name for what the callee knows as `provider`.
pub fn passed_as(
    caller: &Module,
    call: &Call,
    callee: &Module,
    provider: &ProviderRef,
) -> Option<ProviderRef> {
    let passed = call.providers().and_then(|mut map| map.remove(provider));
    // Both CLIs hand down a default that the map leaves out.
    passed.or_else(|| {
        let local = caller.local_name(callee.provider_type(&provider.local));
        provider
            .alias
            .is_none()
            .then(|| ProviderRef::new(local, None))
    })
}

/// An alias that tells `google-beta.eu` from `google.eu`.
pub fn full_name(provider: &ProviderRef) -> String {
    provider.to_string().replace(['-', '.'], "_")
}

/// Without the blanks outside strings.
fn squeezed(text: &str) -> String {
    let pieces = text.split('"').enumerate();
    let pieces = pieces.map(|(index, piece)| match index % 2 {
        0 => piece.split_whitespace().collect(),
        _ => format!("\"{piece}\""),
    });
    pieces.collect()
}
