//! The blocks that take on a role.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::parse_duration;
use crate::model::{Diagnostics, Node, Secret, rule};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssumeRole {
    /// ARN of the role. Without it, the block is skipped.
    #[schemars(transform = rule().unset_as(""))]
    pub role_arn: Option<String>,

    /// Name under which the session appears in CloudTrail. Defaults to `sparkfleet`.
    #[schemars(transform = rule().unset_as("").length(2, 64))]
    pub session_name: Option<String>,

    /// Life of each session, from `15m` to `12h`. Sessions are renewed as needed.
    #[schemars(transform = rule().unset_as("").check(check_duration))]
    pub duration: Option<String>,

    /// The external id that the role's trust policy asks for.
    #[schemars(transform = rule().unset_as(""))]
    pub external_id: Option<String>,

    /// An IAM policy, as JSON, that narrows the session's permissions.
    #[schemars(transform = rule().unset_as(""))]
    pub policy: Option<String>,

    /// ARNs of managed policies that narrow the session's permissions.
    #[schemars(transform = rule().set())]
    pub policy_arns: Option<Vec<String>>,

    /// The person or system behind the session, which stays with it through further roles.
    #[schemars(transform = rule().unset_as(""))]
    pub source_identity: Option<String>,

    /// Session tags.
    pub tags: Option<BTreeMap<String, String>>,

    /// Keys of those `tags` that pass on to the next role in a chain.
    #[schemars(transform = rule().set())]
    pub transitive_tag_keys: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct WebIdentity {
    /// ARN of the role.
    #[schemars(transform = rule().unset_as("").env(&["AWS_ROLE_ARN"]))]
    pub role_arn: Option<String>,

    /// The token itself.
    #[schemars(transform = rule().unset_as(""))]
    pub web_identity_token: Option<Secret>,

    /// A file that holds the token, read again at each renewal.
    #[schemars(transform = rule().unset_as("").env(&["AWS_WEB_IDENTITY_TOKEN_FILE"]))]
    pub web_identity_token_file: Option<String>,

    /// Name under which the session appears in CloudTrail. Defaults to `sparkfleet`.
    #[schemars(transform = rule().unset_as("").length(2, 64).env(&["AWS_ROLE_SESSION_NAME"]))]
    pub session_name: Option<String>,

    /// Life of each session, from `15m` to `12h`. Sessions are renewed as needed.
    #[schemars(transform = rule().unset_as("").check(check_duration))]
    pub duration: Option<String>,

    /// An IAM policy, as JSON, that narrows the session's permissions.
    #[schemars(transform = rule().unset_as(""))]
    pub policy: Option<String>,

    /// ARNs of managed policies that narrow the session's permissions.
    #[schemars(transform = rule().set())]
    pub policy_arns: Option<Vec<String>>,
}

/// A session's life in seconds, if STS would accept it.
pub fn session_seconds(duration: &str) -> Option<i32> {
    let seconds = parse_duration(duration)?.as_secs();
    i32::try_from(seconds)
        .ok()
        .filter(|seconds| (900..=43_200).contains(seconds))
}

fn check_duration(duration: &Node, diagnostics: &mut Diagnostics) {
    if duration
        .as_str()
        .is_some_and(|text| session_seconds(text).is_none())
    {
        diagnostics.error_at(
            duration,
            "A session lasts from \"15m\" to \"12h\". Write a duration such as \"1h30m\".",
        );
    }
}
