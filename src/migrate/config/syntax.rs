//! Parsed blocks, each with its file.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::structure::{Attribute, Block, Structure};

use super::source::{Source, Spot};

#[derive(Clone, Copy)]
pub struct Placed {
    pub file: &'static Source,
    pub block: &'static Block,
}

/// How a body writes one of its fields.
#[derive(Clone, Copy)]
pub enum Written {
    Not,
    Attribute,
    /// A block, or the `content` of a `dynamic` one that is sure to yield it.
    Block(Placed),
    /// The `content` of a `dynamic` block that may yield nothing.
    Perhaps(Placed),
}

/// All that was parsed has a span.
pub fn span(node: &impl Span) -> Range<usize> {
    node.span().unwrap_or_default()
}

/// The field that an item of a body writes.
pub fn item_name(item: &'static Structure) -> &'static str {
    match item {
        Structure::Attribute(attribute) => attribute.key.as_str(),
        Structure::Block(block) => match block.labels.first() {
            Some(label) if block.has_ident("dynamic") => label.as_str(),
            _ => block.ident.as_str(),
        },
    }
}

impl Placed {
    pub fn all_in(file: &'static Source) -> impl Iterator<Item = Self> {
        file.body.blocks().map(move |block| Self { file, block })
    }

    pub fn kind(self) -> &'static str {
        self.block.ident.as_str()
    }

    pub fn label(self, index: usize) -> &'static str {
        let label = self.block.labels.get(index);
        label.map_or("", |label| label.as_str())
    }

    pub fn spot(self) -> Spot {
        self.file.at(span(self.block).start)
    }

    pub fn text(self) -> &'static str {
        &self.file.text[span(self.block)]
    }

    pub fn attribute(self, name: &str) -> Option<&'static Attribute> {
        self.block.body.get_attribute(name)
    }

    /// The value of an attribute that is a plain string.
    pub fn string(self, name: &str) -> Option<&'static str> {
        self.attribute(name)?.value.as_str()
    }

    pub fn items(self) -> impl Iterator<Item = &'static Structure> {
        self.block.body.iter()
    }

    pub fn inner(self, block: &'static Block) -> Self {
        Self { block, ..self }
    }

    pub fn blocks(self) -> impl Iterator<Item = Self> {
        self.block.body.blocks().map(move |block| self.inner(block))
    }

    pub fn block(self, kind: &str) -> Option<Self> {
        self.blocks().find(|block| block.kind() == kind)
    }

    /// The block that holds this one's fields, which for a `dynamic` block is its `content`.
    pub fn content(self) -> Self {
        let content = self.block("content").filter(|_| self.kind() == "dynamic");
        content.unwrap_or(self)
    }

    pub fn written(self, name: &str) -> Written {
        let mut found = Written::Not;
        for item in self.items().filter(|item| item_name(item) == name) {
            let Structure::Block(block) = item else {
                return Written::Attribute;
            };
            let block = self.inner(block);
            let elements = block.attribute("for_each");
            let elements = elements.and_then(|attribute| attribute.value.as_array());
            if block.kind() != "dynamic" || elements.is_some_and(|list| !list.is_empty()) {
                return Written::Block(block.content());
            }
            found = Written::Perhaps(block.content());
        }
        found
    }

    /// An item's lines without their common indent. A heredoc's lines may not move, so an item
    /// that could hold one is a single element.
    pub fn lines_of(self, item: &Structure) -> Vec<String> {
        let (text, indent) = (
            &self.file.text[span(item)],
            self.file.indent(span(item).start),
        );
        if text.contains("<<") {
            return vec![text.to_owned()];
        }
        let dedented = |line: &str| line.strip_prefix(indent).unwrap_or(line).to_owned();
        text.lines().map(dedented).collect()
    }
}
