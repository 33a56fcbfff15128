//! Profiles in `~/.databrickscfg`.

use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use ini::Ini;

use crate::engine::environment::{expand_home, read_text};
use crate::engine::{Error, Result};

const DEFAULT: &str = "DEFAULT";
/// The section in which the Databricks CLI keeps settings of its own.
const SETTINGS: &str = "__settings__";

/// Keys are in lower case.
type Section = BTreeMap<String, String>;

pub struct Profile {
    name: String,
    file: PathBuf,
    values: Section,
    /// Whether somebody named it, in the settings or as the file's `default_profile`.
    is_chosen: bool,
}

impl Profile {
    /// A missing profile is an error if it was named. Otherwise the inner error says what is absent.
    pub fn find(file: Option<&str>, name: Option<&str>) -> Result<Result<Self, String>> {
        let file = expand_home(file.unwrap_or("~/.databrickscfg"));
        let shown = file.display().to_string();
        let text = match read_text(&file) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound && name.is_none() => {
                return Ok(Err(format!("{shown} does not exist")));
            }
            Err(error) => return Err(Error::failed(format!("{shown} cannot be read: {error}."))),
        };
        Self::choose(parse(&text, &file)?, file, name)
    }

    fn choose(
        mut sections: BTreeMap<String, Section>,
        file: PathBuf,
        name: Option<&str>,
    ) -> Result<Result<Self, String>> {
        let mut settings = sections.remove(SETTINGS).unwrap_or_default();
        let chosen = name
            .map(String::from)
            .or(settings.remove("default_profile"));
        let wanted = chosen.as_deref().unwrap_or(DEFAULT);

        let names: Vec<_> = sections.keys().cloned().collect();
        if let Some((name, values)) =
            best_match(&names, wanted).and_then(|name| sections.remove_entry(name))
        {
            let is_chosen = chosen.is_some();
            return Ok(Ok(Self {
                name,
                file,
                values,
                is_chosen,
            }));
        }
        let absence = format!(
            "{} has no profile {wanted:?}; its profiles are {names:?}",
            file.display()
        );
        match chosen {
            Some(_) => Err(Error::failed(format!("{absence}."))),
            None => Ok(Err(absence)),
        }
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.values.get(key).cloned()
    }

    pub fn chosen_name(&self) -> Option<String> {
        self.is_chosen.then(|| self.name.clone())
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the profile {:?} of {}", self.name, self.file.display())
    }
}

/// The exact name, or else the only one that differs in letter case alone.
fn best_match<'a>(names: &'a [String], wanted: &str) -> Option<&'a String> {
    let alike: Vec<_> = names
        .iter()
        .filter(|name| name.eq_ignore_ascii_case(wanted))
        .collect();
    match alike[..] {
        [only] => Some(only),
        _ => names.iter().find(|name| *name == wanted),
    }
}

/// Keys before any heading belong to DEFAULT. Where a key or a section repeats, the later one wins.
fn parse(text: &str, file: &Path) -> Result<BTreeMap<String, Section>> {
    // The line is not quoted, as it may hold a token.
    let malformed = |line: usize| {
        Error::failed(format!(
            "Line {line} of {} is not a [profile] heading, a `key = value` pair or a comment.",
            file.display()
        ))
    };
    let mut sections = BTreeMap::<String, Section>::new();
    let mut current = DEFAULT.to_owned();
    // Line by line, because the parser would let a stray word or quote swallow the next lines.
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let parsed = Ini::load_from_str_noescape(without_comment(line));
        for (heading, pairs) in &parsed.map_err(|_| malformed(index + 1))? {
            if let Some(heading) = heading {
                current = heading.trim().to_owned();
                sections.entry(current.clone()).or_default();
            }
            for (key, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
                let section = sections.entry(current.clone()).or_default();
                section.insert(key.to_lowercase(), value.to_owned());
            }
        }
    }
    Ok(sections)
}

/// A comment starts a line or follows a space, so a secret may hold `#` and `;`.
fn without_comment(line: &str) -> &str {
    let starts_comment = |at: &usize| {
        line[..*at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace)
    };
    let mut marks = line.match_indices(['#', ';']).map(|(at, _)| at);
    line[..marks.find(starts_comment).unwrap_or(line.len())].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token_in(text: &str, name: Option<&str>) -> Result<Option<String>> {
        let file = Path::new("profiles");
        let profile = Profile::choose(parse(text, file)?, file.into(), name)?;
        Ok(profile.ok().and_then(|profile| profile.get("token")))
    }

    #[test]
    fn every_usual_way_of_writing_a_profile_gives_the_same_token() {
        for text in [
            "[DEFAULT]\ntoken = T",
            "[DEFAULT]\r\ntoken=T\r\n\r\n",
            "; old Mac\r[DEFAULT]\rtoken = T\r",
            "[default]\nTOKEN : T",
            "  [ DEFAULT ]  # mine\n\ttoken\t=\tT  \n",
            "; note\n[DEFAULT]\n  # token = old\ntoken = T ; until May",
            "[DEFAULT]\ntoken = \"T\" # quoted",
            "[DEFAULT]\nhost =\ntoken = 'T'",
            "token = T\n[other]\ntoken = other",
            "[DEFAULT]\ntoken = old\n[other]\n[DEFAULT]\ntoken = T",
            "[default]\ntoken = other\n[DEFAULT]\ntoken = T",
        ] {
            let token = token_in(text, None);
            assert_eq!(token.unwrap().as_deref(), Some("T"), "{text:?}");
        }
    }

    #[test]
    fn punctuation_in_a_secret_is_kept() {
        let secret = r"a#b;c=d:e\n%f[g]";
        let token = token_in(&format!("[a.b c]\ntoken = {secret}"), Some("a.b c"));
        assert_eq!(token.unwrap().unwrap(), secret);
    }

    #[test]
    fn a_malformed_line_is_named_and_not_quoted() {
        for line in [
            "dapi-secret",
            "[dapi-secret",
            "token = \"dapi-secret",
            "= dapi-secret",
        ] {
            let text = format!("[DEFAULT]\n{line}\nhost = \"h\"\n[next]");
            let detail = token_in(&text, None).unwrap_err().detail;
            assert!(detail.starts_with("Line 2 of profiles"), "{detail}");
            assert!(!detail.contains("dapi"), "{detail}");
        }
    }
}
