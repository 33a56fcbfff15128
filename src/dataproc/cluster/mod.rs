//! The `dataproc_cluster` resource.

mod actions;
mod adoption;
mod checks;
mod deletion;
mod drift;
mod entries;
mod hooks;
mod image_names;
mod images;
mod kept_counts;
mod key;
mod labels;
mod modify_plan;
mod observe;
mod patches;
mod paths;
mod power;
mod query;
mod shrinks;
mod sizes;
mod spec;
mod spelling;
mod status;
mod takeover;
mod unserved;
mod unshown;
mod wire;
mod workers;
mod written_blocks;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value as Json, json};

use super::api::{Api, Creation, Deletion, Edit, Editing, PACE};
use super::names::Place;
use crate::engine::{
    Attempt, Created, Deleted, Error, ErrorKind, Listed, Live, Lost, Namesakes, Op, PlanDraft,
    Poll, Resource, ResourceInfo, Result, Scope, Stoppable, Update, WriteOp,
};
use crate::model::Cost;
use key::Key;
use query::Filter;
use spec::Cluster;
use status::Status;
use wire::Shown;

pub use actions::ClusterAction;
pub use spec::{Accelerator, DiskConfig, Flexibility};
pub use wire::from_reply;

/// How often a change is sent to a cluster that looks idle and refuses it as busy.
const MOST_SENDS: usize = 6;

pub struct Clusters {
    api: Arc<Api>,
}

#[async_trait]
impl Resource for Clusters {
    const INFO: ResourceInfo = ResourceInfo {
        name: "dataproc_cluster",
        official_name: "google_dataproc_cluster",
        noun: "cluster",
        named_by: "name",
        id_forms: "projects/PROJECT/regions/REGION/clusters/NAME, PROJECT/REGION/NAME, REGION/NAME or NAME",
        cost: Cost::Replace,
        timeout: Duration::from_secs(45 * 60),
        read_lag: Duration::from_secs(2),
        namesakes: Namesakes::Refused,
    };

    type Spec = Cluster;
    type Key = Key;
    type Filter = Filter;

    fn modify_plan(&self, plan: &mut PlanDraft) {
        modify_plan::modify_plan(plan, self.api.setup());
    }

    async fn read(
        &self,
        op: &Op,
        key: &Key,
        prior: Option<&Cluster>,
    ) -> Result<Option<Live<Cluster>>> {
        let place = self.place(key)?;
        let listed = match prior {
            Some(prior) => self.unchanged_in_list(op, &place, key, prior).await,
            None => None,
        };
        let (reply, shown) = match listed {
            Some(listed) => listed,
            None => match self.get(op, &place, key).await? {
                Some(reply) => (Arc::new(reply.clone()), from_reply(&place, reply)?),
                None => return accept_absence(op, &place, key).map(|()| None),
            },
        };
        if op.is_refresh() {
            Status::of(&reply).warn_if_broken(op);
        }
        observe::observe(op, &self.api.setup().settings, shown, prior).map(Some)
    }

    async fn scope(&self, _: &Op, spec: &Cluster) -> Result<Scope> {
        Ok(Scope::new(
            self.api.place(&spec.project, &spec.region)?.to_string(),
            &spec.name,
        ))
    }

    async fn create(
        &self,
        op: &WriteOp,
        spec: &Cluster,
        attempt: &Attempt,
    ) -> Result<Created<Key>> {
        let place = self.api.place(&spec.project, &spec.region)?;
        let mut body = wire::to_request(spec)?;
        body["projectId"] = json!(place.project);
        let labels = labels::managed(&self.api.setup().settings, &spec.labels);
        if !labels.is_empty() {
            body["labels"] = json!(labels);
        }
        match self.api.create(op, &place, &body, &attempt.token).await? {
            Creation::Started(operation) => Ok(Created::New(Key {
                cluster_uuid: operation.cluster_uuid(),
                creation: Some(operation),
                ..Key::new(&place, &spec.name)
            })),
            Creation::NameTaken => {
                let detail = format!(
                    "Another cluster of this name exists (ALREADY_EXISTS), and is left alone. \
                     Choose another name, or import it with the id {}.",
                    place.cluster_id(&spec.name)
                );
                Err(Error::new(ErrorKind::NameTaken, detail).at("name"))
            }
        }
    }

    /// No read shows a request id. A repeat of the request returns the first operation if the
    /// cluster is ours, and is refused if it is a namesake.
    async fn find_lost(&self, op: &Op, spec: &Cluster, _: &Attempt) -> Result<Lost<Key>> {
        let place = self.api.place(&spec.project, &spec.region)?;
        Ok(match self.api.get(op, &place, &spec.name).await? {
            Some(_) => Lost::Undecided,
            None => Lost::among([]),
        })
    }

    async fn wait_until_ready(&self, op: &WriteOp, key: &Key, spec: &Cluster) -> Result<()> {
        let place = self.place(key)?;
        match &key.creation {
            Some(creation) => {
                self.api
                    .finish(op, &place, creation, "start the cluster")
                    .await
            }
            // The operation went with the run that was killed.
            None => Status::of(
                &self
                    .await_rest(op, &place, key)
                    .await?
                    .ok_or_else(deleted)?,
            )
            .require_started(),
        }?;
        if let Some(goal) = spec.first_run_state() {
            self.switch(op, &place, key, goal).await?;
        }
        Ok(())
    }

    async fn update(&self, op: &WriteOp, key: &Key, update: &Update<Cluster>) -> Result<()> {
        self.update_in_order(op, key, update).await
    }

    async fn delete(&self, op: &WriteOp, key: &Key, prior: &Cluster) -> Result<Deleted> {
        match deletion::policy_of(op, prior, &self.api.setup().settings)?.as_str() {
            "PREVENT" => Err(Error::failed(deletion::PROTECTED)),
            "ABANDON" => Ok(Deleted::Released),
            _ => self
                .remove(op, &self.place(key)?, key)
                .await
                .map(|()| Deleted::Gone),
        }
    }

    async fn list(&self, op: &Op, filter: &Filter, limit: usize) -> Result<Vec<Listed<Key>>> {
        let place = self.api.place(&filter.project, &filter.region)?;
        let prefix = filter.name_prefix.as_deref().unwrap_or_default();
        let enough = if prefix.is_empty() { limit } else { usize::MAX };
        let clusters = self
            .api
            .list(op, &place, &filter.expression(), enough)
            .await?;
        let names = clusters
            .iter()
            .filter_map(|cluster| cluster["clusterName"].as_str());
        let listed = |name| Listed {
            key: Key::new(&place, name),
            name: name.into(),
        };
        Ok(names
            .filter(|name| name.starts_with(prefix))
            .map(listed)
            .collect())
    }
}

impl Clusters {
    pub fn new(api: Arc<Api>) -> Self {
        Self { api }
    }

    fn place(&self, key: &Key) -> Result<Place> {
        let [project, region] = key.parts_of_place();
        self.api.place(&project, &region)
    }

    /// `None` if the cluster is gone, even if another now has its name.
    async fn get(&self, op: &Op, place: &Place, key: &Key) -> Result<Option<Json>> {
        let cluster = self.api.get(op, place, &key.name).await?;
        Ok(cluster.filter(|cluster| key.matches(cluster)))
    }

    /// Nothing promises that a list shows as much as a read, and a gap would look like drift. So
    /// a list may confirm state, and only a read may correct it.
    async fn unchanged_in_list(
        &self,
        op: &Op,
        place: &Place,
        key: &Key,
        prior: &Cluster,
    ) -> Option<(Arc<Json>, Shown)> {
        let reply = self.api.get_from_list(op, place, &key.name).await?;
        let shown = from_reply(place, Json::clone(&reply)).ok()?;
        let is_unchanged = key.matches(&reply) && drift::is_absent(prior, &shown.cluster).ok()?;
        is_unchanged.then_some((reply, shown))
    }

    /// Waits until Dataproc has no work left on the cluster. `None` if it is then gone.
    async fn await_rest(&self, op: &Op, place: &Place, key: &Key) -> Result<Option<Json>> {
        let classify = |found: Option<Json>| {
            Ok(
                match found.as_ref().map(Status::of).filter(Status::is_passing) {
                    Some(status) => Poll::Pending(format!("It was {}.", status.state())),
                    None => Poll::Done(found),
                },
            )
        };
        op.wait_for(
            "earlier work on the cluster to end",
            PACE,
            || self.get(op, place, key),
            classify,
        )
        .await
    }

    /// A patch names no uuid, so this read is also what keeps it from a namesake.
    async fn await_changeable(&self, op: &Op, place: &Place, key: &Key) -> Result<Json> {
        let cluster = self.await_rest(op, place, key).await?.ok_or_else(deleted)?;
        Status::of(&cluster).require_changeable()?;
        Ok(cluster)
    }

    /// A cluster that `was_down` until this apply started it has no work that a shrink could end.
    async fn patch(
        &self,
        op: &WriteOp,
        place: &Place,
        key: &Key,
        update: &Update<Cluster>,
        was_down: bool,
    ) -> Result<()> {
        let edits = [
            patches::for_config(update)?,
            patches::for_node_groups(update)?,
        ]
        .concat();
        for (sent, edit) in edits.iter().enumerate() {
            let permitted = |live: &Json| match was_down {
                true => Ok(edit.clone()),
                false => shrinks::require_permit(op, &edits[sent..], live).map(|()| edit.clone()),
            };
            self.edit(op, place, key, permitted).await?;
        }
        if labels::is_changed(&update.changes) {
            let (settings, inherited) =
                (&self.api.setup().settings, takeover::inherited_labels(op)?);
            let patch = |live: &Json| Ok(patches::for_labels(update, settings, live, &inherited));
            self.edit(op, place, key, patch).await?;
        }
        Ok(())
    }

    /// Other work may begin between our read and our request, which is then made anew after it.
    async fn edit(
        &self,
        op: &WriteOp,
        place: &Place,
        key: &Key,
        edit_for: impl Fn(&Json) -> Result<Edit>,
    ) -> Result<()> {
        let (mut sends, edit_for) = (0, &edit_for);
        let send = || {
            sends += 1;
            let is_last = sends == MOST_SENDS;
            async move {
                let edit = edit_for(&self.await_changeable(op, place, key).await?)?;
                match self.api.edit(op, place, &key.name, &edit).await? {
                    Editing::Started(operation) => Ok(Poll::Done((operation, edit.change.doing()))),
                    Editing::Busy(refusal) if is_last => Err(refusal),
                    Editing::Busy(refusal) => Ok(Poll::Pending(refusal.detail)),
                }
            }
        };
        let (operation, doing) = op
            .retry("the cluster to take the change", PACE, send)
            .await?;
        self.api.finish(op, place, &operation, &doing).await
    }

    async fn remove(&self, op: &WriteOp, place: &Place, key: &Key) -> Result<()> {
        let send = || {
            self.api
                .delete(op, place, &key.name, key.cluster_uuid.as_deref())
        };
        let mut deletion = send().await?;
        if let Deletion::Refused(_) = deletion {
            // Most often an earlier delete, or other work, is still going on.
            deletion = match self.await_rest(op, place, key).await? {
                Some(_) => send().await?,
                None => Deletion::AlreadyGone,
            };
        }
        match deletion {
            Deletion::Started(operation) => {
                self.api
                    .finish(op, place, &operation, "delete the cluster")
                    .await
            }
            Deletion::AlreadyGone => accept_absence(op, place, key),
            Deletion::Refused(refusal) => Err(refusal),
        }
    }
}

fn deleted() -> Error {
    Error::failed("The cluster was deleted after the plan was made. Plan again.")
}

/// A key that has both parts of its place is looked for there, wherever the provider points.
fn accept_absence(op: &Op, place: &Place, key: &Key) -> Result<()> {
    let searched = place.to_string();
    let is_proven = key.parts_of_place().iter().all(Option::is_some);
    op.accept_absence(&searched, is_proven.then_some(searched.as_str()))
}
