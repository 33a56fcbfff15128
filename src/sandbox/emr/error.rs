//! AWS's errors, in EMR's JSON and in the XML of STS.

use serde_json::json;

use super::CONTENT_TYPE;
use crate::sandbox::{Refusal, Reply};

#[derive(Debug)]
pub struct ApiError {
    status: u16,
    kind: &'static str,
    message: String,
    code: Option<&'static str>,
}

impl ApiError {
    pub fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self {
            status: 400,
            kind,
            message: message.into(),
            code: None,
        }
    }

    pub fn validation(message: impl Into<String>) -> Self {
        Self::new("ValidationException", message)
    }

    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new("InvalidRequestException", message)
    }

    pub fn with_code(self, code: &'static str) -> Self {
        Self {
            code: Some(code),
            ..self
        }
    }

    pub fn into_json(self) -> Reply {
        // Errors in the API definition spell it `Message`; those of the front end do not.
        let is_modelled = matches!(
            self.kind,
            "InvalidRequestException" | "InternalServerException"
        );
        let mut body = json!({"__type": self.kind});
        body[if is_modelled { "Message" } else { "message" }] = json!(self.message);
        if let Some(code) = self.code {
            body["ErrorCode"] = json!(code);
        }
        Reply::text(self.status, CONTENT_TYPE, body.to_string())
    }

    pub fn into_xml(self) -> Reply {
        let message = self.message.replace('&', "&amp;").replace('<', "&lt;");
        let error = format!(
            "<Type>Sender</Type><Code>{}</Code><Message>{message}</Message>",
            self.kind
        );
        let status = if self.kind == "AccessDenied" {
            403
        } else {
            self.status
        };
        Reply::text(
            status,
            "text/xml",
            format!("<ErrorResponse><Error>{error}</Error></ErrorResponse>"),
        )
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Throttled => Self::new("ThrottlingException", "Rate exceeded"),
            Refusal::Unavailable => Self {
                status: 503,
                ..Self::new("ServiceUnavailableException", "Service is unavailable.")
            },
            Refusal::ExpiredToken => Self::new(
                "ExpiredTokenException",
                "The security token included in the request is expired",
            ),
        }
    }
}
