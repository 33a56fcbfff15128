//! The provider block, as each cloud receives it: completed from the environment.

use std::collections::BTreeMap;
use std::fmt;

use super::environment::{non_blank, variable};
use super::planner::resolve_aliases;
use super::{Error, Result};
use crate::model::{Block, Field, Origin, Path, Shape, Type, Typed, Value, from_value};

/// Variables and files are shared with other tools, so they may hold more than the block allows.
const LARGEST_NUMBER: i64 = 1_000_000;

/// The provider's config. It is empty until the CLI has configured us.
#[derive(Debug, Default)]
pub struct Configuration {
    pub value: Value,
    pub cli_version: String,
}

/// One cloud's settings. Unknown ones are `None`.
#[derive(Clone)]
pub struct Setup<T> {
    pub settings: T,
    pub user_agent: String,
    name: &'static str,
    block: &'static Block,
    values: Value,
    /// Of the settings that the block left out, by their names as `a.b`.
    sources: BTreeMap<String, Source>,
    malformed: Option<Error>,
}

/// Where a setting's value came from, if not from the provider block.
#[derive(Clone, Debug)]
pub enum Source {
    Variable(&'static str),
    /// The key and the file, in words.
    File(String),
}

impl Source {
    /// The text of the first of these variables that is not blank.
    pub fn first_variable(names: &[&'static str]) -> Option<(String, Self)> {
        let mut names = names.iter().copied();
        names.find_map(|name| Some((variable(name)?, Self::Variable(name))))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Variable(name) => name,
            Self::File(place) => place,
        })
    }
}

impl Configuration {
    pub fn block<T: Typed + Default>(&self, name: &'static str) -> Result<Setup<T>> {
        self.setup(name, self.value.get(name).first())
    }

    /// The settings that stand beside the clouds' blocks.
    pub(super) fn top_level<T: Typed + Default>(&self) -> Result<Setup<T>> {
        let own = Block::of::<T>().fields.iter();
        let own = own.map(|field| (field.name.as_str(), self.value.get(&field.name).clone()));
        self.setup("", &own.filter(|(_, value)| !value.is_null()).collect())
    }

    fn setup<T: Typed + Default>(&self, name: &'static str, values: &Value) -> Result<Setup<T>> {
        let (block, empty) = (Block::of::<T>(), Value::object());
        let written = values.or(&empty);
        let mut values = block.without(written, |field, _| field.rule.no_effect.is_some());
        block.each_object(&mut values, &mut trim_texts);
        block.each_object(&mut values, &mut resolve_aliases);
        let mut setup = Setup {
            settings: T::default(),
            user_agent: self.user_agent(),
            name,
            block,
            values,
            sources: BTreeMap::new(),
            malformed: None,
        };
        setup.fill(|field| Source::first_variable(field.rule.env))?;
        Ok(setup)
    }

    fn user_agent(&self) -> String {
        let ours = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
        let appended = std::env::var("TF_APPEND_USER_AGENT").unwrap_or_default();
        format!("Terraform/{} {ours} {}", self.cli_version, appended.trim())
            .trim_end()
            .to_owned()
    }
}

impl<T: Typed> Setup<T> {
    /// Gives each setting that is still unset the text that `find` has for it. An unknown setting
    /// is not unset, and a nested block that is not written stays out.
    pub fn fill(&mut self, find: impl Fn(&Field) -> Option<(String, Source)>) -> Result<()> {
        let mut values = std::mem::take(&mut self.values);
        self.fill_object(self.block, &mut values, &Path::default(), &find);
        self.values = values;
        self.settings = from_value(&self.values)?;
        Ok(())
    }

    fn fill_object(
        &mut self,
        block: &Block,
        object: &mut Value,
        path: &Path,
        find: &impl Fn(&Field) -> Option<(String, Source)>,
    ) {
        for field in &block.fields {
            let path = path.name(&field.name);
            if field.rule.no_effect.is_some() {
                continue;
            }
            if let Some(nested) = field.nested() {
                let elements = object.get_mut(&field.name).into_iter();
                for element in elements.flat_map(Value::items_mut) {
                    self.fill_object(&nested.block, element, &path, find);
                }
            } else if object.get(&field.name).is_null()
                && let Some((text, source)) = find(field)
            {
                match parse(field, &text) {
                    Ok(value) => {
                        object.set(&field.name, value);
                        self.sources.insert(path.to_string(), source);
                    }
                    Err(expected) => {
                        let detail = format!("{source} is {text:?}, but must be {expected}.");
                        self.malformed.get_or_insert(Error::failed(detail));
                    }
                }
            }
        }
    }
}

impl<T> Setup<T> {
    /// Whether the setting `a.b` has its value from a variable or a file.
    pub fn is_filled_in(&self, setting: &str) -> bool {
        self.sources.contains_key(setting)
    }

    /// Where the user set `a.b`, for a message: a variable, a key in a file, or `block.a.b`.
    pub fn source(&self, setting: &str) -> String {
        match (self.sources.get(setting), self.name) {
            (Some(source), _) => source.to_string(),
            (None, "") => format!("The provider's {setting}"),
            (None, block) => format!("{block}.{setting}"),
        }
    }

    /// Text of the wrong type leaves its setting unset. It is an error only from this call on, so
    /// that one cloud's variables cannot stop a user of another.
    pub fn require_well_formed(&self) -> Result<()> {
        self.malformed.clone().map_or(Ok(()), Err)
    }

    pub(super) fn values(&self) -> &Value {
        &self.values
    }

    pub fn is_unknown(&self, setting: &str) -> bool {
        self.values.get(setting).has_unknown()
    }

    /// Call before any request: falling back on the environment could reach the wrong account.
    pub fn require_known(&self) -> Result<()> {
        let is_for_plans = |field: &Field, _: &Value| field.rule.origin == Origin::Local;
        if !self.values.has_unknown() {
            return Ok(());
        }
        let needed = self.block.without(&self.values, is_for_plans);
        if !needed.has_unknown() {
            return Ok(());
        }
        let unknown = needed.entries().find(|(_, value)| value.has_unknown());
        let setting = unknown
            .map(|(name, _)| format!(".{name}"))
            .unwrap_or_default();
        Err(Error::failed(format!(
            "The provider setting {}{setting} is not known until apply, and this read needs it now. \
             For a data source, add depends_on with the resource that gives the setting: the read \
             then waits for the apply. For an object in state, apply that resource first, with -target.",
            self.name
        )))
    }
}

/// Input variables that default to `""`, and the line break that `file()` keeps, are not values.
fn trim_texts(block: &Block, object: &mut Value) {
    for field in &block.fields {
        if let Some(trimmed) = object.get(&field.name).as_str().map(non_blank) {
            object.set(&field.name, trimmed);
        }
    }
}

/// The error says what was expected.
fn parse(field: &Field, text: &str) -> Result<Value, String> {
    match field.shape {
        Shape::Attribute(Type::Bool) => match text.to_lowercase().as_str() {
            "true" | "t" | "1" => Ok(true.into()),
            "false" | "f" | "0" => Ok(false.into()),
            _ => Err("true or false".into()),
        },
        Shape::Attribute(Type::Integer) => {
            let least = field.rule.limits.least.unwrap_or(-LARGEST_NUMBER);
            match text.parse::<i64>() {
                Ok(number) if (least..=LARGEST_NUMBER).contains(&number) => Ok(number.into()),
                _ => Err(format!("a whole number from {least} to {LARGEST_NUMBER}")),
            }
        }
        Shape::Attribute(Type::List(_)) => {
            let items = text.split(',').filter_map(non_blank);
            Ok(Value::List(items.map(Value::from).collect()))
        }
        _ => Ok(text.into()),
    }
}
