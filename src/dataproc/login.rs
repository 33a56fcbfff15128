//! Which credentials win, and the token that they give.

use serde_json::json;

use super::settings::{self, ExternalCredentials, Settings};
use crate::engine::environment::{expand_home, read_text};
use crate::engine::{Error, Op, Result, Setup};
use crate::google_files::{self, Identity};
use crate::model::Secret;
use crate::transport::Http;

#[derive(Default)]
pub struct Login(google_files::Login);

enum Source<'a> {
    External(&'a ExternalCredentials),
    /// A token or a path.
    Token(&'a Secret),
    /// JSON or a path.
    File(&'a Secret),
    /// gcloud's file, or else the metadata server.
    Default,
}

impl Login {
    /// The credentials that win, in words, such as `GOOGLE_CREDENTIALS`.
    pub fn method(setup: &Setup<Settings>) -> String {
        match Source::of(setup) {
            Source::External(_) => setup.source("external_credentials"),
            Source::Token(_) => setup.source("access_token"),
            Source::File(_) => setup.source("credentials"),
            Source::Default => match google_files::gcloud_file() {
                Some(file) => format!("application default credentials ({})", file.display()),
                None => "application default credentials (the metadata server)".into(),
            },
        }
    }

    pub async fn token(&self, op: &Op, http: &Http, setup: &Setup<Settings>) -> Result<Secret> {
        let (source, scopes) = (Source::of(setup), setup.settings.scopes());
        let token = match source {
            Source::Token(token) => given_token(token),
            Source::External(external) => {
                let find = || federated(external, setup).map_err(|error| error.detail);
                self.0.token(op, http, &scopes, &find).await
            }
            Source::File(file) => {
                let read = || google_files::read(file.expose()).map(Identity::File);
                let find = || in_universe(read()?, &setup.settings);
                self.0.token(op, http, &scopes, &find).await
            }
            Source::Default => {
                let find = || in_universe(Identity::application_default()?, &setup.settings);
                self.0.token(op, http, &scopes, &find).await
            }
        };
        token.map_err(|error| {
            let (method, cause) = (Self::method(setup), error.detail.trim_end_matches('.'));
            let detail = format!("Could not log in to Google Cloud with {method}: {cause}.");
            match source {
                Source::Default => Error::new(error.kind, detail).and(
                    "Run `gcloud auth application-default login`, or set credentials or \
                     access_token in the provider's google block.",
                ),
                _ => Error::new(error.kind, detail),
            }
        })
    }

    pub fn forget(&self) {
        self.0.forget();
    }
}

impl<'a> Source<'a> {
    /// The official provider's order: the block, then the environment.
    fn of(setup: &'a Setup<Settings>) -> Self {
        let settings = &setup.settings;
        if let Some(external) = &settings.external_credentials {
            return Self::External(external);
        }
        let is_outranked = setup.is_filled_in("access_token") && !setup.is_filled_in("credentials");
        match (&settings.access_token, &settings.credentials) {
            (Some(token), None) => Self::Token(token),
            (Some(token), Some(_)) if !is_outranked => Self::Token(token),
            (_, Some(file)) => Self::File(file),
            (None, None) => Self::Default,
        }
    }
}

/// A file is read for each request, so whatever renews it is heeded.
fn given_token(token_or_path: &Secret) -> Result<Secret> {
    let path = expand_home(token_or_path.expose());
    if !path.is_file() {
        return Ok(token_or_path.clone());
    }
    let text = read_text(&path);
    let text = text.map_err(|cause| Error::failed(format!("its file cannot be read: {cause}")))?;
    Ok(Secret::new(text.trim()))
}

fn federated(external: &ExternalCredentials, setup: &Setup<Settings>) -> Result<Identity> {
    let impersonation = settings::impersonation_url(setup, &external.service_account_email)?;
    let account = json!({
        "audience": external.audience,
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": settings::token_exchange_url(setup)?.as_str(),
        "service_account_impersonation_url": impersonation.as_str(),
    });
    Ok(Identity::Federated(
        account,
        external.identity_token.clone(),
    ))
}

/// One universe's token must not go to another's hosts.
fn in_universe(identity: Identity, settings: &Settings) -> Result<Identity, String> {
    let Identity::File(file) = &identity else {
        return Ok(identity);
    };
    let theirs = file["universe_domain"].as_str().filter(|it| !it.is_empty());
    let (theirs, ours) = (theirs.unwrap_or(settings::UNIVERSE), settings.universe());
    let names_every_host = settings.endpoint.is_some()
        && (settings.impersonate_service_account.is_none()
            || settings.iam_credentials_custom_endpoint.is_some());
    if theirs == ours || (settings.universe_domain.is_none() && names_every_host) {
        return Ok(identity);
    }
    Err(format!(
        "they are for the universe {theirs:?}, and the provider works in {ours:?}. Set \
         universe_domain = {theirs:?}, or use other credentials"
    ))
}
