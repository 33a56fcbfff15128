//! A Databricks workspace: pools, clusters, libraries and policies.

mod catalogue;
mod clusters;
mod effective;
mod enforcement;
mod error;
mod json;
mod libraries;
mod machine;
mod oauth;
mod policies;
mod pools;
mod shapes;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Cloud, Context, Millis, Refusal, Reply, Request, Sandbox};
pub use error::ApiError;
use json::without;
pub use machine::{Cluster, State};
pub use oauth::{CLIENT_ID, CLIENT_SECRET, OIDC_TOKEN, TENANT};
pub use policies::BUILT_IN_POLICY;

/// The personal access token that is always valid.
pub const TOKEN: &str = "dapi-sandbox";
/// Whom every token belongs to.
pub const USER: &str = "sandbox@example.com";

type Answer = Result<Value, ApiError>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Databricks {
    /// By id, as `get` returns them. A deleted pool stays, in state DELETED.
    pub pools: BTreeMap<String, Value>,
    pub clusters: BTreeMap<String, Cluster>,
    pub quirks: Quirks,
    policies: policies::Policies,
    /// Further valid tokens, each with the time at which it expires.
    tokens: BTreeMap<String, Millis>,
    objects_made: u64,
}

/// Ways in which workspaces differ, or in which the API's behaviour is not known.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Quirks {
    pub ignores_idempotency_token: bool,
    /// `clusters/get` has no `spec`, as for a cluster that was last edited long ago.
    pub omits_spec: bool,
    /// `libraries/all-cluster-statuses` fails.
    pub too_many_libraries: bool,
    /// The caller may not pin, unpin or write policies.
    pub not_admin: bool,
    /// A cluster on AWS that sends no block gets one zone, and its driver on demand.
    pub picks_placement: bool,
    /// What a cluster that sends no access mode reads back as.
    pub default_access_mode: Option<String>,
    /// Clusters do not gain the Delta preview key, as in all newer workspaces.
    pub omits_delta_preview: bool,
    /// Names of fields that a later API has. Requests may hold them at any depth.
    pub newer_fields: BTreeSet<String>,
    /// A policy's demand for a value is not met by one that the service fills in.
    pub checks_policy_before_filling: bool,
    /// Node types on which a cluster fails to start.
    pub out_of_capacity: BTreeSet<String>,
}

impl Sandbox {
    /// Calls the Databricks API as someone outside Terraform would, unlogged and free of faults.
    /// `input` is the body, or the query as an object.
    ///
    /// # Panics
    /// If the call is refused.
    pub fn databricks(&self, operation: &str, input: Value) -> Value {
        self.with(|workspace: &mut Databricks, context| workspace.call(operation, &input, context))
            .unwrap_or_else(|error| panic!("{operation}: {}", error.message))
    }
}

impl Databricks {
    /// Accepts `token` until `expires`.
    pub fn grant_token(&mut self, token: &str, expires: Millis) {
        self.tokens.insert(token.into(), expires);
    }

    /// Does the work of one route, such as `clusters/edit`.
    pub fn call(&mut self, operation: &str, input: &Value, context: &Context) -> Answer {
        shapes::check(operation, &without(input, &self.quirks.newer_fields))?;
        let flavour = context.options.flavour;
        match operation {
            "instance-pools/create" => self.create_pool(input, context),
            "instance-pools/edit" => self.edit_pool(input, context),
            "instance-pools/delete" => self.delete_pool(input),
            "instance-pools/get" => self.get_pool(input),
            "instance-pools/list" => Ok(self.list_pools()),
            "clusters/create" => self.create_cluster(input, context),
            "clusters/edit" => self.edit_cluster(input, context),
            "clusters/update" => self.update_cluster(input, context),
            "clusters/resize" => self.resize_cluster(input, context),
            "clusters/start" => self.start_cluster(input, context),
            "clusters/restart" => self.restart_cluster(input, context),
            "clusters/delete" => self.stop_cluster(input, context),
            "clusters/permanent-delete" => self.delete_cluster(input, context),
            "clusters/pin" => self.pin_cluster(input, true, context),
            "clusters/unpin" => self.pin_cluster(input, false, context),
            "clusters/get" => self.get_cluster(input, context),
            "clusters/list" => self.list_clusters(input, context),
            "clusters/spark-versions" => Ok(catalogue::spark_versions()),
            "clusters/list-node-types" => Ok(catalogue::node_types(flavour)),
            "clusters/list-zones" => catalogue::zones(flavour),
            "libraries/install" => self.install_libraries(input, context),
            "libraries/uninstall" => self.uninstall_libraries(input, context),
            "libraries/cluster-status" => self.library_statuses(input, context),
            "libraries/all-cluster-statuses" => self.all_library_statuses(context),
            "policies/clusters/create" => self.create_policy(input, context),
            "policies/clusters/edit" => self.edit_policy(input),
            "policies/clusters/delete" => self.delete_policy(input),
            "policies/clusters/list" => Ok(self.list_policies()),
            "policy-families" => Ok(policies::list_families(input)),
            _ if operation.starts_with("policy-families/") => policies::get_family(operation),
            "policies/clusters/get" => self.get_policy(input),
            "preview/scim/v2/Me" => Ok(json!({"id": "1000", "userName": USER})),
            _ => Err(ApiError::no_route(operation)),
        }
    }

    fn serve(&mut self, request: &Request, context: &Context) -> Answer {
        self.authenticate(request, context)?;
        let operation = Self::operation(request);
        let method = if shapes::takes_body(&operation) {
            "POST"
        } else {
            "GET"
        };
        let has_version =
            request.path.starts_with("/api/2.0/") || request.path.starts_with("/api/2.1/clusters/");
        if request.method != method || !has_version {
            return Err(ApiError::no_route(&format!(
                "{} {}",
                request.method, request.path
            )));
        }
        match method {
            "GET" => self.call(&operation, &query_as_object(request), context),
            _ => self.call(&operation, &request.json, context),
        }
    }

    fn authenticate(&self, request: &Request, context: &Context) -> Result<(), ApiError> {
        let token = request
            .bearer_token()
            .ok_or_else(ApiError::no_credentials)?;
        match self.tokens.get(token) {
            Some(expires) if *expires <= context.now => Err(ApiError::expired_token()),
            None if token != TOKEN => Err(ApiError::invalid_token()),
            _ => Ok(()),
        }
    }

    /// An id in the service's form. Ids sort in order of creation.
    fn next_id(&mut self, kind: &str) -> String {
        self.objects_made += 1;
        format!("0101-120000-{kind}{:06}", self.objects_made)
    }
}

/// The values of a repeated parameter are joined with commas.
fn query_as_object(request: &Request) -> Value {
    let mut object = Map::new();
    for (name, value) in request.params() {
        let joined = match object.get(&name).and_then(Value::as_str) {
            Some(earlier) => format!("{earlier},{value}"),
            None => value,
        };
        object.insert(name, joined.into());
    }
    object.into()
}

impl Cloud for Databricks {
    const NAME: &'static str = "databricks";

    fn claims(request: &Request) -> bool {
        request.path.starts_with("/api/2.") || oauth::claims(request)
    }

    /// The path after `/api/VERSION/`, such as `clusters/create`.
    fn operation(request: &Request) -> String {
        let route = request.path.strip_prefix("/api/");
        let operation = route.and_then(|route| route.split_once('/'));
        operation.map_or(&*request.path, |(_, rest)| rest).into()
    }

    fn is_write(request: &Request) -> bool {
        request.method != "GET" && request.path.starts_with("/api/")
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        if oauth::claims(request) {
            return self.serve_oauth(request, context);
        }
        let answer = self.serve(request, context);
        let date = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_millis(context.now));
        answer
            .map_or_else(Reply::from, Reply::ok)
            .with_header("date", date)
    }

    fn refuse(_: &Request, refusal: Refusal) -> Reply {
        ApiError::from(refusal).into()
    }

    fn provider_settings(url: &str) -> String {
        format!("databricks {{\n  host  = \"{url}\"\n  token = \"{TOKEN}\"\n}}")
    }
}
