//! One file of a configuration.

use std::fs;
use std::path::{Path, PathBuf};

use hcl_edit::structure::Body;

use super::generated::is_generated;
use super::json;
use crate::migrate::finding::{Finding, Level};

const MOST_MEGABYTES: u64 = 16;

pub struct Source {
    /// As the user would write it.
    pub path: PathBuf,
    /// What `body` was parsed from. For JSON, that is an outline in the native syntax.
    pub text: String,
    pub body: Body,
    pub lock: Option<Lock>,
}

/// Why a file may be read but not edited.
pub enum Lock {
    Json(String),
    Generated,
}

/// A position in a file.
#[derive(Clone, Copy)]
pub struct Spot {
    pub file: &'static Source,
    pub offset: usize,
}

impl Source {
    /// The command exits after one conversion, so a file is never freed and anything may borrow it.
    pub fn read(path: &Path) -> Result<&'static Self, Finding> {
        let fault = |line, cause: String| Finding {
            level: Level::Left,
            path: path.to_owned(),
            line,
            text: format!(
                "{cause}. This module and those that it calls are not converted. Correct the \
                 file, and run this again."
            ),
        };
        let text = text_of(path).map_err(|cause| fault(1, cause))?;
        let (text, lock) = if path.extension().is_some_and(|ending| ending == "json") {
            let outline = json::outline(&text)
                .map_err(|error| fault(error.line(), format!("It is not JSON: {error}")))?;
            (outline, Some(Lock::Json(text)))
        } else {
            let lock = is_generated(&text).then_some(Lock::Generated);
            (text, lock)
        };
        let body = parse(&text).map_err(|error| {
            let is_unseen = |c: &char| (c.is_control() || c.is_whitespace()) && !" \t".contains(*c);
            let unseen = error.line().trim_end_matches('\r').chars().find(is_unseen);
            let unseen = unseen.map(|c| format!(". The line has the unseen character {c:?}"));
            let cause = format!(
                "Syntax error: {}{}",
                error.message(),
                unseen.unwrap_or_default()
            );
            fault(error.location().line(), cause)
        })?;
        Ok(Box::leak(Box::new(Self {
            path: path.to_owned(),
            text,
            body,
            lock,
        })))
    }

    pub fn name(&self) -> &str {
        let name = self.path.file_name().and_then(|name| name.to_str());
        name.unwrap_or_default()
    }

    /// The name without `.tf`, `.tofu` and `.json`.
    pub fn stem(&self) -> &str {
        let name = self.name().trim_end_matches(".json");
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    pub fn is_override(&self) -> bool {
        self.stem() == "override" || self.stem().ends_with("_override")
    }

    pub fn newline(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((line, _)) if line.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// The blanks that start the line of `offset`.
    pub fn indent(&self, offset: usize) -> &str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        self.line_start(offset) + self.indent(offset).len() == offset
    }

    pub fn at(&'static self, offset: usize) -> Spot {
        Spot { file: self, offset }
    }
}

impl Spot {
    pub fn finding(self, level: Level, text: impl Into<String>) -> Finding {
        let Source { path, lock, .. } = self.file;
        let before = match lock {
            Some(Lock::Json(json)) => &json[..json::locate(json, &self.file.text, self.offset)],
            _ => &self.file.text[..self.offset],
        };
        Finding {
            level,
            path: path.clone(),
            line: before.matches('\n').count() + 1,
            text: text.into(),
        }
    }
}

/// The parser refuses a byte-order mark, and a CRLF after `for`. Blanks keep every offset.
pub fn parse(text: &str) -> Result<Body, hcl_edit::parser::Error> {
    let mut text = text.replace("for\r\n", "for \n");
    if text.starts_with('\u{feff}') {
        text.replace_range(..3, "   ");
    }
    hcl_edit::parser::parse_body(&text)
}

fn text_of(path: &Path) -> Result<String, String> {
    let unreadable = |error| format!("It cannot be read: {error}");
    if fs::metadata(path).map_err(unreadable)?.len() > MOST_MEGABYTES << 20 {
        return Err(format!("It is larger than {MOST_MEGABYTES} MB"));
    }
    String::from_utf8(fs::read(path).map_err(unreadable)?)
        .map_err(|_| "It is not saved as UTF-8".to_owned())
}
