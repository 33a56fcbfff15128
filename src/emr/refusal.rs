//! EMR's errors. Only this file reads their text.

use crate::engine::Error;
use crate::transport::{Reply, ReplyClass};

/// What AWS's own SDKs take for throttling, under any status.
const THROTTLING: &[&str] = &[
    "BandwidthLimitExceeded",
    "EC2ThrottledException",
    "LimitExceededException",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "TransactionInProgressException",
];

const PASSING_FAULTS: &[&str] = &[
    "InternalServerError",
    "InternalServerException",
    "PriorRequestNotComplete",
    "RequestTimeout",
    "RequestTimeoutException",
];

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{1}")]
    Refused(Refusal, String),
    #[error(transparent)]
    Other(#[from] Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Not in this account and region, or ended long ago.
    ClusterUnknown,
    ClusterEnded,
    ClusterStarting,
    /// A call for fleets on a cluster of groups, or the reverse.
    InstanceGroups,
    /// A new instance profile may not have reached EMR yet.
    ProfileUnknown,
    Denied,
    BadCredentials,
    Other,
}

impl ApiError {
    pub fn of(operation: &str, reply: &Reply) -> Self {
        Self::Refused(
            refusal(reply),
            format!("EMR refused {operation}: {}.", explain(reply)),
        )
    }

    pub fn is(&self, wanted: Refusal) -> bool {
        matches!(self, Self::Refused(refusal, _) if *refusal == wanted)
    }
}

impl From<ApiError> for Error {
    fn from(failure: ApiError) -> Self {
        let (refusal, error) = match failure {
            ApiError::Refused(refusal, text) => (refusal, Self::failed(text)),
            ApiError::Other(error) => return error,
        };
        match refusal {
            Refusal::ClusterUnknown => error
                .at("cluster_id")
                .and("Check the id, and that the region and the account are the cluster's."),
            Refusal::ClusterEnded => error
                .at("cluster_id")
                .and("The cluster has ended. Use a running one."),
            Refusal::InstanceGroups => error
                .at("cluster_id")
                .and("This cluster uses instance groups, so it can never have a fleet."),
            Refusal::Denied => {
                error.and("Allow this action in the IAM policy of the user or role.")
            }
            Refusal::BadCredentials => {
                error.and("Check or renew the AWS credentials, and check this machine's clock.")
            }
            Refusal::ProfileUnknown => error.and(
                "Check that the instance profile exists, and that this login may pass its role (iam:PassRole).",
            ),
            Refusal::ClusterStarting | Refusal::Other => error,
        }
    }
}

pub fn is_refusal(reply: &Reply) -> bool {
    !reply.status.is_success() || !kind(reply).is_empty()
}

pub fn verdict(reply: &Reply) -> ReplyClass {
    match (reply.status.as_u16(), kind(reply)) {
        (429, _) => ReplyClass::Throttled,
        (_, kind) if THROTTLING.contains(&kind) => ReplyClass::Throttled,
        (_, "ExpiredTokenException" | "ExpiredToken") => ReplyClass::Expired,
        (408 | 500 | 502..=504, _) => ReplyClass::Transient,
        (_, kind) if PASSING_FAULTS.contains(&kind) => ReplyClass::Transient,
        _ => ReplyClass::Final,
    }
}

/// EMR's own words, then its code.
pub fn explain(reply: &Reply) -> String {
    match kind(reply) {
        "" => format!("HTTP {}: {}", reply.status.as_u16(), reply.excerpt()),
        kind => format!("{} ({kind})", message(reply).trim_end_matches('.')),
    }
}

fn refusal(reply: &Reply) -> Refusal {
    let says = |words: &str| message(reply).contains(words);
    let code = reply.json["ErrorCode"].as_str().unwrap_or_default();
    match kind(reply) {
        "InvalidRequestException" | "ValidationException" => match code {
            "INVALID_JOB_SHUT_DOWN" => Refusal::ClusterEnded,
            "MODIFY_INSTANCE_FLEET_OF_RUNNING_JOBFLOW_ONLY" => Refusal::ClusterStarting,
            _ if says("shutting down, terminated, or finished") => Refusal::ClusterEnded,
            _ if says("running or waiting") => Refusal::ClusterStarting,
            _ if says("Cluster id") && says("is not valid") => Refusal::ClusterUnknown,
            _ if says("job flow ID not valid") => Refusal::ClusterUnknown,
            _ if says("Invalid InstanceProfile") => Refusal::ProfileUnknown,
            _ if says("mutually exclusive") => Refusal::InstanceGroups,
            _ => Refusal::Other,
        },
        "AccessDeniedException" if says("Failed to authorize instance profile") => {
            Refusal::ProfileUnknown
        }
        "AccessDeniedException" => Refusal::Denied,
        "UnrecognizedClientException" | "InvalidSignatureException" | "ExpiredTokenException" => {
            Refusal::BadCredentials
        }
        _ => Refusal::Other,
    }
}

/// The error's type, without the namespace that may come before it.
fn kind(reply: &Reply) -> &str {
    let qualified = reply.json["__type"].as_str().unwrap_or_default();
    qualified.rsplit('#').next().unwrap_or_default()
}

fn message(reply: &Reply) -> &str {
    let json = &reply.json;
    json["Message"]
        .as_str()
        .or(json["message"].as_str())
        .unwrap_or_default()
}
