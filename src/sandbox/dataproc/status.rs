//! Google's error shape.

use serde_json::json;

use crate::sandbox::Reply;

/// A refusal, as `google.rpc.Status` carries it over HTTP.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {message}")]
pub struct Status {
    http: u16,
    message: String,
    name: &'static str,
}

pub type Outcome<T> = Result<T, Status>;

impl Status {
    pub fn new(http: u16, message: impl Into<String>) -> Self {
        let name = match http {
            400 => "INVALID_ARGUMENT",
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            409 => "ALREADY_EXISTS",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            _ => "INTERNAL",
        };
        let message = message.into();
        Self {
            http,
            message,
            name,
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    pub fn wrong_state(message: impl Into<String>) -> Self {
        Self {
            name: "FAILED_PRECONDITION",
            ..Self::new(400, message)
        }
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(404, format!("Not found: {what}"))
    }
}

impl From<Status> for Reply {
    fn from(
        Status {
            http,
            message,
            name,
        }: Status,
    ) -> Self {
        Reply::json(
            http,
            json!({"error": {"code": http, "message": message, "status": name}}),
        )
    }
}

/// Refuses the request as invalid unless `holds`.
pub fn require(holds: bool, message: impl Into<String>) -> Outcome<()> {
    if holds {
        Ok(())
    } else {
        Err(Status::invalid(message))
    }
}
