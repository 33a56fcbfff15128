//! The ways of logging in, and the order in which they are tried.

use super::attempt::{Context, Grant, Miss, Outcome, needs};
use super::{azure, cli, google, oauth};
use crate::databricks::settings::Settings;
use crate::engine::{Error, Result, Setup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Pat,
    Basic,
    OauthM2m,
    DatabricksCli,
    MetadataService,
    EnvOidc,
    FileOidc,
    GithubOidc,
    AzureDevopsOidc,
    GithubOidcAzure,
    AzureMsi,
    AzureClientSecret,
    AzureWorkloadIdentity,
    AzureCli,
    GoogleCredentials,
    GoogleId,
}

impl Method {
    /// As in Databricks' Go SDK, and so in the official provider.
    const IN_ORDER: [Self; 16] = [
        Self::Pat,
        Self::Basic,
        Self::OauthM2m,
        Self::DatabricksCli,
        Self::MetadataService,
        Self::EnvOidc,
        Self::FileOidc,
        Self::GithubOidc,
        Self::AzureDevopsOidc,
        Self::GithubOidcAzure,
        Self::AzureMsi,
        Self::AzureClientSecret,
        Self::AzureWorkloadIdentity,
        Self::AzureCli,
        Self::GoogleCredentials,
        Self::GoogleId,
    ];

    /// Its `auth_type`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pat => "pat",
            Self::Basic => "basic",
            Self::OauthM2m => "oauth-m2m",
            Self::MetadataService => "metadata-service",
            Self::AzureDevopsOidc => "azure-devops-oidc",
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

    pub fn is_chosen(self, settings: &Settings) -> bool {
        let name = settings.auth_type.as_deref();
        name.is_some_and(|name| name.eq_ignore_ascii_case(self.name()))
    }

    /// The setting that says who logs in, where one does.
    pub fn setting(self) -> Option<&'static str> {
        match self {
            Self::Pat => Some("token"),
            Self::OauthM2m | Self::GithubOidc | Self::AzureDevopsOidc => Some("client_id"),
            Self::FileOidc => Some("databricks_id_token_filepath"),
            Self::AzureClientSecret | Self::GithubOidcAzure => Some("azure_client_id"),
            Self::GoogleCredentials => Some("google_credentials"),
            Self::GoogleId => Some("google_service_account"),
            _ => None,
        }
    }

    fn is_supported(self) -> bool {
        !matches!(self, Self::Basic | Self::MetadataService)
    }

    /// The one that `auth_type` names, or else all that are supported or set up.
    pub fn candidates(setup: &Setup<Settings>) -> Result<Vec<Self>> {
        let settings = &setup.settings;
        if let Some(name) = &settings.auth_type {
            let mut methods = Self::IN_ORDER.into_iter();
            let chosen = methods.find(|method| method.is_chosen(settings));
            return Ok(vec![chosen.ok_or_else(|| {
                Error::failed(format!(
                    "The Databricks auth_type {name:?} is not one of {}. It comes from {}.",
                    Self::supported(),
                    setup.source("auth_type")
                ))
            })?]);
        }
        let mut credentials = settings.credentials();
        // The variables are often set for azurerm.
        credentials.retain(|name| !name.starts_with("azure_") || azure::is_named(settings));
        if credentials.len() > 1 {
            let sources: Vec<_> = credentials.iter().map(|name| setup.source(name)).collect();
            return Err(Error::failed(format!(
                "More than one kind of Databricks credentials is set: {}. They come from {}. \
                 Remove all but one, or choose with auth_type.",
                credentials.join(" and "),
                sources.join(" and ")
            )));
        }
        let is_candidate = |method: &Self| match method {
            Self::Basic => settings.username.is_some() && settings.password.is_some(),
            Self::MetadataService => settings.metadata_service_url.is_some(),
            _ => true,
        };
        Ok(Self::IN_ORDER.into_iter().filter(is_candidate).collect())
    }

    fn supported() -> String {
        let methods = Self::IN_ORDER.into_iter().filter(|it| it.is_supported());
        methods.map(Self::name).collect::<Vec<_>>().join(", ")
    }

    fn takes_a_group(self) -> bool {
        matches!(
            self,
            Self::OauthM2m
                | Self::EnvOidc
                | Self::FileOidc
                | Self::GithubOidc
                | Self::AzureDevopsOidc
        )
    }

    pub(super) async fn log_in(self, context: &Context<'_>) -> Outcome {
        if context.settings.group_id.is_some() && !self.takes_a_group() {
            return Err(Miss::NotSetUp("cannot take on the role of group_id".into()));
        }
        match self {
            Self::Pat => {
                let token = needs(context.settings.token.as_ref(), "token (DATABRICKS_TOKEN)")?;
                Ok(Grant::new(token.expose(), None))
            }
            Self::Basic | Self::MetadataService => Err(Miss::Failed(Error::failed(format!(
                "The way of logging in {} is not supported. Remove its settings ({}), and use one of {}.",
                self.name(),
                if self == Self::Basic {
                    "username, password"
                } else {
                    "metadata_service_url"
                },
                Self::supported()
            )))),
            Self::AzureDevopsOidc => oauth::from_azure_devops(context).await,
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
