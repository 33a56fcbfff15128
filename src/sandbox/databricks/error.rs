//! The API's error replies.

use serde_json::{Value, json};

use crate::sandbox::{Refusal, Reply};

#[derive(Debug)]
pub struct ApiError {
    pub status: u16,
    pub code: Value,
    pub message: String,
}

impl ApiError {
    pub fn new(status: u16, code: impl Into<Value>, message: impl Into<String>) -> Self {
        Self {
            status,
            code: code.into(),
            message: message.into(),
        }
    }

    /// The one error whose code is a number.
    pub fn no_credentials() -> Self {
        let message = "Credential was not sent or was of an unsupported type for this API.";
        Self::new(401, 401, message)
    }

    pub fn invalid_token() -> Self {
        Self::new(403, "PERMISSION_DENIED", "Invalid access token.")
    }

    pub fn expired_token() -> Self {
        Self::new(401, 401, "Token is expired")
    }

    pub fn no_route(route: &str) -> Self {
        Self::new(
            404,
            "ENDPOINT_NOT_FOUND",
            format!("No API found for '{route}'"),
        )
    }

    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(400, "MALFORMED_REQUEST", message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "INVALID_PARAMETER_VALUE", message)
    }

    pub fn invalid_state(message: impl Into<String>) -> Self {
        Self::new(400, "INVALID_STATE", message)
    }
}

/// Refuses a parameter with `message` unless `holds`.
pub fn ensure(holds: bool, message: impl Into<String>) -> Result<(), ApiError> {
    if holds {
        Ok(())
    } else {
        Err(ApiError::invalid(message))
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Throttled => Self::new(429, "REQUEST_LIMIT_EXCEEDED", "Too many requests."),
            Refusal::Unavailable => Self::new(
                503,
                "TEMPORARILY_UNAVAILABLE",
                "The service is temporarily unavailable.",
            ),
            Refusal::ExpiredToken => Self::expired_token(),
        }
    }
}

impl From<ApiError> for Reply {
    fn from(error: ApiError) -> Self {
        let body = json!({"error_code": error.code, "message": error.message});
        Self::json(error.status, body)
    }
}
