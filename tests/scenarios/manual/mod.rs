//! The manual, the examples and the layout of the source stay true.

mod examples;
mod imports;
mod layers;
mod pages;
mod reference;

use std::path::{Path, PathBuf};

/// Every file under `folder`, sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}
