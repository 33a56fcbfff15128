//! Verifies Signature Version 4, without the library that the provider signs with.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use sha2::{Digest, Sha256};

use super::error::ApiError;
use crate::sandbox::Request;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const MOST_SKEW_SECONDS: i64 = 5 * 60;

/// The parts of an `Authorization` header.
pub struct Signature<'a> {
    pub access_key: &'a str,
    pub region: &'a str,
    date: &'a str,
    service: &'a str,
    signed_headers: &'a str,
    digest: &'a str,
}

impl<'a> Signature<'a> {
    pub fn of(request: &'a Request) -> Result<Self, ApiError> {
        let Some(header) = request.header("authorization") else {
            return Err(ApiError::new(
                "MissingAuthenticationTokenException",
                "Missing Authentication Token",
            ));
        };
        Self::parse(header).ok_or_else(|| {
            ApiError::new(
                "IncompleteSignatureException",
                "The Authorization header is malformed.",
            )
        })
    }

    fn parse(header: &'a str) -> Option<Self> {
        let fields = header.strip_prefix(ALGORITHM)?;
        let field = |name: &str| {
            fields
                .split(',')
                .find_map(|field| field.trim().strip_prefix(name))
        };
        let credential: Vec<&str> = field("Credential=")?.split('/').collect();
        let [access_key, date, region, service, "aws4_request"] = credential[..] else {
            return None;
        };
        Some(Self {
            access_key,
            region,
            date,
            service,
            signed_headers: field("SignedHeaders=")?,
            digest: field("Signature=")?,
        })
    }

    pub fn verify(&self, request: &Request, service: &str, secret: &str) -> Result<(), ApiError> {
        let time = request.header("x-amz-date").unwrap_or_default();
        let fault = if self.service != service {
            format!("Credential should be scoped to correct service: '{service}'.")
        } else if !time.starts_with(self.date) || !is_recent(time) {
            format!("Signature expired: {time} is not within 5 minutes of now.")
        } else if let Some(name) = self.unsigned_header(request) {
            format!("'{name}' must be a signed header.")
        } else if self.digest != self.expected_digest(request, time, secret) {
            "The request signature we calculated does not match the signature you provided.".into()
        } else {
            return Ok(());
        };
        Err(ApiError::new("InvalidSignatureException", fault))
    }

    fn unsigned_header<'r>(&self, request: &'r Request) -> Option<&'r str> {
        let names = request.headers.keys().map(|name| name.as_str());
        let mut required = names.filter(|name| *name == "host" || name.starts_with("x-amz-"));
        required.find(|name| !self.signed_headers.split(';').any(|signed| signed == *name))
    }

    fn expected_digest(&self, request: &Request, time: &str, secret: &str) -> String {
        let scope = [self.date, self.region, self.service, "aws4_request"];
        let request_hash = sha256(self.canonical_request(request).as_bytes());
        let to_sign = format!("{ALGORITHM}\n{time}\n{}\n{request_hash}", scope.join("/"));
        let key = scope
            .iter()
            .fold(format!("AWS4{secret}").into_bytes(), |key, part| {
                hmac(&key, part)
            });
        hex::encode(hmac(&key, &to_sign))
    }

    /// Both APIs are served at `/` with no query, so neither needs normalising.
    fn canonical_request(&self, request: &Request) -> String {
        let mut headers = String::new();
        for name in self.signed_headers.split(';') {
            let words: Vec<&str> = request
                .header(name)
                .unwrap_or_default()
                .split_whitespace()
                .collect();
            headers.push_str(&format!("{name}:{}\n", words.join(" ")));
        }
        let body_hash = sha256(&request.body);
        [
            &*request.method,
            &request.path,
            &request.query,
            &headers,
            self.signed_headers,
            &body_hash,
        ]
        .join("\n")
    }
}

/// Against the real clock, which is the one that clients sign with.
fn is_recent(time: &str) -> bool {
    let signed_at = DateTime::strptime("%Y%m%dT%H%M%SZ", time)
        .and_then(|time| TimeZone::UTC.to_timestamp(time));
    signed_at
        .is_ok_and(|at| (Timestamp::now().as_second() - at.as_second()).abs() <= MOST_SKEW_SECONDS)
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(text.as_bytes());
    mac.finalize().into_bytes().to_vec()
}
