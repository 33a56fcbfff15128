//! The variables and small text files that a cloud's settings come from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Profiles, tokens and keys take a few kilobytes.
const LARGEST_FILE: u64 = 1 << 20;

/// CI systems set a missing secret to "", so a blank variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    non_blank(&std::env::var(name).ok()?)
}

/// The text without the spaces, line ends and byte order mark that come with pasting it.
pub fn non_blank(text: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    (!text.is_empty()).then(|| text.to_owned())
}

pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(LARGEST_FILE + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other("it is over the limit of 1 MiB"));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
