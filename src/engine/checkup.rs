//! What a cloud writes for `doctor`. Its resources need nothing.

use async_trait::async_trait;
use serde::Serialize;

use super::{Heard, Op, Result, Setup};
use crate::model::{Block, Typed, Value};

#[async_trait]
pub trait Checkup: Send + Sync {
    /// The name of its block in the provider's config.
    fn name(&self) -> &'static str;

    /// What the names of its types start with.
    fn type_prefix(&self) -> &'static str;

    /// Whether a variable or a file shows that the user has this cloud. It sends nothing.
    fn has_settings(&self) -> bool;

    /// Logs in. What it has put into `identity` is shown even if it then fails.
    async fn identify(&self, op: &Op, identity: &mut Identity) -> Result<()>;

    /// Makes the reads that listing and importing may not reach. A refusal is an answer, and
    /// the error is that of a read which got none.
    async fn probe(&self, op: &Op) -> Result<()>;

    fn missing_permission(&self, heard: &Heard) -> Option<MissingPermission>;

    /// The API's replies about one object, each under its key in a recording. A login's are left out.
    fn recorded(&self, import_id: &str, heard: Vec<Heard>) -> Vec<(String, Heard)>;
}

#[derive(Debug, Default, Serialize)]
pub struct Identity {
    /// The way of logging in that won.
    pub login: Option<String>,
    /// Who the cloud takes us for.
    pub caller: Option<String>,
    /// Where the objects are looked for.
    pub place: Option<String>,
    pub settings: Vec<Setting>,
    /// Sentences that explain the above, such as why the caller is not known.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub name: String,
    /// `None` for a secret.
    pub value: Option<String>,
    pub source: String,
}

#[derive(Debug, Serialize)]
pub struct MissingPermission {
    pub permission: String,
    /// The cloud's own words.
    pub reason: String,
    pub remedy: String,
}

impl Setting {
    /// Every setting that has a value.
    pub fn all<T: Typed>(setup: &Setup<T>) -> Vec<Self> {
        let set = set_in(Block::of::<T>(), setup.values(), "").into_iter();
        set.map(|(name, value)| Self {
            source: setup.source(&name),
            name,
            value,
        })
        .collect()
    }
}

fn set_in(block: &Block, object: &Value, prefix: &str) -> Vec<(String, Option<String>)> {
    let mut set = Vec::new();
    for field in &block.fields {
        let (name, value) = (format!("{prefix}{}", field.name), object.get(&field.name));
        if let Some(nested) = field.nested() {
            set.extend(set_in(&nested.block, value.first(), &format!("{name}.")));
        } else if !value.is_null() {
            let text = value.as_str().map_or(value.to_string(), String::from);
            // A URL can hold a password.
            let is_secret = field.is_secret() || (text.contains(':') && text.contains(['@', '?']));
            set.push((name, (!is_secret).then_some(text)));
        }
    }
    set
}
