//! Finds the region, the endpoint and the credentials, as hashicorp/aws would.

mod chain;
mod console;
mod network;
mod profiles;
mod sources;

use std::sync::Arc;
use std::time::Duration;

use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_types::origin::Origin;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

use super::endpoint::{self, Variant};
use super::{Settings, roles, sdk_http};
use crate::engine::{Error, Op, Result, Setup};
use crate::model::mask_from_now_on;
use crate::transport::{Http, Issued, TokenCache, base_url};
use chain::Chain;
use console::SignIn;
use network::Service;
use profiles::Profiles;

/// A private network may reach EMR and not STS, and a run can do without the account.
const ACCOUNT_LIMIT: Duration = Duration::from_secs(5);

const ADVICE: &str = "Check the provider's aws block, the AWS_* variables and the profile. If the \
    profile's session has ended, run `aws sso login` or `aws login`.";

pub struct Login {
    pub http: Arc<Http>,
    /// The provider block, completed from the environment and the profile.
    setup: Setup<Settings>,
    profiles: Profiles,
    sdk: SdkConfig,
    cached: TokenCache<Credentials>,
    account: OnceCell<Option<String>>,
}

impl Login {
    /// Reads variables and files. Credentials are not fetched yet.
    pub async fn load(setup: &Setup<Settings>) -> Result<Self> {
        setup.require_known()?;
        let profiles = Profiles::load(setup).await?;
        let mut setup = setup.clone();
        setup.fill(|field| profiles.setting(&field.name))?;
        setup.require_well_formed()?;

        let http = Arc::new(Http::new(network::http_options(&setup)));
        let (settings, client) = (&setup.settings, sdk_http::client(http.clone(), None));
        let region = match &settings.region {
            Some(region) => Some(Region::new(region.clone())),
            None => {
                let config = ProviderConfig::without_region().with_http_client(client.clone());
                sources::region_of_instance(settings, &config).await
            }
        };
        let loader = aws_config::from_env()
            .http_client(client)
            .profile_files(profiles.files.clone())
            .profile_name(&profiles.name)
            .region(region)
            .no_credentials()
            .use_fips(settings.use_fips_endpoint == Some(true))
            .use_dual_stack(settings.use_dualstack_endpoint == Some(true))
            // Left to itself, the library panics at `retry_mode = legacy`, which the AWS CLI takes.
            .retry_config(RetryConfig::standard());
        Ok(Self {
            sdk: loader.load().await,
            http,
            setup,
            profiles,
            cached: TokenCache::default(),
            account: OnceCell::new(),
        })
    }

    pub fn setup(&self) -> &Setup<Settings> {
        &self.setup
    }

    /// The credentials that win, in words, such as `the profile "data"`.
    pub fn method(&self) -> Result<String> {
        Ok(Chain::find(&self.setup, &self.profiles)?.origin)
    }

    pub fn default_region(&self) -> Result<String> {
        self.sdk.region().map(Region::to_string).ok_or_else(|| {
            Error::failed("No AWS region is set. Set region in the provider's aws block or on the resource, or set AWS_REGION.")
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
        match self.custom_endpoint(Service::Emr) {
            Some(custom) => base_url("The EMR endpoint", &custom),
            None => Ok(standard),
        }
    }

    /// `region` is where STS is called if the provider has no region of its own.
    pub async fn credentials(&self, op: &Op, region: &str) -> Result<Credentials> {
        self.cached.get(op, self.log_in(op, region)).await
    }

    pub fn forget_credentials(&self) {
        self.cached.forget();
    }

    /// The account of the credentials that sign for EMR, if STS will say. It is asked only once.
    pub async fn account(&self, op: &Op, region: &str) -> Result<Option<&str>> {
        if let Some(known) = self.account.get() {
            return Ok(known.as_deref());
        }
        if !self.asks_sts() {
            return Ok(None);
        }
        let caller = self.credentials(op, region).await?;
        let ask = || async {
            let sts = self.sts(Service::Sts, region).into_builder();
            let sts = sts.retry_config(RetryConfig::disabled()).build();
            let answer = timeout(ACCOUNT_LIMIT, Box::pin(roles::identify(caller, &sts))).await;
            let answer = answer.unwrap_or_else(|late| Err(late.into()));
            if let Err(cause) = &answer {
                tracing::warn!("The AWS account is not known: {cause:#}");
            }
            answer.ok().map(|caller| caller.account)
        };
        Ok(self.account.get_or_init(ask).await.as_deref())
    }

    /// The user or session that signs for EMR. `None` where STS is not to be asked.
    pub async fn caller_arn(&self, op: &Op, region: &str) -> Result<Option<String>> {
        let caller = self.credentials(op, region).await?;
        if !self.asks_sts() {
            return Ok(None);
        }
        let sts = self.sts(Service::Sts, region);
        let answer = op
            .race("STS", Box::pin(roles::identify(caller, &sts)))
            .await?;
        let refused = |cause| Error::failed(format!("STS did not say who is calling: {cause:#}."));
        Ok(Some(answer.map_err(refused)?.arn))
    }

    fn asks_sts(&self) -> bool {
        let is_wanted = self.setup().settings.skip_requesting_account_id != Some(true)
            && may_ask_sts(|service| self.custom_endpoint(service).is_some());
        is_wanted || self.limits_accounts()
    }

    async fn log_in(&self, op: &Op, region: &str) -> Result<Issued<Credentials>> {
        let chain = Chain::find(&self.setup, &self.profiles)?;
        let origin = chain.origin.clone();
        let credentials = Box::pin(self.fetch(op, chain, region))
            .await
            .map_err(|cause| {
                Error::failed(format!("Could not log in to AWS with {origin}: {cause:#}."))
                    .and(ADVICE)
            })?;
        tracing::debug!("Logged in to AWS with {origin}");
        if self.limits_accounts() {
            Box::pin(self.check_account(&credentials, region)).await?;
        }
        Ok(Issued {
            expires: credentials.expiry(),
            token: credentials,
        })
    }

    async fn fetch(&self, op: &Op, chain: Chain, region: &str) -> anyhow::Result<Credentials> {
        let settings = &self.setup.settings;
        let ours = self.sts(Service::Sts, region);
        let theirs = match settings.assume_role_with_web_identity {
            Some(_) => ours.clone(),
            None => self.sts(Service::StsOfChain, region),
        };
        let sso = self.custom_endpoint(Service::Sso);
        let sso = sso.map(|url| base_url("The SSO endpoint", &url));
        let config = ProviderConfig::without_region()
            .with_region(Some(self.region_or(region)))
            .with_use_fips(self.sdk.use_fips())
            .with_use_dual_stack(self.sdk.use_dual_stack())
            .with_behavior_version(self.sdk.behavior_version())
            .with_http_client(sdk_http::client(self.http.clone(), sso.transpose()?));

        let own_region = self.region_or(region);
        let sign_in = SignIn {
            op,
            http: &self.http,
            endpoint: self.custom_endpoint(Service::SignIn),
            region: own_region.as_ref(),
        };
        let first = sources::fetch(chain.start, settings, &config, &theirs, sign_in);
        let mut credentials = masked(first.await?);
        for (list, sts) in [(&chain.roles, &theirs), (&settings.assume_role, &ours)] {
            for role in list {
                credentials = masked(roles::assume(role, credentials, sts).await?);
            }
        }
        Ok(credentials)
    }

    fn limits_accounts(&self) -> bool {
        let settings = &self.setup.settings;
        let lists = [
            &settings.allowed_account_ids,
            &settings.forbidden_account_ids,
        ];
        lists.into_iter().flatten().any(|list| !list.is_empty())
    }

    /// Credentials that fail this sign nothing for EMR.
    async fn check_account(&self, caller: &Credentials, region: &str) -> Result<()> {
        let sts = self.sts(Service::Sts, region);
        let ask =
            || async { anyhow::Ok(Some(roles::identify(caller.clone(), &sts).await?.account)) };
        let account = self.account.get_or_try_init(ask).await.map_err(|cause| {
            Error::failed(format!(
                "STS did not say which AWS account the credentials belong to: {cause:#}."
            ))
            .and("allowed_account_ids and forbidden_account_ids need that. Check the credentials, and that STS can be reached.")
        })?;
        let (settings, account) = (&self.setup.settings, account.as_deref().unwrap_or_default());
        let holds = |list: &[String]| list.iter().any(|id| id.trim() == account);
        let allowed = settings.allowed_account_ids.as_deref().unwrap_or_default();
        let breach = if holds(
            settings
                .forbidden_account_ids
                .as_deref()
                .unwrap_or_default(),
        ) {
            "is in forbidden_account_ids"
        } else if !allowed.is_empty() && !holds(allowed) {
            "is not in allowed_account_ids"
        } else {
            return Ok(());
        };
        Err(Error::failed(format!(
            "AWS account {account} {breach}, so nothing was sent to EMR. The login started from \
             {}. Use another account's credentials, or change the list.",
            self.method()?
        )))
    }

    fn region_or(&self, region: &str) -> Region {
        let own = self.sdk.region().cloned();
        own.unwrap_or_else(|| Region::new(region.to_owned()))
    }

    fn sts(&self, service: Service, region: &str) -> SdkConfig {
        let written = self.setup.settings.sts_region.clone().map(Region::new);
        let region = written.unwrap_or_else(|| self.region_or(region));
        let builder = self.sdk.to_builder().region(region);
        match self.custom_endpoint(service) {
            // The library refuses these two beside an endpoint, and the environment's would
            // outrank one that is not marked as given in code.
            Some(url) => {
                let mut builder = builder.use_fips(false).use_dual_stack(false);
                builder.insert_origin("endpoint_url", Origin::shared_config());
                builder.endpoint_url(url).build()
            }
            None => builder.build(),
        }
    }

    pub fn is_redirected(&self) -> bool {
        self.custom_endpoint(Service::Emr).is_some()
    }

    fn custom_endpoint(&self, service: Service) -> Option<String> {
        network::custom_endpoint(&self.setup.settings, &self.sdk, service)
    }
}

/// Credentials that are meant for a stand-in of EMR must not go to AWS.
fn may_ask_sts(is_redirected: impl Fn(Service) -> bool) -> bool {
    is_redirected(Service::Sts) || !is_redirected(Service::Emr)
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
    use super::Service::{Emr, Sts};
    use super::*;

    #[test]
    fn sts_is_not_asked_when_only_emr_is_redirected() {
        let redirections: [&[Service]; 4] = [&[], &[Emr], &[Sts], &[Emr, Sts]];
        let asked = redirections.map(|these| may_ask_sts(|service| these.contains(&service)));
        assert_eq!(asked, [true, false, true, true]);
    }
}
