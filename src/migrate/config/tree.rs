//! The root module, and the local modules that it reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use super::folders::{self, Below, CONFIG, Endings, TESTS};
use super::module::Module;
use super::references::Reference;
use super::source::Source;
use super::syntax::Placed;
use crate::migrate::finding::{Finding, Level};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Terraform,
    OpenTofu,
}

#[derive(Default)]
pub struct Tree {
    /// Each comes before its callers, so the root is last.
    pub modules: Vec<Module>,
    pub faults: Vec<Finding>,
    pub has_tofu_files: bool,
    /// The files that only Terraform reads.
    pub hidden: BTreeSet<PathBuf>,
    /// The test files of modules that lie below these and are not called.
    pub stray_tests: Vec<PathBuf>,
}

impl Tree {
    pub fn read(folder: &Path, dialect: Dialect) -> Result<Self> {
        let mut reader = Reader {
            tree: Self::default(),
            dialect,
            working_folder: env::current_dir()?.canonicalize()?,
            seen: BTreeMap::new(),
            nested: Vec::new(),
        };
        let root = reader.module(folder);
        root.with_context(|| format!("cannot read {}", folder.display()))?;
        reader.find_stray_tests();
        let mut tree = reader.tree;
        let is_empty = tree.modules[tree.root()].files.is_empty() && tree.faults.is_empty();
        ensure!(
            !is_empty,
            "{} has no .tf files. Name the folder in which you run `terraform plan`.",
            folder.display()
        );
        for index in (0..tree.modules.len()).rev() {
            if tree.modules[index].is_frozen {
                let calls = tree.modules[index].calls.iter();
                for callee in calls.filter_map(|call| call.callee).collect::<Vec<_>>() {
                    tree.modules[callee].is_frozen = true;
                }
            }
        }
        Ok(tree)
    }

    pub fn root(&self) -> usize {
        self.modules.len() - 1
    }

    /// Follows the `module.NAME` steps of an address. Gives the module in which they end, and the
    /// index of the next name.
    pub fn follow(&self, mut module: usize, address: &Reference) -> Option<(usize, usize)> {
        let mut next = 0;
        while address.name(next) == "module" {
            module = self.modules[module].call(address.name(next + 1))?.callee?;
            next += 2;
        }
        let is_prefixed = next > 0 && address.name(next) == "resource";
        Some((module, next + usize::from(is_prefixed)))
    }

    /// The module that a block of one of `module`'s test files speaks of, if it is in the tree.
    pub fn tested_by(&self, module: usize, block: Placed) -> Option<usize> {
        let Some(other) = block.block("module") else {
            return Some(module);
        };
        let folder = self.modules[module].folder.join(other.string("source")?);
        let folder = folder.canonicalize().ok()?;
        let is_there = |module: &Module| {
            let own = module.folder.join(".").canonicalize();
            own.is_ok_and(|own| own == folder)
        };
        self.modules.iter().position(is_there)
    }
}

struct Reader {
    tree: Tree,
    dialect: Dialect,
    working_folder: PathBuf,
    /// By real path. A module has no index until all that it calls is read.
    seen: BTreeMap<PathBuf, Option<usize>>,
    /// The folders of modules that lie below those that were read.
    nested: Vec<PathBuf>,
}

impl Reader {
    fn module(&mut self, folder: &Path) -> io::Result<usize> {
        let real = folder.canonicalize()?;
        if let Some(index) = self.seen.get(&real) {
            return index
                .ok_or_else(|| io::Error::other("the modules call each other in a circle"));
        }
        let shown = relative(&real, &self.working_folder);
        let faults = self.tree.faults.len();
        let files = self.files(&shown, CONFIG)?;
        let mut module = Module::new(shown.clone(), files);
        module.tests = self.files(&shown, TESTS)?;
        let below = Below::of(&shown);
        for folder in &below.tests {
            module.tests.extend(self.files(folder, TESTS)?);
        }
        self.nested.extend(below.modules);
        module.is_frozen = self.tree.faults.len() > faults;

        self.seen.insert(real.clone(), None);
        for call in &mut module.calls {
            let Some(source) = call.local_source() else {
                continue;
            };
            match self.module(&real.join(&source)) {
                Ok(callee) => call.callee = Some(callee),
                Err(error) => {
                    let text = format!(
                        "Module \"{}\" cannot be read from {source}: {error}. Correct its source, \
                         and run this again.",
                        call.name
                    );
                    let spot = call.declaration.primary().spot();
                    self.tree.faults.push(spot.finding(Level::Left, text));
                }
            }
        }
        self.tree.modules.push(module);
        self.seen.insert(real, Some(self.tree.root()));
        Ok(self.tree.root())
    }

    fn find_stray_tests(&mut self) {
        while let Some(module) = self.nested.pop() {
            let real = module.canonicalize();
            if real.is_ok_and(|real| self.seen.contains_key(&real)) {
                continue;
            }
            let below = Below::of(&module);
            for folder in below.tests.iter().chain([&module]) {
                self.tree.stray_tests.extend(folders::files(folder, TESTS));
            }
            self.nested.extend(below.modules);
        }
    }

    fn files(&mut self, folder: &Path, endings: Endings) -> io::Result<Vec<&'static Source>> {
        let mut names = BTreeSet::new();
        for entry in fs::read_dir(folder.join("."))? {
            // Both CLIs pass over hidden files, such as an editor's lock.
            let name = entry?.file_name().into_string().ok();
            names.extend(name.filter(|name| !name.starts_with('.')));
        }
        let reads_tofu = self.dialect == Dialect::OpenTofu;
        let mut files = Vec::new();
        for name in &names {
            let path = folder.join(name);
            let twin = endings.iter().find_map(|(common, tofu)| {
                let stem = name.strip_suffix(common)?;
                Some(format!("{stem}{tofu}"))
            });
            let is_tofu = reads_tofu && endings.iter().any(|(_, tofu)| name.ends_with(tofu));
            if !(twin.is_some() || is_tofu) || path.is_dir() {
                continue;
            }
            self.tree.has_tofu_files |= is_tofu;
            if reads_tofu && twin.is_some_and(|twin| names.contains(&twin)) {
                self.tree.hidden.insert(path);
                continue;
            }
            match Source::read(&path) {
                Ok(file) => files.push(file),
                Err(fault) => self.tree.faults.push(fault),
            }
        }
        Ok(files)
    }
}

fn relative(path: &Path, base: &Path) -> PathBuf {
    let mut climb = PathBuf::new();
    for ancestor in base.ancestors() {
        if let Ok(rest) = path.strip_prefix(ancestor) {
            climb.extend(rest);
            return climb;
        }
        climb.push("..");
    }
    path.to_owned()
}
