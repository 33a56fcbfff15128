//! Google's token services, and the check of the tokens that they give out.

use std::collections::BTreeMap;

use aws_lc_rs::{encoding::AsDer, error::Unspecified, rsa, signature::KeyPair};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_rustls::rustls::SignatureScheme;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;

use super::place::PROJECT;
use super::proto_json::{items, text, time, timestamp};
use super::route::Grant;
use super::status::{Outcome, Status, require};
use crate::sandbox::{Millis, Reply, Request};

/// The access token that is always valid.
pub const TOKEN: &str = "ya29.sandbox";
/// The refresh token of an `authorized_user` file.
pub const REFRESH_TOKEN: &str = "1//sandbox-refresh-token";
/// The outside identity that an `external_account` file may exchange.
pub const SUBJECT_TOKEN: &str = "sandbox-subject-token";

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const LIFETIME_SECONDS: u64 = 3600;

#[derive(Default, Serialize, Deserialize)]
pub struct Logins {
    /// Tokens given out, each with the time at which it expires.
    tokens: BTreeMap<String, Millis>,
    /// Service accounts' public keys, by email.
    keys: BTreeMap<String, Vec<u8>>,
}

impl Logins {
    pub fn check(&self, request: &Request, now: Millis) -> Outcome<()> {
        let token = request.bearer_token().ok_or_else(|| {
            Status::new(
                401,
                "Request is missing required authentication credential.",
            )
        })?;
        let expiry = self
            .tokens
            .get(token)
            .copied()
            .or_else(|| self.expiry_of_signed_jwt(token));
        if token == TOKEN || expiry.is_some_and(|expiry| now < expiry) {
            Ok(())
        } else {
            Err(invalid_credentials())
        }
    }

    /// Says whose an access token is. A JWT that a service account signed itself is none.
    pub fn describe(&self, request: &Request, now: Millis) -> Reply {
        let token = request.bearer_token().unwrap_or_default();
        if !token.starts_with("ya29.") || self.check(request, now).is_err() {
            let error = json!({"error": "invalid_token", "error_description": "Invalid Value"});
            return Reply::json(400, error);
        }
        Reply::ok(json!({"azp": "1000", "scope": SCOPE, "email": "sandbox@example.com"}))
    }

    /// Makes a service account key, and returns its JSON file.
    pub fn create_key(&mut self, email: &str) -> Result<Value, Unspecified> {
        let key = rsa::KeyPair::generate(rsa::KeySize::Rsa2048)?;
        self.keys
            .insert(email.into(), key.public_key().as_ref().to_vec());
        let encoded = BASE64_STANDARD.encode(key.as_der()?.as_ref());
        Ok(json!({
            "type": "service_account",
            "project_id": PROJECT,
            "client_email": email,
            "private_key_id": "1",
            "private_key": format!("-----BEGIN PRIVATE KEY-----\n{encoded}\n-----END PRIVATE KEY-----\n"),
        }))
    }

    /// Google's APIs take a JWT that a service account signed itself in place of an access token.
    fn expiry_of_signed_jwt(&self, token: &str) -> Option<Millis> {
        let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
        let (signed, signature) = token.rsplit_once('.')?;
        let claims: Value = serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()?;
        let key = self.keys.get(text(&claims["iss"]))?;
        let algorithms = default_provider().signature_verification_algorithms.mapping;
        let (_, rs256) = algorithms
            .iter()
            .find(|(scheme, _)| *scheme == SignatureScheme::RSA_PKCS1_SHA256)?;
        rs256
            .first()?
            .verify_signature(key, signed.as_bytes(), &decode(signature)?)
            .ok()?;
        let has_scope = text(&claims["scope"])
            .split(' ')
            .any(|scope| scope == SCOPE);
        claims["exp"]
            .as_u64()
            .filter(|_| has_scope)?
            .checked_mul(1000)
    }

    pub fn grant(&mut self, grant: &Grant, request: &Request, now: Millis) -> Outcome<Reply> {
        let field = |name| {
            request.json[name]
                .as_str()
                .map(String::from)
                .or_else(|| request.form_field(name))
        };
        let (principal, is_allowed) = match grant {
            Grant::Impersonation(account) => return self.impersonate(account, request, now),
            Grant::RefreshToken => (
                "user",
                field("refresh_token").as_deref() == Some(REFRESH_TOKEN),
            ),
            Grant::TokenExchange => (
                "federated",
                field("subject_token").as_deref() == Some(SUBJECT_TOKEN),
            ),
            Grant::Metadata => (
                "instance",
                request.header("metadata-flavor") == Some("Google"),
            ),
        };
        if !is_allowed {
            return Ok(Reply::json(
                400,
                json!({"error": "invalid_grant", "error_description": "Bad Request"}),
            ));
        }
        Ok(Reply::ok(json!({
            "access_token": self.issue(principal, now).0,
            "token_type": "Bearer",
            "issued_token_type": "urn:ietf:params:oauth:token-type:access_token",
            "expires_in": LIFETIME_SECONDS,
        })))
    }

    fn impersonate(&mut self, account: &str, request: &Request, now: Millis) -> Outcome<Reply> {
        self.check(request, now)?;
        require(
            items(&request.json["scope"]).contains(&json!(SCOPE)),
            "The cloud-platform scope is required.",
        )?;
        if !account.ends_with(".gserviceaccount.com") {
            return Err(Status::new(
                403,
                "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).",
            ));
        }
        let (token, expiry) = self.issue(account, now);
        // Google's own library reads only whole seconds here.
        let expiry = timestamp(time(expiry - expiry % 1000));
        Ok(Reply::ok(
            json!({"accessToken": token, "expireTime": expiry}),
        ))
    }

    /// The token names its principal, so that the request log shows who called.
    fn issue(&mut self, principal: &str, now: Millis) -> (String, Millis) {
        let token = format!("ya29.{principal}.{}", uuid::Uuid::new_v4().simple());
        let expiry = now + LIFETIME_SECONDS * 1000;
        self.tokens.insert(token.clone(), expiry);
        (token, expiry)
    }
}

pub fn invalid_credentials() -> Status {
    Status::new(401, "Request had invalid authentication credentials.")
}
