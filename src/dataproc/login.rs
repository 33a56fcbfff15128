//! Finds the user's credentials, and turns them into request headers.

use std::time::Duration;

use google_cloud_auth::credentials::service_account::AccessSpecifier;
use google_cloud_auth::credentials::{self, CacheableResource, Credentials};
use google_cloud_auth::errors::CredentialsError;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use serde_json::Value as Json;

use super::settings::Settings;
use crate::engine::{Error, Op, Result, Setup};
use crate::google_files;
use crate::model::{Secret, mask_from_now_on};
use crate::transport::{Issued, Request, TokenCache};

pub const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

const MOST_ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// The library sets no limit of its own.
const TOKEN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Login {
    /// They cache their token, and renew it before it expires.
    credentials: TokenCache<Credentials>,
}

enum Source {
    Token(Secret),
    /// A path or JSON, and the setting that gave it.
    File(Secret, String),
    /// gcloud's file, or else the metadata server.
    Default,
}

impl Login {
    pub async fn authorize(
        &self,
        op: &Op,
        setup: &Setup<Settings>,
        request: &mut Request,
    ) -> Result<()> {
        match Source::of(setup) {
            Source::Token(token) => request.set_bearer(&token),
            source => {
                request.headers.extend(self.headers(op, &source).await?);
                Ok(())
            }
        }
    }

    pub fn forget(&self) {
        self.credentials.forget();
    }

    async fn headers(&self, op: &Op, source: &Source) -> Result<HeaderMap> {
        let credentials = self.credentials.get(op, log_in(op, source)).await?;
        if let Ok(headers) = fetch_headers(&credentials).await {
            return Ok(headers);
        }
        // A renewal has failed, and the library would repeat that error from memory.
        self.forget();
        let credentials = self.credentials.get(op, log_in(op, source)).await?;
        let headers = fetch_headers(&credentials).await;
        headers.map_err(|error| source.failure(causes(error)))
    }
}

/// Credentials that have given a token. Each attempt builds them anew, as they remember an error.
async fn log_in(op: &Op, source: &Source) -> Result<Issued<Credentials>> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        let credentials = source
            .credentials()
            .map_err(|cause| source.failure(cause))?;
        match fetch_headers(&credentials).await {
            Ok(_) => {
                return Ok(Issued {
                    token: credentials,
                    expires: None,
                });
            }
            Err(error) if error.is_transient() && attempts < MOST_ATTEMPTS => {}
            Err(error) => return Err(source.failure(causes(error))),
        }
        op.sleep("a Google access token", FIRST_PAUSE * attempts)
            .await?;
    }
}

async fn fetch_headers(credentials: &Credentials) -> Result<HeaderMap, CredentialsError> {
    let fetched =
        tokio::time::timeout(TOKEN_TIMEOUT, credentials.headers(Default::default())).await;
    let fetched =
        fetched.map_err(|_| CredentialsError::from_msg(false, "no token came within 30s"))?;
    let CacheableResource::New { data: headers, .. } = fetched? else {
        return Err(CredentialsError::from_msg(true, "the login gave no token"));
    };
    let bearer = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    mask_from_now_on(bearer.unwrap_or_default().trim_start_matches("Bearer "));
    Ok(headers)
}

impl Source {
    /// The official provider's order: the block, then the environment.
    fn of(setup: &Setup<Settings>) -> Self {
        let is_outranked = setup.is_filled_in("access_token") && !setup.is_filled_in("credentials");
        match (&setup.settings.access_token, &setup.settings.credentials) {
            (Some(token), None) => Self::Token(token.clone()),
            (Some(token), Some(_)) if !is_outranked => Self::Token(token.clone()),
            (_, Some(file)) => Self::File(file.clone(), setup.source("credentials")),
            (None, None) => Self::Default,
        }
    }

    fn credentials(&self) -> Result<Credentials, String> {
        match self {
            Self::File(path_or_json, _) => from_file(google_files::read(path_or_json.expose())?),
            _ => google_files::application_default()
                .with_scopes([SCOPE])
                .build()
                .map_err(causes),
        }
    }

    fn failure(&self, cause: String) -> Error {
        let cause = cause.trim_end_matches('.');
        Error::failed(match self {
            Self::File(_, setting) => {
                format!("Could not log in to Google Cloud with {setting}: {cause}.")
            }
            _ => format!(
                "Could not log in to Google Cloud with application default credentials: {cause}.\n\n\
                 Run `gcloud auth application-default login`, or set credentials or access_token in \
                 the provider's google block."
            ),
        })
    }
}

fn from_file(file: Json) -> Result<Credentials, String> {
    let built = match file["type"].as_str().unwrap_or_default() {
        "service_account" => credentials::service_account::Builder::new(file)
            .with_access_specifier(AccessSpecifier::from_scopes([SCOPE]))
            .build(),
        "authorized_user" => credentials::user_account::Builder::new(file).build(),
        "external_account" => credentials::external_account::Builder::new(file)
            .with_scopes([SCOPE])
            .build(),
        "external_account_authorized_user" => {
            credentials::external_account_authorized_user::Builder::new(file).build()
        }
        "impersonated_service_account" => credentials::impersonated::Builder::new(file)
            .with_scopes([SCOPE])
            .build(),
        other => {
            return Err(format!(
                "its type is {other:?}. Use a service account key, or a file that gcloud made \
                     for an application"
            ));
        }
    };
    built.map_err(causes)
}

fn causes(error: impl Into<anyhow::Error>) -> String {
    format!("{:#}", error.into())
}
