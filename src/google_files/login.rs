//! An identity's access token, kept fresh.

use std::time::Duration;

use google_cloud_auth::credentials::CacheableResource;
use google_cloud_auth::errors::CredentialsError;
use http::header::AUTHORIZATION;

use super::identity::{Built, causes};
use super::{Identity, impersonation};
use crate::engine::{Error, Op, Result};
use crate::model::Secret;
use crate::transport::{Http, Issued, TokenCache, token_service};

const MOST_ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// Reads the credentials anew. The error is a clause.
type Find<'a> = &'a (dyn Fn() -> Result<Identity, String> + Sync);

#[derive(Default)]
pub struct Login {
    built: TokenCache<Built>,
    /// The token of the service account that a federated identity acts as.
    borrowed: TokenCache<Secret>,
}

impl Login {
    /// The error is the cause alone. The caller says whose credentials they were.
    pub async fn token(
        &self,
        op: &Op,
        http: &Http,
        scopes: &[String],
        find: Find<'_>,
    ) -> Result<Secret> {
        let (built, token) = self.own_token(op, scopes, find).await?;
        let Some((url, seconds)) = built.impersonation else {
            return Ok(token);
        };
        let borrow = async {
            let mut request = impersonation::request(url, scopes, &[], seconds);
            request.set_bearer(&token)?;
            impersonation::granted(&token_service::send(op, http, request).await?.json)
        };
        self.borrowed.get(op, borrow).await
    }

    pub fn forget(&self) {
        self.built.forget();
        self.borrowed.forget();
    }

    async fn own_token(
        &self,
        op: &Op,
        scopes: &[String],
        find: Find<'_>,
    ) -> Result<(Built, Secret)> {
        let built = self.built.get(op, log_in(op, scopes, find)).await?;
        if let Ok(token) = fetch(&built).await {
            return Ok((built, token));
        }
        // A renewal has failed, and the library would repeat that error from memory.
        self.built.forget();
        let built = self.built.get(op, log_in(op, scopes, find)).await?;
        let token = fetch(&built).await;
        Ok((built, token.map_err(|error| Error::failed(causes(error)))?))
    }
}

/// Credentials that have given a token. Each attempt builds them anew, as they remember an error.
async fn log_in(op: &Op, scopes: &[String], find: Find<'_>) -> Result<Issued<Built>> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        let built = find().and_then(|identity| identity.build(scopes));
        let built = built.map_err(Error::failed)?;
        match fetch(&built).await {
            Ok(_) => {
                return Ok(Issued {
                    token: built,
                    expires: None,
                });
            }
            Err(error) if error.is_transient() && attempts < MOST_ATTEMPTS => {}
            Err(error) => return Err(Error::failed(causes(error))),
        }
        op.sleep("a Google access token", FIRST_PAUSE * attempts)
            .await?;
    }
}

/// Of the library's headers only the token is taken. It would add the login's quota project, which
/// hashicorp/google does not send.
async fn fetch(built: &Built) -> Result<Secret, CredentialsError> {
    let headers = built.credentials.headers(Default::default());
    let fetched = tokio::time::timeout(built.timeout, headers).await;
    let late = |_| CredentialsError::from_msg(false, "no token came in time");
    let token = match fetched.map_err(late)?? {
        CacheableResource::New { data, .. } => data
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split(' ').next_back())
            .map(Secret::new),
        CacheableResource::NotModified => None,
    };
    token.ok_or_else(|| CredentialsError::from_msg(true, "the login gave no token"))
}
