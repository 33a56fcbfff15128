use std::time::{Duration, SystemTime};

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value as Json;

use crate::engine::{Error, Heard, Result};
use crate::model::{Secret, redact};

const EXCERPT_CHARACTERS: usize = 300;

/// Whether a write may be sent twice. There is no default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// A write whose repeat does no harm.
    Safe,
    /// A write that is repeated only when the cloud is known to have turned it away.
    Never,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body: Vec::new(),
        }
    }

    pub fn get(url: Url) -> Self {
        Self::new(Method::GET, url)
    }

    pub fn post(url: Url) -> Self {
        Self::new(Method::POST, url)
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub fn json(self, body: &Json) -> Self {
        self.with_body("application/json", body.to_string())
    }

    pub fn form(self, pairs: &[(&str, &str)]) -> Self {
        let body = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs)
            .finish();
        self.with_body("application/x-www-form-urlencoded", body)
    }

    pub fn with_body(mut self, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        self.headers
            .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self {
            body: body.into(),
            ..self
        }
    }

    /// `name` is in lower case. The error never quotes `value`, which may be a secret.
    pub fn set_header(&mut self, name: &'static str, value: &str) -> Result<()> {
        let mut value = HeaderValue::from_str(value).map_err(|_| {
            Error::failed(format!(
                "The value for the {name} header holds a line break or another control character. \
                 Check the setting that it comes from."
            ))
        })?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::from_static(name), value);
        Ok(())
    }

    pub fn set_bearer(&mut self, token: &Secret) -> Result<()> {
        self.set_header("authorization", &format!("Bearer {}", token.expose()))
    }

    pub(super) fn answered(self, reply: &Reply) -> Heard {
        Heard {
            method: self.method,
            url: self.url,
            headers: self.headers,
            status: reply.status,
            body: reply.json.clone(),
        }
    }

    /// For logs and errors. The query is left out, since a login's may hold a secret.
    pub(super) fn target(&self) -> String {
        format!(
            "{} {}{}",
            self.method,
            self.url.origin().ascii_serialization(),
            self.url.path()
        )
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body as JSON: null if it is empty or something else.
    pub json: Json,
}

impl From<&Heard> for Reply {
    fn from(heard: &Heard) -> Self {
        Self {
            status: heard.status,
            headers: HeaderMap::new(),
            body: heard.body.to_string().into(),
            json: heard.body.clone(),
        }
    }
}

impl Reply {
    /// The start of the body on one line, for an error that is not in the cloud's usual shape.
    pub fn excerpt(&self) -> String {
        // Before the cut, or half a secret would no longer be recognised.
        let text = redact(&String::from_utf8_lossy(&self.body));
        let spaced = text
            .split_whitespace()
            .flat_map(|word| word.chars().chain([' ']));
        spaced
            .take(EXCERPT_CHARACTERS)
            .collect::<String>()
            .trim_end()
            .to_owned()
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(RETRY_AFTER)?.to_str().ok()?;
        match text.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => httpdate::parse_http_date(text)
                .ok()?
                .duration_since(SystemTime::now())
                .ok(),
        }
    }
}

/// Reads an http or https URL from the setting named `setting`.
pub fn base_url(setting: &str, text: &str) -> Result<Url> {
    // The text is not quoted: a URL can hold a password.
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::failed(format!(
            "{setting} is not a usable URL: {cause}. Write it like https://host or http://127.0.0.1:4599."
        ))
    };
    let url = Url::parse(text.trim()).map_err(|error| invalid(&error))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(&"it does not start with http:// or https://"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(invalid(&"it holds a user name or password"));
    }
    Ok(url)
}

/// Appends path segments, each of which stays one segment whatever it holds.
pub fn with_segments(base: &Url, segments: &[&str]) -> Result<Url> {
    // No escaping keeps these from being read as a step up, or from being dropped.
    let is_unusable = |segment: &&&str| {
        matches!(**segment, "" | "." | "..") || segment.contains(char::is_control)
    };
    if let Some(segment) = segments.iter().find(is_unusable) {
        return Err(Error::failed(format!(
            "{segment:?} is not a valid name or id."
        )));
    }
    let mut url = base.clone();
    let unusable = |()| Error::failed(format!("{base} cannot have a path."));
    url.path_segments_mut()
        .map_err(unusable)?
        .pop_if_empty()
        .extend(segments);
    Ok(url)
}
