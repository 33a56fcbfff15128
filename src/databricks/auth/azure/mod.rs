//! Entra ID tokens, which an Azure workspace accepts as they are. azure_identity fetches them.
//!
//! Each login builds its credential anew. A kept one would answer from its own cache with the very
//! token that the workspace has just refused.

mod bridge;

use std::sync::Arc;

use azure_core::cloud::CloudConfiguration;
use azure_core::credentials::{AccessToken, TokenCredential};
use azure_core::http::ClientOptions;
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, ClientAssertionCredential,
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId,
    WorkloadIdentityCredential, WorkloadIdentityCredentialOptions,
};
use reqwest::Url;
use reqwest::header::LOCATION;

use super::attempt::{Context, Grant, Miss, Outcome, needs};
use super::oauth::GithubJob;
use crate::databricks::settings::Settings;
use crate::engine::environment::variable;
use crate::engine::{Error, Result};
use crate::model::mask_from_now_on;
use crate::transport::with_segments;
use bridge::Assertion;

/// The application id of Azure Databricks, in every Azure cloud.
const DATABRICKS_APP: &str = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d";
const ON_AZURE: &str = "a workspace on Azure (host, cloud or azure_workspace_resource_id)";

struct Cloud {
    name: &'static str,
    workspace_domain: &'static str,
    management: &'static str,
    configuration: CloudConfiguration,
}

static CLOUDS: [Cloud; 3] = [
    Cloud {
        name: "public",
        workspace_domain: ".azuredatabricks.net",
        management: "https://management.core.windows.net/",
        configuration: CloudConfiguration::AzurePublic,
    },
    Cloud {
        name: "usgovernment",
        workspace_domain: ".databricks.azure.us",
        management: "https://management.core.usgovcloudapi.net/",
        configuration: CloudConfiguration::AzureGovernment,
    },
    Cloud {
        name: "china",
        workspace_domain: ".databricks.azure.cn",
        management: "https://management.core.chinacloudapi.cn/",
        configuration: CloudConfiguration::AzureChina,
    },
];

pub async fn client_secret(context: &Context<'_>) -> Outcome {
    let settings = context.settings;
    let (id, secret) = needs(
        settings
            .azure_client_id
            .clone()
            .zip(settings.azure_client_secret.as_ref()),
        "azure_client_id and azure_client_secret (ARM_CLIENT_ID, ARM_CLIENT_SECRET)",
    )?;
    needs_azure_workspace(context).await?;
    let options = ClientSecretCredentialOptions {
        client_options: client_options(context)?,
    };
    let secret = secret.expose().to_owned().into();
    let tenant = tenant(context).await?;
    let credential = ClientSecretCredential::new(&tenant, id, secret, Some(options))?;
    grant(context, credential).await
}

pub async fn from_github(context: &Context<'_>) -> Outcome {
    let job = GithubJob::current(context.settings)?;
    let id = context.settings.azure_client_id.clone();
    let id = needs(id, "azure_client_id (ARM_CLIENT_ID)")?;
    needs_azure_workspace(context).await?;
    let assertion = Assertion(job.id_token(context, "api://AzureADTokenExchange").await?);
    let options = ClientAssertionCredentialOptions {
        client_options: client_options(context)?,
    };
    let tenant = tenant(context).await?;
    let credential = ClientAssertionCredential::new(tenant, id, assertion, Some(options))?;
    grant(context, credential).await
}

pub async fn workload_identity(context: &Context<'_>) -> Outcome {
    const TOKEN_FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";
    let settings = context.settings;
    let file = needs(variable(TOKEN_FILE), TOKEN_FILE)?;
    needs_azure_workspace(context).await?;
    let options = WorkloadIdentityCredentialOptions {
        token_file_path: Some(file.into()),
        client_id: settings.azure_client_id.clone(),
        tenant_id: settings.azure_tenant_id.clone(),
        credential_options: ClientAssertionCredentialOptions {
            client_options: client_options(context)?,
        },
    };
    grant(context, WorkloadIdentityCredential::new(Some(options))?).await
}

/// Only on request, because the metadata service takes long to fail on other machines.
pub async fn managed_identity(context: &Context<'_>) -> Outcome {
    let settings = context.settings;
    let is_wanted = settings.azure_use_msi == Some(true) || settings.auth_type.is_some();
    needs(is_wanted.then_some(()), "azure_use_msi (ARM_USE_MSI)")?;
    needs_azure_workspace(context).await?;
    let options = ManagedIdentityCredentialOptions {
        user_assigned_id: settings
            .azure_client_id
            .clone()
            .map(UserAssignedId::ClientId),
        client_options: client_options(context)?,
    };
    grant(context, ManagedIdentityCredential::new(Some(options))?).await
}

pub async fn cli(context: &Context<'_>) -> Outcome {
    needs(is_named(context.settings).then_some(()), ON_AZURE)?;
    let ask = async |tenant_id| {
        let options = AzureCliCredentialOptions {
            tenant_id,
            ..Default::default()
        };
        let credential = AzureCliCredential::new(Some(options))?;
        let mut grant = workspace_grant(context.settings, &*credential).await?;
        // A person is a member of the workspace, and may have no right to a management token.
        if add_management_token(&mut grant, context.settings, &*credential)
            .await
            .is_err()
        {
            tracing::debug!("az gave no management token");
        }
        Outcome::Ok(grant)
    };
    let tenant = tenant(context).await.ok();
    let was_guessed = tenant.is_some() && context.settings.azure_tenant_id.is_none();
    let mut outcome = ask(tenant).await;
    // az takes no tenant when it is itself logged in as a managed identity.
    if outcome.is_err() && was_guessed {
        outcome = ask(None).await;
    }
    outcome.map_err(|miss| match miss {
        Miss::Failed(error) => {
            let said = error.detail.lines().next().unwrap_or_default();
            Miss::NotSetUp(format!("needs `az login`; {said}"))
        }
        other => other,
    })
}

/// Whether the settings alone say that the workspace is on Azure.
pub fn is_named(settings: &Settings) -> bool {
    settings.auth_type.is_some()
        || settings.azure_workspace_resource_id.is_some()
        || settings.is_on("azure", &CLOUDS.each_ref().map(|it| it.workspace_domain))
}

/// A machine may be logged in to Azure for other reasons, and that token must not go to any host.
async fn needs_azure_workspace(context: &Context<'_>) -> Outcome<()> {
    if is_named(context.settings) {
        return Ok(());
    }
    let said = context.facts().await["cloud"].as_str().unwrap_or_default();
    let is_azure = context.settings.cloud.is_none() && said.eq_ignore_ascii_case("azure");
    needs(is_azure.then_some(()), ON_AZURE)
}

async fn grant(context: &Context<'_>, credential: Arc<dyn TokenCredential>) -> Outcome {
    let mut grant = workspace_grant(context.settings, &*credential).await?;
    add_management_token(&mut grant, context.settings, &*credential).await?;
    Ok(grant)
}

async fn workspace_grant(settings: &Settings, credential: &dyn TokenCredential) -> Outcome {
    let app = settings.azure_login_app_id.as_deref();
    let token = token_for(credential, app.unwrap_or(DATABRICKS_APP)).await?;
    let mut grant = Grant::new(token.token.secret(), Some(token.expires_on.into()));
    let resource = settings.azure_workspace_resource_id.clone();
    grant
        .headers
        .extend(resource.map(|id| ("x-databricks-azure-workspace-resource-id", id)));
    Ok(grant)
}

async fn add_management_token(
    grant: &mut Grant,
    settings: &Settings,
    credential: &dyn TokenCredential,
) -> Outcome<()> {
    if settings.azure_workspace_resource_id.is_some() {
        let management = token_for(credential, cloud(settings)?.management).await?;
        grant.expires = grant.expires.min(Some(management.expires_on.into()));
        let management = management.token.secret();
        mask_from_now_on(management);
        let header = "x-databricks-azure-sp-management-token";
        grant.headers.push((header, management.to_owned()));
    }
    Ok(())
}

async fn token_for(credential: &dyn TokenCredential, resource: &str) -> Outcome<AccessToken> {
    let scope = format!("{resource}/.default");
    Ok(credential.get_token(&[&scope], None).await?)
}

async fn tenant(context: &Context<'_>) -> Result<String> {
    if let Some(tenant) = &context.settings.azure_tenant_id {
        return Ok(tenant.clone());
    }
    let url = with_segments(context.host, &["aad", "auth"])?;
    let response = context.http.client(&url)?.get(url.clone()).send().await;
    response
        .ok()
        .as_ref()
        .and_then(tenant_in_redirect)
        .ok_or_else(|| {
            Error::failed(format!(
                "{url} did not name the workspace's tenant. Set azure_tenant_id (ARM_TENANT_ID)."
            ))
        })
}

/// A workspace sends browsers on to `https://AUTHORITY/TENANT/oauth2/authorize`.
fn tenant_in_redirect(response: &reqwest::Response) -> Option<String> {
    let location = response.headers().get(LOCATION)?.to_str().ok()?;
    let location = Url::parse(location).ok()?;
    location.path_segments()?.next().map(String::from)
}

fn cloud(settings: &Settings) -> Result<&'static Cloud> {
    let Some(name) = &settings.azure_environment else {
        return Ok(cloud_of_host(settings).unwrap_or(&CLOUDS[0]));
    };
    // Azure's own tools write `AzurePublicCloud`.
    let lower = name.to_lowercase();
    let short = lower.trim_start_matches("azure").trim_end_matches("cloud");
    let named = CLOUDS.iter().find(|cloud| cloud.name == short);
    named.ok_or_else(|| {
        Error::failed(format!(
            "azure_environment is {name:?}, but must be public, usgovernment or china."
        ))
    })
}

fn cloud_of_host(settings: &Settings) -> Option<&'static Cloud> {
    let mut clouds = CLOUDS.iter();
    clouds.find(|cloud| settings.host_ends_with(cloud.workspace_domain))
}

fn client_options(context: &Context<'_>) -> Result<ClientOptions> {
    let configuration = cloud(context.settings)?.configuration.clone();
    // azure_identity reads the variable only when it is given no cloud.
    let is_overridden = variable("AZURE_AUTHORITY_HOST").is_some();
    Ok(ClientOptions {
        cloud: (!is_overridden).then(|| Arc::new(configuration)),
        ..bridge::client_options(context)
    })
}

impl From<azure_core::Error> for Miss {
    fn from(error: azure_core::Error) -> Self {
        Error::failed(error.to_string()).into()
    }
}
