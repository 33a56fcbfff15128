//! Amazon EMR's clusters, groups and fleets, and as much of STS as logging in needs.

mod cluster;
mod cluster_shapes;
mod controls;
mod error;
mod fleet;
mod group;
mod group_operations;
mod identity;
mod instance_types;
mod job_flow;
mod launch;
mod operations;
mod quota;
mod shapes;
mod signature;
mod specifications;
mod timeline;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use controls::Controls;
pub use identity::Session;

use super::{Cloud, Context, Millis, Options, Refusal, Reply, Request};
use cluster::Cluster;
use error::ApiError;
use identity::Identities;
use quota::Quotas;

pub const ACCESS_KEY: &str = "SANDBOXACCESSKEY";
pub const SECRET_KEY: &str = "sandbox-secret-key";
pub const WEB_IDENTITY_TOKEN: &str = "sandbox-web-identity";
pub const ACCOUNT: &str = "123456789012";
/// A second account, which has no clusters and may assume the first one's roles.
pub const OTHER_ACCOUNT: &str = "210987654321";
/// It goes with [`SECRET_KEY`] too.
pub const OTHER_ACCESS_KEY: &str = "SANDBOXOTHERACCOUNT";
pub const REGION: &str = "us-east-1";
/// A cluster in [`REGION`] that is there from the start, with a MASTER and a CORE fleet.
pub const CLUSTER_ID: &str = "j-SANDBOX";

const CONTENT_TYPE: &str = "application/x-amz-json-1.1";

#[derive(Serialize, Deserialize)]
pub struct Emr {
    pub controls: Controls,
    clusters: Vec<Cluster>,
    identities: Identities,
    ids_given: u64,
    #[serde(skip)]
    quotas: Quotas,
}

impl Default for Emr {
    fn default() -> Self {
        let mut emr = Self {
            controls: Controls::default(),
            clusters: Vec::new(),
            identities: Identities::default(),
            ids_given: 0,
            quotas: Quotas::default(),
        };
        let context = Context {
            now: jiff::Timestamp::now().as_millisecond() as Millis,
            options: &Options::default(),
            url: "",
        };
        emr.add_cluster(CLUSTER_ID, REGION, &context);
        emr
    }
}

impl Emr {
    /// Adds a cluster that has started. Its MASTER fleet has one m5.xlarge and its CORE fleet two.
    pub fn add_cluster(&mut self, id: &str, region: &str, context: &Context) {
        let fleet = |kind: &str, units: u32| {
            json!({
                "InstanceFleetType": kind,
                "Name": kind.to_lowercase(),
                "TargetOnDemandCapacity": units,
                "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}],
            })
        };
        let fleets = [fleet("MASTER", 1), fleet("CORE", 2)];
        let name = id.trim_start_matches("j-").to_lowercase();
        let instances = json!({"InstanceFleets": fleets, "KeepJobFlowAliveWhenNoSteps": true});
        let input = json!({"Name": name, "ServiceRole": "EMR_DefaultRole", "Instances": instances});
        let cluster = self.build_cluster(id.into(), region, &input, context);
        self.clusters
            .push(cluster.expect("the ready-made fleets are valid"));
    }

    /// Calls an operation as the account's owner would, past signatures, permissions and quotas.
    pub fn call(
        &mut self,
        operation: &str,
        region: &str,
        input: &Value,
        context: &Context,
    ) -> Result<Value, String> {
        self.check_and_operate(operation, region, input, context)
            .map_err(|error| error.into_json().body)
    }

    /// Resizes a cluster's core nodes at once, as a scaler would. A fleet gets On-Demand units.
    pub fn rescale_core(&mut self, cluster_id: &str, size: u64) {
        let clusters = self.clusters.iter_mut();
        clusters
            .filter(|cluster| cluster.id == cluster_id)
            .for_each(|cluster| cluster.rescale_core(size));
    }

    /// Temporary credentials, as a login outside STS would give.
    pub fn open_session(&mut self, expires: Millis) -> Session {
        self.identities.open_session("sandbox", "session", expires)
    }

    fn serve(&mut self, request: &Request, context: &Context) -> Result<Reply, ApiError> {
        let operation = Self::operation(request);
        let caller = self
            .identities
            .authenticate(request, "elasticmapreduce", context)?;
        if request.header("content-type") != Some(CONTENT_TYPE) || !request.json.is_object() {
            return Err(ApiError::new(
                "SerializationException",
                format!("The body must be {CONTENT_TYPE}."),
            ));
        }
        if !self.controls.permits(&operation) {
            let message = format!(
                "User: {} is not authorized to perform: elasticmapreduce:{operation}",
                caller.arn
            );
            return Err(ApiError::new("AccessDeniedException", message));
        }
        if context.options.quotas && !self.quotas.admit(&caller.region, &operation, context.now) {
            return Err(Refusal::Throttled.into());
        }
        if caller.account != ACCOUNT {
            let output = operations::in_empty_account(&operation, &request.json)?;
            return Ok(Reply::text(200, CONTENT_TYPE, output.to_string()));
        }
        let body =
            match self.check_and_operate(&operation, &caller.region, &request.json, context)? {
                Value::Null => String::new(),
                output => output.to_string(),
            };
        Ok(Reply::text(200, CONTENT_TYPE, body))
    }

    fn check_and_operate(
        &mut self,
        operation: &str,
        region: &str,
        input: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        let Some(shape) = shapes::input_of(operation).or(cluster_shapes::input_of(operation))
        else {
            return Err(ApiError::new(
                "UnknownOperationException",
                format!("The sandbox does not serve {operation}."),
            ));
        };
        shape.check(&self.controls.without_new_members(input), operation)?;
        self.operate(operation, region, input, context)
    }
}

impl Cloud for Emr {
    const NAME: &'static str = "emr";

    fn claims(request: &Request) -> bool {
        request.method == "POST" && request.path == "/" && !Self::operation(request).is_empty()
    }

    /// EMR's operation or the action of STS, such as `AddInstanceFleet` or `AssumeRole`.
    fn operation(request: &Request) -> String {
        emr_operation(request)
            .map(String::from)
            .or_else(|| request.form_field("Action"))
            .unwrap_or_default()
    }

    fn is_write(request: &Request) -> bool {
        let is_read = |operation: &str| {
            ["List", "Describe", "Get"]
                .iter()
                .any(|verb| operation.starts_with(verb))
        };
        emr_operation(request).is_some_and(|operation| !is_read(operation))
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        let outcome = match emr_operation(request) {
            Some(_) => self.serve(request, context),
            None => self
                .identities
                .serve_sts(&Self::operation(request), request, context),
        };
        outcome.unwrap_or_else(|error| error_reply(request, error))
    }

    fn refuse(request: &Request, refusal: Refusal) -> Reply {
        error_reply(request, refusal.into())
    }

    fn provider_settings(url: &str) -> String {
        format!(
            "aws {{\n  # EMR cluster {CLUSTER_ID} is ready to take a fleet.\n  \
             endpoint   = \"{url}\"\n  region     = \"{REGION}\"\n  \
             access_key = \"{ACCESS_KEY}\"\n  secret_key = \"{SECRET_KEY}\"\n}}"
        )
    }
}

fn emr_operation(request: &Request) -> Option<&str> {
    request
        .header("x-amz-target")?
        .strip_prefix("ElasticMapReduce.")
}

fn error_reply(request: &Request, error: ApiError) -> Reply {
    match emr_operation(request) {
        Some(_) => error.into_json(),
        None => error.into_xml(),
    }
}

fn epoch_seconds(time: Millis) -> f64 {
    time as f64 / 1000.0
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
