//! Google ID tokens, which a workspace on Google Cloud accepts as they are.
//!
//! google-cloud-auth reads the credentials and signs. Its own ID token calls go to fixed addresses,
//! past a key's `token_uri` and our retries, so the last request is made here.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use google_cloud_auth::credentials::service_account;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::attempt::{Context, Grant, Outcome, needs};
use crate::engine::environment::variable;
use crate::engine::{Error, Result};
use crate::google_files::{self, Identity, Login, SCOPE};
use crate::model::Secret;
use crate::transport::token_service::field;
use crate::transport::{Reply, Request, base_url, with_segments};

/// Google gives every ID token this lifetime.
const LIFETIME: Duration = Duration::from_secs(3600);
const TOKEN_URI: &str = "https://oauth2.googleapis.com/token";
const IAM_CREDENTIALS: &str = "https://iamcredentials.googleapis.com/v1/";
const IAM_CREDENTIALS_VARIABLE: &str = "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT";

pub async fn key(context: &Context<'_>) -> Outcome {
    let setting = context.settings.google_credentials.as_ref();
    let key = read_key(needs(setting, "google_credentials (GOOGLE_CREDENTIALS)")?)?;
    let token_uri = key["token_uri"].as_str().unwrap_or(TOKEN_URI);
    let assertion = assertion(&key, token_uri, &context.origin()).await?;

    let request = Request::post(base_url("The key's token_uri", token_uri)?).form(&[
        ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
        ("assertion", assertion.expose()),
    ]);
    Ok(grant(&context.send(request).await?, "id_token")?)
}

pub async fn impersonation(context: &Context<'_>) -> Outcome {
    let account = needs(
        context.settings.google_service_account.as_ref(),
        "google_service_account (DATABRICKS_GOOGLE_SERVICE_ACCOUNT)",
    )?;
    let service = variable(IAM_CREDENTIALS_VARIABLE).unwrap_or(IAM_CREDENTIALS.into());
    let service = base_url(IAM_CREDENTIALS_VARIABLE, &service)?;
    let call = format!("{account}:generateIdToken");
    let url = with_segments(&service, &["projects", "-", "serviceAccounts", &call])?;

    let mut request =
        Request::post(url).json(&json!({"audience": context.origin(), "includeEmail": true}));
    request.set_bearer(&default_access_token(context).await?)?;
    let advice =
        format!("The caller needs roles/iam.serviceAccountOpenIdTokenCreator on {account}.");
    let reply = context
        .send(request)
        .await
        .map_err(|error| error.and(advice))?;
    Ok(grant(&reply, "token")?)
}

fn grant(reply: &Reply, name: &str) -> Result<Grant> {
    let expires = SystemTime::now() + LIFETIME;
    Ok(Grant::new(field(reply, name)?, Some(expires)))
}

fn read_key(setting: &Secret) -> Result<Json> {
    let key = google_files::read(setting.expose()).map_err(unusable_key)?;
    if key["type"] != "service_account" {
        return Err(unusable_key(format!("its type is {}", key["type"])).and(
            "To use other Google credentials, make them the application default and set \
             google_service_account.",
        ));
    }
    Ok(key)
}

/// A JWT in which the service account asks for an ID token.
async fn assertion(key: &Json, token_uri: &str, audience: &str) -> Result<Secret> {
    let now = Timestamp::now().as_second();
    let header = json!({"alg": "RS256", "typ": "JWT", "kid": key["private_key_id"]});
    let claims = json!({
        "iss": key["client_email"],
        "aud": token_uri,
        "target_audience": audience,
        "iat": now,
        "exp": now + LIFETIME.as_secs() as i64,
    });
    let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let message = parts.join(".");

    let signer = service_account::Builder::new(key.clone()).build_signer();
    let signature = signer.map_err(unusable_key)?.sign(&message).await;
    let signature = BASE64_URL_SAFE_NO_PAD.encode(signature.map_err(unusable_key)?);
    Ok(Secret::new(format!("{message}.{signature}")))
}

fn unusable_key(cause: impl Display) -> Error {
    Error::failed(format!(
        "google_credentials is not a service account's key: {cause}."
    ))
}

async fn default_access_token(context: &Context<'_>) -> Result<Secret> {
    let (login, scopes) = (Login::default(), [SCOPE.to_owned()]);
    let token = login.token(
        context.op,
        context.http,
        &scopes,
        &Identity::application_default,
    );
    token.await.map_err(|error| {
        let cause = error.detail.trim_end_matches('.');
        let detail = format!("Google's application default credentials gave no token: {cause}.");
        Error::new(error.kind, detail).and(
            "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
        )
    })
}
