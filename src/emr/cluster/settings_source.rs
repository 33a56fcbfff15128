//! Where a config has its application settings: in a string, in a file or at a URL.

use std::fs::File;
use std::io::Read;

use serde_json::{Value as Json, json};

use super::document::Document;
use crate::emr::capacity::app_settings::AppSettings;
use crate::emr::client::Client;
use crate::engine::{Error, Op, Result};
use crate::model::{Diagnostics, Node};

pub const INLINE: &str = "configurations_json";
pub const ANY_SOURCE: &str = "configurations";

const KEYS: &[&str] = &["Classification", "Properties", "Configurations"];
const MOST_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Source<'a> {
    Inline(&'a str),
    File(&'a str),
    Url(&'a str),
}

impl<'a> Source<'a> {
    /// `None` while either field is unknown.
    pub fn in_tree(cluster: &Node<'a>) -> Option<Self> {
        let (inline, any) = (cluster.at(INLINE), cluster.at(ANY_SOURCE));
        (!inline.is_unknown() && !any.is_unknown())
            .then(|| Self::among(inline.as_str(), any.as_str()))
    }

    pub fn among(inline: Option<&'a str>, any: Option<&'a str>) -> Self {
        match any.filter(|text| !text.is_empty()) {
            Some(url) if url.starts_with("http") && url.contains("://") => Self::Url(url),
            Some(path) if path.ends_with(".json") => Self::File(path),
            text => Self::Inline(text.or(inline).unwrap_or_default()),
        }
    }

    /// `None` for a URL, and for what cannot be read.
    pub fn at_hand(self) -> Option<AppSettings> {
        let document = parse(&self.local_text().ok()?).ok()?;
        Some(AppSettings::of(&document.json))
    }

    /// The list as the API takes it.
    pub async fn load(self, client: &Client, op: &Op) -> Result<Json> {
        let text = match self {
            Self::Url(url) => client.download(op, ANY_SOURCE, url).await?,
            _ => self.local_text().map_err(fault)?,
        };
        Ok(parse(&text).map_err(fault)?.json)
    }

    fn local_text(self) -> Result<String, String> {
        match self {
            Self::Inline(text) => Ok(text.to_owned()),
            Self::Url(_) => Err("A URL is fetched only at apply.".into()),
            Self::File(path) => {
                let mut text = String::new();
                File::open(path)
                    .and_then(|file| file.take(MOST_BYTES).read_to_string(&mut text))
                    .map_err(|cause| format!("The file {path:?} cannot be read: {cause}."))?;
                match (text.len() as u64) < MOST_BYTES {
                    true => Ok(text),
                    false => Err(format!("The file {path:?} is over the limit of 4 MiB.")),
                }
            }
        }
    }
}

fn fault(cause: String) -> Error {
    Error::failed(format!(
        "The settings in {ANY_SOURCE} are unusable, so nothing was sent. {cause}"
    ))
    .at(ANY_SOURCE)
}

fn parse(text: &str) -> Result<Document, String> {
    let text = if text.trim().is_empty() { "[]" } else { text };
    let mut document = Document::parse(text, KEYS)?;
    if document.json.is_null() {
        document.json = json!([]);
    }
    check_shape(&document.json).map_err(|cause| {
        format!(
            "{cause}. Write a list such as \
             [{{\"Classification\": \"spark-defaults\", \"Properties\": {{\"a\": \"1\"}}}}]."
        )
    })?;
    Ok(document)
}

fn check_shape(list: &Json) -> Result<(), String> {
    let groups = list.as_array().ok_or("The configurations are no list")?;
    for group in groups {
        let members = group.as_object().ok_or("A configuration is no object")?;
        for (key, member) in members {
            match (key.as_str(), member) {
                ("Classification", Json::String(_)) => {}
                ("Configurations", inner) => check_shape(inner)?,
                ("Properties", Json::Object(properties)) => {
                    if let Some((name, _)) = properties.iter().find(|(_, it)| !it.is_string()) {
                        return Err(format!("The value of {name} is no string, so quote it"));
                    }
                }
                _ => return Err(format!("{key} has a value of the wrong kind")),
            }
        }
    }
    Ok(())
}

pub fn same_inline(written: &str, live: &str) -> bool {
    let [written, live] = [written, live].map(|text| Source::Inline(text).at_hand());
    written.is_some() && written == live
}

pub fn check_inline(node: &Node, diagnostics: &mut Diagnostics) {
    if let Some(text) = node.as_str() {
        check_text(text, node, diagnostics);
    }
}

pub fn check_any(node: &Node, diagnostics: &mut Diagnostics) {
    let source = Source::among(None, node.as_str());
    match source.local_text() {
        Ok(text) => check_text(&text, node, diagnostics),
        Err(_) if matches!(source, Source::Url(_)) => {}
        // Another resource may write the file during the apply.
        Err(cause) => diagnostics.warn_at(
            node,
            format!("{cause} The apply fails unless it can be read by then."),
        ),
    }
}

fn check_text(text: &str, node: &Node, diagnostics: &mut Diagnostics) {
    match parse(text) {
        Ok(document) => document.warn_of_unknown_keys(node, diagnostics),
        Err(cause) => diagnostics.error_at(node, cause),
    }
}
