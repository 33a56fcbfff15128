//! Diagnostics and attribute paths as the CLI wants them.

use super::masking::masked;
use super::proto::{self, diagnostic, step::Selector};
use crate::model::{Block, Diagnostic, Diagnostics, Field, Nesting, Path, Severity, Step};

/// A server's error text can be as long as its reply.
const LONGEST_MESSAGE: usize = 8192;

/// Every message leaves the process through here, so this is where secrets are masked.
pub fn wire_text(block: Option<&Block>, text: &str) -> String {
    shortened(masked(text, block))
}

pub fn wire_diagnostics(block: Option<&Block>, diagnostics: Diagnostics) -> Vec<proto::Diagnostic> {
    let convert = |Diagnostic {
                       severity,
                       summary,
                       detail,
                       path,
                   }| {
        let severity = match severity {
            Severity::Error => diagnostic::Severity::Error,
            Severity::Warning => diagnostic::Severity::Warning,
        };
        proto::Diagnostic {
            severity: severity.into(),
            summary: wire_text(block, &summary),
            detail: wire_text(block, &detail),
            attribute: block
                .map(|block| wire_path(block, &path))
                .filter(|path| !path.steps.is_empty()),
        }
    };
    diagnostics.0.into_iter().map(convert).collect()
}

/// Keeps both ends: the cause comes first, and the remedy last.
fn shortened(text: String) -> String {
    if text.len() <= LONGEST_MESSAGE {
        return text;
    }
    let head = text.floor_char_boundary(LONGEST_MESSAGE / 2);
    let tail = text.ceil_char_boundary(text.len() - LONGEST_MESSAGE / 2);
    format!("{} [...] {}", &text[..head], &text[tail..])
}

/// The path as far as the CLI can follow it: it cannot point into a set, and a single block has no index.
pub fn wire_path(root: &Block, path: &Path) -> proto::Path {
    let (mut block, mut field, mut steps) = (Some(root), None::<&Field>, Vec::new());
    for step in &path.0 {
        let selector = match step {
            Step::Name(name) => {
                field = block.and_then(|block| block.field(name));
                block = field.and_then(Field::nested).map(|nested| &nested.block);
                Selector::Name(name.to_string())
            }
            _ if field.is_none_or(|field| field.rule.set) => break,
            _ if field
                .and_then(Field::nested)
                .is_some_and(|nested| nested.nesting == Nesting::Single) =>
            {
                continue;
            }
            Step::Index(index) => Selector::Index(*index as i64),
            Step::Key(key) => Selector::Key(key.to_string()),
        };
        steps.push(proto::Step {
            selector: Some(selector),
        });
    }
    proto::Path { steps }
}
