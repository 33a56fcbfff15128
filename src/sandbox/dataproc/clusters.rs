//! The clusters, and the calls that take them from state to state.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filter::Filter;
use super::operation::{Operation, Work};
use super::place::Place;
use super::proto_json::{decode, number, text, time, timestamp};
use super::route::Call;
use super::status::{Outcome, Status, require};
use super::view::read;
use super::{limits, messages, patch, rewrite};
use crate::sandbox::{Context, Millis, Request};

/// The default size of a page. A longer one comes back cut to this, as the API allows.
const LONGEST_PAGE: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct Clusters {
    by_id: BTreeMap<String, Value>,
    operations: BTreeMap<String, Operation>,
    /// The names of the operations that have not ended.
    pending: Vec<String>,
    /// Operation names, by the request id that started them.
    request_ids: BTreeMap<String, String>,
    pub next_failure: Option<String>,
}

impl Clusters {
    pub fn call(
        &mut self,
        call: Call,
        place: &Place,
        request: &Request,
        context: &Context,
    ) -> Outcome<Value> {
        let request_id = request_id(place, request)?;
        if let Some(name) = request_id.as_ref().and_then(|id| self.request_ids.get(id)) {
            return self.operation(name);
        }
        let name = match call {
            Call::Get => return self.get(place).map(|cluster| read(cluster, context.now)),
            Call::List => return self.list(place, request, context.now),
            Call::Create => self.create(place, &request.json, context)?,
            Call::Patch => self.patch(place, request, context)?,
            Call::ResizeNodeGroup(id) => {
                self.resize_node_group(place, &id, &request.json, context)?
            }
            Call::Delete => self.delete(place, request.param("clusterUuid").as_deref(), context)?,
            Call::Stop => self.switch(Work::Stop, "RUNNING", place, request, context)?,
            Call::Start => self.switch(Work::Start, "STOPPED", place, request, context)?,
        };
        self.request_ids
            .extend(request_id.map(|id| (id, name.clone())));
        self.operation(&name)
    }

    pub fn operation(&self, name: &str) -> Outcome<Value> {
        let operation = self
            .operations
            .get(name)
            .ok_or_else(|| Status::not_found(&format!("Operation {name}")))?;
        Ok(operation.view(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.by_id.values()
    }

    pub fn get(&self, place: &Place) -> Outcome<&Value> {
        self.by_id.get(&place.id()).ok_or_else(|| missing(place))
    }

    pub fn get_mut(&mut self, place: &Place) -> Outcome<&mut Value> {
        self.by_id
            .get_mut(&place.id())
            .ok_or_else(|| missing(place))
    }

    pub fn forget(&mut self, place: &Place) {
        self.by_id.remove(&place.id());
    }

    fn get_exactly(&self, place: &Place, uuid: Option<&str>) -> Outcome<&Value> {
        let cluster = self.get(place)?;
        match uuid {
            Some(uuid) if !uuid.is_empty() && cluster["clusterUuid"] != uuid => Err(missing(place)),
            _ => Ok(cluster),
        }
    }

    fn list(&self, place: &Place, request: &Request, now: Millis) -> Outcome<Value> {
        let filter = Filter::parse(&request.param("filter").unwrap_or_default())?;
        let size = match request.param("pageSize").map(|size| size.parse()) {
            None | Some(Ok(0)) => LONGEST_PAGE,
            Some(Ok(size @ ..=1000)) => size.min(LONGEST_PAGE),
            Some(_) => return Err(Status::invalid("page_size must be from 0 to 1000.")),
        };
        let token = hex::decode(request.param("pageToken").unwrap_or_default());
        let last_seen = token.ok().and_then(|name| String::from_utf8(name).ok());
        let last_seen = last_seen.ok_or_else(|| Status::invalid("Invalid page token."))?;
        let prefix = place.id();
        let mut matches = self
            .by_id
            .range((
                Bound::Excluded(format!("{prefix}{last_seen}")),
                Bound::Unbounded,
            ))
            .take_while(|(id, _)| id.starts_with(&prefix))
            .map(|(_, cluster)| cluster)
            .filter(|cluster| filter.matches(cluster));
        let page: Vec<Value> = matches
            .by_ref()
            .take(size)
            .map(|cluster| read(cluster, now))
            .collect();
        let Some(last) = page.last() else {
            return Ok(json!({}));
        };
        let token = matches
            .next()
            .map(|_| hex::encode(text(&last["clusterName"])));
        let mut reply = json!({});
        reply["clusters"] = page.into();
        if let Some(token) = token {
            reply["nextPageToken"] = json!(token);
        }
        Ok(reply)
    }

    pub fn create(&mut self, parent: &Place, body: &Value, context: &Context) -> Outcome<String> {
        let mut cluster = decode(body, messages::CLUSTER, "cluster")?;
        let place = Place {
            name: text(&cluster["clusterName"]).into(),
            ..parent.clone()
        };
        limits::check_new(&place, &cluster)?;
        if self.get(&place).is_ok() {
            return Err(Status::new(
                409,
                format!(
                    "Already exists: Failed to create cluster: Cluster {}",
                    place.id()
                ),
            ));
        }
        rewrite::complete(&place, &mut cluster, time(context.now));
        self.by_id.insert(place.id(), cluster.clone());
        self.begin(Work::Create, &place, cluster, context)
    }

    fn patch(&mut self, place: &Place, request: &Request, context: &Context) -> Outcome<String> {
        let body = decode(&request.json, messages::CLUSTER, "cluster")?;
        if let Some(timeout) = request.param("gracefulDecommissionTimeout") {
            limits::check_decommission_timeout(&timeout)?;
        }
        let cluster = self.get(place)?;
        require_state(cluster, "RUNNING")?;
        let mask = request.param("updateMask").unwrap_or_default();
        let patched = patch::apply(place, cluster, &mask, &body, time(context.now))?;
        self.begin(Work::Update, place, patched, context)
    }

    fn resize_node_group(
        &mut self,
        place: &Place,
        id: &str,
        body: &Value,
        context: &Context,
    ) -> Outcome<String> {
        let body = decode(body, messages::RESIZE_NODE_GROUP, "request")?;
        if let Some(timeout) = body["gracefulDecommissionTimeout"].as_str() {
            limits::check_decommission_timeout(timeout)?;
        }
        let mut cluster = self.get(place)?.clone();
        require_state(&cluster, "RUNNING")?;
        patch::set_node_group_size(place, &mut cluster, id, number(&body["size"]))?;
        self.begin(Work::ResizeNodeGroup, place, cluster, context)
    }

    fn delete(&mut self, place: &Place, uuid: Option<&str>, context: &Context) -> Outcome<String> {
        let cluster = self.get_exactly(place, uuid)?.clone();
        if cluster["status"]["state"] == "DELETING" {
            let name = &place.name;
            return Err(Status::wrong_state(format!(
                "Cannot delete cluster '{name}' while it has other pending delete operations."
            )));
        }
        self.abort_work_on(&place.id());
        self.begin(Work::Delete, place, cluster, context)
    }

    fn switch(
        &mut self,
        work: Work,
        from: &str,
        place: &Place,
        request: &Request,
        context: &Context,
    ) -> Outcome<String> {
        let cluster = self.get_exactly(place, request.json["clusterUuid"].as_str())?;
        require_state(cluster, from)?;
        if work == Work::Stop {
            limits::check_stoppable(cluster)?;
        }
        self.begin(work, place, cluster.clone(), context)
    }

    fn begin(
        &mut self,
        work: Work,
        place: &Place,
        result: Value,
        context: &Context,
    ) -> Outcome<String> {
        set_state(self.get_mut(place)?, work.passing_state(), context.now);
        let name = format!("{}/operations/{}", place.parent(), uuid::Uuid::new_v4());
        let operation = Operation {
            work,
            cluster_id: place.id(),
            result,
            failure: self.next_failure.take(),
            ends: context.transition_end(),
            is_done: false,
        };
        self.operations.insert(name.clone(), operation);
        self.pending.push(name.clone());
        Ok(name)
    }

    fn abort_work_on(&mut self, cluster_id: &str) {
        self.pending
            .retain(|name| match self.operations.get_mut(name) {
                Some(operation) if operation.cluster_id == cluster_id => {
                    operation.is_done = true;
                    operation.failure = Some("Operation was aborted by a delete.".into());
                    false
                }
                _ => true,
            });
    }

    /// Ends the operations whose time has come.
    pub fn catch_up(&mut self, now: Millis) {
        self.pending
            .retain(|name| match self.operations.get_mut(name) {
                Some(operation) if operation.ends <= now => {
                    finish(operation, &mut self.by_id);
                    false
                }
                _ => true,
            });
    }
}

fn finish(operation: &mut Operation, clusters: &mut BTreeMap<String, Value>) {
    operation.is_done = true;
    let cluster = clusters.get_mut(&operation.cluster_id);
    let Some(cluster) =
        cluster.filter(|cluster| cluster["clusterUuid"] == operation.result["clusterUuid"])
    else {
        return;
    };
    match &operation.failure {
        None if operation.work == Work::Delete => drop(clusters.remove(&operation.cluster_id)),
        None => {
            *cluster = operation.result.clone();
            set_state(cluster, operation.work.final_state(false), operation.ends);
        }
        Some(message) => {
            set_state(cluster, operation.work.final_state(true), operation.ends);
            cluster["status"]["detail"] = json!(message);
        }
    }
}

fn request_id(place: &Place, request: &Request) -> Outcome<Option<String>> {
    let in_body = request.json["requestId"].as_str().map(String::from);
    let Some(id) = request
        .param("requestId")
        .or(in_body)
        .filter(|id| !id.is_empty())
    else {
        return Ok(None);
    };
    let is_valid = id.len() <= 40
        && id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    require(is_valid, format!("Invalid request id '{id}'."))?;
    Ok(Some(format!("{}/{id}", place.parent())))
}

fn missing(place: &Place) -> Status {
    Status::not_found(&format!("Cluster {}", place.id()))
}

fn require_state(cluster: &Value, wanted: &str) -> Outcome<()> {
    let state = text(&cluster["status"]["state"]);
    if state == wanted {
        return Ok(());
    }
    let name = text(&cluster["clusterName"]);
    Err(Status::wrong_state(format!(
        "Cluster '{name}' must be {wanted} for this request, but is {state}."
    )))
}

fn set_state(cluster: &mut Value, state: &str, since: Millis) {
    cluster["status"] = json!({"state": state, "stateStartTime": timestamp(time(since))});
}
