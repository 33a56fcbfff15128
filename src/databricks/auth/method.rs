//! The ways of logging in, and the order in which they are tried.

use super::attempt::{Context, Grant, Outcome, needs};
use super::{azure, cli, google, oauth};
use crate::databricks::settings::Settings;
use crate::engine::{Error, Result, Setup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Pat,
    OauthM2m,
    EnvOidc,
    FileOidc,
    GithubOidc,
    AzureClientSecret,
    GithubOidcAzure,
    AzureWorkloadIdentity,
    AzureMsi,
    AzureCli,
    DatabricksCli,
    GoogleCredentials,
    GoogleId,
}

impl Method {
    const IN_ORDER: [Self; 13] = [
        Self::Pat,
        Self::OauthM2m,
        Self::EnvOidc,
        Self::FileOidc,
        Self::GithubOidc,
        Self::AzureClientSecret,
        Self::GithubOidcAzure,
        Self::AzureWorkloadIdentity,
        Self::AzureMsi,
        Self::AzureCli,
        Self::DatabricksCli,
        Self::GoogleCredentials,
        Self::GoogleId,
    ];

    /// Its `auth_type`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pat => "pat",
            Self::OauthM2m => "oauth-m2m",
            Self::EnvOidc => "env-oidc",
            Self::FileOidc => "file-oidc",
            Self::GithubOidc => "github-oidc",
            Self::AzureClientSecret => "azure-client-secret",
            Self::GithubOidcAzure => "github-oidc-azure",
            Self::AzureWorkloadIdentity => "azure-workload-identity",
            Self::AzureMsi => "azure-msi",
            Self::AzureCli => "azure-cli",
            Self::DatabricksCli => "databricks-cli",
            Self::GoogleCredentials => "google-credentials",
            Self::GoogleId => "google-id",
        }
    }

    /// The one that `auth_type` names, or else all of them.
    pub fn candidates(setup: &Setup<Settings>) -> Result<Vec<Self>> {
        if let Some(name) = &setup.settings.auth_type {
            return Ok(vec![Self::named(name, &setup.source("auth_type"))?]);
        }
        let credentials = setup.settings.credentials();
        if credentials.len() > 1 {
            let sources: Vec<_> = credentials.iter().map(|name| setup.source(name)).collect();
            return Err(Error::failed(format!(
                "More than one kind of Databricks credentials is set: {}. They come from {}. \
                 Remove all but one, or choose with auth_type.",
                credentials.join(" and "),
                sources.join(" and ")
            )));
        }
        Ok(Self::IN_ORDER.into())
    }

    fn named(name: &str, source: &str) -> Result<Self> {
        let mut methods = Self::IN_ORDER.into_iter();
        methods.find(|method| method.name() == name).ok_or_else(|| {
            let names = Self::IN_ORDER.map(Self::name).join(", ");
            Error::failed(format!(
                "The Databricks auth_type {name:?} is not one of {names}. It comes from {source}."
            ))
        })
    }

    pub(super) async fn log_in(self, context: &Context<'_>) -> Outcome {
        match self {
            Self::Pat => {
                let token = needs(context.settings.token.as_ref(), "token (DATABRICKS_TOKEN)")?;
                Ok(Grant::new(token.expose(), None))
            }
            Self::OauthM2m => oauth::client_secret(context).await,
            Self::EnvOidc => oauth::from_variable(context).await,
            Self::FileOidc => oauth::from_file(context).await,
            Self::GithubOidc => oauth::from_github(context).await,
            Self::AzureClientSecret => azure::client_secret(context).await,
            Self::GithubOidcAzure => azure::from_github(context).await,
            Self::AzureWorkloadIdentity => azure::workload_identity(context).await,
            Self::AzureMsi => azure::managed_identity(context).await,
            Self::AzureCli => azure::cli(context).await,
            Self::DatabricksCli => cli::log_in(context).await,
            Self::GoogleCredentials => google::key(context).await,
            Self::GoogleId => google::impersonation(context).await,
        }
    }
}
