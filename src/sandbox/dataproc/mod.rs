//! Google Dataproc's cluster API, with the token services that lead to it.

mod clusters;
mod filter;
mod groups;
mod limits;
mod login;
mod messages;
mod operation;
mod patch;
mod place;
mod proto_json;
mod quota;
mod rewrite;
mod route;
mod status;
mod view;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cloud, Context, Refusal, Reply, Request};
use clusters::Clusters;
use login::Logins;
use place::Place;
use quota::Quotas;
use route::{Call, Route};
use status::{Outcome, Status, require};

pub use login::{REFRESH_TOKEN, SUBJECT_TOKEN, TOKEN};
pub use place::{PROJECT, REGION};

/// Every Google API takes these beside a call's own parameters.
const SYSTEM_PARAMETERS: [&str; 3] = ["alt", "$alt", "prettyPrint"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dataproc {
    clusters: Clusters,
    logins: Logins,
    #[serde(skip)]
    quotas: Quotas,
}

impl Cloud for Dataproc {
    const NAME: &'static str = "dataproc";

    fn claims(request: &Request) -> bool {
        let prefixes = [
            "/v1/projects/",
            "/v1/token",
            "/google/",
            "/computeMetadata/",
            "/tokeninfo",
        ];
        prefixes
            .iter()
            .any(|prefix| request.path.starts_with(prefix))
    }

    /// The method's name, such as `clusters.create` or `operations.get`.
    fn operation(request: &Request) -> String {
        Route::of(request).name().into()
    }

    fn is_write(request: &Request) -> bool {
        matches!(Route::of(request), Route::Cluster(call, _) if call.is_write())
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.clusters.catch_up(context.now);
        self.answer(request, context).unwrap_or_else(Reply::from)
    }

    fn refuse(_: &Request, refusal: Refusal) -> Reply {
        Reply::from(match refusal {
            Refusal::Throttled => quota::exceeded(),
            Refusal::Unavailable => Status::new(503, "The service is currently unavailable."),
            Refusal::ExpiredToken => login::invalid_credentials(),
        })
    }

    fn provider_settings(url: &str) -> String {
        format!(
            r#"google {{
  endpoint     = "{url}"
  project      = "{PROJECT}"
  region       = "{REGION}"
  access_token = "{TOKEN}"
}}"#
        )
    }
}

impl Dataproc {
    fn answer(&mut self, request: &Request, context: &Context) -> Outcome<Reply> {
        match Route::of(request) {
            Route::Unknown => Err(Status::not_found(&request.path)),
            Route::Login(grant) => self.logins.grant(&grant, request, context.now),
            Route::TokenInfo => Ok(self.logins.describe(request, context.now)),
            Route::Operation(name) => {
                self.logins.check(request, context.now)?;
                self.clusters
                    .operation(&name.replace("%3A", ":"))
                    .map(Reply::ok)
            }
            Route::Cluster(call, place) => {
                self.logins.check(request, context.now)?;
                check_parameters(&call, request)?;
                if context.options.quotas {
                    self.quotas.spend(&place, call.is_write(), context.now)?;
                }
                self.clusters
                    .call(call, &place, request, context)
                    .map(Reply::ok)
            }
        }
    }
}

/// What others can do to the clusters of [`PROJECT`] in [`REGION`].
impl Dataproc {
    /// The clusters of every project and region, as a read would show them.
    pub fn clusters(&mut self, context: &Context) -> Vec<Value> {
        self.clusters.catch_up(context.now);
        self.clusters.all().map(view::shown).collect()
    }

    /// Creates a cluster from the body of a create request.
    pub fn create(&mut self, body: &Value, context: &Context) -> Result<()> {
        self.clusters.create(&home(""), body, context)?;
        self.clusters.catch_up(context.now);
        Ok(())
    }

    /// The stored cluster, to give it any state or label.
    pub fn cluster_mut(&mut self, name: &str) -> Result<&mut Value> {
        Ok(self.clusters.get_mut(&home(name))?)
    }

    /// Resizes both worker groups, as an autoscaling policy would.
    pub fn autoscale(&mut self, name: &str, workers: i64, secondary_workers: i64) -> Result<()> {
        let config = &mut self.cluster_mut(name)?["config"];
        patch::set_workers(&home(name), config, workers)?;
        Ok(patch::set_secondary_workers(
            &home(name),
            config,
            secondary_workers,
        )?)
    }

    /// Resizes an auxiliary node group at once.
    pub fn resize_node_group(&mut self, name: &str, group: &str, size: i64) -> Result<()> {
        Ok(patch::set_node_group_size(
            &home(name),
            self.cluster_mut(name)?,
            group,
            size,
        )?)
    }

    /// Deletes a cluster at once.
    pub fn delete(&mut self, name: &str) {
        self.clusters.forget(&home(name));
    }

    /// Makes the next operation end in this error.
    pub fn fail_next_operation(&mut self, message: &str) {
        self.clusters.next_failure = Some(message.into());
    }

    /// Makes a key that the sandbox accepts for this service account, and returns its JSON file.
    pub fn create_key(&mut self, email: &str) -> Result<Value> {
        Ok(self.logins.create_key(email)?)
    }
}

fn home(name: &str) -> Place {
    Place {
        project: PROJECT.into(),
        region: REGION.into(),
        name: name.into(),
    }
}

fn check_parameters(call: &Call, request: &Request) -> Outcome<()> {
    request.params().iter().try_for_each(|(name, _)| {
        let is_known =
            call.query_parameters().contains(&&**name) || SYSTEM_PARAMETERS.contains(&&**name);
        require(
            is_known,
            format!(
                "Cannot bind query parameter. Field '{name}' could not be found in request message."
            ),
        )
    })
}
