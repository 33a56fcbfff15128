//! Edits of one file's text. Every byte that no edit names stays.
//!
//! New text is given as lines without ends, and takes the indent and the line ends of its place.

use std::collections::BTreeMap;
use std::ops::Range;

use hcl_edit::Decorate;
use hcl_edit::expr::{Array, Object};

use super::config::{Placed, Source, span};

pub type Lines = Vec<String>;

const INDENT: &str = "  ";

/// `head { body }`, as `terraform fmt` lays it out.
pub fn block(head: &str, body: Lines) -> Lines {
    if body.is_empty() {
        return vec![format!("{head} {{}}")];
    }
    let inner = body.iter().map(|line| indented(INDENT, line));
    let mut lines = vec![format!("{head} {{")];
    lines.extend(inner);
    lines.push("}".to_owned());
    lines
}

/// The items of a body in turn, with the `=` of neighbouring one-line attributes aligned.
pub fn aligned(items: Vec<Lines>) -> Lines {
    fn one_line_attribute(item: &Lines) -> Option<(&str, &str)> {
        let [line] = item.as_slice() else {
            return None;
        };
        let (name, value) = line.split_once('=')?;
        (!name.contains('{')).then(|| (name.trim_end(), value.trim_start()))
    }
    let is_run = |a: &Lines, b: &Lines| one_line_attribute(a).and(one_line_attribute(b)).is_some();
    let mut lines = Lines::new();
    for run in items.chunk_by(is_run) {
        let names = run.iter().filter_map(one_line_attribute);
        let width = names.map(|(name, _)| name.len()).max().unwrap_or(0);
        for item in run {
            match one_line_attribute(item) {
                Some((name, value)) => lines.push(format!("{name:width$} = {value}")),
                None => lines.extend(item.iter().cloned()),
            }
        }
    }
    lines
}

/// With a blank line between any two.
pub fn paragraphs(parts: impl IntoIterator<Item = Lines>) -> Lines {
    let parts: Vec<_> = parts.into_iter().filter(|it| !it.is_empty()).collect();
    parts.join(&String::new())
}

fn indented(indent: &str, line: &str) -> String {
    match line {
        "" => String::new(),
        line => format!("{indent}{line}"),
    }
}

pub struct Edits {
    pub file: &'static Source,
    splices: Vec<(Range<usize>, String)>,
    /// By the block's offset. They are gathered, since a one-line block can be opened only once.
    additions: BTreeMap<usize, Additions>,
}

struct Additions {
    block: Placed,
    first: Lines,
    last: Lines,
}

impl Edits {
    pub fn new(file: &'static Source) -> Self {
        Self {
            file,
            splices: Vec::new(),
            additions: BTreeMap::new(),
        }
    }

    pub fn replace(&mut self, place: Range<usize>, text: impl Into<String>) {
        self.splices.push((place, text.into()));
    }

    /// Removes a block that has its lines to itself.
    pub fn remove(&mut self, block: Placed) {
        let (start, end) = (span(block.block).start, self.end_of(block));
        let start = match self.file.starts_line(start) {
            true => self.file.line_start(start),
            false => start,
        };
        let rest = self.file.text[end..].find('\n');
        self.replace(start..rest.map_or(end, |rest| end + rest + 1), "");
    }

    /// A blank line follows, so that the lines below keep their alignment.
    pub fn add_first(&mut self, block: Placed, lines: Lines) {
        self.additions_to(block).first.extend(lines);
    }

    pub fn add_last(&mut self, block: Placed, lines: Lines) {
        self.additions_to(block).last.extend(lines);
    }

    /// Like [`Self::add_last`], after a blank line.
    pub fn add_paragraph(&mut self, block: Placed, lines: Lines) {
        let gap = block.items().next().map(|_| String::new());
        self.add_last(block, gap.into_iter().chain(lines).collect());
    }

    pub fn add_after(&mut self, block: Placed, lines: Lines) {
        let (end, newline) = (self.end_of(block), self.file.newline());
        let text = self.text(self.file.indent(span(block.block).start), &lines);
        let text = text.trim_end_matches(newline);
        self.replace(end..end, format!("{newline}{newline}{text}"));
    }

    pub fn add_at_end(&mut self, lines: Lines) {
        let (text, newline) = (&self.file.text, self.file.newline());
        let gap = match text.chars().last() {
            None => 0,
            Some('\n') => 1,
            Some(_) => 2,
        };
        let added = newline.repeat(gap) + &self.text("", &lines);
        self.replace(text.len()..text.len(), added);
    }

    /// Each entry is one line, `key = value`.
    pub fn add_entries(&mut self, object: &Object, entries: Lines) {
        let (file, close) = (self.file, span(object).end - 1);
        let last = object.iter().last();
        let Some((key, value)) = last else {
            return self.replace(close..close, format!(" {} ", entries.join(", ")));
        };
        if !file.starts_line(close) {
            let end = span(value.expr()).end;
            return self.replace(end..end, format!(", {}", entries.join(", ")));
        }
        let mut lines = aligned(entries.into_iter().map(|entry| vec![entry]).collect());
        // Entries in one paragraph share a column, and `terraform fmt` would move the old ones.
        let start = span(key).start;
        if file.text[start..].find('=') != lines.first().and_then(|line| line.find('=')) {
            lines.insert(0, String::new());
        }
        let (text, at) = (
            self.text(file.indent(start), &lines),
            file.line_start(close),
        );
        self.replace(at..at, text);
    }

    pub fn add_elements(&mut self, array: &Array, elements: &[String]) {
        let (at, lead) = match array.iter().last() {
            Some(last) => (span(last).end, ", "),
            None => (span(array).start + 1, ""),
        };
        self.replace(at..at, format!("{lead}{}", elements.join(", ")));
    }

    /// The new text, unless two edits overlap.
    pub fn apply(mut self) -> Option<String> {
        for additions in std::mem::take(&mut self.additions).into_values() {
            self.add_inside(additions);
        }
        self.splices
            .sort_by_key(|(place, _)| (place.start, place.end));
        let (mut text, mut done) = (String::new(), 0);
        for (place, new) in &self.splices {
            text += self.file.text.get(done..place.start)?;
            text += new;
            done = place.end;
        }
        Some(text + self.file.text.get(done..)?)
    }

    fn additions_to(&mut self, block: Placed) -> &mut Additions {
        let entry = self.additions.entry(span(block.block).start);
        entry.or_insert_with(|| Additions {
            block,
            first: Lines::new(),
            last: Lines::new(),
        })
    }

    fn add_inside(&mut self, Additions { block, first, last }: Additions) {
        let (file, place, body) = (self.file, span(block.block), &block.block.body);
        let (outer, close, newline) = (file.indent(place.start), place.end - 1, file.newline());
        let item = block.items().next().map(|item| span(item).start);
        let inner = match item.filter(|start| file.starts_line(*start)) {
            Some(start) => file.indent(start).to_owned(),
            None => format!("{outer}{INDENT}"),
        };
        let (mut first, last) = (self.text(&inner, &first), self.text(&inner, &last));
        let end_of_line = |from: usize| from + file.text[from..].find('\n').map_or(0, |at| at + 1);

        if !body.prefer_oneline() {
            let top = end_of_line(span(body).start);
            let is_blank = file.text[top..end_of_line(top)].trim().is_empty();
            if !first.is_empty() && item.is_some() && !is_blank {
                first += newline;
            }
            self.replace(top..top, first);
            let bottom = match file.starts_line(close) {
                true => file.line_start(close),
                false => close,
            };
            return self.replace(bottom..bottom, last);
        }
        let head = block.block.labels.last();
        let head = head.map_or(span(&block.block.ident), span).end;
        let open = head + file.text[head..].find('{').map_or(0, |at| at + 1);
        let content = &file.text[open..close];
        if content.trim().is_empty() {
            return self.replace(open..close, format!("{newline}{first}{last}{outer}"));
        }
        if !first.is_empty() {
            first += newline;
        }
        let start = close - content.trim_start().len();
        let end = open + content.trim_end().len();
        self.replace(open..start, format!("{newline}{first}{inner}"));
        self.replace(end..close, format!("{newline}{last}{outer}"));
    }

    /// Past a comment on the block's last line.
    fn end_of(&self, block: Placed) -> usize {
        let suffix = block.block.decor().suffix();
        span(block.block).end + suffix.map_or(0, |text| text.len())
    }

    fn text(&self, indent: &str, lines: &[String]) -> String {
        let ended = |line: &String| indented(indent, line) + self.file.newline();
        lines.iter().map(ended).collect()
    }
}
