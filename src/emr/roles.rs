//! Takes on IAM roles through STS, and asks it whose credentials we hold.
//!
//! aws-config has providers for this, but they lack source identities, transitive tags and
//! tokens given as text, which provider blocks written for hashicorp/aws use.

use std::time::SystemTime;

use anyhow::{Context, Result};
use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_sdk_sts::config::{Builder, IdentityCache};
use aws_sdk_sts::types::{PolicyDescriptorType, Tag};

use super::settings::{AssumeRole, WebIdentity, session_seconds};
use crate::engine::environment::{expand_home, read_text};
use crate::model::Secret;

const SESSION_NAME: &str = "sparkfleet";

pub async fn assume(
    role: &AssumeRole,
    caller: Credentials,
    sdk: &SdkConfig,
) -> Result<Credentials> {
    // Modules write the block with an optional variable.
    let Some(role_arn) = &role.role_arn else {
        return Ok(caller);
    };
    let config = Builder::from(sdk)
        .credentials_provider(caller)
        .identity_cache(IdentityCache::no_cache());
    let mut request = aws_sdk_sts::Client::from_conf(config.build())
        .assume_role()
        .role_arn(role_arn)
        .role_session_name(role.session_name.as_deref().unwrap_or(SESSION_NAME))
        .set_duration_seconds(role.duration.as_deref().and_then(session_seconds))
        .set_external_id(role.external_id.clone())
        .set_policy(role.policy.clone())
        .set_policy_arns(role.policy_arns.as_deref().map(policies))
        .set_source_identity(role.source_identity.clone())
        .set_transitive_tag_keys(role.transitive_tag_keys.clone());
    for (key, value) in role.tags.iter().flatten() {
        request = request.tags(Tag::builder().key(key).value(value).build()?);
    }
    let reply = request.send().await.map_err(aws_sdk_sts::Error::from);
    credentials(
        reply
            .with_context(|| format!("cannot assume role {role_arn}"))?
            .credentials,
    )
}

pub async fn assume_with_web_identity(
    identity: &WebIdentity,
    sdk: &SdkConfig,
) -> Result<Credentials> {
    let role_arn = identity
        .role_arn
        .as_deref()
        .context("a web identity needs role_arn, or AWS_ROLE_ARN")?;
    let reply = aws_sdk_sts::Client::new(sdk)
        .assume_role_with_web_identity()
        .role_arn(role_arn)
        .role_session_name(identity.session_name.as_deref().unwrap_or(SESSION_NAME))
        .web_identity_token(token(identity)?.expose())
        .set_duration_seconds(identity.duration.as_deref().and_then(session_seconds))
        .set_policy(identity.policy.clone())
        .set_policy_arns(identity.policy_arns.as_deref().map(policies))
        .send()
        .await
        .map_err(aws_sdk_sts::Error::from);
    credentials(
        reply
            .with_context(|| format!("cannot assume role {role_arn} with the web identity"))?
            .credentials,
    )
}

pub struct Caller {
    pub account: String,
    pub arn: String,
}

/// This call needs no permission.
pub async fn identify(caller: Credentials, sdk: &SdkConfig) -> Result<Caller> {
    let config = Builder::from(sdk)
        .credentials_provider(caller)
        .identity_cache(IdentityCache::no_cache());
    let reply = aws_sdk_sts::Client::from_conf(config.build())
        .get_caller_identity()
        .send()
        .await
        .map_err(aws_sdk_sts::Error::from)?;
    let account = reply.account.filter(|account| !account.is_empty());
    Ok(Caller {
        account: account.context("STS replied without an account")?,
        arn: reply.arn.unwrap_or_default(),
    })
}

fn token(identity: &WebIdentity) -> Result<Secret> {
    if let Some(token) = &identity.web_identity_token {
        return Ok(token.clone());
    }
    let path = identity.web_identity_token_file.as_deref().context(
        "assume_role_with_web_identity needs web_identity_token or web_identity_token_file",
    )?;
    let text = read_text(&expand_home(path))
        .with_context(|| format!("cannot read the token file {path}"))?;
    Ok(Secret::new(text.trim()))
}

fn policies(arns: &[String]) -> Vec<PolicyDescriptorType> {
    arns.iter()
        .map(|arn| PolicyDescriptorType::builder().arn(arn).build())
        .collect()
}

fn credentials(issued: Option<aws_sdk_sts::types::Credentials>) -> Result<Credentials> {
    let issued = issued.context("STS replied without credentials")?;
    let expires = SystemTime::try_from(issued.expiration)?;
    Ok(Credentials::new(
        issued.access_key_id,
        issued.secret_access_key,
        Some(issued.session_token),
        Some(expires),
        "STS",
    ))
}
