//! The calls of the Dataproc API that we use.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::{Value as Json, json};
use url::Url;

use super::client::{Client, accepted, is_not_found};
use super::names::Place;
use super::settings::{self, Settings};
use crate::engine::{Error, ErrorKind, Op, Pace, Poll, Result, Setup, WriteOp};
use crate::transport::{Page, Request, SharedRead, pages, with_segments};

pub const PACE: Pace = Pace {
    longest_pause: Duration::from_secs(10),
    // A new operation may not be found at first.
    lag: Duration::from_secs(120),
};

/// A region's list may be far longer than what one config manages, so a few reads go without it.
const READS_BEFORE_LISTING: usize = 4;
const REQUEST_ID: &str = "requestId";
const PAGE_SIZE: &str = "1000";

pub struct Api {
    client: Client,
    lists: SharedRead<Place, HashMap<String, Arc<Json>>>,
}

/// Work that goes on in the cloud after the request has returned.
#[derive(Clone, Debug)]
pub struct Operation(Json);

impl Operation {
    fn started(reply: Json) -> Result<Self> {
        match reply["name"].as_str() {
            Some(_) => Ok(Self(reply)),
            None => Err(Error::new(
                ErrorKind::Uncertain,
                "Dataproc's reply names no operation.",
            )),
        }
    }

    pub fn cluster_uuid(&self) -> Option<String> {
        self.0["metadata"]["clusterUuid"].as_str().map(String::from)
    }

    fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }
}

pub enum Creation {
    Started(Operation),
    NameTaken,
}

pub enum Deletion {
    Started(Operation),
    AlreadyGone,
    /// Most likely because of the cluster's state.
    Refused(Error),
}

/// One request that changes a cluster in place.
#[derive(Clone)]
pub struct Edit {
    pub change: UpdateRequest,
    pub decommission_timeout: Option<String>,
}

#[derive(Clone)]
pub enum UpdateRequest {
    Patch {
        mask: Vec<String>,
        body: Json,
    },
    NodeGroupSize {
        id: String,
        size: i64,
    },
    /// `start` or `stop`. With the uuid, Dataproc treats a namesake as not found.
    Switch {
        verb: &'static str,
        uuid: Json,
    },
}

impl UpdateRequest {
    /// Completes "Dataproc could not …".
    pub fn doing(&self) -> String {
        match self {
            Self::Patch { mask, .. } => format!("update {}", mask.join(" and ")),
            Self::NodeGroupSize { id, .. } => format!("resize node group {id}"),
            Self::Switch { verb, .. } => format!("{verb} the cluster"),
        }
    }
}

pub enum Editing {
    Started(Operation),
    /// Refused because of the cluster's state.
    Busy(Error),
}

impl Api {
    pub fn new(setup: Setup<Settings>) -> Self {
        Self {
            client: Client::new(setup),
            lists: SharedRead::new(READS_BEFORE_LISTING),
        }
    }

    pub fn setup(&self) -> &Setup<Settings> {
        &self.client.setup
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn place(&self, project: &Option<String>, region: &Option<String>) -> Result<Place> {
        settings::place(self.setup(), project.as_deref(), region.as_deref())
    }

    pub async fn get(&self, op: &Op, place: &Place, name: &str) -> Result<Option<Json>> {
        let request = Request::get(self.url(place, &["clusters", name])?);
        let reply = self.client.read(op, request).await?;
        if is_not_found(&reply) {
            return Ok(None);
        }
        let cluster = accepted(reply)?;
        match cluster["clusterUuid"].as_str() {
            Some(_) => Ok(Some(cluster)),
            None => Err(Error::failed(
                "The reply is not a Dataproc cluster. Check the provider's google.endpoint.",
            )),
        }
    }

    /// The cluster from a list that many reads share. `None` says nothing: read it directly.
    pub async fn get_from_list(&self, op: &Op, place: &Place, name: &str) -> Option<Arc<Json>> {
        let by_name = async {
            let clusters = self.list(op, place, "", usize::MAX).await?.into_iter();
            let named = clusters.filter_map(|cluster| {
                Some((
                    cluster["clusterName"].as_str()?.to_owned(),
                    Arc::new(cluster),
                ))
            });
            Ok::<_, Error>(named.collect())
        };
        let list = self
            .lists
            .get(op, &self.client.http, place.clone(), by_name)
            .await?;
        list.get(name).filter(|cluster| is_whole(cluster)).cloned()
    }

    pub async fn list(
        &self,
        op: &Op,
        place: &Place,
        filter: &str,
        enough: usize,
    ) -> Result<Vec<Json>> {
        let mut request =
            Request::get(self.url(place, &["clusters"])?).query("pageSize", PAGE_SIZE);
        if !filter.is_empty() {
            request = request.query("filter", filter);
        }
        let request = &request;
        pages(enough, |token| async move {
            let request = match token {
                Some(token) => request.clone().query("pageToken", &token),
                None => request.clone(),
            };
            let mut page = accepted(self.client.read(op, request).await?)?;
            let next = page["nextPageToken"].as_str().map(String::from);
            let items = page["clusters"].as_array_mut().map(std::mem::take);
            Ok(Page {
                items: items.unwrap_or_default(),
                next,
            })
        })
        .await
    }

    /// A repeat with the same `request_id` makes nothing, and returns the first operation.
    pub async fn create(
        &self,
        op: &WriteOp,
        place: &Place,
        cluster: &Json,
        request_id: &str,
    ) -> Result<Creation> {
        let request = Request::post(self.url(place, &["clusters"])?).json(cluster);
        let request = request.query(REQUEST_ID, request_id);
        let reply = self.client.write(op, request).await?;
        if reply.status == StatusCode::CONFLICT && reply.json["error"]["status"] == "ALREADY_EXISTS"
        {
            return Ok(Creation::NameTaken);
        }
        Operation::started(accepted(reply)?).map(Creation::Started)
    }

    pub async fn edit(
        &self,
        op: &WriteOp,
        place: &Place,
        name: &str,
        edit: &Edit,
    ) -> Result<Editing> {
        let mut options = vec![(REQUEST_ID, new_request_id())];
        let timeout = edit.decommission_timeout.clone();
        options.extend(timeout.map(|timeout| ("gracefulDecommissionTimeout", timeout)));
        let request = match &edit.change {
            UpdateRequest::Patch { mask, body } => {
                let request = Request::new(Method::PATCH, self.url(place, &["clusters", name])?)
                    .query("updateMask", &mask.join(","))
                    .json(body);
                let options = options.iter();
                options.fold(request, |request, (name, value)| request.query(name, value))
            }
            UpdateRequest::NodeGroupSize { id, size } => {
                let mut body = Json::from_iter(options);
                body["size"] = json!(size);
                let call = format!("{id}:resize");
                Request::post(self.url(place, &["clusters", name, "nodeGroups", &call])?)
                    .json(&body)
            }
            UpdateRequest::Switch { verb, uuid } => {
                let mut body = Json::from_iter(options);
                body["clusterUuid"] = uuid.clone();
                let call = format!("{name}:{verb}");
                Request::post(self.url(place, &["clusters", &call])?).json(&body)
            }
        };
        let reply = self.client.write(op, request).await?;
        let is_busy = reply.json["error"]["status"] == "FAILED_PRECONDITION";
        match accepted(reply) {
            Err(refusal) if is_busy => Ok(Editing::Busy(refusal)),
            reply => Operation::started(reply?).map(Editing::Started),
        }
    }

    /// With `uuid`, Dataproc treats a namesake as not found.
    pub async fn delete(
        &self,
        op: &WriteOp,
        place: &Place,
        name: &str,
        uuid: Option<&str>,
    ) -> Result<Deletion> {
        let mut request = Request::new(Method::DELETE, self.url(place, &["clusters", name])?);
        if let Some(uuid) = uuid {
            request = request.query("clusterUuid", uuid);
        }
        let request = request.query(REQUEST_ID, &new_request_id());
        let reply = self.client.write(op, request).await?;
        if is_not_found(&reply) {
            return Ok(Deletion::AlreadyGone);
        }
        let is_bad_request = reply.status == StatusCode::BAD_REQUEST;
        match accepted(reply) {
            Err(refusal) if is_bad_request => Ok(Deletion::Refused(refusal)),
            reply => Operation::started(reply?).map(Deletion::Started),
        }
    }

    /// Waits for an operation's end, and passes on its warnings and its error.
    pub async fn finish(
        &self,
        op: &Op,
        place: &Place,
        started: &Operation,
        doing: &str,
    ) -> Result<()> {
        let id = started.name().rsplit('/').next().unwrap_or_default();
        let url = self.url(place, &["operations", id])?;
        let mut in_hand = Some(started.0.clone());
        let fetch = || {
            let (in_hand, request) = (in_hand.take(), Request::get(url.clone()));
            async move {
                if let Some(operation) = in_hand {
                    return Ok((false, Ok(operation)));
                }
                let reply = self.client.read(op, request).await?;
                Ok((is_not_found(&reply), accepted(reply)))
            }
        };
        let classify = |fetched: (bool, Result<Json>)| match fetched {
            (_, Ok(operation)) if operation["done"] == true => Ok(Poll::Done(operation)),
            (_, Ok(_)) => Ok(Poll::Pending(format!("Operation {id} was still running."))),
            (true, Err(refusal)) => Ok(Poll::Lagging(refusal)),
            (false, Err(refusal)) => Err(refusal),
        };
        let what = format!("Dataproc to {doing}");
        let latest = op.wait_for(&what, PACE, fetch, classify).await?;
        report_warnings(op, &latest["metadata"]);
        match latest.get("error") {
            None => Ok(()),
            Some(error) => Err(Error::failed(format!(
                "Dataproc could not {doing}: {} (code {}, operation {id}).",
                error["message"]
                    .as_str()
                    .unwrap_or("it gave no reason")
                    .trim_end_matches('.'),
                error["code"],
            ))),
        }
    }

    pub fn url(&self, place: &Place, rest: &[&str]) -> Result<Url> {
        let parent = ["v1", "projects", &place.project, "regions", &place.region];
        with_segments(
            &settings::dataproc_url(self.setup())?,
            &[&parent, rest].concat(),
        )
    }
}

fn new_request_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// Whether a list's item has the values that Dataproc fills in for every cluster on VMs.
fn is_whole(cluster: &Json) -> bool {
    let config = &cluster["config"];
    let has_details = config["softwareConfig"]["properties"].is_object()
        && config["masterConfig"]["instanceNames"].is_array();
    cluster["clusterUuid"].is_string() && cluster["labels"].is_object() && has_details
}

fn report_warnings(op: &Op, metadata: &Json) {
    let warnings = metadata["warnings"].as_array().into_iter().flatten();
    let warnings: Vec<&str> = warnings.filter_map(Json::as_str).collect();
    if !warnings.is_empty() {
        // The operations of a node group do not name its cluster.
        let summary = match metadata.get("clusterName") {
            Some(name) => format!("Dataproc warns about cluster {name}"),
            None => "Dataproc warns about a node group".into(),
        };
        op.warn(summary, warnings.join("\n"));
    }
}
