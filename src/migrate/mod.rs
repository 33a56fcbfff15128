//! Converts a configuration from the official providers to ours. It reads no state and calls no cloud.
//!
//! `hcl-edit` parses each file, and the edits are made on its text, so that all else keeps its bytes.
//! A resource is converted together with all that it needs, or not at all.

mod changes;
mod config;
mod draft;
mod edits;
mod finding;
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
use std::path::Path;
use std::thread;

use anyhow::Result;

pub use changes::Changes;
use config::{Dialect, Installed, Tree};
use draft::Draft;
pub use finding::{Finding, Level};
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
    let mut migration = convert(&tree, kinds)?;
    if !tree.hidden.is_empty()
        && let Ok(terraforms) = Tree::read(folder, Dialect::Terraform)
    {
        let other = convert(&terraforms, kinds)?;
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

fn convert(tree: &Tree, kinds: &[Kind]) -> Result<Migration> {
    let mut subjects = Subjects::of(tree, kinds);
    let mut findings: BTreeSet<_> = tree.faults.iter().cloned().collect();
    findings.extend(remote_modules(tree, kinds));
    loop {
        let mut draft = Draft::new(tree, &subjects);
        let providers = providers::wire(&mut draft);
        for (id, provider) in &providers {
            resources::convert(&mut draft, *id, provider);
        }
        for module in 0..tree.modules.len() {
            renames::rewrite(&mut draft, module, &providers);
            unwritten::provide(&mut draft, module);
        }
        let obstacles = std::mem::take(&mut draft.obstacles);
        if obstacles.values().all(BTreeSet::is_empty) {
            findings.append(&mut draft.findings);
            findings.extend(shared_modules(tree, &subjects));
            let (changes, order) = (Changes::of(draft)?, order::of(tree, &subjects));
            let causes = order.causes.iter().filter(|_| !changes.0.is_empty());
            findings.extend(causes.map(|spot| spot.finding(Level::Note, SET_OFF)));
            return Ok(Migration {
                changes,
                converted: providers.len(),
                findings,
                order,
                source: providers::source(tree),
                is_for_opentofu: tree.has_tofu_files && tree.hidden.is_empty(),
            });
        }
        for (mut obstacle, held) in obstacles {
            let addresses = held.iter().map(|id| subjects.all[*id].address());
            obstacle.text += &holds_back(addresses.collect());
            findings.insert(obstacle);
            subjects.held_back.extend(held);
        }
    }
}

const SET_OFF: &str = "An update of a converted resource would put off a read here, or force a \
    replacement, even if it changes only state. The applies below are split to prevent that.";

fn holds_back(mut addresses: Vec<String>) -> String {
    const MOST_NAMED: usize = 5;
    let more = addresses.len().saturating_sub(MOST_NAMED);
    addresses.truncate(MOST_NAMED);
    addresses.extend((more > 0).then(|| format!("and {more} more")));
    format!(" Held back: {}.", addresses.join(", "))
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
