//! One try at a conversion. If it holds a resource back, it is dropped and made again without it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::config::{Lock, Spot, Tree};
use super::edits::Edits;
use super::finding::{Finding, Level};
use super::subjects::Subjects;

pub struct Draft<'a> {
    pub tree: &'a Tree,
    pub subjects: &'a Subjects,
    pub edits: BTreeMap<PathBuf, Edits>,
    pub new_files: BTreeMap<PathBuf, String>,
    pub findings: BTreeSet<Finding>,
    /// Each obstacle, with the subjects that it holds back.
    pub obstacles: BTreeMap<Finding, BTreeSet<usize>>,
}

impl<'a> Draft<'a> {
    pub fn new(tree: &'a Tree, subjects: &'a Subjects) -> Self {
        Self {
            tree,
            subjects,
            edits: BTreeMap::new(),
            new_files: BTreeMap::new(),
            findings: BTreeSet::new(),
            obstacles: BTreeMap::new(),
        }
    }

    pub fn report(&mut self, level: Level, spot: Spot, text: impl Into<String>) {
        self.findings.insert(spot.finding(level, text));
    }

    pub fn hold_back(&mut self, subjects: &[usize], spot: Spot, text: impl Into<String>) {
        self.obstruct(subjects, spot.finding(Level::Left, text));
    }

    pub fn obstruct(&mut self, subjects: &[usize], obstacle: Finding) {
        self.obstacles.entry(obstacle).or_default().extend(subjects);
    }

    /// The edits of a file, for the sake of `subjects`. If the file may not be edited, they are
    /// held back, and the user is told the `remedy`.
    pub fn edit(&mut self, subjects: &[usize], spot: Spot, remedy: &str) -> Option<&mut Edits> {
        let file = spot.file;
        if let Some(lock) = &file.lock {
            self.hold_back(subjects, spot, locked(lock, remedy));
            return None;
        }
        let edits = self.edits.entry(file.path.clone());
        Some(edits.or_insert_with(|| Edits::new(file)))
    }
}

/// `remedy` is a clause such as "add the entry".
pub fn locked(lock: &Lock, remedy: &str) -> String {
    match lock {
        Lock::Json(_) => format!("JSON is not edited. By hand, {remedy}."),
        Lock::Generated => format!("This file is generated. In its generator, {remedy}."),
    }
}
