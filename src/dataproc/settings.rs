//! The provider's `google` block.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::names::{self, Place};
use crate::engine::environment::{non_blank, variable};
use crate::engine::{Error, Result, Setup};
use crate::model::{Secret, rule};
use crate::transport::base_url;

pub const DELETION_POLICIES: &[&str] = &["DELETE", "PREVENT", "ABANDON"];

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

    /// An OAuth access token, used in place of `credentials` and never renewed.
    #[schemars(transform = rule().env(&["GOOGLE_OAUTH_ACCESS_TOKEN"]))]
    pub access_token: Option<Secret>,

    /// Email of a service account to act as.
    #[schemars(transform = rule().env(&["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]))]
    pub impersonate_service_account: Option<String>,

    /// Emails of the service accounts between your login and the one to act as, in order.
    pub impersonate_service_account_delegates: Option<Vec<String>>,

    /// Project whose quota the requests use, if `user_project_override` is true.
    #[schemars(transform = rule().env(&["GOOGLE_BILLING_PROJECT"]))]
    pub billing_project: Option<String>,

    /// Whether requests use the quota of `billing_project`, or else of the cluster's project.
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
}

impl Settings {
    pub fn region(&self) -> String {
        self.region.clone().unwrap_or("global".into())
    }

    /// The project to charge for a request about `project`, if not the one that the login names.
    pub fn quota_project(&self, project: &str) -> Option<String> {
        match self.user_project_override {
            Some(true) => self.billing_project.clone().or(Some(project.into())),
            _ => variable("GOOGLE_CLOUD_QUOTA_PROJECT"),
        }
    }
}

pub fn dataproc_url(setup: &Setup<Settings>) -> Result<Url> {
    service_url(
        &setup.source("endpoint"),
        setup.settings.endpoint.clone(),
        "https://dataproc.googleapis.com",
    )
}

pub fn iam_credentials_url() -> Result<Url> {
    const VARIABLE: &str = "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT";
    service_url(
        VARIABLE,
        variable(VARIABLE),
        "https://iamcredentials.googleapis.com",
    )
}

/// The official provider's endpoints end in `/v1/`, which our requests add themselves.
fn service_url(setting: &str, endpoint: Option<String>, default: &str) -> Result<Url> {
    let endpoint = endpoint.as_deref().unwrap_or(default);
    base_url(
        setting,
        endpoint.trim_end_matches('/').trim_end_matches("/v1"),
    )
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
