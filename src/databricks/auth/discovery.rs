//! What a host says about itself, and where its OAuth service is.

use reqwest::Url;
use serde_json::Value as Json;

use super::attempt::Context;
use crate::engine::{Error, Result};
use crate::transport::token_service::field;
use crate::transport::{Request, base_url, bounded_body, with_segments};

const ACCOUNT: &str = "{account_id}";

impl Context<'_> {
    /// Null if the host will not say, as an older one does not. It is asked once, with no credentials.
    pub async fn facts(&self) -> &Json {
        let ask = async {
            let url = with_segments(self.host, &[".well-known", "databricks-config"]).ok()?;
            let reply = self.http.client(&url).ok()?.get(url).send().await.ok()?;
            let mut reply = reply.error_for_status().ok()?;
            serde_json::from_slice::<Json>(&bounded_body(&mut reply).await.ok()?).ok()
        };
        let facts = self
            .host_facts
            .get_or_init(|| async { ask.await.unwrap_or_default() });
        facts.await
    }

    pub async fn token_endpoint(&self) -> Result<Url> {
        let request = Request::get(self.discovery_url().await?);
        let advice = "Check that host is a workspace's URL.";
        let reply = self
            .send(request)
            .await
            .map_err(|error| error.and(advice))?;

        let named = field(&reply, "token_endpoint")?;
        let endpoint = base_url("The workspace's token endpoint", named)?;
        if endpoint.scheme() != "https" && endpoint.origin() != self.host.origin() {
            return Err(Error::failed(format!(
                "The workspace names {endpoint} as its token endpoint. Credentials are not sent to \
                 another host without TLS."
            )));
        }
        Ok(endpoint)
    }

    /// What an OIDC token should be made out to, if not to the token endpoint.
    pub async fn audience(&self) -> Option<&str> {
        if let Some(written) = &self.settings.audience {
            return Some(written);
        }
        let facts = self.facts().await;
        let serves_several = facts.is_object() && facts["workspace_id"].is_null();
        let named = facts["token_federation_default_oidc_audiences"][0].as_str();
        named.or(self.account_id(facts).filter(|_| serves_several))
    }

    async fn discovery_url(&self) -> Result<Url> {
        if let Some(written) = &self.settings.discovery_url {
            return base_url("discovery_url", written);
        }
        let facts = self.facts().await;
        let root = match facts["oidc_endpoint"].as_str().filter(|it| !it.is_empty()) {
            None => with_segments(self.host, &["oidc"])?,
            Some(template) => {
                let account = self.account_id(facts);
                if account.is_none() && template.contains(ACCOUNT) {
                    return Err(Error::failed(
                        "This host serves several accounts. Set account_id (DATABRICKS_ACCOUNT_ID).",
                    ));
                }
                let account = account.unwrap_or_default().as_bytes();
                let account: String = url::form_urlencoded::byte_serialize(account).collect();
                base_url(
                    "The host's OAuth service",
                    &template.replace(ACCOUNT, &account),
                )?
            }
        };
        with_segments(&root, &[".well-known", "oauth-authorization-server"])
    }

    fn account_id<'a>(&'a self, facts: &'a Json) -> Option<&'a str> {
        let theirs = facts["account_id"].as_str().filter(|id| !id.is_empty());
        self.settings.account_id.as_deref().or(theirs)
    }
}
