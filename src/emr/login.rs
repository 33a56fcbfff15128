//! Finds the region, the endpoint and the credentials, as AWS's own tools would.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileSet};
use aws_config::provider_config::ProviderConfig;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::os_shim_internal::{Env, Fs};
use aws_types::service_config::ServiceConfigKey;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

use super::endpoint::{self, Variant};
use super::{Settings, roles, sdk_http};
use crate::engine::{Error, Op, Result, Setup};
use crate::model::mask_from_now_on;
use crate::transport::{Http, Issued, Options, TokenCache, base_url};

/// A private network may reach EMR and not STS, and a run can do without the account.
const ACCOUNT_LIMIT: Duration = Duration::from_secs(5);

pub struct Login {
    pub http: Arc<Http>,
    settings: Settings,
    sdk: SdkConfig,
    /// Gives the credentials that come before any of the provider block's roles.
    source: SharedCredentialsProvider,
    cached: TokenCache<Credentials>,
    account: OnceCell<Option<String>>,
}

impl Login {
    /// Reads variables and files. Credentials are not fetched yet.
    pub async fn load(setup: &Setup<Settings>) -> Result<Self> {
        setup.require_known()?;
        let settings = setup.settings.clone();
        let profiles = load_profiles(&settings).await?;
        let http = Arc::new(Http::new(Options {
            ca_bundle: ca_bundle(profiles.as_ref()),
            ..Options::new(&setup.user_agent)
        }));

        let mut loader = aws_config::from_env().http_client(sdk_http::client(http.clone()));
        if let Some(region) = &settings.region {
            loader = loader.region(Region::new(region.clone()));
        }
        if let Some(profile) = &settings.profile {
            loader = loader.profile_name(profile);
        }
        if let Some(endpoint) = &settings.endpoint {
            loader = loader.endpoint_url(endpoint);
        }
        if let Some(keys) = written_keys(&settings) {
            loader = loader.credentials_provider(keys);
        }
        let sdk = loader.load().await;
        let source = source(&settings, &sdk)?;
        Ok(Self {
            http,
            settings,
            sdk,
            source,
            cached: TokenCache::default(),
            account: OnceCell::new(),
        })
    }

    pub fn default_region(&self) -> Result<String> {
        self.sdk.region().map(Region::to_string).ok_or_else(|| {
            Error::failed("No AWS region is set. Set region in the provider's aws block or on the fleet, or set AWS_REGION.")
        })
    }

    pub fn url(&self, region: &str) -> Result<Url> {
        let variant = Variant {
            fips: self.sdk.use_fips().unwrap_or_default(),
            dual_stack: self.sdk.use_dual_stack().unwrap_or_default(),
        };
        let standard = endpoint::standard_url(region, variant).ok_or_else(|| {
            Error::failed(format!("{region:?} is not the name of an AWS region. Check the region setting, AWS_REGION and the profile."))
        })?;
        match self.custom_endpoint("EMR") {
            Some(custom) => base_url("The EMR endpoint", &custom),
            None => Ok(standard),
        }
    }

    /// `region` is where STS is called if the provider has no region of its own.
    pub async fn credentials(&self, op: &Op, region: &str) -> Result<Credentials> {
        self.cached.get(op, self.log_in(region)).await
    }

    pub fn forget_credentials(&self) {
        self.cached.forget();
    }

    async fn log_in(&self, region: &str) -> Result<Issued<Credentials>> {
        let credentials = Box::pin(self.fetch(region)).await.map_err(|cause| {
            Error::failed(format!("Could not log in to AWS: {cause:#}.")).and(
                "Check the provider's aws block, the AWS_* variables and the profile. If the \
                 profile uses single sign-on, run `aws sso login`.",
            )
        })?;
        Ok(Issued {
            expires: credentials.expiry(),
            token: credentials,
        })
    }

    /// The account of the credentials that sign for EMR, if STS will say. It is asked only once.
    pub async fn account(&self, op: &Op, region: &str) -> Result<Option<&str>> {
        if !may_ask_sts(|service| self.custom_endpoint(service).is_some()) {
            return Ok(None);
        }
        let ask = || async {
            let (caller, sdk) = (
                self.credentials(op, region).await?,
                self.sdk_for_sts(region),
            );
            let answer = timeout(ACCOUNT_LIMIT, Box::pin(roles::account_of(caller, &sdk))).await;
            let answer = answer.unwrap_or_else(|late| Err(late.into()));
            if let Err(cause) = &answer {
                tracing::warn!("The AWS account is not known: {cause:#}");
            }
            Ok::<_, Error>(answer.ok())
        };
        Ok(self.account.get_or_try_init(ask).await?.as_deref())
    }

    fn sdk_for_sts(&self, region: &str) -> SdkConfig {
        let own = self.sdk.region().cloned();
        let region = own.unwrap_or_else(|| Region::new(region.to_owned()));
        self.sdk.to_builder().region(region).build()
    }

    async fn fetch(&self, region: &str) -> anyhow::Result<Credentials> {
        let sdk = self.sdk_for_sts(region);
        let mut credentials = masked(match &self.settings.assume_role_with_web_identity {
            Some(identity) => roles::assume_with_web_identity(identity, &sdk).await?,
            None => self
                .source
                .provide_credentials()
                .await
                .context("no credentials were found")?,
        });
        for role in &self.settings.assume_role {
            credentials = masked(roles::assume(role, credentials, &sdk).await?);
        }
        Ok(credentials)
    }

    /// From the block, the service's own variable, `AWS_ENDPOINT_URL` or the profile.
    fn custom_endpoint(&self, service: &str) -> Option<String> {
        if self.settings.endpoint.is_some() {
            return self.settings.endpoint.clone();
        }
        let key = ServiceConfigKey::builder()
            .service_id(service)
            .env("AWS_ENDPOINT_URL")
            .profile("endpoint_url");
        let url = self.sdk.service_config()?.load_config(key.build().ok()?);
        url.filter(|url| !url.is_empty())
    }
}

/// A profile that is named and missing is an error: going on could reach another account.
async fn load_profiles(settings: &Settings) -> Result<Option<ProfileSet>> {
    let name = settings.profile.clone().map(Into::into);
    let profiles =
        aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), name).await;
    let Some(name) = &settings.profile else {
        // The chain reports a damaged file, if it comes to need it.
        return Ok(profiles.ok());
    };
    match profiles {
        Ok(profiles) if profiles.get_profile(name).is_some() => Ok(Some(profiles)),
        Ok(_) => Err(Error::failed(format!(
            "There is no AWS profile {name:?}. Check the name, and ~/.aws/config and ~/.aws/credentials."
        ))),
        Err(cause) => Err(Error::failed(format!(
            "The AWS profiles cannot be read: {:#}",
            anyhow::Error::from(cause)
        ))),
    }
}

fn ca_bundle(profiles: Option<&ProfileSet>) -> Option<PathBuf> {
    let from_environment = env::var_os("AWS_CA_BUNDLE").filter(|path| !path.is_empty());
    from_environment
        .or_else(|| profiles?.get("ca_bundle").map(Into::into))
        .map(PathBuf::from)
}

fn written_keys(settings: &Settings) -> Option<Credentials> {
    let (access_key, secret_key) = settings
        .access_key
        .as_ref()
        .zip(settings.secret_key.as_ref())?;
    let token = settings
        .token
        .as_ref()
        .map(|token| token.expose().to_owned());
    Some(Credentials::new(
        access_key,
        secret_key.expose(),
        token,
        None,
        "the provider block",
    ))
}

/// aws-config's chain puts the environment first, even before a profile named in the block.
fn source(settings: &Settings, sdk: &SdkConfig) -> Result<SharedCredentialsProvider> {
    let chain = sdk
        .credentials_provider()
        .ok_or_else(|| Error::failed("AWS has no source of credentials."))?;
    let Some(name) = settings
        .profile
        .as_ref()
        .filter(|_| settings.access_key.is_none())
    else {
        return Ok(chain);
    };
    let mut config = ProviderConfig::without_region()
        .with_region(sdk.region().cloned())
        .with_use_fips(sdk.use_fips())
        .with_use_dual_stack(sdk.use_dual_stack())
        .with_behavior_version(sdk.behavior_version());
    if let Some(http) = sdk.http_client() {
        config = config.with_http_client(http);
    }
    let profile = ProfileFileCredentialsProvider::builder()
        .configure(&config)
        .profile_name(name);
    let chain =
        CredentialsProviderChain::first_try("Profile", profile.build()).or_else("Default", chain);
    Ok(SharedCredentialsProvider::new(chain))
}

/// Credentials that are meant for a stand-in of EMR must not go to AWS.
fn may_ask_sts(is_redirected: impl Fn(&str) -> bool) -> bool {
    is_redirected("STS") || !is_redirected("EMR")
}

/// AWS quotes the session token back in its errors about signatures.
fn masked(credentials: Credentials) -> Credentials {
    for text in credentials
        .session_token()
        .into_iter()
        .chain([credentials.secret_access_key()])
    {
        mask_from_now_on(text);
    }
    credentials
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sts_is_not_asked_when_only_emr_is_redirected() {
        let redirections: [&[&str]; 4] = [&[], &["EMR"], &["STS"], &["EMR", "STS"]];
        let asked = redirections.map(|these| may_ask_sts(|service| these.contains(&service)));
        assert_eq!(asked, [true, false, true, true]);
    }
}
