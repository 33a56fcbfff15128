//! Asks for a service account's access token.

use jiff::Timestamp;
use serde_json::{Value as Json, json};
use url::Url;

use crate::engine::{Error, Result};
use crate::model::Secret;
use crate::transport::{Issued, Request};

/// `delegates` are emails or full names.
pub fn request(url: Url, scopes: &[String], delegates: &[String], seconds: Option<u64>) -> Request {
    let full_name = |email: &String| {
        let email = email.rsplit('/').next().unwrap_or(email);
        format!("projects/-/serviceAccounts/{email}")
    };
    let delegates: Json = delegates.iter().map(full_name).collect();
    let mut body = json!({"scope": scopes, "delegates": delegates});
    if let Some(seconds) = seconds {
        body["lifetime"] = format!("{seconds}s").into();
    }
    Request::post(url).json(&body)
}

pub fn granted(reply: &Json) -> Result<Issued<Secret>> {
    let token = reply["accessToken"].as_str().map(Secret::new);
    let expires = reply["expireTime"]
        .as_str()
        .and_then(|time| time.parse::<Timestamp>().ok()?.try_into().ok());
    let (token, expires) = token
        .zip(expires)
        .ok_or_else(|| Error::failed("The reply holds no access token."))?;
    Ok(Issued {
        token,
        expires: Some(expires),
    })
}
