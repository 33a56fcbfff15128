//! The form of a recording.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use sparkfleet::sandbox::Request;

use super::subject::{self, Subject};

#[derive(Clone)]
pub struct Recording {
    /// Its path within the folder.
    pub name: String,
    pub import_id: String,
    pub replies: Replies,
    /// A config that a person would write for the object, as the resource `main`.
    pub hcl: Option<String>,
    pub subject: &'static dyn Subject,
}

#[derive(Deserialize)]
struct File {
    import_id: String,
    replies: Replies,
    hcl: Option<Vec<String>>,
}

/// By `METHOD path`, `METHOD path?query` or `X-Amz-Target`.
#[derive(Clone, Deserialize)]
pub struct Replies(pub BTreeMap<String, Recorded>);

#[derive(Clone, Deserialize)]
pub struct Recorded {
    pub status: u16,
    pub body: Value,
}

impl Recording {
    pub fn all_under(folder: &Path) -> Result<Vec<Self>> {
        ensure!(
            folder.is_dir(),
            "{folder:?} is not a folder. Run `make replay REPLIES=DIR`"
        );
        let mut files = json_files(folder)?;
        ensure!(!files.is_empty(), "{folder:?} holds no recording");
        files.sort();
        let open = |path: &PathBuf| {
            Self::open(folder, path).with_context(|| format!("{path:?} is not a recording"))
        };
        files.iter().map(open).collect()
    }

    fn open(folder: &Path, path: &Path) -> Result<Self> {
        let file: File = serde_json::from_slice(&fs::read(path)?)?;
        let subject = subject::of(&file.import_id, &file.replies)
            .context("no reply reads the object that import_id names")?;
        Ok(Self {
            name: path.strip_prefix(folder)?.display().to_string(),
            import_id: file.import_id,
            replies: file.replies,
            hcl: file.hcl.map(|lines| lines.join("\n") + "\n"),
            subject,
        })
    }

    /// The key of the reply that reads the object.
    pub fn read_key(&self) -> String {
        self.subject.read_key(&self.import_id)
    }

    /// The body of that reply.
    pub fn body(&self) -> &Value {
        &self.replies.0[&self.read_key()].body
    }

    pub fn body_mut(&mut self) -> &mut Value {
        let key = self.read_key();
        &mut self.replies.0.get_mut(&key).unwrap().body
    }
}

impl Replies {
    pub fn to(&self, request: &Request) -> Option<&Recorded> {
        if let Some(target) = request.header("x-amz-target") {
            return self.0.get(target);
        }
        let route = format!("{} {}", request.method, request.path);
        let with_query = self.0.get(&format!("{route}?{}", request.query));
        with_query.or_else(|| self.0.get(&route))
    }
}

fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(json_files(&path)?);
        } else if path.extension().is_some_and(|kind| kind == "json") {
            files.push(path);
        }
    }
    Ok(files)
}
