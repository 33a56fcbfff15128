//! The provider configurations that a module or a test file can name.

use std::collections::BTreeMap;

use super::settings;
use crate::migrate::config::{Call, Declaration, Module, ProviderRef, Tree, item_name};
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

    /// Such as `google-beta`.
    pub fn is_variant(&self, cloud: &str, provider: &ProviderRef) -> bool {
        self.module.provider_type(&provider.local) != cloud
    }

    /// Whether two configurations, such as those of `google` and `google-beta`, can share one of
    /// ours. Two that are passed in cannot, since another root module may give them other settings.
    pub fn are_alike(&self, cloud: &str, one: &ProviderRef, other: &ProviderRef) -> bool {
        if one == other {
            return true;
        }
        let base = |provider: &ProviderRef| {
            let block = self.block(provider);
            comparable(
                cloud,
                block.and_then(Declaration::without_overrides).as_ref(),
            )
        };
        let copy = self.copy(cloud, one);
        (self.home(one), self.home(other)) == (Home::Declared, Home::Declared)
            && copy.is_some()
            && copy == self.copy(cloud, other)
            && base(one) == base(other)
    }

    /// Whether the cloud's settings in our block were evidently made from another official block.
    pub fn is_taken(&self, alias: Option<&str>, cloud: &str, official: &ProviderRef) -> bool {
        let all = self.blocks.keys();
        let mut others = all.filter(|it| self.cloud(it) == Some(cloud));
        !self.is_made_from(alias, cloud, official)
            && others.any(|it| self.is_made_from(alias, cloud, it))
    }

    pub fn is_made_from(&self, alias: Option<&str>, cloud: &str, official: &ProviderRef) -> bool {
        let ours = self.our_block(alias);
        let written = ours.and_then(|block| block.holder(cloud).block(cloud));
        written.is_some_and(|it| self.copy(cloud, official) == Some(squeezed(it.text())))
    }

    pub fn has_settings(&self, alias: Option<&str>, cloud: &str) -> bool {
        self.our_block(alias).is_some_and(|ours| ours.writes(cloud))
    }

    /// Whether ours has the cloud's settings from the environment, and would get the official ones.
    pub fn would_change(&self, alias: Option<&str>, cloud: &str, official: &ProviderRef) -> bool {
        !self.has_settings(alias, cloud) && self.copy(cloud, official) != comparable(cloud, None)
    }

    fn copy(&self, cloud: &str, official: &ProviderRef) -> Option<String> {
        comparable(cloud, self.block(official))
    }

    /// The official configuration from which ours of this alias was most likely made. A variant
    /// that is passed in gives ours its full name.
    pub fn origin_of(&self, cloud: &str, alias: Option<&str>) -> ProviderRef {
        let plain = ProviderRef::new(self.module.local_name(cloud), alias);
        let Some(alias) = alias else {
            return self.sole_variant(cloud).unwrap_or(plain);
        };
        let (requirements, beta) = (self.module.requirements.iter(), format!("{cloud}-beta"));
        let mut known: Vec<_> = requirements
            .flat_map(|(local, entry)| entry.aliases().chain([ProviderRef::new(local, None)]))
            .chain(self.blocks.keys().cloned())
            // A module may use a default provider without declaring it.
            .chain([cloud, beta.as_str()].map(|local| ProviderRef::new(local, None)))
            .filter(|provider| self.cloud(provider) == Some(cloud))
            .collect();
        known.sort_by_key(|provider| self.is_variant(cloud, provider));
        let found = known.iter().find(|it| it.alias.as_deref() == Some(alias));
        let found = found.or_else(|| known.iter().find(|it| full_name(it) == alias));
        found.cloned().unwrap_or(plain)
    }

    /// The module's only required provider of this cloud, if nothing but a switched resource
    /// explains it.
    fn sole_variant(&self, cloud: &str) -> Option<ProviderRef> {
        let locals = self.module.requirements.keys();
        let required = locals.map(|local| ProviderRef::new(local, None));
        let mut required = required.filter(|it| self.cloud(it) == Some(cloud));
        let sole = required.next().filter(|it| self.is_variant(cloud, it))?;
        let named = self.module.ours(Some(&full_name(&sole)));
        let resources = self.module.resources.values();
        let mut used = resources.map(|it| self.module.provider_of(it));
        let is_explained = used.any(|it| it == sole || it == named);
        (required.next().is_none() && !is_explained).then_some(sole)
    }
}

/// Our settings for an official block, in a form for comparing.
fn comparable(cloud: &str, official: Option<&Declaration>) -> Option<String> {
    let copied = settings::copy(cloud, official).ok()?;
    Some(squeezed(&copied.lines.concat()))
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
