//! What the API's refusals mean. Only this file reads their text.

use std::fmt;

use crate::engine::{self, Access};
use crate::transport::{Reply, ReplyClass};

/// The request was turned away before any work, whatever the status.
const TURNED_AWAY: [&str; 7] = [
    "UnknownWorkerEnvironmentException",
    "Unknown worker environment",
    "There is no worker environment with id",
    "does not have any associated worker environments",
    "ClusterNotReadyException",
    "RPC token bucket limit has been exceeded",
    OVER_THE_LIMIT,
];
const OVER_THE_LIMIT: &str = "REQUEST_LIMIT_EXCEEDED";

/// Passing faults that say nothing of whether the work was done.
const PASSING: [&str; 4] = [
    "Timed out after ",
    "deadline exceeded",
    "Unexpected error",
    "Please try again later or try a faster operation.",
];

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0}")]
    Refused(Refusal),
    #[error(transparent)]
    Other(#[from] engine::Error),
}

#[derive(Debug)]
pub struct Refusal {
    status: u16,
    code: String,
    message: String,
}

impl Refusal {
    pub fn of(reply: &Reply) -> Self {
        Self {
            status: reply.status.as_u16(),
            // In a 401 the code is a number, and a gateway sends no JSON at all.
            code: reply.json["error_code"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            message: reply.json["message"]
                .as_str()
                .map_or_else(|| reply.excerpt(), String::from),
        }
    }

    pub fn verdict(&self) -> ReplyClass {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| self.message.contains(phrase));
        let lacks_worker_env = self
            .message
            .split_once("worker env ")
            .is_some_and(|(_, rest)| rest.contains(" not found"));
        match self.status {
            429 => ReplyClass::Throttled,
            _ if says(&TURNED_AWAY) || lacks_worker_env || self.code == OVER_THE_LIMIT => {
                ReplyClass::Throttled
            }
            408 | 500 | 502..=504 => ReplyClass::Transient,
            _ if says(&PASSING) => ReplyClass::Transient,
            401 => ReplyClass::Expired,
            403 if says(&["Invalid access token", "Invalid Token", "Token is expired"]) => {
                ReplyClass::Expired
            }
            _ => ReplyClass::Final,
        }
    }
}

impl ApiError {
    /// A bare 404 does not count: a proxy or a wrong host gives those too.
    pub fn is_pool_gone(&self) -> bool {
        self.refusal().is_some_and(|refusal| {
            refusal.code == "RESOURCE_DOES_NOT_EXIST"
                || refusal
                    .message
                    .contains("Can't find an instance pool with id")
        })
    }

    pub fn is_policy_gone(&self) -> bool {
        self.refusal()
            .is_some_and(|refusal| refusal.code == "RESOURCE_DOES_NOT_EXIST")
            || self.says("Can't find a cluster policy with id")
    }

    /// Deleted, or purged. The codes of those two replies also mean other things.
    pub fn is_cluster_gone(&self) -> bool {
        self.refusal().is_some_and(|Refusal { code, message, .. }| {
            code == "RESOURCE_DOES_NOT_EXIST"
                || (message.starts_with("Cluster ") && message.contains(" does not exist"))
                || message.contains("was terminated or unpinned more than")
        })
    }

    /// The cluster is in a passing state, in which it takes no change.
    pub fn is_cluster_busy(&self) -> bool {
        self.refusal()
            .is_some_and(|refusal| refusal.code == "INVALID_STATE")
            && !self.is_cluster_gone()
    }

    pub fn is_cluster_pinned(&self) -> bool {
        self.says("unpin the cluster first")
    }

    pub fn is_against_policy(&self, field: &str) -> bool {
        self.says(&format!("Validation failed for {field}"))
    }

    /// Whether the request was refused over this member of its body.
    pub fn blames(&self, member: &str) -> bool {
        self.refusal().is_some_and(|refusal| {
            let mut words = refusal
                .message
                .split(|c: char| !c.is_alphanumeric() && c != '_');
            refusal.status == 400 && words.any(|word| word == member)
        })
    }

    /// Whether the workspace will not answer this, though it took the credentials.
    pub fn is_final(&self) -> bool {
        self.refusal()
            .is_some_and(|refusal| refusal.verdict() == ReplyClass::Final)
    }

    fn says(&self, phrase: &str) -> bool {
        self.refusal()
            .is_some_and(|refusal| refusal.message.contains(phrase))
    }

    fn is_denied(&self) -> bool {
        self.refusal()
            .is_some_and(|refusal| refusal.status == 403 && refusal.verdict() == ReplyClass::Final)
    }

    fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            Self::Other(_) => None,
        }
    }
}

/// For a read that a login may lack the right for.
pub fn access<T>(answer: Result<T, ApiError>) -> engine::Result<Access<T>> {
    match answer {
        Ok(answer) => Ok(Access::Known(answer)),
        Err(error) if error.is_denied() => Ok(Access::Denied(format!("{error}."))),
        Err(error) => Err(error.into()),
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            status,
            code,
            message,
        } = self;
        let separator = if code.is_empty() { "" } else { ", " };
        write!(
            f,
            "Databricks said: {message} ({code}{separator}HTTP {status})"
        )
    }
}

impl From<ApiError> for engine::Error {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::Other(error) => error,
            ApiError::Refused(refusal) => Self::failed(format!("{refusal}.")),
        }
    }
}
