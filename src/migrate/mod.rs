//! Converts a configuration from the official providers to ours. It reads no state and calls no cloud.
//!
//! `hcl-edit` parses each file, and the edits are made on its text, so that all else keeps its bytes.
//! A resource is converted together with all that it needs, or not at all.

mod changes;
mod config;
mod draft;
mod edits;
mod finding;
mod held;
mod official;
mod order;
mod providers;
mod reads;
mod renames;
mod resources;
mod served;
mod subjects;
mod unwritten;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::thread;

use anyhow::Result;

pub use changes::Changes;
use config::{Dialect, Installed, Tree};
use draft::Draft;
pub use finding::{Finding, Level};
use held::Held;
pub use order::Order;
use served::Kind;
use subjects::Subjects;

/// Locals and resources that refer to each other are followed by recursion.
const STACK_BYTES: usize = 256 << 20;

pub struct Migration {
    pub changes: Changes,
    /// The number of resource and data blocks that the changes convert.
    pub converted: usize,
    pub findings: BTreeSet<Finding>,
    pub order: Order,
    /// Our provider's address in this configuration.
    pub source: &'static str,
    pub is_for_opentofu: bool,
}

/// Plans the conversion of the root module in `folder`. `only` limits it to some official types.
pub fn plan(folder: &Path, only: &[String]) -> Result<Migration> {
    let kinds = served::kinds(only)?;
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = worker.spawn_scoped(scope, || for_both_clis(folder, &kinds))?;
        worker
            .join()
            .unwrap_or_else(|it| std::panic::resume_unwind(it))
    })
}

/// OpenTofu reads `a.tofu` in place of `a.tf`. The hidden files get the edits that Terraform needs.
fn for_both_clis(folder: &Path, kinds: &[Kind]) -> Result<Migration> {
    let tree = Tree::read(folder, Dialect::OpenTofu)?;
    let terraforms = (!tree.hidden.is_empty()).then(|| Tree::read(folder, Dialect::Terraform));
    let terraforms = terraforms.and_then(Result::ok);
    let mut held = Held::default();
    for tree in terraforms.iter().chain([&tree]) {
        held.add_faults(tree, kinds);
    }
    let (mut migration, other) = loop {
        let Some(migration) = attempt(&tree, kinds, &mut held)? else {
            continue;
        };
        let Some(terraforms) = &terraforms else {
            break (migration, None);
        };
        if let Some(other) = attempt(terraforms, kinds, &mut held)? {
            break (migration, Some(other));
        }
    };
    migration.findings.append(&mut held.findings);
    if let Some(other) = other {
        let is_hidden = |finding: &Finding| tree.hidden.contains(&finding.path);
        migration
            .findings
            .extend(other.findings.into_iter().filter(is_hidden));
        for (path, change) in other.changes.0 {
            if tree.hidden.contains(&path) {
                migration.changes.0.insert(path, change);
            } else if migration.changes.0.get(&path) != Some(&change) {
                migration.findings.insert(Finding {
                    level: Level::Check,
                    path,
                    line: 1,
                    text: "Terraform needs other edits of this file than OpenTofu, which reads \
                           the .tofu files. It has those for OpenTofu. Run `terraform validate`."
                        .to_owned(),
                });
            }
        }
    }
    migration.changes.by_real_path()?;
    Ok(migration)
}

/// Gives nothing if it had to hold more back.
fn attempt(tree: &Tree, kinds: &[Kind], held: &mut Held) -> Result<Option<Migration>> {
    let subjects = held.subjects(tree, kinds);
    let mut draft = Draft::new(tree, &subjects);
    let providers = providers::wire(&mut draft);
    for (id, provider) in &providers {
        resources::convert(&mut draft, *id, provider);
    }
    for module in 0..tree.modules.len() {
        renames::rewrite(&mut draft, module, &providers);
        unwritten::provide(&mut draft, module);
    }
    draft.obstacles.retain(|_, ids| !ids.is_empty());
    if !draft.obstacles.is_empty() {
        for (obstacle, ids) in draft.obstacles {
            let subjects = ids.iter().map(|id| &subjects.all[*id]);
            held.add(tree, obstacle, subjects.collect());
        }
        return Ok(None);
    }
    let mut findings = std::mem::take(&mut draft.findings);
    findings.extend(remote_modules(tree, kinds));
    findings.extend(shared_modules(tree, &subjects));
    findings.extend(stray_tests(tree, &subjects));
    let order = order::of(tree, &subjects);
    let causes = order.causes.iter();
    findings.extend(causes.map(|spot| spot.finding(Level::Note, SET_OFF)));
    Ok(Some(Migration {
        changes: Changes::of(draft)?,
        converted: providers.len(),
        findings,
        order,
        source: providers::source(tree),
        is_for_opentofu: tree.has_tofu_files && tree.hidden.is_empty(),
    }))
}

const SET_OFF: &str = "An update of a converted resource would put off a read here, or force a \
    replacement, even if it changes only state. The applies below are split to prevent that.";

/// The tests of other modules that speak of a converted cloud, and not of us.
fn stray_tests(tree: &Tree, subjects: &Subjects) -> Vec<Finding> {
    const TEXT: &str = "This test is beside a module that this root module does not call, so it \
        is not edited. If it reaches a converted resource, its mocks no longer cover that. Run \
        this command in the folder where you run the test.";
    let clouds: BTreeSet<_> = subjects.converted().map(|(_, it)| it.kind.cloud).collect();
    let is_affected = |text: String| {
        !text.contains(config::OURS) && clouds.iter().any(|cloud| text.contains(cloud))
    };
    let paths = tree.stray_tests.iter();
    paths
        .filter(|path| !clouds.is_empty() && fs::read_to_string(path).is_ok_and(is_affected))
        .map(|path| Finding {
            level: Level::Check,
            path: path.clone(),
            line: 1,
            text: TEXT.to_owned(),
        })
        .collect()
}

/// The converted modules that lie outside the root's folder.
fn shared_modules(tree: &Tree, subjects: &Subjects) -> Vec<Finding> {
    const TEXT: &str = "If other root modules call this module, run this command in each of them \
        before you plan there.";
    let real = |module: usize| tree.modules[module].folder.join(".").canonicalize();
    let root = real(tree.root()).unwrap_or_default();
    let firsts = (0..tree.modules.len()).filter_map(|module| {
        let mut own = subjects.in_module(module);
        own.find(|(_, subject)| !subject.is_ours)
    });
    firsts
        .filter(|(_, subject)| real(subject.module).is_ok_and(|it| !it.starts_with(&root)))
        .map(|(_, subject)| subject.declaration.primary().spot())
        .map(|spot| spot.finding(Level::Note, TEXT))
        .collect()
}

fn remote_modules(tree: &Tree, kinds: &[Kind]) -> Vec<Finding> {
    let installed = Installed::read(&tree.modules[tree.root()].folder);
    let selected = kinds.iter().filter(|kind| kind.is_selected);
    let types: Vec<_> = selected.map(|kind| kind.official).collect();
    let calls = tree.modules.iter().flat_map(|module| &module.calls);
    calls
        .filter(|call| call.local_source().is_none() && !installed.lacks(call, &types))
        .map(|call| {
            // The source is not quoted, since a URL may hold a token.
            let text = format!(
                "Module \"{}\" is not in a local folder, so it stays on the official providers. \
                 To switch it, copy it into the repository, point source at the copy, and run \
                 this again. Its addresses in state stay the same.",
                call.name
            );
            call.declaration.primary().spot().finding(Level::Left, text)
        })
        .collect()
}
