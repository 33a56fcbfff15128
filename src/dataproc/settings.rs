//! The provider's `google` block.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::names::{self, Place};
use crate::engine::environment::{non_blank, variable};
use crate::engine::{Error, Result, Setup, parse_duration};
use crate::google_files::SCOPE;
use crate::model::{Diagnostics, Node, Secret, rule};
use crate::transport::{base_url, with_segments};

pub const DELETION_POLICIES: &[&str] = &["DELETE", "PREVENT", "ABANDON"];
pub const UNIVERSE: &str = "googleapis.com";

const NO_ATTRIBUTION: &str = "The provider never adds the label `goog-terraform-provisioned`.";
const NO_BATCHES: &str = "Dataproc's requests cannot be batched.";
const ONE_ENDPOINT: &str =
    "Dataproc is called at its global host, unless `endpoint` names another.";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    /// Project of the clusters that name none.
    #[schemars(transform = rule().unset_as("").check(names::check_project).env(&[
        "GOOGLE_PROJECT",
        "GOOGLE_CLOUD_PROJECT",
        "GCLOUD_PROJECT",
        "CLOUDSDK_CORE_PROJECT",
    ]))]
    pub project: Option<String>,

    /// Region of the new clusters that name none; without it, `global`.
    #[schemars(transform = rule().unset_as("").check(names::check_region).env(&[
        "GOOGLE_REGION",
        "GCLOUD_REGION",
        "CLOUDSDK_COMPUTE_REGION",
    ]))]
    pub region: Option<String>,

    /// A credentials file, as its path or its JSON.
    #[schemars(transform = rule().env(&[
        "GOOGLE_CREDENTIALS",
        "GOOGLE_CLOUD_KEYFILE_JSON",
        "GCLOUD_KEYFILE_JSON",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ]))]
    pub credentials: Option<Secret>,

    /// An OAuth access token, or the path of a file that holds one. It is used in place of
    /// `credentials`, and never renewed.
    #[schemars(transform = rule().env(&["GOOGLE_OAUTH_ACCESS_TOKEN"]))]
    pub access_token: Option<Secret>,

    /// Logs in with another issuer's token, in place of any other credentials.
    pub external_credentials: Option<ExternalCredentials>,

    /// OAuth scopes to ask for, by default `https://www.googleapis.com/auth/cloud-platform`.
    pub scopes: Option<Vec<String>>,

    /// Email of a service account to act as.
    #[schemars(transform = rule().env(&["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]))]
    pub impersonate_service_account: Option<String>,

    /// Emails of the service accounts between your login and the one to act as, in order.
    pub impersonate_service_account_delegates: Option<Vec<String>>,

    /// Project whose quota the requests use, if `user_project_override` is true.
    #[schemars(transform = rule().env(&["GOOGLE_BILLING_PROJECT"]))]
    pub billing_project: Option<String>,

    /// Whether requests use the quota of `billing_project`.
    #[schemars(transform = rule().env(&["USER_PROJECT_OVERRIDE"]))]
    pub user_project_override: Option<bool>,

    /// Labels for every cluster. A cluster's own `labels` win over them.
    #[schemars(transform = rule().check(names::check_labels))]
    pub default_labels: Option<BTreeMap<String, String>>,

    /// The `deletion_policy` of the clusters that write none.
    #[schemars(transform = rule().unset_as("").one_of(DELETION_POLICIES))]
    pub deletion_policy: Option<String>,

    /// Base URL of the Dataproc API, in place of `https://dataproc.googleapis.com`.
    #[schemars(transform = rule().env(&["GOOGLE_DATAPROC_CUSTOM_ENDPOINT"]))]
    pub endpoint: Option<String>,

    /// The official provider's name for `endpoint`.
    #[schemars(transform = rule().unset_as("").alias_of("endpoint"))]
    pub dataproc_custom_endpoint: Option<String>,

    /// Base URL of the API that impersonates service accounts.
    #[schemars(transform = rule().env(&["GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"]))]
    pub iam_credentials_custom_endpoint: Option<String>,

    /// Base URL of the token service that `external_credentials` uses.
    pub sts_custom_endpoint: Option<String>,

    /// The domain of the APIs' hosts, by default `googleapis.com`. A credentials file must be for
    /// the same one.
    #[schemars(transform = rule().unset_as("").check(check_domain))]
    pub universe_domain: Option<String>,

    /// A reason to send with each request, for audit logs.
    #[schemars(transform = rule().env(&["CLOUDSDK_CORE_REQUEST_REASON"]))]
    pub request_reason: Option<String>,

    /// How long one request may take, such as `90s`. The default is a minute.
    #[schemars(transform = rule().unset_as("").check(check_timeout))]
    pub request_timeout: Option<String>,

    #[schemars(transform = rule().no_effect("A cluster's zone is its own `gce_cluster_config.zone`, as with the official resource."))]
    pub zone: Option<String>,

    #[schemars(transform = rule().no_effect(NO_ATTRIBUTION))]
    pub add_terraform_attribution_label: Option<bool>,

    #[schemars(transform = rule().no_effect(NO_ATTRIBUTION))]
    pub terraform_attribution_label_addition_strategy: Option<String>,

    #[schemars(transform = rule().no_effect("A wait polls quickly at first, and then slows down by itself."))]
    pub poll_interval: Option<String>,

    #[schemars(transform = rule().no_effect(ONE_ENDPOINT))]
    pub prefer_global_endpoints: Option<bool>,

    #[schemars(transform = rule().no_effect(ONE_ENDPOINT))]
    pub prefer_regional_endpoints: Option<bool>,

    #[schemars(transform = rule().no_effect(NO_BATCHES))]
    pub batching: Option<Batching>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExternalCredentials {
    /// Full name of the workload identity pool's provider.
    pub audience: String,

    /// Email of the service account that the identity acts as.
    pub service_account_email: String,

    /// The issuer's OpenID Connect token.
    pub identity_token: Secret,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Batching {
    #[schemars(transform = rule().no_effect(NO_BATCHES))]
    pub enable_batching: Option<bool>,

    #[schemars(transform = rule().no_effect(NO_BATCHES))]
    pub send_after: Option<String>,
}

impl Settings {
    pub const OTHER_SERVICE: &str = "The provider calls only Dataproc and the login services.";

    /// Those that blocks for an emulator or a private network usually set.
    pub const OTHER_ENDPOINTS: &[&str] = &[
        "big_query_custom_endpoint",
        "bigtable_custom_endpoint",
        "cloud_resource_manager_custom_endpoint",
        "compute_custom_endpoint",
        "container_custom_endpoint",
        "dataproc_metastore_custom_endpoint",
        "iam_custom_endpoint",
        "kms_custom_endpoint",
        "pubsub_custom_endpoint",
        "resource_manager_custom_endpoint",
        "secret_manager_custom_endpoint",
        "service_usage_custom_endpoint",
        "spanner_custom_endpoint",
        "storage_custom_endpoint",
    ];

    pub fn region(&self) -> String {
        self.region.clone().unwrap_or("global".into())
    }

    pub fn universe(&self) -> &str {
        self.universe_domain.as_deref().unwrap_or(UNIVERSE)
    }

    pub fn scopes(&self) -> Vec<String> {
        let written = self.scopes.clone().filter(|scopes| !scopes.is_empty());
        written.unwrap_or_else(|| vec![SCOPE.into()])
    }

    /// Zero, the official provider's word for its default, counts as unset.
    pub fn request_timeout(&self) -> Option<Duration> {
        parse_duration(self.request_timeout.as_deref()?).filter(|limit| !limit.is_zero())
    }
}

/// The project to charge for requests, and the setting that names it.
pub fn quota_project(setup: &Setup<Settings>) -> Option<(String, String)> {
    const VARIABLE: &str = "GOOGLE_CLOUD_QUOTA_PROJECT";
    let settings = &setup.settings;
    match (&settings.billing_project, settings.user_project_override) {
        (Some(project), Some(true)) => Some((project.clone(), setup.source("billing_project"))),
        _ => Some((variable(VARIABLE)?, VARIABLE.into())),
    }
}

pub fn dataproc_url(setup: &Setup<Settings>) -> Result<Url> {
    service_url(setup, "dataproc", "endpoint", &setup.settings.endpoint)
}

pub fn impersonation_url(setup: &Setup<Settings>, account: &str) -> Result<Url> {
    let custom = &setup.settings.iam_credentials_custom_endpoint;
    let base = service_url(
        setup,
        "iamcredentials",
        "iam_credentials_custom_endpoint",
        custom,
    )?;
    let call = format!("{account}:generateAccessToken");
    with_segments(&base, &["v1", "projects", "-", "serviceAccounts", &call])
}

pub fn token_exchange_url(setup: &Setup<Settings>) -> Result<Url> {
    let custom = &setup.settings.sts_custom_endpoint;
    with_segments(
        &service_url(setup, "sts", "sts_custom_endpoint", custom)?,
        &["v1", "token"],
    )
}

/// The official provider's endpoints end in `/v1/`, which our requests add themselves.
fn service_url(
    setup: &Setup<Settings>,
    service: &str,
    setting: &str,
    custom: &Option<String>,
) -> Result<Url> {
    let usual = format!("https://{service}.{}", setup.settings.universe());
    let endpoint = custom.as_deref().unwrap_or(&usual);
    base_url(
        &setup.source(setting),
        endpoint.trim_end_matches('/').trim_end_matches("/v1"),
    )
}

/// It goes into hosts, so it must not be free text.
fn check_domain(domain: &Node, diagnostics: &mut Diagnostics) {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
    if domain
        .as_str()
        .is_some_and(|text| !text.trim().chars().all(is_plain))
    {
        diagnostics.error_at(domain, "Write a bare domain, such as \"googleapis.com\".");
    }
}

fn check_timeout(timeout: &Node, diagnostics: &mut Diagnostics) {
    if timeout
        .as_str()
        .is_some_and(|text| parse_duration(text).is_none())
    {
        diagnostics.error_at(timeout, "Write a duration such as \"90s\" or \"2m\".");
    }
}

/// A place, with the provider's project and region for the parts that are missing or empty.
pub fn place(
    setup: &Setup<Settings>,
    project: Option<&str>,
    region: Option<&str>,
) -> Result<Place> {
    setup.require_known()?;
    let project = project
        .and_then(non_blank)
        .or_else(|| setup.settings.project.clone());
    Ok(Place {
        project: project.ok_or_else(|| Error::failed(NO_PROJECT))?,
        region: region
            .and_then(non_blank)
            .unwrap_or_else(|| setup.settings.region()),
    })
}

pub const NO_PROJECT: &str = "No Google Cloud project is set. \
     Set project here or in the provider's google block, or set GOOGLE_PROJECT.";
