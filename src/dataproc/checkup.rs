//! What `doctor` asks Google Cloud.

use std::sync::Arc;

use async_trait::async_trait;
use http::{Method, StatusCode};
use serde_json::Value as Json;

use super::api::Api;
use super::client::accepted;
use super::login::Login;
use super::names::Place;
use super::settings::dataproc_url;
use crate::engine::{Checkup, Error, Heard, Identity, MissingPermission, Op, Result, Setting};
use crate::google_files;
use crate::transport::{Reply, Request, base_url};

/// IAM refuses a call before Dataproc looks for its object.
const NO_CLUSTER: &str = "made-up-by-doctor";
const NO_OPERATION: &str = "00000000-0000-4000-8000-000000000000";

const NO_PROJECT: &str = "No Google Cloud project is set. Pass --project, or set GOOGLE_PROJECT.";
const NO_REGION: &str = "No region is set, so only the region named global is read. \
    Pass --region, or set GOOGLE_REGION.";

pub struct ProjectCheckup(pub Arc<Api>);

impl ProjectCheckup {
    async fn get(&self, op: &Op, place: &Place, rest: &[&str]) -> Result<Reply> {
        let request = Request::get(self.0.url(place, rest)?);
        self.0.client().read(op, request).await
    }

    /// A service account signs its own tokens, and no service can say whose they are.
    fn caller_in_settings(&self) -> Option<String> {
        let settings = &self.0.setup().settings;
        if settings.impersonate_service_account.is_some() || settings.access_token.is_some() {
            return settings.impersonate_service_account.clone();
        }
        let file = match &settings.credentials {
            Some(path_or_json) => google_files::read(path_or_json.expose()),
            None => google_files::read(google_files::gcloud_file()?.to_str()?),
        };
        account_in(&file.ok()?).map(String::from)
    }

    async fn caller_of_token(&self, op: &Op) -> Result<String> {
        // A token that is meant for a stand-in of Dataproc must not go to Google.
        let mut url = dataproc_url(self.0.setup())?;
        if url
            .domain()
            .is_some_and(|it| it.ends_with(".googleapis.com"))
        {
            url = base_url("The token service", "https://oauth2.googleapis.com")?;
        }
        url.set_path("/tokeninfo");
        let mut request = Request::post(url).form(&[]);
        request.set_header("content-length", "0")?;
        let about = accepted(self.0.client().read(op, request).await?)?;
        match (about["email"].as_str(), about["azp"].as_str()) {
            (Some(email), _) => Ok(email.into()),
            (None, Some(client)) => Ok(format!("the account or client {client}")),
            (None, None) => Err(Error::failed("The token names nobody.")),
        }
    }
}

#[async_trait]
impl Checkup for ProjectCheckup {
    fn name(&self) -> &'static str {
        "google"
    }

    fn type_prefix(&self) -> &'static str {
        "dataproc_"
    }

    fn has_settings(&self) -> bool {
        let mut settings = Setting::all(self.0.setup()).into_iter();
        settings.any(|it| ["project", "credentials", "access_token"].contains(&&*it.name))
            || google_files::gcloud_file().is_some()
    }

    async fn identify(&self, op: &Op, identity: &mut Identity) -> Result<()> {
        let setup = self.0.setup();
        identity.settings = Setting::all(setup);
        identity.login = Some(Login::method(setup));
        setup.require_well_formed()?;
        let place = self.0.place(&None, &None);
        let place = place.map_err(|_| Error::failed(NO_PROJECT))?;
        let origin = dataproc_url(setup)?.origin().ascii_serialization();
        let Place { project, region } = &place;
        identity.place = Some(format!("project {project}, region {region}, at {origin}"));
        if setup.settings.region.is_none() {
            identity.notes.push(NO_REGION.into());
        }
        let reply = self.get(op, &place, &["clusters", NO_CLUSTER]).await?;
        if reply.status == StatusCode::UNAUTHORIZED {
            accepted(reply)?;
        }
        let caller = match self.caller_in_settings() {
            Some(caller) => Ok(caller),
            None => self.caller_of_token(op).await,
        };
        match caller {
            Ok(caller) => identity.caller = Some(caller),
            Err(error) => identity
                .notes
                .push(format!("Google did not say whose the token is. {error}")),
        }
        Ok(())
    }

    async fn probe(&self, op: &Op) -> Result<()> {
        let place = self.0.place(&None, &None)?;
        let operation = ["operations", NO_OPERATION];
        self.get(op, &place, &operation).await.map(drop)
    }

    fn missing_permission(&self, heard: &Heard) -> Option<MissingPermission> {
        let (project, permission) = match call(heard)?[..] {
            [project, "regions", _, "clusters"] => (project, "dataproc.clusters.list"),
            [project, "regions", _, "clusters", _] => (project, "dataproc.clusters.get"),
            [project, "regions", _, "operations", _] => (project, "dataproc.operations.get"),
            _ => return None,
        };
        // A 403 also says that the API is off, or that the quota project may not be used.
        let details = heard.body["error"]["details"].as_array().into_iter();
        let mut reasons = details.flatten().filter_map(|it| it["reason"].as_str());
        if heard.body["error"]["status"] != "PERMISSION_DENIED"
            || reasons.any(|reason| reason != "IAM_PERMISSION_DENIED")
        {
            return None;
        }
        Some(MissingPermission {
            permission: permission.into(),
            reason: accepted(Reply::from(heard)).err()?.detail,
            remedy: format!(
                "Grant a role that has it, such as roles/dataproc.viewer, on project {project}."
            ),
        })
    }

    fn recorded(&self, _: &str, heard: Vec<Heard>) -> Vec<(String, Heard)> {
        let of_the_api = heard.into_iter().filter(|heard| call(heard).is_some());
        let keyed = of_the_api.filter_map(|heard| {
            let (_, rest) = heard.url.path().split_once("/v1/projects/")?;
            Some((format!("GET /v1/projects/{rest}"), heard))
        });
        keyed.collect()
    }
}

/// The path's segments after `/v1/projects/`, unless the request is a login's.
fn call(heard: &Heard) -> Option<Vec<&str>> {
    let (_, rest) = heard.url.path().split_once("/v1/projects/")?;
    let segments: Vec<_> = rest.split('/').collect();
    (heard.method == Method::GET && segments.get(1) == Some(&"regions")).then_some(segments)
}

fn account_in(file: &Json) -> Option<&str> {
    let impersonated = || {
        let (_, call) = file["service_account_impersonation_url"]
            .as_str()?
            .rsplit_once('/')?;
        call.strip_suffix(":generateAccessToken")
    };
    file["client_email"].as_str().or_else(impersonated)
}
