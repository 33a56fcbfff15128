//! What outlives `kill -9`: a small file for each create, in the CLI's data folder.
//!
//! The CLI records an object only after its create returns, and a remote backend later still. So
//! a record stays until the CLI ends us in good order. Its process holds a lock on it, and a record
//! without one is a dead run's. It holds no secret, and a folder that cannot be written fails nothing.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::{Attempt, Scope};
use crate::engine::environment::{read_text, variable};
use crate::engine::{Op, Result};
use crate::model::Value;

/// A provider outlives its CLI by up to half a second, and holds its locks until then.
const DYING_CHECKS: usize = 15;
const DYING_PAUSE: Duration = Duration::from_millis(100);

/// Like the working folder, it belongs to the process.
static JOURNAL: OnceLock<Journal> = OnceLock::new();

struct Journal {
    data_folder: PathBuf,
    /// The files that this process holds.
    own: Mutex<Vec<PathBuf>>,
    /// The records whose outcome the CLI has been told.
    reported: Mutex<Vec<Record>>,
    /// What earlier runs left, read once.
    earlier: OnceLock<Vec<(PathBuf, Contents)>>,
}

/// One line of a record. Lines are only added, so that a kill cannot damage the earlier ones.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Attempt(Attempt),
    Made {
        id: String,
        key: Json,
    },
    /// An object that some state has, so that it is not what the attempt made.
    InState(String),
}

#[derive(Default)]
pub struct Contents {
    pub attempt: Option<Attempt>,
    id: Option<String>,
    pub key: Option<Json>,
}

/// A create's file, locked. Dropping it leaves the file for a later run.
pub struct Record {
    path: PathBuf,
    file: File,
}

/// Starts keeping records. Only a provider that the CLI started is in the CLI's working folder.
pub fn open() {
    JOURNAL.get_or_init(|| Journal {
        data_folder: variable("TF_DATA_DIR")
            .unwrap_or(".terraform".into())
            .into(),
        own: Mutex::default(),
        reported: Mutex::default(),
        earlier: OnceLock::new(),
    });
}

/// Ends the records of the creates that have returned. Call it only when the CLI asks us to exit.
pub fn close() {
    let Some(journal) = JOURNAL.get() else { return };
    let reported = std::mem::take(&mut *journal.reported.lock());
    if !reported.is_empty() {
        reported.into_iter().for_each(Record::discard);
        // It fails while the folder holds other records.
        let _ = fs::remove_dir(journal.folder());
    }
}

/// What the records of one body's creates are named after. `body` must hold no secret.
pub fn subject(type_name: &str, scope: &Scope, body: &Value) -> String {
    // The CLI's workspaces share a data folder, and each has objects of its own.
    let selected = JOURNAL
        .get()
        .and_then(|journal| read_text(&journal.data_folder.join("environment")).ok());
    let workspace = variable("TF_WORKSPACE")
        .or(selected)
        .unwrap_or("default".into());
    let digest = Sha256::digest(format!("{}\n{}\n{body}", workspace.trim(), scope.place));
    format!("{type_name}.{}", hex::encode(&digest[..16]))
}

/// Call before the request.
pub fn begin(subject: &str, attempt: &Attempt) -> Option<Record> {
    let journal = JOURNAL.get()?;
    let path = journal
        .folder()
        .join(format!("{subject}.{}", attempt.token));
    let begin = || {
        fs::create_dir_all(journal.folder())?;
        let file = OpenOptions::new()
            .append(true)
            .create_new(true)
            .open(&path)?;
        file.lock()?;
        append(&file, &Entry::Attempt(attempt.clone()))?;
        Ok::<_, std::io::Error>(file)
    };
    let file = begin()
        .inspect_err(|error| tracing::warn!("This create would not outlive a kill: {error}"));
    Some(journal.hold(path, file.ok()?))
}

/// Takes over a record that a dead run left of this subject.
pub async fn inherit(op: &Op, subject: &str) -> Result<Option<(Record, Contents)>> {
    let Some(journal) = JOURNAL.get() else {
        return Ok(None);
    };
    for _ in 0..DYING_CHECKS {
        let mut paths = journal.paths(subject);
        paths.retain(|path| !journal.own.lock().contains(path));
        if paths.is_empty() {
            break;
        }
        let mut records: Vec<_> = paths
            .into_iter()
            .map(|path| (contents(&path), path))
            .collect();
        // One with an id comes first, or a search could find that one's object.
        records.sort_by_key(|(contents, _)| contents.id.is_none());
        for (_, path) in records {
            let file = OpenOptions::new().append(true).open(&path).ok();
            if let Some(file) = file.filter(|file| file.try_lock().is_ok()) {
                let contents = contents(&path);
                return Ok(Some((journal.hold(path, file), contents)));
            }
        }
        op.sleep("an earlier run to end", DYING_PAUSE).await?;
    }
    Ok(None)
}

pub fn has_record(subject: &str) -> bool {
    JOURNAL
        .get()
        .is_some_and(|journal| !journal.paths(subject).is_empty())
}

/// The ids that creates in this folder have got, those of other provider aliases included.
pub fn recorded_ids(type_name: &str) -> Vec<String> {
    let paths = JOURNAL
        .get()
        .map(|journal| journal.paths(type_name))
        .unwrap_or_default();
    paths.iter().filter_map(|path| contents(path).id).collect()
}

/// An object that is in state is no longer for any create to take over.
pub fn note_in_state(type_name: &str, id: &str) {
    let Some(journal) = JOURNAL.get() else { return };
    let read = |path: PathBuf| (path.clone(), contents(&path));
    let earlier = journal
        .earlier
        .get_or_init(|| journal.paths("").into_iter().map(read).collect());
    for (path, contents) in earlier.iter().filter(|(path, _)| is_about(path, type_name)) {
        let is_noted = |attempt: &Attempt| attempt.namesakes().any(|noted| noted == id);
        let _ = match &contents.id {
            Some(made) if made == id => fs::remove_file(path),
            None if !contents.attempt.as_ref().is_none_or(is_noted) => {
                let file = OpenOptions::new().append(true).open(path);
                file.and_then(|file| append(&file, &Entry::InState(id.to_owned())))
            }
            _ => Ok(()),
        };
    }
}

impl Journal {
    fn folder(&self) -> PathBuf {
        self.data_folder.join("sparkfleet-creates")
    }

    fn paths(&self, subject: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path());
        paths
            .filter(|path| subject.is_empty() || is_about(path, subject))
            .collect()
    }

    fn hold(&self, path: PathBuf, file: File) -> Record {
        self.own.lock().push(path.clone());
        Record { path, file }
    }
}

impl Record {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn note_made(&self, id: &str, key: &impl Serialize) {
        let (id, key) = (id.to_owned(), serde_json::to_value(key).unwrap_or_default());
        let _ = append(&self.file, &Entry::Made { id, key });
    }

    /// The create is about to return.
    pub fn hand_over(self) {
        if let Some(journal) = JOURNAL.get() {
            journal.reported.lock().push(self);
        }
    }

    pub fn discard(self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn is_about(path: &Path, subject: &str) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.and_then(|name| name.strip_prefix(subject))
        .is_some_and(|rest| rest.starts_with('.'))
}

/// The line break comes first, in case a kill cut the line before short.
fn append(mut file: &File, entry: &Entry) -> std::io::Result<()> {
    file.write_all(format!("\n{}", serde_json::to_string(entry)?).as_bytes())
}

fn contents(path: &Path) -> Contents {
    let (text, mut contents) = (read_text(path).unwrap_or_default(), Contents::default());
    for entry in text
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
    {
        match (entry, &mut contents.attempt) {
            (Entry::Attempt(attempt), _) => contents.attempt = Some(attempt),
            (Entry::Made { id, key }, _) => (contents.id, contents.key) = (Some(id), Some(key)),
            (Entry::InState(id), Some(attempt)) => attempt.not_ours.push(id),
            (Entry::InState(_), None) => {}
        }
    }
    contents
}
