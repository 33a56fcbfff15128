//! Which credentials win. The order is that of AWS's Go SDK, and so of hashicorp/aws.
//!
//! aws-config's own chain has another order, passes over a missing profile, and drops a role's
//! `duration_seconds`.

use aws_config::profile::Profile;
use aws_credential_types::Credentials;

use super::profiles::{Profiles, get};
use crate::emr::Settings;
use crate::emr::settings::{AssumeRole, WebIdentity};
use crate::engine::environment::variable;
use crate::engine::{Error, Result, Setup, Source};

/// The way to the credentials that come before the provider block's roles.
pub struct Chain {
    pub start: Start,
    /// A profile's, in the order in which they are taken on.
    pub roles: Vec<AssumeRole>,
    /// Where it is set up, in words.
    pub origin: String,
}

pub enum Start {
    Keys(Credentials),
    WebIdentity(WebIdentity),
    SingleSignOn(SingleSignOn),
    /// The session of `aws login`.
    Console(String),
    Process(String),
    Container,
    Instance,
}

pub struct SingleSignOn {
    pub session: Option<String>,
    pub start_url: String,
    pub region: String,
    pub account: String,
    pub role: String,
}

impl Chain {
    pub fn find(setup: &Setup<Settings>, profiles: &Profiles) -> Result<Self> {
        let settings = &setup.settings;
        if let Some(identity) = &settings.assume_role_with_web_identity {
            let start = Start::WebIdentity(identity.clone());
            return Ok(Self::direct(start, "the web identity in the aws block"));
        }
        if let Some(keys) = written_keys(settings) {
            return Ok(Self::direct(keys, "the keys in the aws block"));
        }
        if settings.profile.is_none() || setup.is_filled_in("profile") {
            if let Some(keys) = keys_of_environment() {
                return Ok(Self::direct(keys, "the keys in the environment"));
            }
            if let Some(identity) = web_identity_of_environment() {
                return Ok(Self::direct(
                    identity,
                    "the web identity in the environment",
                ));
            }
        }
        match profiles.all()?.get_profile(&profiles.name) {
            Some(profile) => Self::of_profile(profiles, profile),
            None => Ok(Self::of_machine()),
        }
    }

    fn direct(start: Start, origin: &str) -> Self {
        Self {
            start,
            roles: Vec::new(),
            origin: origin.into(),
        }
    }

    fn of_machine() -> Self {
        let container = [
            "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        ];
        match Source::first_variable(&container) {
            Some(_) => Self::direct(Start::Container, "the container's role"),
            None => Self::direct(Start::Instance, "the instance's role"),
        }
    }

    /// Follows `source_profile` to a profile that holds credentials.
    fn of_profile<'a>(profiles: &'a Profiles, selected: &'a Profile) -> Result<Self> {
        let (mut profile, mut passed, mut roles) = (selected, Vec::new(), Vec::new());
        // A profile that is met again gives its credentials, and not its role.
        while !passed.contains(&profile.name()) {
            let ends_here = !passed.is_empty() && keys(profile).is_some();
            let Some(role) = role(profile)? else { break };
            roles.insert(0, role);
            let Some(source) = get(profile, "source_profile").filter(|_| !ends_here) else {
                break;
            };
            passed.push(profile.name());
            let named_by = format!("source_profile in {:?}", profile.name());
            profile = profiles.require(&source, &named_by)?;
        }
        let start = match start(profiles, profile)? {
            Some(start) => start,
            None if !passed.is_empty() => {
                return Err(faulty(
                    profile,
                    "is a source_profile, and holds no credentials",
                ));
            }
            None if get(profile, "source_profile").is_some() => {
                return Err(faulty(profile, "has a source_profile, and needs role_arn"));
            }
            None if roles.is_empty() => return Ok(Self::of_machine()),
            None => Self::of_machine().start,
        };
        Ok(Self {
            start,
            roles,
            origin: format!("the profile {:?}", selected.name()),
        })
    }
}

fn role(profile: &Profile) -> Result<Option<AssumeRole>> {
    let role_arn = get(profile, "role_arn");
    let is_for_token = get(profile, "web_identity_token_file").is_some() && keys(profile).is_none();
    if role_arn.is_none() || is_for_token {
        return Ok(None);
    }
    if get(profile, "mfa_serial").is_some() {
        return Err(faulty(
            profile,
            "has mfa_serial, and a provider cannot ask for a code",
        )
        .and(
            "Put the role's session in the environment, with `aws configure export-credentials`.",
        ));
    }
    Ok(Some(AssumeRole {
        role_arn,
        session_name: get(profile, "role_session_name"),
        external_id: get(profile, "external_id"),
        duration: duration(profile)?,
        ..AssumeRole::default()
    }))
}

fn duration(profile: &Profile) -> Result<Option<String>> {
    let seconds = get(profile, "duration_seconds").map(|text| text.parse::<u32>());
    let seconds = seconds.transpose();
    let seconds =
        seconds.map_err(|_| faulty(profile, "needs a whole number as duration_seconds"))?;
    Ok(seconds.map(|seconds| format!("{seconds}s")))
}

/// The profile's own credentials.
fn start(profiles: &Profiles, profile: &Profile) -> Result<Option<Start>> {
    if let Some(keys) = keys(profile) {
        return Ok(Some(keys));
    }
    if let Some(source) = get(profile, "credential_source") {
        return named_source(profile, &source).map(Some);
    }
    if let Some(file) = get(profile, "web_identity_token_file") {
        return Ok(Some(Start::WebIdentity(WebIdentity {
            role_arn: get(profile, "role_arn"),
            session_name: get(profile, "role_session_name"),
            duration: duration(profile)?,
            web_identity_token_file: Some(file),
            ..WebIdentity::default()
        })));
    }
    let marks = ["sso_session", "sso_start_url", "sso_account_id"];
    if marks.iter().any(|key| get(profile, key).is_some()) {
        return single_sign_on(profiles, profile).map(Some);
    }
    let console = get(profile, "login_session").map(Start::Console);
    let found = console.or_else(|| get(profile, "credential_process").map(Start::Process));
    let halves = ["aws_access_key_id", "aws_secret_access_key"];
    if found.is_none() && halves.iter().any(|key| get(profile, key).is_some()) {
        return Err(faulty(
            profile,
            &format!("needs both {}", halves.join(" and ")),
        ));
    }
    Ok(found)
}

fn named_source(profile: &Profile, source: &str) -> Result<Start> {
    match source.to_lowercase().as_str() {
        "environment" => keys_of_environment().ok_or_else(|| {
            faulty(
                profile,
                "takes its keys from the environment, which has none",
            )
        }),
        "ecscontainer" => Ok(Start::Container),
        "ec2instancemetadata" => Ok(Start::Instance),
        _ => Err(faulty(
            profile,
            "needs Environment, EcsContainer or Ec2InstanceMetadata as credential_source",
        )),
    }
}

fn single_sign_on(profiles: &Profiles, profile: &Profile) -> Result<Start> {
    let (all, session) = (profiles.all()?, get(profile, "sso_session"));
    let section = session.as_deref().map(|name| {
        let missing = || faulty(profile, &format!("needs a section [sso-session {name}]"));
        all.sso_session(name).ok_or_else(missing)
    });
    let section = section.transpose()?;
    let need = |key: &str| {
        let shared = section.and_then(|section| section.get(key));
        let text = shared.map(String::from).or_else(|| get(profile, key));
        text.ok_or_else(|| faulty(profile, &format!("uses single sign-on, and needs {key}")))
    };
    Ok(Start::SingleSignOn(SingleSignOn {
        start_url: need("sso_start_url")?,
        region: need("sso_region")?,
        account: need("sso_account_id")?,
        role: need("sso_role_name")?,
        session,
    }))
}

fn written_keys(settings: &Settings) -> Option<Start> {
    let token = settings.token.as_ref().map(|token| token.expose().into());
    let secret = settings.secret_key.as_ref()?.expose().into();
    Some(pair(settings.access_key.clone()?, secret, token))
}

fn keys_of_environment() -> Option<Start> {
    let (id, _) = Source::first_variable(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"])?;
    let (secret, _) = Source::first_variable(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"])?;
    Some(pair(id, secret, variable("AWS_SESSION_TOKEN")))
}

fn web_identity_of_environment() -> Option<Start> {
    Some(Start::WebIdentity(WebIdentity {
        web_identity_token_file: Some(variable("AWS_WEB_IDENTITY_TOKEN_FILE")?),
        role_arn: variable("AWS_ROLE_ARN"),
        session_name: variable("AWS_ROLE_SESSION_NAME"),
        ..WebIdentity::default()
    }))
}

fn keys(profile: &Profile) -> Option<Start> {
    Some(pair(
        get(profile, "aws_access_key_id")?,
        get(profile, "aws_secret_access_key")?,
        get(profile, "aws_session_token"),
    ))
}

fn pair(id: String, secret: String, token: Option<String>) -> Start {
    Start::Keys(Credentials::new(id, secret, token, None, "keys"))
}

fn faulty(profile: &Profile, fault: &str) -> Error {
    Error::failed(format!("The AWS profile {:?} {fault}.", profile.name()))
}
