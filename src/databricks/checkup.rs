//! What `doctor` asks a workspace.

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::Value as Json;

use super::client::Workspace;
use super::error::{ApiError, Refusal, access};
use crate::engine::environment::expand_home;
use crate::engine::{Access, Checkup, Heard, Identity, MissingPermission, Op, Result, Setting};
use crate::transport::Reply;

const ME: &str = "/api/2.0/preview/scim/v2/Me";
const NO_OBJECT: &str = "0000-000000-madeupbydoctor";
const PROBES: [(&str, &[(&str, &str)]); 7] = [
    ("/api/2.1/clusters/spark-versions", &[]),
    ("/api/2.1/clusters/list-node-types", &[]),
    ("/api/2.1/clusters/list-zones", &[]),
    ("/api/2.1/clusters/get", &[("cluster_id", NO_OBJECT)]),
    (
        "/api/2.0/libraries/cluster-status",
        &[("cluster_id", NO_OBJECT)],
    ),
    (
        "/api/2.0/instance-pools/get",
        &[("instance_pool_id", NO_OBJECT)],
    ),
    (
        "/api/2.0/policies/clusters/get",
        &[("policy_id", "0000000000000000")],
    ),
];

pub struct WorkspaceCheckup(pub Arc<Workspace>);

#[async_trait]
impl Checkup for WorkspaceCheckup {
    fn name(&self) -> &'static str {
        "databricks"
    }

    fn type_prefix(&self) -> &'static str {
        "databricks_"
    }

    /// The `ARM_*` variables do not count: every user of Azure has them.
    fn has_settings(&self) -> bool {
        let mut settings = Setting::all(self.0.setup()).into_iter();
        settings.any(|setting| setting.source.starts_with("DATABRICKS_"))
            || expand_home("~/.databrickscfg").exists()
    }

    async fn identify(&self, op: &Op, identity: &mut Identity) -> Result<()> {
        identity.settings = Setting::all(self.0.setup());
        let api = self.0.api(op, None).await?;
        identity.settings = Setting::all(api.connection.setup());
        identity.place = Some(api.origin());
        identity.notes.push(api.connection.profile_note().into());
        let me = api.get(ME, &[]).await;
        identity.login = api.connection.method().map(String::from);
        if let Access::Known(me) = access(me)? {
            identity.caller = me["userName"].as_str().map(String::from);
        }
        Ok(())
    }

    async fn probe(&self, op: &Op) -> Result<()> {
        let api = self.0.api(op, None).await?;
        for (path, query) in PROBES {
            if let Err(ApiError::Other(error)) = api.get(path, query).await {
                return Err(error);
            }
        }
        Ok(())
    }

    fn missing_permission(&self, heard: &Heard) -> Option<MissingPermission> {
        let refusal = ApiError::Refused(Refusal::of(&Reply::from(heard)));
        let (route, Ok(Access::Denied(reason))) = (route(heard)?, access::<()>(Err(refusal)))
        else {
            return None;
        };
        let grant = match route {
            "policies/clusters/get" => "CAN USE on the policy",
            "instance-pools/get" => "CAN ATTACH TO on the pool",
            "clusters/get" | "libraries/cluster-status" => "CAN ATTACH TO on the cluster",
            _ => "access to the workspace",
        };
        Some(MissingPermission {
            permission: route.into(),
            reason,
            remedy: format!(
                "Give the principal {grant}. If its token has scopes, add the one for this route."
            ),
        })
    }

    fn recorded(&self, import_id: &str, heard: Vec<Heard>) -> Vec<(String, Heard)> {
        let of_the_api = heard.into_iter().filter(|heard| route(heard).is_some());
        let keyed = of_the_api.map(|mut heard| {
            // The list of pinned clusters holds the others whole.
            if let Some(Json::Array(rows)) = heard.body.get_mut("clusters") {
                rows.retain(|row| row["cluster_id"] == import_id);
            }
            let target = &heard.url[url::Position::BeforePath..];
            (format!("GET {target}"), heard)
        });
        keyed.collect()
    }
}

/// The path after `/api/VERSION/`, unless the request is a login's.
fn route(heard: &Heard) -> Option<&str> {
    let (_, route) = heard.url.path().strip_prefix("/api/2.")?.split_once('/')?;
    (heard.method == Method::GET).then_some(route)
}
