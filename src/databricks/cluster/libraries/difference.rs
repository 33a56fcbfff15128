//! Which libraries to add and remove, and whether that takes a restart.

use sha2::{Digest, Sha256};

use crate::databricks::cluster::spec::{Cluster, Library};

pub struct Difference {
    pub added: Vec<Library>,
    /// Only ever libraries that were in state.
    pub removed: Vec<Library>,
    lingering: Vec<String>,
}

impl Difference {
    pub fn between(desired: &Cluster, prior: &Cluster, live: &Cluster) -> Self {
        let lacking = |these: &Cluster, those: &Cluster| {
            let lacking = these
                .library
                .iter()
                .filter(|library| !those.library.contains(library));
            lacking.cloned().collect()
        };
        Self {
            added: lacking(desired, live),
            removed: lacking(prior, desired),
            lingering: live.lingering_libraries.clone().unwrap_or_default(),
        }
    }

    pub fn has_outgoing(&self) -> bool {
        !self.removed.is_empty() || !self.lingering.is_empty()
    }

    /// An uninstalled library stays loaded, and there it blocks or shadows any other version.
    pub fn swaps_a_version(&self) -> bool {
        self.added.iter().map(fingerprint).any(|added| {
            let removed = self.removed.iter().map(fingerprint);
            let lingering = self
                .lingering
                .iter()
                .filter(|other| **other != added)
                .cloned();
            removed
                .chain(lingering)
                .any(|outgoing| family(&outgoing) == family(&added))
        })
    }
}

/// Stands for a library where the CLI cannot tell that its name is sensitive: its kind, a digest
/// that all its versions share, and one of this version.
pub fn fingerprint(library: &Library) -> String {
    let digest = |text: &str| hex::encode(&Sha256::digest(text)[..6]);
    let (kind, name) = library.kind_and_name().unwrap_or_default();
    let label = format!("{kind}:{name}");
    let (language, project) = unversioned(&label);
    let family = digest(&format!("{language}:{project}"));
    format!("{kind}:{family}:{}", digest(&label))
}

fn family(fingerprint: &str) -> Option<&str> {
    fingerprint.split(':').nth(1)
}

/// What all versions of the library `kind:name` have in common.
fn unversioned(label: &str) -> (&str, String) {
    let (kind, name) = label.split_once(':').unwrap_or_default();
    match kind {
        "pypi" => ("python", python_name(name.trim())),
        "whl" | "egg" => ("python", python_name(file_stem(name))),
        "jar" => (kind, file_stem(name).to_owned()),
        "maven" => (kind, name.split(':').take(2).collect::<Vec<_>>().join(":")),
        // Two such files are likely to pin the same packages.
        "requirements" => (kind, String::new()),
        _ => (kind, name.to_owned()),
    }
}

/// The name in a requirement, in the spelling by which pip compares names.
fn python_name(requirement: &str) -> String {
    let name = requirement
        .chars()
        .take_while(|c| c.is_alphanumeric() || "-_.".contains(*c));
    name.collect::<String>()
        .to_lowercase()
        .replace(['_', '.'], "-")
}

/// A file's name up to its version: `app` for `/jars/app-1.2.jar`.
fn file_stem(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    let precedes_digit = |at: &usize| file[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let version = file
        .match_indices('-')
        .map(|(at, _)| at)
        .find(precedes_digit);
    &file[..version.or(file.rfind('.')).unwrap_or(file.len())]
}

#[cfg(test)]
mod tests {
    use super::unversioned;

    #[test]
    fn versions_of_one_library_are_told_from_other_libraries() {
        for (first, second, same) in [
            ("pypi:tqdm==4.66.0", "pypi:tqdm>=4.67", true),
            ("pypi:Ruamel.YAML[jinja2]", "pypi:ruamel-yaml == 0.18", true),
            ("pypi:my-app", "whl:/v/my_app-1.0-py3-none-any.whl", true),
            ("pypi:requests", "pypi:requests-mock", false),
            ("jar:/v1/etl-app-1.0.jar", "jar:/v2/etl-app-1.1.jar", true),
            ("jar:/v1/app.jar", "jar:/v2/app.jar", true),
            ("jar:/etl-app-1.0.jar", "jar:/etl-lib-1.0.jar", false),
            ("maven:a.b:c:1.0", "maven:a.b:c:2.0", true),
            ("maven:a.b:c:1.0", "maven:a.b:d:1.0", false),
            ("cran:dplyr", "pypi:dplyr", false),
        ] {
            assert_eq!(
                unversioned(first) == unversioned(second),
                same,
                "{first} and {second}"
            );
        }
    }
}
