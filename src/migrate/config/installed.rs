//! The copies of remote modules that `init` has made.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::module::Call;

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Installed {
    modules: Vec<Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Package {
    /// The names of the calls that lead to it, joined by dots.
    key: String,
    source: String,
    dir: PathBuf,
}

impl Installed {
    /// Empty if `init` has not run in `root`.
    pub fn read(root: &Path) -> Self {
        let list = fs::read(root.join(".terraform/modules/modules.json")).unwrap_or_default();
        let mut installed: Self = serde_json::from_slice(&list).unwrap_or_default();
        for package in &mut installed.modules {
            package.dir = root.join(&package.dir);
        }
        installed
    }

    /// Whether the called module is installed, and neither it nor one below it has any of the words.
    pub fn lacks(&self, call: &Call, words: &[&str]) -> bool {
        let is_called = |package: &&Package| {
            package.key.rsplit('.').next() == Some(call.name)
                && call.source().is_some_and(|it| package.source.ends_with(it))
        };
        let called: Vec<_> = self.modules.iter().filter(is_called).collect();
        let is_within = |package: &&Package| {
            let mut rests = called
                .iter()
                .filter_map(|top| package.key.strip_prefix(&top.key));
            rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mut within = self.modules.iter().filter(is_within);
        !called.is_empty() && within.all(|package| package.has(words) == Some(false))
    }
}

impl Package {
    fn has(&self, words: &[&str]) -> Option<bool> {
        for entry in fs::read_dir(&self.dir).ok()? {
            let path = entry.ok()?.path();
            if ["tf", "tofu", "json"]
                .map(|it| Some(it.as_ref()))
                .contains(&path.extension())
            {
                let text = fs::read_to_string(path).ok()?;
                let mut tokens = text.split(|c: char| c == '"' || c.is_whitespace());
                if tokens.any(|token| words.contains(&token)) {
                    return Some(true);
                }
            }
        }
        Some(false)
    }
}
