//! What the files of one folder declare.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator};
use hcl_edit::structure::{Attribute, Structure};

use super::source::Source;
use super::syntax::{Placed, item_name};

/// Our provider's type, and the local name that we give it.
pub const OURS: &str = "sparkfleet";

/// A provider configuration as one module names it: `aws`, or `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderRef {
    pub local: String,
    pub alias: Option<String>,
}

impl ProviderRef {
    pub fn new(local: &str, alias: Option<&str>) -> Self {
        Self {
            local: local.to_owned(),
            alias: alias.map(String::from),
        }
    }

    /// Of a `provider` or `mock_provider` block.
    pub fn declared_by(block: Placed) -> Self {
        Self::new(block.label(0), block.string("alias"))
    }

    /// An instance's key, as in OpenTofu's `aws.by_region[each.key]`, is left out.
    pub fn parse(expression: &Expression) -> Option<Self> {
        match expression {
            Expression::Variable(local) => Some(Self::new(local.as_str(), None)),
            Expression::String(text) => Some(match text.split_once('.') {
                Some((local, alias)) => Self::new(local, Some(alias)),
                None => Self::new(text, None),
            }),
            Expression::Traversal(steps) => match steps.operators.first()?.value() {
                TraversalOperator::GetAttr(alias) => {
                    let local = steps.expr.as_variable()?;
                    Some(Self::new(local.as_str(), Some(alias.as_str())))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn of_key(key: &ObjectKey) -> Option<Self> {
        match key {
            ObjectKey::Ident(local) => Some(Self::new(local.as_str(), None)),
            ObjectKey::Expression(expression) => Self::parse(expression),
        }
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.local)?;
        let mut alias = self.alias.iter();
        alias.try_for_each(|alias| write!(f, ".{alias}"))
    }
}

/// A `providers` map, from the callee's names to the caller's.
pub fn passed_providers(map: &Attribute) -> BTreeMap<ProviderRef, ProviderRef> {
    let entries = map.value.as_object().into_iter().flatten();
    entries
        .filter_map(|(key, value)| ProviderRef::of_key(key).zip(ProviderRef::parse(value.expr())))
        .collect()
}

/// A block, and then the blocks of override files that amend it.
#[derive(Clone)]
pub struct Declaration(pub Vec<Placed>);

impl Declaration {
    pub fn primary(&self) -> Placed {
        self.0[0]
    }

    /// As it is for someone who lacks the override files, which git often ignores.
    pub fn without_overrides(&self) -> Option<Self> {
        let parts = self.0.iter().filter(|part| !part.file.is_override());
        Some(Self(parts.copied().collect())).filter(|it| !it.0.is_empty())
    }

    /// The block whose word counts on this field.
    pub fn holder(&self, name: &str) -> Placed {
        let mut parts = self.0.iter().rev();
        let writer = parts.find(|part| part.items().any(|item| item_name(item) == name));
        writer.copied().unwrap_or(self.primary())
    }

    pub fn attribute(&self, name: &str) -> Option<&'static Attribute> {
        self.holder(name).attribute(name)
    }

    /// The items that no override replaces.
    pub fn items(&self) -> impl Iterator<Item = (Placed, &'static Structure)> + use<'_> {
        let all = self.0.iter();
        all.flat_map(|part| part.items().map(move |item| (*part, item)))
            .filter(|(part, item)| std::ptr::eq(self.holder(item_name(item)).block, part.block))
    }

    pub fn writes(&self, name: &str) -> bool {
        self.holder(name)
            .items()
            .any(|item| item_name(item) == name)
    }

    pub fn is_repeated(&self) -> bool {
        self.attribute("count").is_some() || self.attribute("for_each").is_some()
    }
}

pub struct Call {
    pub name: &'static str,
    pub declaration: Declaration,
    /// The module's index in the tree, if it is local and was read.
    pub callee: Option<usize>,
}

impl Call {
    pub fn source(&self) -> Option<&'static str> {
        self.declaration.attribute("source")?.value.as_str()
    }

    pub fn local_source(&self) -> Option<String> {
        let source = self.source()?.replace('\\', "/");
        (source.starts_with("./") || source.starts_with("../")).then_some(source)
    }

    pub fn providers(&self) -> Option<BTreeMap<ProviderRef, ProviderRef>> {
        let map = self.declaration.attribute("providers");
        map.map(passed_providers)
    }
}

/// An entry of `required_providers`.
#[derive(Clone, Copy)]
pub struct Requirement {
    pub within: Placed,
    pub entry: &'static Attribute,
}

impl Requirement {
    pub fn member(self, name: &str) -> Option<&'static Expression> {
        let mut members = self.entry.value.as_object()?.iter();
        let is_named = |key| ProviderRef::of_key(key).is_some_and(|key| key.local == name);
        let (_, value) = members.find(|(key, _)| is_named(key))?;
        Some(value.expr())
    }

    pub fn source(self) -> Option<&'static str> {
        self.member("source")?.as_str()
    }

    pub fn aliases(self) -> impl Iterator<Item = ProviderRef> {
        let listed = self.member("configuration_aliases");
        let listed = listed.and_then(Expression::as_array).into_iter().flatten();
        listed.filter_map(ProviderRef::parse)
    }
}

#[derive(Default)]
pub struct Module {
    pub folder: PathBuf,
    /// Override files come last.
    pub files: Vec<&'static Source>,
    pub tests: Vec<&'static Source>,
    /// Whether a file of this module, or of one that calls it, could not be read.
    pub is_frozen: bool,
    /// By address, such as `a.b` or `data.a.b`.
    pub resources: BTreeMap<String, Declaration>,
    pub providers: BTreeMap<ProviderRef, Declaration>,
    pub requirements: BTreeMap<&'static str, Requirement>,
    pub calls: Vec<Call>,
}

impl Module {
    pub fn new(folder: PathBuf, mut files: Vec<&'static Source>) -> Self {
        files.sort_by_key(|file| file.is_override());
        let mut module = Self {
            folder,
            files: files.clone(),
            ..Self::default()
        };
        let mut calls = BTreeMap::new();
        for block in files.into_iter().flat_map(Placed::all_in) {
            let address = || format!("{}.{}", block.label(0), block.label(1));
            match block.kind() {
                "resource" => declare(&mut module.resources, address(), block),
                "data" => declare(&mut module.resources, format!("data.{}", address()), block),
                "module" => declare(&mut calls, block.label(0), block),
                "provider" => {
                    let name = ProviderRef::declared_by(block);
                    declare(&mut module.providers, name, block);
                }
                "terraform" => module.require(block),
                _ => {}
            }
        }
        let call = |(name, declaration)| Call {
            name,
            declaration,
            callee: None,
        };
        module.calls = calls.into_iter().map(call).collect();
        module
    }

    fn require(&mut self, terraform: Placed) {
        let Some(within) = terraform.block("required_providers") else {
            return;
        };
        for entry in within.block.body.attributes() {
            self.requirements
                .insert(entry.key.as_str(), Requirement { within, entry });
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Placed> + use<'_> {
        self.files.iter().flat_map(|file| Placed::all_in(file))
    }

    pub fn call(&self, name: &str) -> Option<&Call> {
        self.calls.iter().find(|call| call.name == name)
    }

    /// The provider's type, such as `google-beta`, for one of this module's local names.
    pub fn provider_type<'a>(&self, local: &'a str) -> &'a str {
        let source = self.requirements.get(local).and_then(|it| it.source());
        let last = source.and_then(|source| source.rsplit('/').next());
        last.unwrap_or(local)
    }

    pub fn local_name<'a>(&self, provider_type: &'a str) -> &'a str {
        let mut names = self.requirements.keys().copied();
        let found = names.find(|local| self.provider_type(local) == provider_type);
        found.unwrap_or(provider_type)
    }

    pub fn ours(&self, alias: Option<&str>) -> ProviderRef {
        ProviderRef::new(self.local_name(OURS), alias)
    }

    pub fn is_ours(&self, provider: &ProviderRef) -> bool {
        self.provider_type(&provider.local) == OURS
    }

    /// Without a `provider` line, it is the first word of the resource's type.
    pub fn provider_of(&self, resource: &Declaration) -> ProviderRef {
        let written = resource.attribute("provider");
        let written = written.and_then(|line| ProviderRef::parse(&line.value));
        written.unwrap_or_else(|| {
            let mut words = resource.primary().label(0).split('_');
            ProviderRef::new(words.next().unwrap_or_default(), None)
        })
    }
}

fn declare<K: Ord>(known: &mut BTreeMap<K, Declaration>, key: K, block: Placed) {
    let parts = known.entry(key).or_insert_with(|| Declaration(Vec::new()));
    parts.0.push(block);
}
