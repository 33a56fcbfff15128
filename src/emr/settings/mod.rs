//! The provider's `aws` block.

mod roles;
mod tags;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::endpoint;
use crate::engine::{Configuration, Result, Setup};
use crate::model::{Diagnostics, Node, Secret, rule};
pub use roles::{AssumeRole, WebIdentity, session_seconds};
use tags::{DefaultTags, IgnoreTags};

const NO_S3: &str = "The provider never calls S3.";
const RETRIES: &str = "A throttled request is repeated until the operation's time limit, and a \
    failing one for up to 90 seconds.";
const OTHER_SERVICE: &str = "The provider calls only EMR and the login services.";

/// Those that blocks for a stand-in of AWS or a private network usually list.
#[rustfmt::skip]
const OTHER_SERVICES: &[&str] = &[
    "acm", "apigateway", "apigatewayv2", "athena", "autoscaling", "cloudformation", "cloudwatch",
    "cloudwatchevents", "cloudwatchlogs", "dynamodb", "ec2", "ecr", "ecs", "eks", "elasticache",
    "elbv2", "emrcontainers", "emrserverless", "es", "events", "firehose", "glue", "iam", "kinesis",
    "kms", "lakeformation", "lambda", "logs", "rds", "redshift", "route53", "s3", "s3control",
    "secretsmanager", "ses", "sfn", "sns", "sqs", "ssm", "stepfunctions",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    /// Region of fleets that name none. Defaults to the profile's.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_region).env(&[
        "AWS_REGION",
        "AWS_DEFAULT_REGION",
    ]))]
    pub region: Option<String>,

    /// Profile in `~/.aws/config` or `~/.aws/credentials`. Naming it here makes it outrank keys and
    /// a web identity in the environment.
    #[schemars(transform = rule().unset_as("").env(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]))]
    pub profile: Option<String>,

    /// Files to read in place of `AWS_CONFIG_FILE` or `~/.aws/config`. A later one wins.
    pub shared_config_files: Option<Vec<String>>,

    /// Files to read in place of `AWS_SHARED_CREDENTIALS_FILE` or `~/.aws/credentials`. A later one
    /// wins.
    pub shared_credentials_files: Option<Vec<String>>,

    /// Access key id. Needs `secret_key`.
    #[schemars(transform = rule().unset_as(""))]
    pub access_key: Option<String>,

    /// The secret that belongs to `access_key`.
    #[schemars(transform = rule().unset_as(""))]
    pub secret_key: Option<Secret>,

    /// Session token, if `access_key` is a temporary key.
    #[schemars(transform = rule().unset_as(""))]
    pub token: Option<Secret>,

    /// Base URL for EMR, for this block's roles and to ask for the account, such as the sandbox's.
    /// To redirect one service, use `endpoints`.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_url))]
    pub endpoint: Option<String>,

    /// A role to take on after logging in. Several blocks form a chain, in their order.
    #[serde(default)]
    pub assume_role: Vec<AssumeRole>,

    /// Logs in with an OpenID Connect token, in place of any key or profile.
    pub assume_role_with_web_identity: Option<WebIdentity>,

    /// The only accounts to work in. The account reached after every role is checked before the
    /// first request to EMR.
    #[schemars(transform = rule().set())]
    pub allowed_account_ids: Option<Vec<String>>,

    /// Accounts never to work in, checked in the same way.
    #[schemars(transform = rule().set())]
    pub forbidden_account_ids: Option<Vec<String>>,

    /// Tags for every cluster. Fleets have no tags.
    #[schemars(transform = rule().provider_only())]
    pub default_tags: Option<DefaultTags>,

    /// Tags of clusters that others manage, and that a plan leaves alone.
    #[schemars(transform = rule().provider_only())]
    pub ignore_tags: Option<IgnoreTags>,

    /// Base URLs of single services. They outrank `endpoint`, the variables and the profile.
    #[serde(default)]
    #[schemars(transform = rule().also_accepts(OTHER_SERVICES, OTHER_SERVICE))]
    pub endpoints: Vec<Endpoints>,

    /// Region in which STS is called, if not `region`.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_region))]
    pub sts_region: Option<String>,

    /// Whether to use FIPS endpoints.
    #[schemars(transform = rule().env(&["AWS_USE_FIPS_ENDPOINT"]))]
    pub use_fips_endpoint: Option<bool>,

    /// Whether to use endpoints that also have IPv6.
    #[schemars(transform = rule().env(&["AWS_USE_DUALSTACK_ENDPOINT"]))]
    pub use_dualstack_endpoint: Option<bool>,

    /// A PEM file of certificates to trust beside the system's.
    #[schemars(transform = rule().env(&["AWS_CA_BUNDLE"]))]
    pub custom_ca_bundle: Option<String>,

    /// Accepts any TLS certificate, which lets others read your requests. For testing only.
    pub insecure: Option<bool>,

    /// Proxy for plain requests, in place of `HTTP_PROXY`. It also serves TLS requests if they have
    /// no proxy of their own.
    pub http_proxy: Option<Secret>,

    /// Proxy for TLS requests, in place of `HTTPS_PROXY`.
    pub https_proxy: Option<Secret>,

    /// Hosts to reach without a proxy, separated by commas, in place of `NO_PROXY`.
    pub no_proxy: Option<String>,

    /// Words to add to the `User-Agent` of requests to EMR.
    pub user_agent: Option<Vec<String>>,

    /// Never asks EC2's instance metadata for credentials or the region.
    pub skip_metadata_api_check: Option<bool>,

    /// URL of the instance metadata service.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_url).env(&[
        "AWS_EC2_METADATA_SERVICE_ENDPOINT",
    ]))]
    pub ec2_metadata_service_endpoint: Option<String>,

    /// `IPv4` or `IPv6`: which usual address of that service to use.
    #[schemars(transform = rule().env(&["AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"]))]
    pub ec2_metadata_service_endpoint_mode: Option<String>,

    /// Asks STS for the account only to check `allowed_account_ids` or `forbidden_account_ids`.
    /// Under another account's credentials an object then looks gone, with a warning.
    pub skip_requesting_account_id: Option<bool>,

    #[schemars(transform = rule().no_effect("Credentials are never checked ahead of their use."))]
    pub skip_credentials_validation: Option<bool>,

    #[schemars(transform = rule().no_effect("Any name that has a region's form is accepted."))]
    pub skip_region_validation: Option<bool>,

    #[schemars(transform = rule().no_effect(RETRIES))]
    pub max_retries: Option<i64>,

    #[schemars(transform = rule().no_effect(RETRIES))]
    pub retry_mode: Option<String>,

    #[schemars(transform = rule().no_effect(RETRIES))]
    pub token_bucket_rate_limiter_capacity: Option<i64>,

    #[schemars(transform = rule().no_effect(NO_S3))]
    pub s3_use_path_style: Option<bool>,

    #[schemars(transform = rule().no_effect(NO_S3))]
    pub s3_us_east_1_regional_endpoint: Option<String>,

    #[schemars(transform = rule().no_effect("A plan does not read your organization's tag policies."))]
    pub tag_policy_compliance: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Endpoints {
    /// Base URL of EMR.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_url))]
    pub emr: Option<String>,

    /// Base URL of STS, for every role and to ask for the account.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_url))]
    pub sts: Option<String>,

    /// Base URL of the single sign-on portal.
    #[schemars(transform = rule().unset_as("").check(endpoint::check_url))]
    pub sso: Option<String>,
}

impl Settings {
    /// The `aws` block, completed from the environment.
    pub fn of(configuration: &Configuration) -> Result<Setup<Self>> {
        let mut setup: Setup<Self> = configuration.block("aws")?;
        setup.settings.add_tags_of_environment();
        Ok(setup)
    }

    /// The rules across the block's fields.
    pub fn check(block: &Node, diagnostics: &mut Diagnostics) {
        let needs = [
            ("access_key", "secret_key"),
            ("secret_key", "access_key"),
            ("token", "access_key"),
        ];
        for (given, needed) in needs {
            if block.at(given).is_set() && block.at(needed).is_unset() {
                diagnostics.error_at(
                    &block.at(given),
                    format!("{given} is no use alone. Set {needed} too."),
                );
            }
        }
        let web_identity = block.at("assume_role_with_web_identity");
        diagnostics.at_most_one(
            &web_identity,
            &["web_identity_token", "web_identity_token_file"],
        );
    }
}
