//! The workspace's OAuth service.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{ApiError, Databricks};
use crate::sandbox::{Context, Flavour, Reply, Request};

/// The one service principal.
pub const CLIENT_ID: &str = "sandbox-client";
pub const CLIENT_SECRET: &str = "dose-sandbox";
/// The outside identity that the workspace's federation policy accepts.
pub const OIDC_TOKEN: &str = "sandbox-oidc-token";
/// The Entra ID tenant of an Azure workspace.
pub const TENANT: &str = "sandbox-tenant";

const HOST_FACTS: &str = "/.well-known/databricks-config";
const SCOPES: [&str; 5] = ["all-apis", "clusters", "jobs", "libraries", "scim"];
const LIFETIME_SECONDS: u64 = 3600;
const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT: &str = "urn:ietf:params:oauth:token-type:jwt";

pub fn claims(request: &Request) -> bool {
    request.path.starts_with("/oidc/") || ["/aad/auth", HOST_FACTS].contains(&request.path.as_str())
}

impl Databricks {
    pub(super) fn serve_oauth(&mut self, request: &Request, context: &Context) -> Reply {
        let url = context.url;
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", HOST_FACTS) => Reply::ok(json!({
                "oidc_endpoint": format!("{url}/oidc"),
                "account_id": "sandbox-account",
                "workspace_id": "1000",
                "cloud": match context.options.flavour {
                    Flavour::Aws => "AWS",
                    Flavour::Azure => "AZURE",
                    Flavour::Gcp => "GCP",
                },
            })),
            ("GET", "/oidc/.well-known/oauth-authorization-server") => Reply::ok(json!({
                "issuer": format!("{url}/oidc"),
                "authorization_endpoint": format!("{url}/oidc/v1/authorize"),
                "token_endpoint": format!("{url}/oidc/v1/token"),
            })),
            ("POST", "/oidc/v1/token") => match check_grant(request) {
                Ok(()) => self.issue_token(context),
                Err(refusal) => refusal,
            },
            ("GET", "/aad/auth") if context.options.flavour == Flavour::Azure => {
                let login_page = format!("{url}/{TENANT}/oauth2/authorize");
                Reply::text(302, "text/html", "").with_header("location", login_page)
            }
            (method, path) => ApiError::no_route(&format!("{method} {path}")).into(),
        }
    }

    fn issue_token(&mut self, context: &Context) -> Reply {
        let token = format!("oauth-{}", uuid::Uuid::new_v4().simple());
        self.grant_token(&token, context.now + LIFETIME_SECONDS * 1000);
        Reply::ok(json!({
            "access_token": token,
            "token_type": "Bearer",
            "scope": "all-apis",
            "expires_in": LIFETIME_SECONDS,
        }))
    }
}

fn check_grant(request: &Request) -> Result<(), Reply> {
    let field = |name| request.form_field(name).unwrap_or_default();
    match field("grant_type").as_str() {
        "client_credentials" => {
            let basic = BASE64_STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}"));
            let in_header = request.header("authorization") == Some(&format!("Basic {basic}"));
            let in_body =
                field("client_id") == CLIENT_ID && field("client_secret") == CLIENT_SECRET;
            require(
                in_header || in_body,
                401,
                "invalid_client",
                "Client authentication failed",
            )?;
        }
        TOKEN_EXCHANGE => {
            let is_known = ["", CLIENT_ID].contains(&field("client_id").as_str());
            require(
                is_known,
                401,
                "invalid_client",
                "Client authentication failed",
            )?;
            let is_trusted =
                field("subject_token") == OIDC_TOKEN && field("subject_token_type") == JWT;
            require(
                is_trusted,
                400,
                "invalid_grant",
                "No federation policy matches the token",
            )?;
        }
        _ => require(false, 400, "unsupported_grant_type", "Unknown grant type")?,
    }
    require(
        field("scope")
            .split(' ')
            .all(|scope| SCOPES.contains(&scope)),
        400,
        "invalid_scope",
        "Unknown scope",
    )
}

fn require(holds: bool, status: u16, error: &str, description: &str) -> Result<(), Reply> {
    let body = json!({"error": error, "error_description": description});
    if holds {
        Ok(())
    } else {
        Err(Reply::json(status, body))
    }
}
