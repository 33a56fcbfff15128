//! Requests to the services that give out tokens.

use async_trait::async_trait;
use reqwest::StatusCode;

use super::{ApiProtocol, Http, Reply, ReplyClass, Request};
use crate::engine::{Error, Op, Result};

/// A successful reply. A refusal becomes an error in the service's own words. Asking for a token
/// changes nothing, so it may be repeated, or dropped on Ctrl-C.
pub async fn send(op: &Op, http: &Http, request: Request) -> Result<Reply> {
    let place = format!("{}{}", request.url.authority(), request.url.path());
    let reply = http.read(op, &TokenService, request).await?;
    if reply.status.is_success() {
        return Ok(reply);
    }
    Err(Error::failed(format!(
        "{place} answered: {}.",
        TokenService.explain(&reply)
    )))
}

/// A text field of a successful reply. The rest is not quoted, as it may hold tokens.
pub fn field<'a>(reply: &'a Reply, name: &str) -> Result<&'a str> {
    let text = reply.json[name].as_str().filter(|text| !text.is_empty());
    text.ok_or_else(|| Error::failed(format!("The login service's reply has no {name}.")))
}

struct TokenService;

#[async_trait]
impl ApiProtocol for TokenService {
    /// Each request already holds its own proof.
    async fn authorize(&self, _: &Op, _: &mut Request) -> Result<()> {
        Ok(())
    }

    fn classify(&self, reply: &Reply) -> ReplyClass {
        match reply.status {
            StatusCode::TOO_MANY_REQUESTS => ReplyClass::Throttled,
            status if status.is_server_error() => ReplyClass::Transient,
            _ => ReplyClass::Final,
        }
    }

    fn explain(&self, reply: &Reply) -> String {
        let status = reply.status.as_u16();
        let error = &reply.json["error"];
        let description = reply.json["error_description"].as_str();
        match (description.or(error["message"].as_str()), error.as_str()) {
            (Some(reason), Some(code)) => format!("{reason} ({code}, HTTP {status})"),
            (Some(reason), None) => format!("{reason} (HTTP {status})"),
            (None, _) => format!("{} (HTTP {status})", reply.excerpt()),
        }
    }
}
