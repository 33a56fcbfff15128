//! Reads of what a body does not write. Official state has such values, and ours does not.

use std::collections::{BTreeMap, BTreeSet};

use super::config::{Placed, Written, span};
use super::draft::Draft;
use super::edits::{Lines, block};
use super::finding::Level;
use super::official::filled_block;
use super::reads::{self, Read, Use};
use super::subjects::Subject;
use crate::model::{Block, Field};

/// Empty blocks to write, by name, each with those inside it.
#[derive(Default)]
struct Missing(BTreeMap<&'static str, Missing>);

impl Missing {
    fn add(&mut self, path: &[&'static str]) {
        if let Some((name, rest)) = path.split_first() {
            self.0.entry(name).or_default().add(rest);
        }
    }

    fn lines(&self) -> Lines {
        let blocks = self.0.iter();
        blocks
            .flat_map(|(name, inner)| block(name, inner.lines()))
            .collect()
    }
}

pub fn provide(draft: &mut Draft, module: usize) {
    let subjects = draft.subjects;
    if subjects
        .in_module(module)
        .all(|(_, subject)| subject.is_ours)
    {
        return;
    }
    let reads = reads::of_module(module, &draft.tree.modules[module], subjects);
    let tops = reads
        .iter()
        .filter_map(|it| Some((it.subject, *it.path.first()?)));
    let tops: BTreeSet<_> = tops.collect();
    let mut missing = BTreeMap::new();
    for read in &reads {
        let subject = &subjects.all[read.subject];
        if matches!(read.usage, Use::Escapes | Use::Printed) {
            report_escape(draft, subject, read);
            continue;
        }
        let is_read = |name| tops.contains(&(read.subject, name));
        let (gap, doubt) = examine(subject, read, is_read);
        if let Some(text) = doubt {
            draft.report(Level::Check, read.spot, text);
        }
        if let Some((within, path)) = gap {
            let place = (read.subject, &within.file.path, span(within.block).start);
            let entry = missing.entry(place);
            let (_, blocks) = entry.or_insert_with(|| (within, Missing::default()));
            blocks.add(&path);
        }
    }
    for ((id, ..), (within, blocks)) in missing {
        let remedy = "write the blocks that are read, empty";
        if let Some(edits) = draft.edit(&[id], within.spot(), remedy) {
            edits.add_paragraph(within, blocks.lines());
        }
    }
}

/// The nested blocks to write, and the block that they go in.
type Gap = (Placed, Vec<&'static str>);

/// What the body lacks for this read, and what the user should know if no block can make up for it.
fn examine(
    subject: &Subject,
    read: &Read,
    is_read: impl Fn(&'static str) -> bool,
) -> (Option<Gap>, Option<String>) {
    let Some(top) = read.path.first() else {
        return (None, None);
    };
    let (kind, address) = (subject.kind, subject.new_address());
    let whole = format!("{address}.{}", read.path.join("."));
    let mut within = subject.declaration.holder(top);
    let mut added = Vec::new();
    let mut doubt = None;
    let mut is_in_hollow_block = false;
    for (depth, name) in read.path.iter().enumerate() {
        let dotted = read.path[..=depth].join(".");
        let Some(field) = kind.schema.find(&dotted).filter(|it| !it.is_computed()) else {
            break;
        };
        let filled = filled_block(kind.official, &dotted);
        let written = match added.is_empty() {
            true => within.written(name),
            false => Written::Not,
        };
        let is_null = field.nested().is_none() && !field.is_filled_in();
        match (written, &filled) {
            (Written::Block(inner), _) | (Written::Perhaps(inner), None) => within = inner,
            (Written::Perhaps(inner), Some(_)) => {
                within = inner;
                doubt = Some(format!(
                    "This reads {whole}, which is empty whenever the dynamic block {name} yields \
                     nothing. Make it always yield one block, or allow for that here."
                ));
            }
            (Written::Not, Some(filled)) => {
                let rivals = filled.rivals.iter().filter(|rival| *rival != name);
                let written = |rival: &str| subject.declaration.holder(rival).written(rival);
                if rivals
                    .clone()
                    .any(|it| matches!(written(it), Written::Block(_)))
                {
                    break;
                }
                let may_be_there = |rival: &&'static str| {
                    matches!(written(rival), Written::Perhaps(_))
                        || (is_read(rival) && filled_block(kind.official, rival).is_some())
                };
                if is_hollow(field) || rivals.clone().any(may_be_there) {
                    doubt = Some(format!(
                        "This reads {whole}, which is now empty, since the body has no {name} \
                         block. Write the block with the value, or read it elsewhere."
                    ));
                    break;
                }
                added.push(*name);
            }
            (Written::Not, None)
                if is_null && (read.usage == Use::NeedsValue || is_in_hollow_block) =>
            {
                doubt = Some(format!(
                    "This reads {whole}, which the body does not set, so it is now null. Set it, \
                     or allow for null here."
                ));
            }
            (Written::Not, None) | (Written::Attribute, _) => break,
        }
        is_in_hollow_block = filled.is_some() && is_hollow(field);
    }
    ((!added.is_empty()).then_some((within, added)), doubt)
}

/// Whether the block, written empty, would hold only nulls.
fn is_hollow(field: &Field) -> bool {
    let inner = field.nested().map(|nested| nested.block.all_fields());
    !inner.into_iter().flatten().any(Field::is_filled_in)
}

fn report_escape(draft: &mut Draft, subject: &Subject, read: &Read) {
    let mut whole = vec![subject.new_address()];
    whole.extend(read.path.iter().map(|name| (*name).to_owned()));
    let mut text = format!(
        "This passes on all of {}. There, a block that the body does not write is now empty, and \
         an unset attribute is null. Check what reads it, and write those blocks empty.",
        whole.join(".")
    );
    let mut parts = subject.declaration.0.iter();
    if read.usage == Use::Printed
        && subject.module == draft.tree.root()
        && read.path.is_empty()
        && let Some(name) = parts.find_map(|part| sensitive_field(subject.kind.schema, *part))
    {
        text += &format!(" Add `sensitive = true` to the output, since {name} is sensitive.");
    }
    draft.report(Level::Check, read.spot, text);
}

/// The CLI marks a sensitive attribute in every block that exists, set or not.
fn sensitive_field(schema: &'static Block, body: Placed) -> Option<&'static str> {
    schema
        .fields
        .iter()
        .find_map(|field| match (field.nested(), body.written(&field.name)) {
            (Some(nested), Written::Block(inner) | Written::Perhaps(inner)) => {
                sensitive_field(&nested.block, inner)
            }
            _ => field.sensitive.then_some(field.name.as_str()),
        })
}
