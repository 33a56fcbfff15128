//! The names that lead to a cluster, and the labels on it.

use std::fmt;

use crate::model::{Diagnostics, Node};

const MAX_NAME_LENGTH: usize = 51;
const MAX_LABEL_LENGTH: usize = 63;

/// A project and a region.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub project: String,
    pub region: String,
}

impl Place {
    pub fn cluster_id(&self, name: &str) -> String {
        format!("{self}/clusters/{name}")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "projects/{}/regions/{}", self.project, self.region)
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-'
}

pub fn is_cluster(name: &str) -> bool {
    name.len() <= MAX_NAME_LENGTH && is_region(name) && !name.ends_with('-')
}

pub fn is_region(region: &str) -> bool {
    region.starts_with(|c: char| c.is_ascii_lowercase()) && region.chars().all(is_plain)
}

/// An id, a number, or an old id with a domain, such as `example.com:data`.
pub fn is_project(project: &str) -> bool {
    project.starts_with(is_plain) && project.chars().all(|c| is_plain(c) || ".:".contains(c))
}

pub fn check_cluster(node: &Node, diagnostics: &mut Diagnostics) {
    if node.as_str().is_some_and(|name| !is_cluster(name)) {
        let detail = format!(
            "A cluster's name has at most {MAX_NAME_LENGTH} lower-case letters, digits and hyphens. \
             It starts with a letter and does not end with a hyphen."
        );
        diagnostics.error_at(node, detail);
    }
}

pub fn check_region(node: &Node, diagnostics: &mut Diagnostics) {
    if node.as_str().is_some_and(|region| !is_region(region)) {
        diagnostics.error_at(
            node,
            "A region has lower-case letters, digits and hyphens, as in us-central1.",
        );
    }
}

pub fn check_project(node: &Node, diagnostics: &mut Diagnostics) {
    if node.as_str().is_some_and(|project| !is_project(project)) {
        diagnostics.error_at(
            node,
            "Write the project's id, of lower-case letters, digits and hyphens.",
        );
    }
}

pub fn check_labels(node: &Node, diagnostics: &mut Diagnostics) {
    for (key, value) in node.entries() {
        check_label(key, value.as_str(), &value, diagnostics);
    }
}

pub fn check_label(key: &str, value: Option<&str>, node: &Node, diagnostics: &mut Diagnostics) {
    // Letters without case, as in Japanese, are allowed throughout Google Cloud.
    let is_letter = |c: char| c.is_alphabetic() && !c.is_uppercase();
    let is_allowed = |c: char| is_letter(c) || c.is_numeric() || "-_".contains(c);
    let fits =
        |text: &str| text.chars().count() <= MAX_LABEL_LENGTH && text.chars().all(is_allowed);
    let form =
        format!("at most {MAX_LABEL_LENGTH} lower-case letters, digits, hyphens and underscores");
    if !fits(key) || !key.starts_with(is_letter) {
        diagnostics.error_at(
            node,
            format!("A label's key starts with a letter and has {form}."),
        );
    } else if value.is_some_and(|value| !fits(value)) {
        diagnostics.error_at(node, format!("A label's value has {form}."));
    }
}
