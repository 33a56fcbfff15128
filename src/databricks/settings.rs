//! The provider's `databricks` block.

use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::policy_cache::Strictness;
use crate::engine::Result;
use crate::engine::environment::non_blank;
use crate::model::{Secret, rule};
use crate::transport::base_url;

pub const HTTP_TIMEOUT_SECONDS: i64 = 60;

const NO_BODIES: &str = "Logs never hold headers or bodies, because secrets are in them.";
const NO_COMMANDS: &str = "The provider runs no commands or SQL on a cluster or a warehouse.";
const NO_BROWSER: &str = "The provider opens no browser. `databricks auth login` does that.";

/// How to reach a Databricks workspace. What is left out comes from the environment, and then
/// from a profile in `~/.databrickscfg`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    /// The workspace's URL. `https://` may be left out, and a path is ignored. A query such as
    /// `?o=123` gives `workspace_id`.
    #[schemars(transform = rule().env(&["DATABRICKS_HOST"]))]
    pub host: Option<String>,

    /// The workspace's id, for a host that serves several workspaces. `none` means unset.
    #[schemars(transform = rule().env(&["DATABRICKS_WORKSPACE_ID"]))]
    pub workspace_id: Option<String>,

    /// The account's id, which OAuth may need on such a host.
    #[schemars(transform = rule().env(&["DATABRICKS_ACCOUNT_ID"]))]
    pub account_id: Option<String>,

    /// `aws`, `azure` or `gcp`, for a host whose name does not tell.
    #[schemars(transform = rule().env(&["DATABRICKS_CLOUD"]))]
    pub cloud: Option<String>,

    /// The one way of logging in to use, such as `oauth-m2m` or `azure-cli`. Without it, the first
    /// that is set up is used.
    #[schemars(transform = rule().env(&["DATABRICKS_AUTH_TYPE"]))]
    pub auth_type: Option<String>,

    /// The profile that fills in what this block and the environment leave out.
    #[schemars(transform = rule().env(&["DATABRICKS_CONFIG_PROFILE"]))]
    pub profile: Option<String>,

    /// The file of profiles, by default `~/.databrickscfg`.
    #[schemars(transform = rule().env(&["DATABRICKS_CONFIG_FILE"]))]
    pub config_file: Option<String>,

    /// A personal access token.
    #[schemars(transform = rule().env(&["DATABRICKS_TOKEN"]))]
    pub token: Option<Secret>,

    /// A service principal's application id, for OAuth or OIDC.
    #[schemars(transform = rule().env(&["DATABRICKS_CLIENT_ID"]))]
    pub client_id: Option<String>,

    /// That service principal's OAuth secret.
    #[schemars(transform = rule().env(&["DATABRICKS_CLIENT_SECRET"]))]
    pub client_secret: Option<Secret>,

    /// The scopes to ask for with a secret or an OIDC token, by default `all-apis`.
    pub scopes: Option<Vec<String>>,

    /// A group whose role to take on, with a secret or an OIDC token.
    #[schemars(transform = rule().env(&["DATABRICKS_GROUP_ID"]))]
    pub group_id: Option<String>,

    /// The URL of the OAuth server's metadata. By default the host is asked for it.
    #[schemars(transform = rule().env(&["DATABRICKS_DISCOVERY_URL"]))]
    pub discovery_url: Option<String>,

    /// The name of the variable that holds an OIDC token, by default `DATABRICKS_OIDC_TOKEN`.
    #[schemars(transform = rule().env(&["DATABRICKS_OIDC_TOKEN_ENV"]))]
    pub oidc_token_env: Option<String>,

    /// A file that holds an OIDC token. It is read again at each renewal.
    #[schemars(transform = rule().env(&[
        "DATABRICKS_OIDC_TOKEN_FILEPATH",
        "DATABRICKS_OIDC_TOKEN_FILE",
    ]))]
    pub databricks_id_token_filepath: Option<String>,

    /// The audience to ask GitHub Actions for, by default the one that the host names, or else its
    /// token endpoint.
    #[schemars(transform = rule().env(&["DATABRICKS_TOKEN_AUDIENCE"]))]
    pub audience: Option<String>,

    /// Where a GitHub Actions job asks for its OIDC token.
    #[schemars(transform = rule().env(&["ACTIONS_ID_TOKEN_REQUEST_URL"]))]
    pub actions_id_token_request_url: Option<String>,

    /// The token with which it asks.
    #[schemars(transform = rule().env(&["ACTIONS_ID_TOKEN_REQUEST_TOKEN"]))]
    pub actions_id_token_request_token: Option<Secret>,

    /// The Databricks CLI to run for a token, by default `databricks` on `PATH`.
    #[schemars(transform = rule().env(&["DATABRICKS_CLI_PATH"]))]
    pub databricks_cli_path: Option<String>,

    /// The application id of an Entra ID service principal, or of a user-assigned managed identity.
    #[schemars(transform = rule().env(&["ARM_CLIENT_ID"]))]
    pub azure_client_id: Option<String>,

    /// That Entra ID service principal's secret.
    #[schemars(transform = rule().env(&["ARM_CLIENT_SECRET"]))]
    pub azure_client_secret: Option<Secret>,

    /// The Entra ID tenant. Without it, the workspace is asked for its own.
    #[schemars(transform = rule().env(&["ARM_TENANT_ID"]))]
    pub azure_tenant_id: Option<String>,

    /// Logs in as this machine's Azure managed identity.
    #[schemars(transform = rule().env(&["ARM_USE_MSI"]))]
    pub azure_use_msi: Option<bool>,

    /// The workspace's Azure resource id. It lets in a principal that has a role on that resource,
    /// but is not yet a member of the workspace.
    #[schemars(transform = rule().env(&["DATABRICKS_AZURE_RESOURCE_ID"]))]
    pub azure_workspace_resource_id: Option<String>,

    /// The Azure cloud: `public`, `usgovernment` or `china`. By default it follows from `host`.
    #[schemars(transform = rule().env(&["ARM_ENVIRONMENT"]))]
    pub azure_environment: Option<String>,

    /// The application for which Entra ID issues tokens, by default Azure Databricks' own.
    #[schemars(transform = rule().env(&["DATABRICKS_AZURE_LOGIN_APP_ID"]))]
    pub azure_login_app_id: Option<String>,

    /// A Google service account's key, as JSON or as a file's path. For a workspace on Google Cloud
    /// with no other credentials, it is also read from `GOOGLE_CREDENTIALS`.
    pub google_credentials: Option<Secret>,

    /// The email of a Google service account to impersonate with application default credentials.
    #[schemars(transform = rule().env(&["DATABRICKS_GOOGLE_SERVICE_ACCOUNT"]))]
    pub google_service_account: Option<String>,

    /// What a plan does with a cluster that breaks its policy: `error` refuses a create or an
    /// edit, `warn` only warns, and `off` leaves the check to Databricks, at apply.
    #[schemars(transform = rule().provider_only().cloud_default("error").unset_as("").one_of(Strictness::NAMES))]
    pub policy_check: Option<String>,

    /// The most requests to send in a second. If you leave this out, the rate starts at 15, rises
    /// to at most 100 while replies are good, and falls at once on a 429 or a 503.
    #[schemars(transform = rule().between(1, 1_000_000).env(&[
        "DATABRICKS_RATE_LIMIT",
    ]))]
    pub rate_limit: Option<i64>,

    /// How long one request may take, in seconds.
    #[schemars(transform = rule().cloud_default(HTTP_TIMEOUT_SECONDS).between(1, 3600))]
    pub http_timeout_seconds: Option<i64>,

    /// How long to repeat a request while the workspace is unavailable, in seconds. Unset, 0 or a
    /// negative number leaves that to the operation's own time limit.
    pub retry_timeout_seconds: Option<i64>,

    /// Accepts any TLS certificate, which lets others read your credentials. For testing only.
    #[schemars(transform = rule().cloud_default(false))]
    pub skip_verify: Option<bool>,

    /// With `password`, asks for a login that is not supported.
    #[schemars(transform = rule().env(&["DATABRICKS_USERNAME"]))]
    pub username: Option<String>,

    /// With `username`, asks for a login that is not supported.
    #[schemars(transform = rule().env(&["DATABRICKS_PASSWORD"]))]
    pub password: Option<Secret>,

    /// Asks for the login of Databricks' editor extension, which is not supported.
    #[schemars(transform = rule().env(&["DATABRICKS_METADATA_SERVICE_URL"]))]
    pub metadata_service_url: Option<Secret>,

    #[schemars(transform = rule().no_effect(NO_BODIES))]
    pub debug_headers: Option<bool>,

    #[schemars(transform = rule().no_effect(NO_BODIES))]
    pub debug_truncate_bytes: Option<i64>,

    #[schemars(transform = rule().no_effect(NO_COMMANDS))]
    pub cluster_id: Option<String>,

    #[schemars(transform = rule().no_effect(NO_COMMANDS))]
    pub warehouse_id: Option<String>,

    #[schemars(transform = rule().no_effect(NO_COMMANDS))]
    pub serverless_compute_id: Option<String>,

    #[schemars(transform = rule().no_effect(NO_BROWSER))]
    pub oauth_callback_port: Option<i64>,

    #[schemars(transform = rule().no_effect(NO_BROWSER))]
    pub disable_oauth_refresh_token: Option<bool>,

    #[schemars(transform = rule().no_effect("The host itself is asked how to log in to it."))]
    pub experimental_is_unified_host: Option<bool>,
}

impl Settings {
    /// One setting for each kind of credentials that is set.
    pub(super) fn credentials(&self) -> Vec<&'static str> {
        let has_key = self.google_credentials.is_some();
        let kinds = [
            ("token", self.token.is_some()),
            ("client_secret", self.client_secret.is_some()),
            ("oidc_token_env", self.oidc_token_env.is_some()),
            (
                "databricks_id_token_filepath",
                self.databricks_id_token_filepath.is_some(),
            ),
            ("azure_client_secret", self.azure_client_secret.is_some()),
            ("azure_use_msi", self.azure_use_msi == Some(true)),
            ("google_credentials", has_key),
            (
                "google_service_account",
                self.google_service_account.is_some() && !has_key,
            ),
        ];
        let set = kinds.into_iter().filter(|(_, is_set)| *is_set);
        set.map(|(name, _)| name).collect()
    }

    /// `host` with a scheme, and without the path and query of a URL copied from a browser.
    pub(super) fn host_url(&self) -> Option<Result<Url>> {
        let host = self.host.as_deref()?;
        let scheme = if host.contains("://") { "" } else { "https://" };
        let url = base_url("The Databricks host", &format!("{scheme}{host}"));
        Some(url.map(|mut url| {
            url.set_path("");
            url.set_query(None);
            url.set_fragment(None);
            url
        }))
    }

    /// What the query of a URL copied from a browser gives for a setting.
    pub(super) fn in_host_query(&self, setting: &str) -> Option<String> {
        let (_, query) = self.host.as_deref()?.split('#').next()?.split_once('?')?;
        let get = |name: &str| {
            let mut pairs = url::form_urlencoded::parse(query.as_bytes());
            non_blank(&pairs.find(|(key, _)| key == name)?.1)
        };
        let number = |name: &str| get(name).filter(|id| id.bytes().all(|it| it.is_ascii_digit()));
        match setting {
            "workspace_id" => get("w").or(number("o")).or(number("workspace_id")),
            "account_id" => get("a").or(get("account_id")),
            _ => None,
        }
    }

    /// Whether `cloud` is this one, or is unset while the host has one of its domains.
    pub(super) fn is_on(&self, cloud: &str, domains: &[&str]) -> bool {
        match &self.cloud {
            Some(named) => named.eq_ignore_ascii_case(cloud),
            None => domains.iter().any(|domain| self.host_ends_with(domain)),
        }
    }

    pub(super) fn host_ends_with(&self, suffix: &str) -> bool {
        let url = self.host_url().and_then(Result::ok);
        url.is_some_and(|url| url.domain().is_some_and(|name| name.ends_with(suffix)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_own_name_tells_its_cloud() {
        for (host, is_azure) in [
            ("adb-1.2.azuredatabricks.net", true),
            ("https://ADB-1.2.AzureDatabricks.net:443/?o=1", true),
            ("https://example.com/adb-1.azuredatabricks.net", false),
            ("adb-1.azuredatabricks.net.example.com", false),
        ] {
            let settings = Settings {
                host: Some(host.into()),
                ..Settings::default()
            };
            assert_eq!(
                settings.host_ends_with(".azuredatabricks.net"),
                is_azure,
                "{host}"
            );
        }
    }
}
