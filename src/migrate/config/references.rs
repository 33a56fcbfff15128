//! What expressions refer to.

use std::ops::Range;

use hcl_edit::expr::{Expression, ForExpr, Traversal, TraversalOperator};
use hcl_edit::structure::Structure;
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};

use super::syntax::span;

/// The names of `a.b[0].c`, each with its place. Indexes and splats are left out.
pub struct Reference(pub Vec<(String, Range<usize>)>);

impl Reference {
    /// `resource.a.b` is another way to write `a.b`.
    fn new(mut names: Vec<(String, Range<usize>)>) -> Self {
        if names.len() > 2 && names[0].0 == "resource" {
            names.remove(0);
        }
        Self(names)
    }

    pub fn name(&self, index: usize) -> &str {
        self.0.get(index).map_or("", |(name, _)| name)
    }

    /// The object whose address starts at this name, such as `local.a`, `module.a` or `data.a.b`.
    pub fn object_at(&self, index: usize) -> String {
        match self.name(index) {
            "data" => format!("data.{}.{}", self.name(index + 1), self.name(index + 2)),
            first => format!("{first}.{}", self.name(index + 1)),
        }
    }

    /// From a string such as `"a.b"`, which old code writes in `depends_on`.
    fn quoted(string: &Expression) -> Option<Self> {
        let mut start = span(string).start + 1;
        let names = string.as_str()?.split('.').map(|step| {
            let name = step.split('[').next().unwrap_or_default();
            let place = start..start + name.len();
            start += step.len() + 1;
            (name.to_owned(), place)
        });
        Some(Self::new(names.collect()))
    }
}

pub fn references(expression: &Expression) -> Vec<Reference> {
    let mut finder = Finder::default();
    finder.visit_expr(expression);
    finder.found
}

/// Those of an attribute, or of a whole block.
pub fn references_in(item: &Structure) -> Vec<Reference> {
    let mut finder = Finder::default();
    finder.visit_structure(item);
    let depends_on = item.as_attribute().filter(|it| it.has_key("depends_on"));
    let listed = depends_on.and_then(|attribute| attribute.value.as_array());
    let quoted = listed.into_iter().flatten().filter_map(Reference::quoted);
    finder.found.extend(quoted);
    finder.found
}

#[derive(Default)]
struct Finder {
    found: Vec<Reference>,
    /// The variables of the enclosing `for`s, which hide any object of their name.
    bound: Vec<String>,
}

impl Finder {
    fn binding(&mut self, names: [Option<&str>; 2], visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound
            .extend(names.into_iter().flatten().map(String::from));
        visit(self);
        self.bound.truncate(outer);
    }
}

impl Visit for Finder {
    fn visit_traversal(&mut self, node: &Traversal) {
        if let Some(root) = node.expr.as_variable()
            && !self.bound.iter().any(|name| name == root.as_str())
        {
            let mut names = vec![(root.as_str().to_owned(), span(&node.expr))];
            for operator in &node.operators {
                if let TraversalOperator::GetAttr(name) = operator.value() {
                    let end = span(operator).end;
                    names.push((name.as_str().to_owned(), end - name.len()..end));
                }
            }
            self.found.push(Reference::new(names));
        }
        visit::visit_traversal(self, node);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let intro = &node.intro;
        self.visit_expr(&intro.collection_expr);
        let key = intro.key_var.as_ref().map(|name| name.as_str());
        self.binding([key, Some(intro.value_var.as_str())], |finder| {
            let condition = node.cond.iter().map(|condition| &condition.expr);
            for part in node.key_expr.iter().chain(condition) {
                finder.visit_expr(part);
            }
            finder.visit_expr(&node.value_expr);
        });
    }

    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.visit_expr(&node.collection_expr);
        let key = node.key_var.as_ref().map(|name| name.as_str());
        self.binding([key, Some(node.value_var.as_str())], |finder| {
            finder.visit_template(&node.template);
        });
    }
}
