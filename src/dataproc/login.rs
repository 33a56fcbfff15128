//! Finds the user's credentials, and turns them into request headers.

use std::time::Duration;

use google_cloud_auth::build_errors::Error as BuildError;
use google_cloud_auth::credentials::service_account::AccessSpecifier;
use google_cloud_auth::credentials::{self, CacheableResource, Credentials};
use google_cloud_auth::errors::CredentialsError;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::settings::Settings;
use crate::engine::environment::{non_blank, variable};
use crate::engine::{Error, Op, Result};
use crate::google_files;
use crate::model::Secret;
use crate::transport::Request;

pub const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

const FILE_VARIABLES: [&str; 4] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
    "GOOGLE_APPLICATION_CREDENTIALS",
];
const MOST_ATTEMPTS: usize = 4;
/// The library sets no limit of its own.
const TOKEN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Login {
    /// They cache their token, and renew it before it expires.
    credentials: Mutex<Option<Credentials>>,
}

enum Source {
    Token(Secret),
    /// A path or JSON, and the setting that gave it.
    File(Secret, &'static str),
    /// gcloud's file, or else the metadata server.
    Default,
}

impl Login {
    pub async fn authorize(
        &self,
        op: &Op,
        settings: &Settings,
        request: &mut Request,
    ) -> Result<()> {
        match Source::of(settings) {
            Source::Token(token) => request.set_bearer(&token),
            source => {
                request.headers.extend(self.headers(op, &source).await?);
                Ok(())
            }
        }
    }

    pub async fn forget(&self) {
        *self.credentials.lock().await = None;
    }

    async fn headers(&self, op: &Op, source: &Source) -> Result<HeaderMap> {
        let mut waiter = op.waiter("a Google access token", Duration::from_secs(1));
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match fetch_headers(&self.credentials(source).await?).await {
                Ok(headers) => return Ok(headers),
                Err(error) => error,
            };
            // The library would repeat its error from memory.
            self.forget().await;
            if !error.is_transient() || attempts == MOST_ATTEMPTS {
                return Err(source.failure(format!("{:#}", anyhow::Error::from(error))));
            }
            waiter.pause().await?;
        }
    }

    async fn credentials(&self, source: &Source) -> Result<Credentials> {
        let mut cached = self.credentials.lock().await;
        match &*cached {
            Some(credentials) => Ok(credentials.clone()),
            None => {
                let found = source
                    .credentials()
                    .map_err(|cause| source.failure(cause))?;
                Ok(cached.insert(found).clone())
            }
        }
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
    // Keeps the token out of errors and logs.
    Secret::new(bearer.unwrap_or_default().trim_start_matches("Bearer "));
    Ok(headers)
}

impl Source {
    /// The official provider's order: the block, then the environment.
    fn of(settings: &Settings) -> Self {
        let written =
            |setting: &Option<Secret>| non_blank(setting.as_ref()?.expose()).map(Secret::new);
        let exported = |name| variable(name).map(Secret::new);
        let exported_file = |name| Some(Self::File(exported(name)?, name));
        written(&settings.access_token)
            .map(Self::Token)
            .or_else(|| {
                Some(Self::File(
                    written(&settings.credentials)?,
                    "google.credentials",
                ))
            })
            .or_else(|| exported("GOOGLE_OAUTH_ACCESS_TOKEN").map(Self::Token))
            .or_else(|| FILE_VARIABLES.into_iter().find_map(exported_file))
            .unwrap_or(Self::Default)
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

fn causes(error: BuildError) -> String {
    format!("{:#}", anyhow::Error::from(error))
}
