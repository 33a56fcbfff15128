//! Lets azure_identity use our transport, and so its proxy, CA and retry rules.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, Body, ClientMethodOptions, ClientOptions, HttpClient, RetryOptions, Transport,
};
use azure_identity::ClientAssertion;
use reqwest::header::{HeaderName, HeaderValue};

use crate::databricks::auth::attempt::Context;
use crate::engine::Op;
use crate::model::Secret;
use crate::transport::token_service;
use crate::transport::{Http, Request};

pub fn client_options(context: &Context<'_>) -> ClientOptions {
    let bridge = Bridge {
        op: context.op.clone(),
        http: context.http.clone(),
    };
    ClientOptions {
        transport: Some(Transport::new(Arc::new(bridge))),
        retry: RetryOptions::none(),
        ..Default::default()
    }
}

struct Bridge {
    op: Op,
    http: Arc<Http>,
}

impl Bridge {
    async fn send(&self, theirs: &azure_core::http::Request) -> anyhow::Result<AsyncRawResponse> {
        let method = theirs.method().as_str().parse()?;
        let mut request = Request::new(method, theirs.url().clone());
        for (name, value) in theirs.headers().iter() {
            let name = HeaderName::try_from(name.as_str())?;
            request
                .headers
                .insert(name, HeaderValue::try_from(value.as_str())?);
        }
        if let Body::Bytes(body) = theirs.body() {
            request.body = body.to_vec();
        }
        let reply = token_service::send(&self.op, &self.http, request).await?;
        let status = reply.status.as_u16().into();
        Ok(AsyncRawResponse::from_bytes(
            status,
            Headers::new(),
            reply.body,
        ))
    }
}

#[async_trait]
impl HttpClient for Bridge {
    async fn execute_request(
        &self,
        request: &azure_core::http::Request,
    ) -> azure_core::Result<AsyncRawResponse> {
        let refusal = |error: anyhow::Error| {
            azure_core::Error::with_message(ErrorKind::Credential, error.to_string())
        };
        self.send(request).await.map_err(refusal)
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Bridge").finish_non_exhaustive()
    }
}

/// An OIDC token that has already been fetched.
#[derive(Debug)]
pub struct Assertion(pub Secret);

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.expose().to_owned())
    }
}
