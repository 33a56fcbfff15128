//! Which call a request is.

use super::place::Place;
use crate::sandbox::Request;

pub enum Route {
    /// The place's name is empty for calls on the collection.
    Cluster(Call, Place),
    Operation(String),
    Login(Grant),
    TokenInfo,
    Unknown,
}

pub enum Call {
    Create,
    List,
    Get,
    Patch,
    /// With the group's id.
    ResizeNodeGroup(String),
    Delete,
    Stop,
    Start,
}

pub enum Grant {
    RefreshToken,
    TokenExchange,
    Metadata,
    Impersonation(String),
}

impl Route {
    pub fn of(request: &Request) -> Self {
        let (path, verb) = split_verb(&request.path);
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        match (request.method.as_str(), &segments[..], verb) {
            ("GET", ["v1", "projects", _, "regions", _, "operations", _], "") => {
                Self::Operation(segments[1..].join("/"))
            }
            (
                method,
                [
                    "v1",
                    "projects",
                    project,
                    "regions",
                    region,
                    "clusters",
                    rest @ ..,
                ],
                _,
            ) => {
                let place = Place {
                    project: project.replace("%3A", ":"),
                    region: region.to_string(),
                    name: rest.first().copied().unwrap_or_default().into(),
                };
                Call::of(method, rest, verb)
                    .map_or(Self::Unknown, |call| Self::Cluster(call, place))
            }
            (
                "POST",
                ["v1", "projects", "-", "serviceAccounts", account],
                "generateAccessToken",
            ) => Self::Login(Grant::Impersonation(account.to_string())),
            ("POST", ["google", "oauth2", "token"], "") => Self::Login(Grant::RefreshToken),
            ("POST", ["tokeninfo"], "") => Self::TokenInfo,
            ("POST", ["google", "sts", "token"] | ["v1", "token"], "") => {
                Self::Login(Grant::TokenExchange)
            }
            (
                "GET",
                [
                    "computeMetadata",
                    "v1",
                    "instance",
                    "service-accounts",
                    _,
                    "token",
                ],
                "",
            ) => Self::Login(Grant::Metadata),
            _ => Self::Unknown,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Cluster(Call::Create, _) => "clusters.create",
            Self::Cluster(Call::List, _) => "clusters.list",
            Self::Cluster(Call::Get, _) => "clusters.get",
            Self::Cluster(Call::Patch, _) => "clusters.patch",
            Self::Cluster(Call::Delete, _) => "clusters.delete",
            Self::Cluster(Call::Stop, _) => "clusters.stop",
            Self::Cluster(Call::Start, _) => "clusters.start",
            Self::Cluster(Call::ResizeNodeGroup(_), _) => "clusters.nodeGroups.resize",
            Self::Operation(_) => "operations.get",
            Self::Login(Grant::RefreshToken) => "oauth2.token",
            Self::Login(Grant::TokenExchange) => "sts.token",
            Self::Login(Grant::Metadata) => "metadata.token",
            Self::Login(Grant::Impersonation(_)) => "iam.generateAccessToken",
            Self::TokenInfo => "oauth2.tokeninfo",
            Self::Unknown => "unknown",
        }
    }
}

impl Call {
    fn of(method: &str, rest: &[&str], verb: &str) -> Option<Self> {
        match (method, rest, verb) {
            ("POST", [], "") => Some(Self::Create),
            ("GET", [], "") => Some(Self::List),
            ("GET", [_], "") => Some(Self::Get),
            ("PATCH", [_], "") => Some(Self::Patch),
            ("DELETE", [_], "") => Some(Self::Delete),
            ("POST", [_, "nodeGroups", id], "resize") => {
                Some(Self::ResizeNodeGroup(id.to_string()))
            }
            ("POST", [_], "stop") => Some(Self::Stop),
            ("POST", [_], "start") => Some(Self::Start),
            _ => None,
        }
    }

    pub fn is_write(&self) -> bool {
        !matches!(self, Self::List | Self::Get)
    }

    pub fn query_parameters(&self) -> &'static [&'static str] {
        match self {
            Self::Create => &["requestId", "actionOnFailedPrimaryWorkers"],
            Self::List => &["filter", "pageSize", "pageToken"],
            Self::Patch => &["updateMask", "gracefulDecommissionTimeout", "requestId"],
            Self::Delete => &["clusterUuid", "requestId", "gracefulTerminationTimeout"],
            Self::Get | Self::Stop | Self::Start | Self::ResizeNodeGroup(_) => &[],
        }
    }
}

/// A colon starts a custom verb only in the last segment: a project id can hold one too.
fn split_verb(path: &str) -> (&str, &str) {
    let split = path.rsplit_once(':');
    split
        .filter(|(_, verb)| !verb.contains('/'))
        .unwrap_or((path, ""))
}
