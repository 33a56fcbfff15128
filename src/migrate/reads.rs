//! Which fields of the converted resources a module's expressions read.
//!
//! A resource is followed through locals, `for`, `each`, `self` and function calls. Lists are
//! transparent, so `a[0].b`, `a[*].b` and `one(a).b` are the same read.

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, FuncCall, Object, ObjectKey, Traversal,
    TraversalOperator,
};
use hcl_edit::structure::Structure;
use hcl_edit::template::{Directive, Element, Template};

use super::config::{Module, Placed, Source, Spot, span};
use super::subjects::Subjects;

/// They tell nothing of a resource's fields.
const OPAQUE_FUNCTIONS: [&str; 4] = ["can", "contains", "keys", "length"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Plain,
    /// In a template, a condition or a comparison with a zero value, where null is not `""`.
    NeedsValue,
    /// A whole resource goes where its readers are out of sight.
    Escapes,
    /// The same, in an output that is not marked sensitive.
    Printed,
}

pub struct Read {
    pub subject: usize,
    pub path: Vec<&'static str>,
    pub spot: Spot,
    pub usage: Use,
}

/// A resource or a part of one, as an expression may hold it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    subject: usize,
    path: Vec<&'static str>,
    /// The keys of the objects that it was put in, innermost first. `None` is any key.
    keys: Vec<Option<&'static str>>,
}

type Values = BTreeSet<Held>;

pub fn of_module(index: usize, module: &Module, subjects: &Subjects) -> Vec<Read> {
    let Some(file) = module.files.first() else {
        return Vec::new();
    };
    let mut reader = Reader {
        module: index,
        subjects,
        file,
        unread_locals: BTreeMap::new(),
        locals: BTreeMap::new(),
        bound: Vec::new(),
        reads: Vec::new(),
    };
    for block in module.blocks().filter(|block| block.kind() == "locals") {
        let attributes = block.block.body.attributes();
        let entries = attributes.map(|it| (it.key.as_str(), (block.file, &it.value)));
        reader.unread_locals.extend(entries);
    }
    while let Some(name) = reader.unread_locals.keys().next().copied() {
        reader.local(name);
    }
    let tests = module.tests.iter().flat_map(|file| Placed::all_in(file));
    let tests = tests.filter(|block| block.block("module").is_none());
    for block in module.blocks().chain(tests) {
        reader.top_level(block);
    }
    reader.reads
}

struct Reader<'a> {
    module: usize,
    subjects: &'a Subjects,
    file: &'static Source,
    unread_locals: BTreeMap<&'static str, (&'static Source, &'static Expression)>,
    locals: BTreeMap<&'static str, Values>,
    bound: Vec<(&'static str, Values)>,
    reads: Vec<Read>,
}

impl Reader<'_> {
    fn top_level(&mut self, block: Placed) {
        self.file = block.file;
        self.bound.clear();
        if let Some(repetition) = block.attribute("for_each") {
            let elements = self.value(&repetition.value);
            self.bound.push(("each", as_iterator(elements)));
        }
        match block.kind() {
            "locals" | "moved" | "removed" | "terraform" | "variable" => {}
            "output" | "module" => self.exports(block),
            kind => {
                if kind == "resource" {
                    let own = self.resource(block.label(0), block.label(1));
                    self.bound.push(("self", own));
                }
                self.body(block);
            }
        }
    }

    fn exports(&mut self, block: Placed) {
        let is_sensitive = block.attribute("sensitive");
        let is_sensitive = is_sensitive.is_some_and(|it| it.value.as_bool() != Some(false));
        let usage = match block.kind() == "output" && !is_sensitive {
            true => Use::Printed,
            false => Use::Escapes,
        };
        for attribute in block.block.body.attributes() {
            let values = self.value(&attribute.value);
            if !matches!(attribute.key.as_str(), "depends_on" | "for_each") {
                self.escape(&values, &attribute.value, usage);
            }
        }
        block.blocks().for_each(|inner| self.body(inner));
    }

    fn body(&mut self, block: Placed) {
        let outer = self.bound.len();
        if block.kind() == "dynamic"
            && let Some(repetition) = block.attribute("for_each")
        {
            let iterator = block.attribute("iterator");
            let iterator = iterator.and_then(|it| it.value.as_variable());
            let name = iterator.map_or(block.label(0), |name| name.as_str());
            let elements = self.value(&repetition.value);
            self.bound.push((name, as_iterator(elements)));
        }
        for item in block.items() {
            match item {
                Structure::Attribute(attribute) => _ = self.value(&attribute.value),
                Structure::Block(inner) => self.body(block.inner(inner)),
            }
        }
        self.bound.truncate(outer);
    }

    fn local(&mut self, name: &'static str) -> Values {
        if let Some((file, expression)) = self.unread_locals.remove(name) {
            let file = std::mem::replace(&mut self.file, file);
            let bound = std::mem::take(&mut self.bound);
            let values = self.value(expression);
            (self.file, self.bound) = (file, bound);
            self.locals.insert(name, values);
        }
        self.locals.get(name).cloned().unwrap_or_default()
    }

    fn resource(&self, type_name: &str, name: &str) -> Values {
        let address = format!("{type_name}.{name}");
        let found = self.subjects.converted_at(self.module, &address);
        let whole = found.map(|(subject, _)| Held {
            subject,
            path: Vec::new(),
            keys: Vec::new(),
        });
        whole.into_iter().collect()
    }

    fn variable(&self, name: &str) -> Option<Values> {
        let found = self.bound.iter().rev().find(|(bound, _)| *bound == name);
        found.map(|(_, values)| values.clone())
    }

    fn value(&mut self, expression: &'static Expression) -> Values {
        match expression {
            Expression::Variable(name) => return self.variable(name.as_str()).unwrap_or_default(),
            Expression::Traversal(traversal) => return self.traversal(traversal),
            Expression::Parenthesis(inner) => return self.value(inner.inner()),
            Expression::Array(items) => {
                return items.iter().flat_map(|it| self.value(it)).collect();
            }
            Expression::Object(object) => return self.object(object),
            Expression::ForExpr(each) => return self.comprehension(each),
            Expression::FuncCall(call) => return self.call(call),
            Expression::Conditional(choice) => {
                self.need_value(&choice.cond_expr);
                return &self.value(&choice.true_expr) | &self.value(&choice.false_expr);
            }
            Expression::StringTemplate(template) => self.template(template),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template),
            Expression::UnaryOp(operation) => self.need_value(&operation.expr),
            Expression::BinaryOp(operation) => self.operation(operation),
            Expression::Null(_)
            | Expression::Bool(_)
            | Expression::Number(_)
            | Expression::String(_) => {}
        }
        Values::new()
    }

    fn traversal(&mut self, traversal: &'static Traversal) -> Values {
        let mut steps = traversal.operators.iter().map(|step| step.value());
        let root = traversal.expr.as_variable().map(|name| name.as_str());
        let mut values = match root.filter(|name| self.variable(name).is_none()) {
            Some(root) => match (root, steps.next()) {
                ("local", Some(TraversalOperator::GetAttr(name))) => self.local(name.as_str()),
                ("resource", Some(TraversalOperator::GetAttr(kind))) => match steps.next() {
                    Some(TraversalOperator::GetAttr(name)) => {
                        self.resource(kind.as_str(), name.as_str())
                    }
                    _ => Values::new(),
                },
                (_, Some(TraversalOperator::GetAttr(name))) => self.resource(root, name.as_str()),
                _ => Values::new(),
            },
            None => self.value(&traversal.expr),
        };
        for step in steps {
            match step {
                TraversalOperator::GetAttr(name) => values = self.member(values, name.as_str()),
                TraversalOperator::Index(key) => values = self.index(values, key),
                _ => {}
            }
        }
        self.record(&values, span(traversal).start, Use::Plain);
        values
    }

    fn index(&mut self, values: Values, key: &'static Expression) -> Values {
        self.value(key);
        match key {
            Expression::Number(_) => values,
            Expression::String(name) => self.member(values, name),
            _ => elements(values),
        }
    }

    fn member(&self, values: Values, name: &'static str) -> Values {
        let step = |mut held: Held| {
            if let Some(key) = held.keys.pop() {
                return key.is_none_or(|key| key == name).then_some(held);
            }
            let is_whole = held.path.is_empty();
            held.path.push(name);
            let schema = self.subjects.all[held.subject].kind.schema;
            if schema.find(&held.path.join(".")).is_some() {
                return Some(held);
            }
            // It is the key of an instance under `for_each`.
            held.path.pop();
            is_whole.then_some(held)
        };
        values.into_iter().filter_map(step).collect()
    }

    fn object(&mut self, object: &'static Object) -> Values {
        let mut values = Values::new();
        for (key, value) in object {
            let key = match key {
                ObjectKey::Ident(name) => Some(name.as_str()),
                ObjectKey::Expression(key) => {
                    self.value(key);
                    key.as_str()
                }
            };
            values.extend(under_key(self.value(value.expr()), key));
        }
        values
    }

    fn comprehension(&mut self, each: &'static ForExpr) -> Values {
        let collection = self.value(&each.intro.collection_expr);
        self.bound
            .push((each.intro.value_var.as_str(), elements(collection)));
        if let Some(condition) = &each.cond {
            self.need_value(&condition.expr);
        }
        let mut values = self.value(&each.value_expr);
        if let Some(key) = &each.key_expr {
            self.need_value(key);
            values = under_key(values, None);
        }
        self.bound.pop();
        values
    }

    fn call(&mut self, call: &'static FuncCall) -> Values {
        let name = call.name.name.as_str();
        let mut values = Values::new();
        for (position, argument) in call.args.iter().enumerate() {
            if (name, position) == ("lookup", 1) {
                values = self.index(values, argument);
                self.record(&values, span(call).start, Use::Plain);
                continue;
            }
            let given = self.value(argument);
            if name == "templatefile" {
                self.escape(&given, argument, Use::Escapes);
            } else if !OPAQUE_FUNCTIONS.contains(&name) {
                values.extend(given);
            }
        }
        match name {
            "values" => elements(values),
            _ => values,
        }
    }

    fn operation(&mut self, operation: &'static BinaryOp) {
        let compares = matches!(
            operation.operator.value(),
            BinaryOperator::Eq | BinaryOperator::NotEq
        );
        let (left, right) = (&operation.lhs_expr, &operation.rhs_expr);
        for (side, other) in [(left, right), (right, left)] {
            let is_zero = other.as_str() == Some("")
                || other.as_bool() == Some(false)
                || other.as_number().and_then(|number| number.as_i64()) == Some(0);
            match compares && !is_zero {
                true => _ = self.value(side),
                false => self.need_value(side),
            }
        }
    }

    fn template(&mut self, template: &'static Template) {
        for element in template {
            match element {
                Element::Literal(_) => {}
                Element::Interpolation(part) => self.need_value(&part.expr),
                Element::Directive(directive) => match &**directive {
                    Directive::If(choice) => {
                        self.need_value(&choice.if_expr.cond_expr);
                        self.template(&choice.if_expr.template);
                        if let Some(otherwise) = &choice.else_expr {
                            self.template(&otherwise.template);
                        }
                    }
                    Directive::For(each) => {
                        let each = &each.for_expr;
                        let collection = self.value(&each.collection_expr);
                        self.bound
                            .push((each.value_var.as_str(), elements(collection)));
                        self.template(&each.template);
                        self.bound.pop();
                    }
                },
            }
        }
    }

    fn need_value(&mut self, expression: &'static Expression) {
        let values = self.value(expression);
        // A function such as `coalesce` may well take null.
        if !expression.is_func_call() {
            self.record(&values, span(expression).start, Use::NeedsValue);
        }
    }

    fn escape(&mut self, values: &Values, expression: &Expression, usage: Use) {
        let holds_blocks = |held: &&Held| {
            let schema = self.subjects.all[held.subject].kind.schema;
            let inner = schema.find(&held.path.join(".")).and_then(|it| it.nested());
            let mut fields = inner.iter().flat_map(|inner| &inner.block.fields);
            held.path.is_empty() || fields.any(|field| field.nested().is_some())
        };
        let whole = values.iter().filter(holds_blocks).cloned().collect();
        self.record(&whole, span(expression).start, usage);
    }

    fn record(&mut self, values: &Values, offset: usize, usage: Use) {
        let spot = self.file.at(offset);
        self.reads.extend(values.iter().map(|held| Read {
            subject: held.subject,
            path: held.path.clone(),
            spot,
            usage,
        }));
    }
}

/// Objects that are put in objects without end would otherwise multiply the values.
const MOST_KEYS: usize = 4;

fn under_key(values: Values, key: Option<&'static str>) -> Values {
    let wrapped = |mut held: Held| {
        if held.keys.len() < MOST_KEYS {
            held.keys.push(key);
        }
        held
    };
    values.into_iter().map(wrapped).collect()
}

fn elements(values: Values) -> Values {
    let unwrapped = |mut held: Held| {
        held.keys.pop();
        held
    };
    values.into_iter().map(unwrapped).collect()
}

/// `each`, or the iterator of a `dynamic` block.
fn as_iterator(collection: Values) -> Values {
    under_key(elements(collection), Some("value"))
}
