//! `--record`: one file for each object, in the form of docs/guides/replay.md.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value as Json, json};

use super::report::{ObjectReport, Recordings};
use super::scrub::{Members, Scrubber};
use crate::engine::{Examiner, Heard};

const NOTICE: &str = "Read these files before you share them. Secrets, host names, account ids, \
    e-mail addresses and the values of tags, variables and Spark settings are replaced. The names \
    of objects, keys, roles and files are not.";
const EDITS: &str = "Secrets, host names, account ids, e-mail addresses, messages and the values \
    of tags, variables and Spark settings are replaced.";

pub struct Recorder {
    folder: PathBuf,
    takes: Vec<Take>,
}

/// The replies about one object, as they came.
struct Take {
    type_name: &'static str,
    import_id: String,
    replies: Vec<(String, Heard)>,
    members: Members,
}

impl Recorder {
    /// The folder must be new or empty: another run's stand-ins would mean other things.
    pub fn open(folder: &Path) -> Result<Self> {
        let unusable = || format!("--record cannot use {} as a folder", folder.display());
        fs::create_dir_all(folder).with_context(unusable)?;
        ensure!(
            fs::read_dir(folder).with_context(unusable)?.count() == 0,
            "--record needs a new or empty folder, and {} has files in it",
            folder.display()
        );
        Ok(Self {
            folder: folder.into(),
            takes: Vec::new(),
        })
    }

    pub(super) fn add(
        &mut self,
        examiner: &Examiner,
        object: &ObjectReport,
        replies: Vec<(String, Heard)>,
    ) {
        // Without the read of the object there is nothing to replay.
        if replies.first().is_some_and(|it| it.1.status.is_success()) {
            self.takes.push(Take {
                type_name: examiner.type_name(),
                import_id: object.id.clone(),
                replies,
                members: Members::of(examiner.schema(), &object.unknown_fields),
            });
        }
    }

    pub(super) fn save(self) -> Recordings {
        let mut files = Vec::new();
        let error = self.write(&mut files).err();
        Recordings {
            folder: self.folder.display().to_string(),
            files,
            error: error.map(|error| format!("{error:#}")),
            notice: NOTICE,
        }
    }

    fn write(&self, files: &mut Vec<String>) -> Result<()> {
        // A later reply may show that a word in an earlier one names a host or a project.
        let mut scrubber = Scrubber::default();
        for take in &self.takes {
            take.scrubbed(&mut scrubber);
        }
        scrubber.end_rehearsal();
        for (index, take) in self.takes.iter().enumerate() {
            let name = format!("{:03}-{}.json", index + 1, take.type_name);
            let (path, recording) = (self.folder.join(&name), take.scrubbed(&mut scrubber));
            File::create_new(&path)
                .and_then(|mut file| file.write_all(format!("{recording:#}\n").as_bytes()))
                .with_context(|| format!("Could not write {}", path.display()))?;
            files.push(name);
        }
        Ok(())
    }
}

impl Take {
    fn scrubbed(&self, scrubber: &mut Scrubber) -> Json {
        let mut replies = Map::new();
        for (key, Heard { status, body, .. }) in &self.replies {
            let body = match status.is_success() {
                true => scrubber.reply(body, &self.members),
                false => scrubber.refusal(body),
            };
            let reply = json!({"status": status.as_u16(), "body": body});
            replies.insert(scrubber.name(key), reply);
        }
        json!({
            "source": concat!("terraform-provider-sparkfleet doctor, ", env!("CARGO_PKG_VERSION")),
            "edits": EDITS,
            "import_id": scrubber.name(&self.import_id),
            "replies": replies,
        })
    }
}
