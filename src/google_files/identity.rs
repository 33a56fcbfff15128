//! Turns each kind of credentials into one of google-cloud-auth's.

use std::sync::Arc;
use std::time::Duration;

use google_cloud_auth::credentials::service_account::AccessSpecifier;
use google_cloud_auth::credentials::{self, Credentials, external_account};
use serde_json::Value as Json;
use url::Url;

use super::SCOPE;
use super::federation::Subject;
use crate::model::Secret;
use crate::transport::base_url;

/// The library sets no limit of its own.
const TOKEN_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Identity {
    File(Json),
    /// An `external_account` without its `credential_source`, and the token to exchange.
    Federated(Json, Secret),
    /// The metadata server's.
    Machine,
}

#[derive(Clone)]
pub struct Built {
    /// They cache their token, and renew it before it expires.
    pub credentials: Credentials,
    pub timeout: Duration,
    /// Where that token buys a service account's, and for how many seconds.
    pub impersonation: Option<(Url, Option<u64>)>,
}

impl Identity {
    /// The error is a clause.
    pub(super) fn build(self, scopes: &[String]) -> Result<Built, String> {
        let file = match self {
            Self::File(file) => file,
            Self::Federated(account, token) => {
                return federated(account, Some(Subject::Token(token)), scopes);
            }
            Self::Machine => {
                let builder = credentials::mds::Builder::default().with_scopes(scopes);
                return builder.build().map(Built::plain).map_err(causes);
            }
        };
        let built = match file["type"].as_str().unwrap_or_default() {
            "service_account" => credentials::service_account::Builder::new(file)
                .with_access_specifier(AccessSpecifier::from_scopes(scopes))
                .build(),
            "authorized_user" => credentials::user_account::Builder::new(file).build(),
            "external_account" => {
                let subject = Subject::of(&file);
                return federated(file, subject, scopes);
            }
            "external_account_authorized_user" => {
                credentials::external_account_authorized_user::Builder::new(file).build()
            }
            "impersonated_service_account" => credentials::impersonated::Builder::new(file)
                .with_scopes(scopes)
                .build(),
            other => {
                return Err(format!(
                    "its type is {other:?}. Use a service account key, or a file that gcloud made \
                     for an application"
                ));
            }
        };
        built.map(Built::plain).map_err(causes)
    }
}

impl Built {
    fn plain(credentials: Credentials) -> Self {
        Self {
            credentials,
            timeout: TOKEN_TIMEOUT,
            impersonation: None,
        }
    }
}

/// The library would drop `token_lifetime_seconds`, so the impersonation is taken from it.
fn federated(mut file: Json, subject: Option<Subject>, scopes: &[String]) -> Result<Built, String> {
    const URL: &str = "service_account_impersonation_url";
    let url = file[URL].take().as_str().map(|url| base_url(URL, url));
    let url = url.transpose().map_err(|error| error.detail)?;
    let lifetime = file["service_account_impersonation"]["token_lifetime_seconds"].as_u64();
    let scopes = match url {
        Some(_) => vec![SCOPE.to_owned()],
        None => scopes.to_vec(),
    };
    let timeout = TOKEN_TIMEOUT + subject.as_ref().map_or(Duration::ZERO, Subject::timeout);
    let built = match subject {
        Some(subject) => with_subject(&file, subject).with_scopes(scopes).build(),
        None => external_account::Builder::new(file)
            .with_scopes(scopes)
            .build(),
    };
    Ok(Built {
        credentials: built.map_err(causes)?,
        timeout,
        impersonation: url.map(|url| (url, lifetime)),
    })
}

fn with_subject(file: &Json, subject: Subject) -> external_account::ProgrammaticBuilder {
    use external_account::ProgrammaticBuilder as Builder;
    type Setter = fn(Builder, String) -> Builder;
    let setters: [(&str, Setter); 7] = [
        ("audience", Builder::with_audience),
        ("subject_token_type", Builder::with_subject_token_type),
        ("token_url", Builder::with_token_url),
        ("client_id", Builder::with_client_id),
        ("client_secret", Builder::with_client_secret),
        ("universe_domain", Builder::with_universe_domain),
        (
            "workforce_pool_user_project",
            Builder::with_workforce_pool_user_project,
        ),
    ];
    let mut builder = Builder::new(Arc::new(subject));
    for (member, set) in setters {
        if let Some(text) = file[member].as_str() {
            builder = set(builder, text.into());
        }
    }
    builder
}

pub(super) fn causes(error: impl Into<anyhow::Error>) -> String {
    format!("{:#}", error.into())
}
