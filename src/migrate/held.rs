//! The resources that must stay as they are, and why.
//!
//! One block can be several subjects: both CLIs read it, or a link puts its file in several modules.
//! What holds back one of them holds back all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::config::Tree;
use super::finding::Finding;
use super::served::Kind;
use super::subjects::{Subject, Subjects};

#[derive(Default)]
pub struct Held {
    /// By address, the folders and the real files in which it is held back.
    places: BTreeMap<String, BTreeSet<PathBuf>>,
    pub findings: BTreeSet<Finding>,
}

impl Held {
    /// Holds back the modules that could not be read whole.
    pub fn add_faults(&mut self, tree: &Tree, kinds: &[Kind]) {
        if tree.faults.is_empty() {
            return;
        }
        self.findings.extend(tree.faults.iter().cloned());
        let subjects = Subjects::of(tree, kinds);
        for id in &subjects.held_back {
            self.hold(tree, &subjects.all[*id]);
        }
    }

    pub fn add(&mut self, tree: &Tree, mut obstacle: Finding, subjects: Vec<&Subject>) {
        for subject in &subjects {
            self.hold(tree, subject);
        }
        let (ours, official): (Vec<_>, Vec<_>) = subjects.into_iter().partition(|it| it.is_ours);
        obstacle.text += &listed(tree, "Held back", &official);
        obstacle.text += &listed(tree, "Already switched, so do not apply until then", &ours);
        self.findings.insert(obstacle);
    }

    pub fn subjects(&self, tree: &Tree, kinds: &[Kind]) -> Subjects {
        let mut subjects = Subjects::of(tree, kinds);
        for (id, subject) in subjects.all.iter().enumerate() {
            if let Some(held) = self.places.get(&subject.address())
                && places(tree, subject).iter().any(|it| held.contains(it))
            {
                subjects.held_back.insert(id);
            }
        }
        subjects
    }

    fn hold(&mut self, tree: &Tree, subject: &Subject) {
        let held = self.places.entry(subject.address()).or_default();
        held.extend(places(tree, subject));
    }
}

fn places(tree: &Tree, subject: &Subject) -> [PathBuf; 2] {
    let file = &subject.declaration.primary().file.path;
    let real = file.canonicalize().unwrap_or_else(|_| file.clone());
    [tree.modules[subject.module].folder.clone(), real]
}

fn listed(tree: &Tree, heading: &str, subjects: &[&Subject]) -> String {
    const MOST_NAMED: usize = 5;
    if subjects.is_empty() {
        return String::new();
    }
    // Another module may have the same address, and be converted.
    let name = |subject: &&Subject| {
        let (address, folder) = (subject.address(), &tree.modules[subject.module].folder);
        match subject.module == tree.root() {
            true => address,
            false if folder.as_os_str().is_empty() => format!("{address} in this folder"),
            false => format!("{address} in {}", folder.display()),
        }
    };
    let mut names: Vec<_> = subjects.iter().take(MOST_NAMED).map(name).collect();
    let more = subjects.len() - names.len();
    names.extend((more > 0).then(|| format!("and {more} more")));
    format!(" {heading}: {}.", names.join(", "))
}
