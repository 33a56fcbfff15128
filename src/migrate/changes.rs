//! The new text of each file, and how all of it is written or none.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use similar::TextDiff;
use tempfile::NamedTempFile;

use super::config::parse;
use super::draft::Draft;

#[derive(PartialEq, Eq)]
pub struct Change {
    /// `None` for a new file.
    before: Option<&'static str>,
    after: String,
}

/// By the path that the user knows.
#[derive(Default)]
pub struct Changes(pub BTreeMap<PathBuf, Change>);

impl Changes {
    pub fn of(draft: Draft) -> Result<Self> {
        let mut changes = BTreeMap::new();
        for (path, edits) in draft.edits {
            let before = edits.file.text.as_str();
            let after = edits.apply().filter(|text| parse(text).is_ok());
            let after = after.with_context(|| {
                format!(
                    "the edits of {} would break it, so nothing is changed. Run `terraform fmt` \
                     on it, and try again",
                    path.display()
                )
            })?;
            if after != before {
                let before = Some(before);
                changes.insert(path, Change { before, after });
            }
        }
        for (path, after) in draft.new_files {
            let before = None;
            changes.insert(path, Change { before, after });
        }
        Ok(Self(changes))
    }

    /// A unified diff, as `git apply` and `patch -p1` read it.
    pub fn diff(&self) -> String {
        let of_file = |(path, change): (&PathBuf, &Change)| {
            let old = match change.before {
                Some(_) => format!("a/{}", path.display()),
                None => "/dev/null".to_owned(),
            };
            let diff = TextDiff::from_lines(change.before.unwrap_or_default(), &change.after);
            let new = format!("b/{}", path.display());
            diff.unified_diff().header(&old, &new).to_string()
        };
        self.0.iter().map(of_file).collect()
    }

    /// The changes by the real path of each file. Modules may share a file through links.
    pub fn by_real_path(&self) -> Result<BTreeMap<PathBuf, &Change>> {
        let mut real = BTreeMap::new();
        for (path, change) in &self.0 {
            let target = match change.before {
                Some(_) => path.canonicalize(),
                None => std::path::absolute(path),
            };
            let target = target.with_context(|| format!("cannot find {}", path.display()))?;
            let other = real.insert(target, change);
            ensure!(
                other.is_none_or(|other| other == change),
                "{} is linked into several modules, which need different edits of it, so nothing \
                 is changed. Give each module a copy.",
                path.display()
            );
        }
        Ok(real)
    }

    /// Every new text is on disk before the first file is replaced.
    pub fn write(&self) -> Result<()> {
        let failure =
            |path: &Path| format!("cannot write {}, so nothing is changed", path.display());
        let changes = self.by_real_path()?;
        let mut staged = Vec::new();
        for (path, change) in &changes {
            let ready = require_unchanged(path, change).and_then(|()| stage(path, &change.after));
            // Closed, since a process may have few files open.
            staged.push(ready.with_context(|| failure(path))?.into_temp_path());
        }
        for (done, (file, path)) in staged.into_iter().zip(changes.keys()).enumerate() {
            let Err(error) = file.persist(path) else {
                continue;
            };
            let written = changes.iter().take(done);
            let stuck = written.filter(|(path, change)| undo(path, change).is_err());
            let stuck: Vec<_> = stuck.map(|(path, _)| path.display().to_string()).collect();
            if !stuck.is_empty() {
                bail!(
                    "cannot write {}: {error}. These files are converted, and could not be put \
                     back: {}",
                    path.display(),
                    stuck.join(", ")
                );
            }
            return Err(error.error).context(failure(path));
        }
        Ok(())
    }
}

fn require_unchanged(path: &Path, change: &Change) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    match fs::read_to_string(path).ok().as_deref() == change.before {
        true => Ok(()),
        false => Err(io::Error::other("it has changed since it was read")),
    }
}

/// A hidden file beside `path`, with its permissions.
fn stage(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    Ok(file)
}

fn undo(path: &Path, change: &Change) -> io::Result<()> {
    match change.before {
        Some(text) => Ok(stage(path, text)?.into_temp_path().persist(path)?),
        None => fs::remove_file(path),
    }
}
