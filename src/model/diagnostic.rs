use super::{Node, Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// A message for the user. The CLI folds warnings with equal summaries, so a summary should
/// name its object or attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    /// Empty when no attribute is to blame.
    pub path: Path,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            path: Path::default(),
        }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(summary, detail)
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn at(self, path: impl Into<Path>) -> Self {
        Self {
            path: path.into(),
            ..self
        }
    }
}

/// The diagnostics of one call.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Refuses a value. `detail` gives the cause and the remedy.
    pub fn error_at(&mut self, node: &Node, detail: impl Into<String>) {
        self.push(
            Diagnostic::error(format!("Invalid {}", node.path), detail).at(node.path.clone()),
        );
    }

    /// Warns of a value that the cloud may refuse or ignore.
    pub fn warn_at(&mut self, node: &Node, detail: impl Into<String>) {
        self.push(
            Diagnostic::warning(format!("Check {}", node.path), detail).at(node.path.clone()),
        );
    }

    /// Refuses a config that sets more than one of these fields of `parent`.
    pub fn at_most_one(&mut self, parent: &Node, names: &[&str]) {
        let mut written = names
            .iter()
            .map(|name| parent.at(name))
            .filter(Node::is_set);
        if let (Some(first), Some(second)) = (written.next(), written.next()) {
            let detail = format!(
                "{} and {} exclude each other. Remove one.",
                first.path, second.path
            );
            self.error_at(&second, detail);
        }
    }

    /// Refuses a block that does not set exactly one of these fields.
    pub fn exactly_one(&mut self, block: &Node, names: &[&str]) {
        self.at_most_one(block, names);
        if names.iter().all(|name| block.at(name).is_unset()) {
            self.error_at(
                block,
                format!("The block is incomplete. Set one of {}.", names.join(", ")),
            );
        }
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}
