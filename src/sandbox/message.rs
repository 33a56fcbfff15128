//! Requests and replies, as the stand-ins and the log see them.

use std::fmt;

use http::HeaderMap;
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// In capitals, such as `POST`.
    pub method: String,
    /// As sent, still percent-encoded.
    pub path: String,
    /// As sent, without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body as JSON; null if it is empty or something else.
    pub json: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The token of an `Authorization: Bearer` header.
    pub fn bearer_token(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// The decoded query parameters, in order.
    pub fn params(&self) -> Vec<(String, String)> {
        decode_form(self.query.as_bytes())
    }

    /// The first query parameter with this name.
    pub fn param(&self, name: &str) -> Option<String> {
        first_named(self.params(), name)
    }

    /// The first field with this name in a form-encoded body.
    pub fn form_field(&self, name: &str) -> Option<String> {
        first_named(decode_form(&self.body), name)
    }
}

fn decode_form(encoded: &[u8]) -> Vec<(String, String)> {
    url::form_urlencoded::parse(encoded).into_owned().collect()
}

fn first_named(pairs: Vec<(String, String)>, name: &str) -> Option<String> {
    let (_, value) = pairs.into_iter().find(|(key, _)| key == name)?;
    Some(value)
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    pub fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, "application/json", body.to_string())
    }

    pub fn text(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), content_type.into())],
            body: body.into(),
        }
    }

    /// Sets a header, replacing any of the same name.
    pub fn with_header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers
            .retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.headers.push((name.into(), value.to_string()));
        self
    }
}

/// One entry of the request log.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// The [`super::Cloud::NAME`] of the cloud that claimed the request.
    pub cloud: &'static str,
    pub operation: String,
    pub is_write: bool,
    pub request: Request,
    /// `None` while the request is held, and if its reply was lost.
    pub status: Option<u16>,
    /// Whether a fault or a gate picked this request.
    pub injected: bool,
}

/// Leaves out headers and bodies, which can hold secrets.
impl fmt::Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let status = self.status.map_or("---".into(), |code| code.to_string());
        let kind = if self.is_write { "write" } else { "read" };
        write!(f, "{status} {:10} {kind:5} {}", self.cloud, self.operation)?;
        if !self.request.query.is_empty() {
            write!(f, " ?{}", self.request.query)?;
        }
        if self.injected {
            write!(f, " (injected fault)")?;
        }
        Ok(())
    }
}
