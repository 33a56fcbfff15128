//! Lets AWS's login libraries use our HTTP client, so that the binary holds only one.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use url::Url;

use crate::transport::{BodyError, Http, bounded_body};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const SSO_ROUTE: &str = "/federation/credentials";

/// aws-config's single sign-on takes no endpoint, so its request is sent on to `sso` from here.
pub fn client(http: Arc<Http>, sso: Option<Url>) -> SharedHttpClient {
    http_client_fn(move |settings, _| {
        // The metadata services ask for short limits, so that a machine without them fails fast.
        let timeout = match (settings.connect_timeout(), settings.read_timeout()) {
            (Some(connect), Some(read)) => connect + read,
            _ => DEFAULT_TIMEOUT,
        };
        SharedHttpConnector::new(Connector {
            http: http.clone(),
            timeout,
            sso: sso.clone(),
        })
    })
}

#[derive(Clone)]
struct Connector {
    http: Arc<Http>,
    timeout: Duration,
    sso: Option<Url>,
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connector").finish_non_exhaustive()
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::new(self.clone().send(request))
    }
}

impl Connector {
    async fn send(self, request: HttpRequest) -> Result<HttpResponse, ConnectorError> {
        let request = request
            .try_into_http1x()
            .map_err(|error| ConnectorError::user(error.into()))?;
        let request = request.map(|body| body.bytes().unwrap_or_default().to_vec());
        let mut request = reqwest::Request::try_from(request).map_err(failure)?;
        *request.timeout_mut() = Some(self.timeout);
        if let Some(mut url) = self
            .sso
            .filter(|_| request.url().path().ends_with(SSO_ROUTE))
        {
            url.set_path(&format!("{}{SSO_ROUTE}", url.path().trim_end_matches('/')));
            url.set_query(request.url().query());
            *request.url_mut() = url;
        }

        let client = self
            .http
            .client(request.url())
            .map_err(|error| ConnectorError::user(error.into()))?;
        let mut reply = client.execute(request).await.map_err(failure)?;
        let (status, headers) = (reply.status(), reply.headers().clone());
        let body = bounded_body(&mut reply)
            .await
            .map_err(|error| match error {
                BodyError::Connection(error) => failure(error),
                BodyError::Oversized => ConnectorError::other(error.into(), None),
            })?;
        let mut response = http::Response::new(SdkBody::from(body));
        *response.status_mut() = status;
        *response.headers_mut() = headers;
        HttpResponse::try_from(response).map_err(|error| ConnectorError::other(error.into(), None))
    }
}

fn failure(error: reqwest::Error) -> ConnectorError {
    if error.is_timeout() {
        ConnectorError::timeout(error.into())
    } else {
        ConnectorError::io(error.into())
    }
}
