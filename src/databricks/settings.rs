//! The provider's `databricks` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Secret, rule};

pub const RATE_LIMIT: i64 = 15;
pub const HTTP_TIMEOUT_SECONDS: i64 = 60;

/// How to reach a Databricks workspace. What is left out comes from the environment, and then
/// from a profile in `~/.databrickscfg`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    /// The workspace's URL. `https://` may be left out, and a path is ignored. Also read from
    /// `DATABRICKS_HOST`.
    pub host: Option<String>,

    /// The workspace's numeric id, for a host that serves several workspaces. Also read from
    /// `DATABRICKS_WORKSPACE_ID`.
    pub workspace_id: Option<String>,

    /// The one way of logging in to use, such as `oauth-m2m` or `azure-cli`. Without it, the first
    /// that is set up is used. Also read from `DATABRICKS_AUTH_TYPE`.
    pub auth_type: Option<String>,

    /// The profile that fills in what this block and the environment leave out. Also read from
    /// `DATABRICKS_CONFIG_PROFILE`.
    pub profile: Option<String>,

    /// The file of profiles, by default `~/.databrickscfg`. Also read from
    /// `DATABRICKS_CONFIG_FILE`.
    pub config_file: Option<String>,

    /// A personal access token. Also read from `DATABRICKS_TOKEN`.
    pub token: Option<Secret>,

    /// A service principal's application id, for OAuth or OIDC. Also read from
    /// `DATABRICKS_CLIENT_ID`.
    pub client_id: Option<String>,

    /// That service principal's OAuth secret. Also read from `DATABRICKS_CLIENT_SECRET`.
    pub client_secret: Option<Secret>,

    /// The name of the variable that holds an OIDC token, by default `DATABRICKS_OIDC_TOKEN`. Also
    /// read from `DATABRICKS_OIDC_TOKEN_ENV`.
    pub oidc_token_env: Option<String>,

    /// A file that holds an OIDC token. It is read again at each renewal. Also read from
    /// `DATABRICKS_OIDC_TOKEN_FILEPATH`.
    pub databricks_id_token_filepath: Option<String>,

    /// The audience to ask GitHub Actions for, by default the workspace's token endpoint. Also read
    /// from `DATABRICKS_TOKEN_AUDIENCE`.
    pub audience: Option<String>,

    /// The Databricks CLI to run for a token, by default `databricks` on `PATH`. Also read from
    /// `DATABRICKS_CLI_PATH`.
    pub databricks_cli_path: Option<String>,

    /// The application id of an Entra ID service principal, or of a user-assigned managed identity.
    /// Also read from `ARM_CLIENT_ID`.
    pub azure_client_id: Option<String>,

    /// That Entra ID service principal's secret. Also read from `ARM_CLIENT_SECRET`.
    pub azure_client_secret: Option<Secret>,

    /// The Entra ID tenant. Without it, the workspace is asked for its own. Also read from
    /// `ARM_TENANT_ID`.
    pub azure_tenant_id: Option<String>,

    /// Logs in as this machine's Azure managed identity. Also read from `ARM_USE_MSI`.
    pub azure_use_msi: Option<bool>,

    /// The workspace's Azure resource id. It lets in a principal that has a role on that resource,
    /// but is not yet a member of the workspace. Also read from `DATABRICKS_AZURE_RESOURCE_ID`.
    pub azure_workspace_resource_id: Option<String>,

    /// The Azure cloud: `public`, `usgovernment` or `china`. By default it follows from `host`.
    /// Also read from `ARM_ENVIRONMENT`.
    pub azure_environment: Option<String>,

    /// The application for which Entra ID issues tokens, by default Azure Databricks' own. Also
    /// read from `DATABRICKS_AZURE_LOGIN_APP_ID`.
    pub azure_login_app_id: Option<String>,

    /// A Google service account's key, as JSON or as a file's path. For a workspace on Google Cloud
    /// with no other credentials, it is also read from `GOOGLE_CREDENTIALS`.
    pub google_credentials: Option<Secret>,

    /// The email of a Google service account to impersonate with application default credentials.
    /// Also read from `DATABRICKS_GOOGLE_SERVICE_ACCOUNT`.
    pub google_service_account: Option<String>,

    /// The most requests to send in a second. Also read from `DATABRICKS_RATE_LIMIT`.
    #[schemars(transform = rule().assumed(RATE_LIMIT).between(1, 1_000_000))]
    pub rate_limit: Option<i64>,

    /// How long one request may take, in seconds.
    #[schemars(transform = rule().assumed(HTTP_TIMEOUT_SECONDS).between(1, 3600))]
    pub http_timeout_seconds: Option<i64>,

    /// How long to repeat a request while the workspace is unavailable, in seconds. Unset, 0 or a
    /// negative number leaves that to the operation's own time limit.
    pub retry_timeout_seconds: Option<i64>,

    /// Accepts any TLS certificate, which lets others read your credentials. For testing only.
    #[schemars(transform = rule().assumed(false))]
    pub skip_verify: Option<bool>,
}
