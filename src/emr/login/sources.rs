//! Fetches the credentials that a chain starts with.

use anyhow::{Context, Result, anyhow, ensure};
use aws_config::credential_process::CredentialProcessProvider;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::imds::region::ImdsRegionProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_config::{Region, SdkConfig, imds};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;

use super::chain::Start;
use super::console::SignIn;
use crate::emr::{Settings, roles};

const NONE_FOUND: &str = "no credentials were found";

pub async fn fetch(
    start: Start,
    settings: &Settings,
    config: &ProviderConfig,
    sts: &SdkConfig,
    sign_in: SignIn<'_>,
) -> Result<Credentials> {
    let provider: Box<dyn ProvideCredentials> = match start {
        Start::Keys(keys) => return Ok(keys),
        Start::WebIdentity(identity) => {
            return roles::assume_with_web_identity(&identity, sts).await;
        }
        Start::Instance => return of_instance(settings, config).await.context(NONE_FOUND),
        Start::SingleSignOn(portal) => {
            let mut builder = SsoCredentialsProvider::builder()
                .configure(config)
                .start_url(portal.start_url)
                .region(Region::new(portal.region))
                .account_id(portal.account)
                .role_name(portal.role);
            builder.set_session_name(portal.session);
            Box::new(builder.build())
        }
        Start::Console(session) => return sign_in.credentials(&session).await,
        Start::Process(command) => Box::new(CredentialProcessProvider::new(command)),
        Start::Container => Box::new(EcsCredentialsProvider::builder().configure(config).build()),
    };
    Ok(provider.provide_credentials().await?)
}

pub async fn region_of_instance(settings: &Settings, config: &ProviderConfig) -> Option<Region> {
    let client = metadata_client(settings, config).ok()?;
    let builder = ImdsRegionProvider::builder().configure(config);
    builder.imds_client(client).build().region().await
}

async fn of_instance(settings: &Settings, config: &ProviderConfig) -> Result<Credentials> {
    let client = metadata_client(settings, config)?;
    let builder = ImdsCredentialsProvider::builder().configure(config);
    let provider = builder.imds_client(client).build();
    Ok(provider.provide_credentials().await?)
}

fn metadata_client(settings: &Settings, config: &ProviderConfig) -> Result<imds::Client> {
    ensure!(
        settings.skip_metadata_api_check != Some(true),
        "skip_metadata_api_check turns instance metadata off"
    );
    let mut builder = imds::Client::builder().configure(config);
    if let Some(mode) = &settings.ec2_metadata_service_endpoint_mode {
        builder =
            builder.endpoint_mode(mode.parse().context("ec2_metadata_service_endpoint_mode")?);
    }
    if let Some(url) = &settings.ec2_metadata_service_endpoint {
        let unusable = |cause| anyhow!("ec2_metadata_service_endpoint is not a URL: {cause}");
        builder = builder.endpoint(url).map_err(unusable)?;
    }
    Ok(builder.build())
}
