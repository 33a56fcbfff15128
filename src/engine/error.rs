use crate::model::{Diagnostic, Mismatch, Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A definite failure.
    Failed,
    /// A create was refused because someone else's object has the name.
    NameTaken,
    /// The cloud could not be reached or kept failing. No write took effect.
    Unavailable,
    /// A write may or may not have taken effect.
    Uncertain,
    /// A write was not sent, because the provider is read-only.
    ReadOnly,
    Interrupted,
    TimedOut,
}

/// Why an operation failed. The engine adds which object it was, and what exists now.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The cause, with the cloud's own words and code, and the remedy.
    pub detail: String,
    summary: Option<String>,
    path: Path,
}

impl Error {
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            detail: detail.into(),
            summary: None,
            path: Path::default(),
        }
    }

    pub fn failed(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, detail)
    }

    pub(super) fn unreadable_private_data(cause: &str) -> Self {
        Self::failed(format!(
            "Its private data in state cannot be read ({cause}). If a newer release wrote it, \
             upgrade the provider. Otherwise restore the state from a backup, or run \
             `terraform state rm` and import the object again."
        ))
    }

    /// Replaces the engine's headline, `Could not create cluster "etl"`.
    pub fn summary(self, summary: impl Into<String>) -> Self {
        Self {
            summary: Some(summary.into()),
            ..self
        }
    }

    /// Blames an attribute, as `a.b.c`.
    pub fn at(self, path: impl Into<Path>) -> Self {
        Self {
            path: path.into(),
            ..self
        }
    }

    /// Adds a paragraph.
    pub fn and(self, more: impl AsRef<str>) -> Self {
        Self {
            detail: format!("{}\n\n{}", self.detail, more.as_ref()),
            ..self
        }
    }

    pub fn diagnostic(self, headline: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.summary.unwrap_or_else(|| headline.into()), self.detail)
            .at(self.path)
    }
}

impl From<Mismatch> for Error {
    fn from(mismatch: Mismatch) -> Self {
        Self::failed(format!("A value has an unexpected form: {mismatch}."))
    }
}
