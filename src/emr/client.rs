//! Signed calls to EMR's API.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use serde_json::{Value as Json, json};
use tokio::sync::OnceCell;

use super::Settings;
use super::login::Login;
use super::quota::{LIST_FLEETS, Quota, Quotas};
use super::refusal::{self, ApiError, Refusal};
use crate::engine::{Access, Error, ErrorKind, Op, Result, Setup, WriteOp};
use crate::transport::{
    ApiProtocol, Page, Repeat, Reply, ReplyClass, Request, SharedRead, base_url, pages,
};

/// A cluster's id means nothing outside its region.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClusterRef {
    pub region: String,
    pub id: String,
}

pub fn is_id(text: &str, prefix: &str) -> bool {
    let rest = text.strip_prefix(prefix).unwrap_or_default();
    !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

pub struct Client {
    setup: Setup<Settings>,
    login: OnceCell<Login>,
    fleet_lists: SharedRead<ClusterRef, Vec<Json>>,
    quotas: Quotas,
}

impl Client {
    pub fn new(setup: Setup<Settings>) -> Self {
        Self {
            setup,
            login: OnceCell::new(),
            fleet_lists: SharedRead::new(0),
            quotas: Quotas::default(),
        }
    }

    pub fn setup(&self) -> &Setup<Settings> {
        &self.setup
    }

    /// The region in the provider block, which is known without reading any file.
    pub fn written_region(&self) -> Option<&str> {
        let region = self.setup.settings.region.as_deref();
        region.filter(|_| !self.setup.is_filled_in("region"))
    }

    /// `written`, or else the provider's region.
    pub async fn region(&self, op: &Op, written: Option<&str>) -> Result<String> {
        match written {
            Some(region) => Ok(region.to_owned()),
            None => self.login(op).await?.default_region(),
        }
    }

    /// The account that our calls reach, if that can be found out.
    pub async fn account(&self, op: &Op, region: &str) -> Result<Option<&str>> {
        let login = self.login(op).await?;
        op.race("the AWS account's id", login.account(op, region))
            .await?
    }

    /// A cluster's fleets. During a refresh they all share one call.
    pub async fn fleets(&self, op: &Op, cluster: &ClusterRef) -> Result<Arc<Vec<Json>>, ApiError> {
        let http = &self.login(op).await?.http;
        // A direct read is this same call, so its failure is kept and not tried again.
        let mut failure = None;
        let list = async {
            self.list_fleets(op, cluster)
                .await
                .map_err(|error| failure.insert(error).to_string())
        };
        match (
            self.fleet_lists.get(op, http, cluster.clone(), list).await,
            failure,
        ) {
            (Some(shared), _) => Ok(shared),
            (None, Some(failure)) => Err(failure),
            (None, None) => self.list_fleets(op, cluster).await.map(Arc::new),
        }
    }

    pub async fn list_fleets(&self, op: &Op, cluster: &ClusterRef) -> Result<Vec<Json>, ApiError> {
        let input = json!({"ClusterId": cluster.id});
        self.list(op, &cluster.region, LIST_FLEETS, "InstanceFleets", &input)
            .await
    }

    /// Like `list_fleets`, once the quota has room to spare.
    pub async fn poll_fleets(
        &self,
        op: &Op,
        cluster: &ClusterRef,
        earlier_polls: usize,
    ) -> Result<Vec<Json>, ApiError> {
        self.await_turn(op, &cluster.region, LIST_FLEETS, earlier_polls)
            .await?;
        self.list_fleets(op, cluster).await
    }

    /// Call just before a read that can wait.
    pub async fn await_turn(
        &self,
        op: &Op,
        region: &str,
        operation: &str,
        earlier_polls: usize,
    ) -> Result<()> {
        let quota = self.quotas.of(region, operation);
        let room = quota.await_room_for_poll(earlier_polls);
        op.race("a turn under EMR's quota", room).await
    }

    /// The region's clusters that have not ended, each with its name.
    pub async fn list_clusters(
        &self,
        op: &Op,
        region: &str,
    ) -> Result<Vec<(ClusterRef, String)>, ApiError> {
        let input = json!({"ClusterStates": ["STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING"]});
        let listed = self.list(op, region, "ListClusters", "Clusters", &input);
        let named = |summary: &Json| {
            let text = |member: &str| summary[member].as_str().unwrap_or_default().to_owned();
            let (region, id) = (region.to_owned(), text("Id"));
            (ClusterRef { region, id }, text("Name"))
        };
        Ok(listed.await?.iter().map(named).collect())
    }

    /// Returns the new fleet's id.
    pub async fn add_fleet(
        &self,
        op: &WriteOp,
        cluster: &ClusterRef,
        fleet: Json,
    ) -> Result<String, ApiError> {
        let input = json!({"ClusterId": cluster.id, "InstanceFleet": fleet});
        let reply = self
            .write(
                op,
                &cluster.region,
                "AddInstanceFleet",
                &input,
                Repeat::Never,
            )
            .await?;
        let id = reply["InstanceFleetId"].as_str().map(str::to_owned);
        Ok(id.ok_or_else(|| Error::new(ErrorKind::Uncertain, "EMR's reply holds no fleet id."))?)
    }

    pub async fn modify_fleet(
        &self,
        op: &WriteOp,
        cluster: &ClusterRef,
        change: &Json,
    ) -> Result<(), ApiError> {
        let input = json!({"ClusterId": cluster.id, "InstanceFleet": change});
        self.write(
            op,
            &cluster.region,
            "ModifyInstanceFleet",
            &input,
            Repeat::Safe,
        )
        .await
        .map(drop)
    }

    /// The three fleet permissions do not cover this call.
    pub async fn has_managed_scaling(&self, op: &Op, cluster: &ClusterRef) -> Result<Access<bool>> {
        let input = json!({"ClusterId": cluster.id});
        let reply = self.read(op, &cluster.region, "GetManagedScalingPolicy", &input);
        match reply.await {
            Ok(reply) => Ok(Access::Known(
                reply["ManagedScalingPolicy"]["ComputeLimits"].is_object(),
            )),
            // Releases without managed scaling may refuse the call, in words that are not known.
            Err(ApiError::Refused(Refusal::Denied | Refusal::Other, reason)) => {
                Ok(Access::Denied(reason))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// The text at a URL that the setting of this name gives. The request carries no credentials.
    pub async fn download(&self, op: &Op, setting: &str, url: &str) -> Result<String> {
        let request = Request::get(base_url(setting, url)?);
        let reply = self
            .login(op)
            .await?
            .http
            .read(op, &Unsigned, request)
            .await?;
        if !reply.status.is_success() {
            let detail = format!("The URL in {setting} answered {}. Check it.", reply.status);
            return Err(Error::failed(detail).at(setting));
        }
        Ok(String::from_utf8_lossy(&reply.body).into_owned())
    }

    pub async fn list(
        &self,
        op: &Op,
        region: &str,
        operation: &str,
        member: &str,
        input: &Json,
    ) -> Result<Vec<Json>, ApiError> {
        let page = |marker| self.page(op, region, operation, member, input, marker);
        pages(usize::MAX, page).await
    }

    pub async fn page(
        &self,
        op: &Op,
        region: &str,
        operation: &str,
        member: &str,
        input: &Json,
        marker: Option<String>,
    ) -> Result<Page<Json>, ApiError> {
        let mut input = input.clone();
        if let Some(marker) = marker {
            input["Marker"] = marker.into();
        }
        let mut reply = self.read(op, region, operation, &input).await?;
        // Read as an empty list, this would say that every fleet is gone.
        let Json::Array(items) = reply[member].take() else {
            let detail = format!("The reply to {operation} has no {member}. Check the endpoint.");
            return Err(Error::failed(detail).into());
        };
        Ok(Page {
            items,
            next: reply["Marker"].as_str().map(str::to_owned),
        })
    }

    pub async fn read(
        &self,
        op: &Op,
        region: &str,
        operation: &str,
        input: &Json,
    ) -> Result<Json, ApiError> {
        let login = self.login(op).await?;
        let quota = self.quotas.of(region, operation);
        let signer = Signer {
            login,
            region,
            quota,
        };
        let request = request(login, region, operation, input)?;
        accepted(operation, login.http.read(op, &signer, request).await?)
    }

    pub async fn write(
        &self,
        op: &WriteOp,
        region: &str,
        operation: &str,
        input: &Json,
        repeat: Repeat,
    ) -> Result<Json, ApiError> {
        let login = self.login(op).await?;
        let signer = Signer {
            login,
            region,
            quota: self.quotas.of(region, operation),
        };
        let request = request(login, region, operation, input)?;
        accepted(
            operation,
            login.http.write(op, &signer, repeat, request).await?,
        )
    }

    pub async fn login(&self, op: &Op) -> Result<&Login> {
        let loading = self
            .login
            .get_or_try_init(|| Box::pin(Login::load(&self.setup)));
        op.race("the AWS settings", loading).await?
    }
}

fn request(login: &Login, region: &str, operation: &str, input: &Json) -> Result<Request> {
    let mut request = Request::post(login.url(region)?)
        .with_body("application/x-amz-json-1.1", input.to_string());
    request.set_header("x-amz-target", &format!("ElasticMapReduce.{operation}"))?;
    tracing::debug!(region, "Calling {operation}");
    Ok(request)
}

fn accepted(operation: &str, reply: Reply) -> Result<Json, ApiError> {
    match refusal::is_refusal(&reply) {
        true => Err(ApiError::of(operation, &reply)),
        false => Ok(reply.json),
    }
}

struct Unsigned;

#[async_trait]
impl ApiProtocol for Unsigned {
    async fn authorize(&self, _: &Op, _: &mut Request) -> Result<()> {
        Ok(())
    }

    fn classify(&self, reply: &Reply) -> ReplyClass {
        refusal::verdict(reply)
    }

    fn explain(&self, reply: &Reply) -> String {
        reply.status.to_string()
    }

    fn speaks_json(&self) -> bool {
        false
    }
}

struct Signer<'a> {
    login: &'a Login,
    region: &'a str,
    quota: Arc<Quota>,
}

#[async_trait]
impl ApiProtocol for Signer<'_> {
    async fn await_turn(&self) {
        self.quota.admit().await;
    }

    fn note_reply(&self, is_throttled: bool) {
        self.quota.note_reply(is_throttled);
    }

    async fn authorize(&self, op: &Op, request: &mut Request) -> Result<()> {
        let credentials = self.login.credentials(op, self.region).await?;
        let headers = signature_headers(request, credentials, self.region);
        let headers = headers
            .map_err(|cause| Error::failed(format!("The request cannot be signed: {cause:#}.")))?;
        headers
            .iter()
            .try_for_each(|(name, value)| request.set_header(name, value))
    }

    fn is_refusal(&self, reply: &Reply) -> bool {
        refusal::is_refusal(reply)
    }

    fn classify(&self, reply: &Reply) -> ReplyClass {
        refusal::verdict(reply)
    }

    fn explain(&self, reply: &Reply) -> String {
        refusal::explain(reply)
    }

    fn forget_credentials(&self) {
        self.login.forget_credentials();
    }
}

fn signature_headers(
    request: &Request,
    credentials: Credentials,
    region: &str,
) -> anyhow::Result<Vec<(&'static str, String)>> {
    let identity = credentials.into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("elasticmapreduce")
        .time(SystemTime::now())
        .settings(SigningSettings::default())
        .build()?;
    let headers = request
        .headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let signable = SignableRequest::new(
        request.method.as_str(),
        request.url.as_str(),
        headers,
        SignableBody::Bytes(&request.body),
    )?;
    let (instructions, _) = sign(signable, &parameters.into())?.into_parts();
    let (headers, _) = instructions.into_parts();
    Ok(headers
        .iter()
        .map(|header| (header.name(), header.value().to_owned()))
        .collect())
}
