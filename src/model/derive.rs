//! Turns a struct's JSON schema into a [`Block`].
//!
//! A struct that Terraform cannot express is a fault in our own code, so it panics, and a test
//! builds every schema.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use parking_lot::Mutex;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::Transform;
use serde_json::{Value as Json, json};

use super::{Block, Field, Nested, Nesting, Node, Origin, Rule, Shape, Type, Unset, Value, secret};

const RULE: &str = "x-rule";

/// Anything else, such as schemars's own `range` or an enum, would be dropped in silence.
const KEYWORDS: &[&str] = &[
    "$schema",
    "title",
    "description",
    "type",
    "format",
    "default",
    "properties",
    "required",
    "items",
    "additionalProperties",
    RULE,
];

thread_local! {
    /// Rules hold functions, which JSON cannot, so the JSON schema carries an index into this.
    static RULES: RefCell<Vec<Rule>> = const { RefCell::new(Vec::new()) };
}

impl Transform for Rule {
    fn transform(&mut self, schema: &mut schemars::Schema) {
        RULES.with_borrow_mut(|rules| {
            schema.insert(RULE.to_owned(), rules.len().into());
            rules.push(self.clone());
        });
    }
}

impl Block {
    /// The schema of a struct, built at first use.
    ///
    /// `Option` makes a field optional. A struct is a block that appears at most once, and a
    /// `Vec` of structs a repeated one. Numbers are `i64` or `f64`.
    pub fn of<T: JsonSchema + 'static>() -> &'static Self {
        built_once::<T>(|| {
            let settings = SchemaSettings::default().with(|with| with.inline_subschemas = true);
            let schema = settings.into_generator().into_root_schema_for::<T>();
            block(schema.as_value(), &RULES.take())
        })
    }

    /// The schema of `T`, with the fields of `More` too.
    pub fn joined<T: JsonSchema + 'static, More: JsonSchema + 'static>() -> &'static Self {
        let (own, more) = (Self::of::<T>(), Self::of::<More>());
        built_once::<(T, More)>(|| Self {
            description: own.description.clone(),
            fields: own.fields.iter().chain(&more.fields).cloned().collect(),
        })
    }
}

fn built_once<Key: 'static>(build: impl FnOnce() -> Block) -> &'static Block {
    static BUILT: Mutex<BTreeMap<TypeId, &'static Block>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock();
    let entry = built.entry(TypeId::of::<Key>());
    entry.or_insert_with(|| Box::leak(Box::new(build())))
}

impl<'a> Node<'a> {
    /// The root of a value of the struct `T`.
    pub fn of<T: JsonSchema + 'static>(value: &'a Value) -> Self {
        Self::root(Block::of::<T>(), value)
    }
}

fn block(schema: &Json, rules: &[Rule]) -> Block {
    let required = |name: &str| {
        schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|n| n == name)
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    let fields = properties.map(|(name, property)| field(name, property, required(name), rules));
    let block = Block {
        description: description(schema),
        fields: fields.collect(),
    };
    block
        .fields
        .iter()
        .for_each(|field| assert_coherent(&block, field));
    block
}

fn field(name: &str, schema: &Json, required: bool, rules: &[Rule]) -> Field {
    let mut keywords = schema
        .as_object()
        .into_iter()
        .flatten()
        .map(|(keyword, _)| keyword);
    if let Some(keyword) = keywords.find(|keyword| !KEYWORDS.contains(&keyword.as_str())) {
        panic!(
            "{name}: the schema keyword {keyword} is not supported; use a plain type and rule()"
        );
    }
    let mut rule = schema[RULE]
        .as_u64()
        .map_or_else(Rule::default, |at| rules[at as usize].clone());
    let sensitive = schema["format"] == secret::FORMAT;
    if sensitive && rule.origin == Origin::Setting {
        rule.origin = Origin::Unreadable;
    }
    let mut shape = shape(name, schema, &rule, rules);
    if let Shape::Block(nested) = &mut shape {
        let (names, reason) = rule.also_accepts;
        let idle = [Rule::default().no_effect(reason)];
        let text = json!({"type": "string", RULE: 0});
        let fields = names.iter().map(|name| field(name, &text, false, &idle));
        nested.block.fields.extend(fields);
    }
    if matches!(&shape, Shape::Block(nested) if !nested.repeats()) {
        rule.limits.min_items = required.into();
        rule.limits.max_items = Some(1);
    }
    Field {
        name: name.into(),
        camel_name: OnceLock::new(),
        pascal_name: OnceLock::new(),
        description: match rule.no_effect {
            Some(reason) => format!("Has no effect. {reason}"),
            None => description(schema),
        },
        required: required
            && matches!(shape, Shape::Attribute(_))
            && rule.origin != Origin::Computed,
        shape,
        sensitive,
        rule,
    }
}

fn shape(name: &str, schema: &Json, rule: &Rule, rules: &[Rule]) -> Shape {
    let nested = |schema, nesting| {
        Shape::Block(Nested {
            block: block(schema, rules),
            nesting,
        })
    };
    let is_struct = |schema: &Json| schema.get("properties").is_some();
    if is_struct(schema) {
        nested(
            schema,
            if rule.single {
                Nesting::Single
            } else {
                Nesting::One
            },
        )
    } else if is_struct(&schema["items"]) {
        nested(
            &schema["items"],
            if rule.set {
                Nesting::Set
            } else {
                Nesting::List
            },
        )
    } else {
        Shape::Attribute(attribute_type(name, schema, rule.set))
    }
}

fn attribute_type(name: &str, schema: &Json, set: bool) -> Type {
    let inner = |keyword| Box::new(attribute_type(name, &schema[keyword], false));
    // An `Option` has the type `[T, "null"]`.
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("boolean") => Type::Bool,
        Some("integer") if schema["format"] == "int64" => Type::Integer,
        Some("number") => Type::Float,
        Some("string") => Type::String,
        Some("array") if set => Type::Set(inner("items")),
        Some("array") => Type::List(inner("items")),
        Some("object") => Type::Map(inner("additionalProperties")),
        _ => panic!("{name}: no attribute type fits {schema}"),
    }
}

/// Joins the lines that the doc comment was wrapped into.
fn description(schema: &Json) -> String {
    let paragraphs = schema["description"]
        .as_str()
        .unwrap_or_default()
        .split("\n\n");
    paragraphs
        .map(|text| text.replace('\n', " "))
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn assert_coherent(block: &Block, field: &Field) {
    let (name, rule) = (&field.name, &field.rule);
    assert!(
        !(field.required && field.is_filled_in()),
        "{name}: a filled-in field must be an Option"
    );
    if let Some(sibling) = rule.alias_of {
        let fits = block
            .field(sibling)
            .is_some_and(|target| !target.is_filled_in());
        assert!(
            fits,
            "{name}: an alias needs a sibling that is not filled in"
        );
    }
    let inner = field.nested().map(|nested| &nested.block);
    for key in rule.key {
        assert!(
            inner.and_then(|block| block.field(key)).is_some(),
            "{name}: no key field {key}"
        );
    }
    if inner.is_some() {
        let fits =
            matches!(rule.unset, Unset::Absent | Unset::ServerChooses) && rule.same.is_none();
        assert!(
            fits,
            "{name}: defaults and spellings belong on a block's attributes"
        );
    }
    assert!(
        !(rule.others_add && field.is_filled_in()),
        "{name}: a shared field cannot be filled in"
    );
}
