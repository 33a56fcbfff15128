//! Completes from a profile what the provider block and the environment leave out.

use super::method::Method;
use super::profile::Profile;
use crate::databricks::settings::Settings;
use crate::engine::{Result, Setup, Source};

const PROFILE_NOT_NAMED: &str = "No profile was read: with a host or credentials set, one is read \
    only if it is named, in profile or DATABRICKS_CONFIG_PROFILE.";

/// The settings, and a sentence on which profile was read or why none was.
pub fn complete(mut setup: Setup<Settings>) -> Result<(Setup<Settings>, String)> {
    setup.require_well_formed()?;
    let (profile, note) = find_profile(&setup)?;
    if let Some(profile) = &profile {
        setup.fill(|field| from_profile(profile, &field.name))?;
        setup.require_well_formed()?;
    }
    if wants_google_variable(&setup.settings) {
        setup.fill(|field| match field.name.as_str() {
            "google_credentials" => Source::first_variable(&["GOOGLE_CREDENTIALS"]),
            _ => None,
        })?;
    }
    let (settings, host) = (setup.settings.clone(), setup.source("host"));
    setup.fill(|field| {
        let text = settings.in_host_query(&field.name)?;
        Some((text, Source::File(format!("the query in {host}"))))
    })?;
    // The Databricks CLI writes this word for a login that has no workspace.
    let is_none = |id: &mut String| id.eq_ignore_ascii_case("none");
    setup.settings.workspace_id.take_if(is_none);
    setup.settings.profile = profile.and_then(|profile| profile.chosen_name());
    Ok((setup, note))
}

/// A profile that nobody named must not lend its token to another host, nor its host to another
/// token.
fn find_profile(setup: &Setup<Settings>) -> Result<(Option<Profile>, String)> {
    let settings = &setup.settings;
    let names_a_login = settings.host.is_some()
        || settings.azure_workspace_resource_id.is_some()
        || settings.client_id.is_some()
        || settings.azure_client_id.is_some()
        || settings.password.is_some()
        || settings.metadata_service_url.is_some()
        || !settings.credentials().is_empty();
    if settings.profile.is_none() && names_a_login {
        return Ok((None, PROFILE_NOT_NAMED.into()));
    }
    let found = Profile::find(settings.config_file.as_deref(), settings.profile.as_deref());
    let found = found.map_err(|error| match &settings.profile {
        Some(name) => error.and(format!(
            "{} names the profile {name:?}.",
            setup.source("profile")
        )),
        None => error,
    })?;
    let note = match &found {
        Ok(profile) => format!("Settings were read from {profile}."),
        Err(absence) => format!("No profile was read: {absence}."),
    };
    Ok((found.ok(), note))
}

fn from_profile(profile: &Profile, setting: &str) -> Option<(String, Source)> {
    let other_key = match setting {
        "profile" | "config_file" => return None,
        // Databricks' own tools differ in what they call these two.
        "databricks_id_token_filepath" => Some("oidc_token_filepath"),
        "audience" => Some("token_audience"),
        _ => None,
    };
    let mut keys = [setting].into_iter().chain(other_key);
    keys.find_map(|key| {
        Some((
            profile.get(key)?,
            Source::File(format!("{key} in {profile}")),
        ))
    })
}

/// The variable is often set for Dataproc, so it must not clash with a Databricks login.
fn wants_google_variable(settings: &Settings) -> bool {
    let is_chosen = Method::GoogleCredentials.is_chosen(settings);
    is_chosen
        || (settings.credentials().is_empty() && settings.is_on("gcp", &[".gcp.databricks.com"]))
}
