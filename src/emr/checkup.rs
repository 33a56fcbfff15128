//! What `doctor` asks AWS.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value as Json, json};

use super::client::Client;
use super::refusal::{ApiError, Refusal};
use crate::engine::environment::{expand_home, variable};
use crate::engine::{
    Checkup, Error, Heard, Identity, MissingPermission, Op, Result, Setting, Source,
};
use crate::transport::Reply;

const VARIABLES: [&str; 10] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];
const FILES: [&str; 2] = ["~/.aws/config", "~/.aws/credentials"];

/// The reads that take a cluster's id.
const PROBES: [&str; 6] = [
    "DescribeCluster",
    "ListInstanceFleets",
    "ListInstanceGroups",
    "ListBootstrapActions",
    "GetAutoTerminationPolicy",
    "GetManagedScalingPolicy",
];
/// IAM refuses a call before EMR looks for its cluster.
const NO_CLUSTER: &str = "j-MADEUPBYDOCTOR";

const NO_REGION: &str = "No AWS region is set. Pass --region, or set AWS_REGION.";
const STS_NOT_ASKED: &str = "STS was not asked who we are, because only EMR is redirected.";

pub struct AccountCheckup(pub Arc<Client>);

#[async_trait]
impl Checkup for AccountCheckup {
    fn name(&self) -> &'static str {
        "aws"
    }

    fn type_prefix(&self) -> &'static str {
        "emr_"
    }

    fn has_settings(&self) -> bool {
        VARIABLES.iter().any(|name| variable(name).is_some())
            || FILES.iter().any(|path| expand_home(path).exists())
    }

    async fn identify(&self, op: &Op, identity: &mut Identity) -> Result<()> {
        identity.settings = Setting::all(self.0.setup());
        let login = self.0.login(op).await?;
        identity.settings = Setting::all(login.setup());
        identity.login = Some(login.method()?);
        let region = login.default_region();
        let region = region.map_err(|_| Error::failed(NO_REGION))?;
        let origin = login.url(&region)?.origin().ascii_serialization();
        identity.place = Some(format!("region {region}, at {origin}"));
        // AWS's library finds this one, and does not say where.
        if login.is_redirected() && login.setup().settings.endpoint.is_none() {
            let variable = Source::first_variable(&["AWS_ENDPOINT_URL_EMR", "AWS_ENDPOINT_URL"]);
            identity.settings.push(Setting {
                name: "endpoint".into(),
                value: Some(origin),
                source: variable.map_or("the AWS profile".into(), |(_, it)| it.to_string()),
            });
        }
        op.race("credentials", login.credentials(op, &region))
            .await??;
        // A private network may reach EMR and not STS, so EMR has the last word on the login.
        match login.caller_arn(op, &region).await {
            Ok(Some(arn)) => identity.caller = Some(arn),
            Ok(None) => identity.notes.push(STS_NOT_ASKED.into()),
            Err(error) => identity.notes.push(error.detail),
        }
        Ok(())
    }

    async fn probe(&self, op: &Op) -> Result<()> {
        let region = self.0.region(op, None).await?;
        let any = json!({"ClusterStates": ["RUNNING", "WAITING"]});
        let page = self.0.read(op, &region, "ListClusters", &any).await;
        let page = page.unwrap_or_default();
        let id = page["Clusters"][0]["Id"].as_str().unwrap_or(NO_CLUSTER);
        for operation in PROBES {
            let input = json!({"ClusterId": id});
            if let Err(ApiError::Other(error)) = self.0.read(op, &region, operation, &input).await {
                return Err(error);
            }
        }
        Ok(())
    }

    fn missing_permission(&self, heard: &Heard) -> Option<MissingPermission> {
        let operation = target(heard)?.strip_prefix("ElasticMapReduce.")?;
        let refusal = ApiError::of(operation, &Reply::from(heard));
        let action = format!("elasticmapreduce:{operation}");
        let resource = match operation {
            "ListClusters" => "\"*\"",
            _ => "the clusters",
        };
        // A region that lacks this feature may deny the call to anyone, but not in IAM's words.
        let is_unoffered = operation == "GetAutoTerminationPolicy"
            && !refusal.to_string().contains("not authorized");
        (refusal.is(Refusal::Denied) && !is_unoffered).then(|| MissingPermission {
            reason: refusal.to_string(),
            remedy: format!("Allow {action} on {resource} in the IAM policy of the user or role."),
            permission: action,
        })
    }

    fn recorded(&self, _: &str, heard: Vec<Heard>) -> Vec<(String, Heard)> {
        let mut replies: Vec<(String, Heard)> = Vec::new();
        for heard in heard {
            let Some(key) = target(&heard).map(String::from) else {
                continue;
            };
            match replies.iter_mut().find(|(known, _)| *known == key) {
                Some((_, first)) => add_page(&mut first.body, heard.body),
                None => replies.push((key, heard)),
            }
        }
        replies
    }
}

fn target(heard: &Heard) -> Option<&str> {
    heard.headers.get("x-amz-target")?.to_str().ok()
}

/// A recording has one reply for each operation, so the pages of a list become one.
fn add_page(list: &mut Json, page: Json) {
    let (Json::Object(list), Json::Object(page)) = (list, page) else {
        return;
    };
    if list.shift_remove("Marker").is_none() {
        return;
    }
    for (name, member) in page {
        match (list.get_mut(&name), member) {
            (Some(Json::Array(items)), Json::Array(more)) => items.extend(more),
            (_, member) => drop(list.insert(name, member)),
        }
    }
}
