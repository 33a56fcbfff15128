//! Keeps secrets out of diagnostics, and leaves our own names readable.
//!
//! Outside text reaches a message in many ways: a refusal, a status in a good reply, a library, a
//! program, a panic, a quoted value. So all text counts as outside text, unless it is shown to be
//! ours, and whoever writes a message has nothing to remember.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::{Block, redact_except};

/// Masks each secret, except where it is only a part of one of the schema's names: the password
/// `spark` leaves `spark_conf` alone. Such a name reads the same whatever the secret is.
pub fn masked(message: &str, schema: Option<&Block>) -> String {
    let names = LazyCell::new(|| {
        let mut names = BTreeSet::from([env!("CARGO_CRATE_NAME").to_owned()]);
        if let Some(schema) = schema {
            add_names(schema, None, &mut names);
        }
        names
    });
    redact_except(message, |secret| {
        names.iter().any(|name| is_part_of(name, message, secret))
    })
}

/// A field is also named by its path, so that `basic_auth.password` is known as a whole.
fn add_names(block: &Block, parent: Option<&str>, names: &mut BTreeSet<String>) {
    for field in &block.fields {
        names.insert(field.name.to_string());
        names.extend(parent.map(|parent| format!("{parent}.{}", field.name)));
        let words = field.rule.limits.choices.iter().chain(field.rule.env);
        names.extend(words.map(|word| (*word).to_owned()));
        if let Some(nested) = field.nested() {
            add_names(&nested.block, Some(&field.name), names);
        }
    }
}

/// Whether `name` stands in the message as a whole word, around `secret` and longer than it.
fn is_part_of(name: &str, message: &str, secret: &Range<usize>) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '_';
    let stands_at = |start: usize| {
        let end = start + name.len();
        message.get(start..end) == Some(name)
            && !message[..start].ends_with(continues)
            && !message[end..].starts_with(continues)
    };
    let mut offsets = name.match_indices(&message[secret.clone()]);
    name.len() > secret.len()
        && offsets.any(|(offset, _)| secret.start.checked_sub(offset).is_some_and(stands_at))
}

#[cfg(test)]
mod tests {
    use schemars::JsonSchema;

    use super::*;
    use crate::model::mask_from_now_on;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Hive {
        wasp_count: i64,
        door: Door,
    }

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Door {
        latch: String,
    }

    #[test]
    fn a_secret_is_spared_only_inside_a_longer_name_of_ours() {
        for secret in ["wasp", "latch", "count=7"] {
            mask_from_now_on(secret);
        }
        for (message, shown) in [
            ("Of: wasp_count, door.latch.", "Of: wasp_count, door.latch."),
            ("wasp_count is éwaspé", "wasp_count is é[redacted]é"),
            (
                "wasp_counts a_wasp_count",
                "[redacted]_counts a_[redacted]_count",
            ),
            ("latch, user.latch", "[redacted], user.[redacted]"),
            ("wasp_count=7", "wasp_[redacted]"),
        ] {
            assert_eq!(masked(message, Some(Block::of::<Hive>())), shown);
        }
    }
}
