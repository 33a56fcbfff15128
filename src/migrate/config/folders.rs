//! What lies below a module's folder. `-test-directory` can name any folder there.

use std::fs;
use std::path::{Path, PathBuf};

/// Terraform's ending for a kind of file, and OpenTofu's own, which hides it.
pub type Endings = [(&'static str, &'static str); 2];

pub const CONFIG: Endings = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];
pub const TESTS: Endings = [
    (".tftest.hcl", ".tofutest.hcl"),
    (".tftest.json", ".tofutest.json"),
];

#[derive(Default)]
pub struct Below {
    /// The folders that have tests of the module.
    pub tests: Vec<PathBuf>,
    /// The nearest folders that are modules themselves.
    pub modules: Vec<PathBuf>,
}

impl Below {
    pub fn of(module: &Path) -> Self {
        let mut below = Self::default();
        let mut open = vec![module.to_owned()];
        while let Some(parent) = open.pop() {
            for folder in entries(&parent).filter(|path| path.is_dir()) {
                // The CLIs read `tests` whatever else is in it.
                let is_module =
                    folder != module.join("tests") && files(&folder, CONFIG).next().is_some();
                if !is_module && files(&folder, TESTS).next().is_some() {
                    below.tests.push(folder.clone());
                }
                // A link may lead anywhere, or in a circle.
                match (folder.is_symlink(), is_module) {
                    (true, _) => {}
                    (false, true) => below.modules.push(folder),
                    (false, false) => open.push(folder),
                }
            }
        }
        below.tests.sort();
        below
    }
}

pub fn files(folder: &Path, endings: Endings) -> impl Iterator<Item = PathBuf> {
    entries(folder).filter(move |path| {
        let name = path.to_string_lossy();
        let mut endings = endings.iter();
        endings.any(|(common, tofu)| name.ends_with(common) || name.ends_with(tofu))
            && path.is_file()
    })
}

/// Without the hidden ones, such as `.terraform`.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let all = fs::read_dir(folder.join(".")).into_iter().flatten();
    let names = all.flatten().map(|entry| entry.file_name());
    names
        .filter(|name| !name.as_encoded_bytes().starts_with(b"."))
        .map(move |name| folder.join(name))
}
