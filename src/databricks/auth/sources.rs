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
    let (profile, note) = find_profile(&setup.settings)?;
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
    setup.settings.profile = profile.and_then(|profile| profile.chosen_name());
    Ok((setup, note))
}

/// A profile that nobody named must not lend its token to another host, nor its host to another
/// token.
fn find_profile(settings: &Settings) -> Result<(Option<Profile>, String)> {
    let names_a_login = settings.host.is_some()
        || settings.azure_workspace_resource_id.is_some()
        || settings.client_id.is_some()
        || settings.azure_client_id.is_some()
        || !settings.credentials().is_empty();
    if settings.profile.is_none() && names_a_login {
        return Ok((None, PROFILE_NOT_NAMED.into()));
    }
    let found = Profile::find(settings.config_file.as_deref(), settings.profile.as_deref())?;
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
    let is_chosen = settings.auth_type.as_deref() == Some(Method::GoogleCredentials.name());
    is_chosen
        || (settings.credentials().is_empty() && settings.host_ends_with(".gcp.databricks.com"))
}
