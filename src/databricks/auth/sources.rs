//! Completes the provider block from the environment, and then from a profile.

use reqwest::Url;

use super::method::Method;
use super::profile::Profile;
use crate::databricks::settings::Settings;
use crate::engine::environment::variable;
use crate::engine::{Error, Result};
use crate::model::Secret;
use crate::transport::base_url;

/// The settings, and a sentence on which profile was read or why none was.
pub fn complete(mut settings: Settings) -> Result<(Settings, String)> {
    settings.fill_from(&Source::Environment)?;
    let profile_note = settings.fill_from_profile()?;
    settings.fill_google_credentials();
    Ok((settings, profile_note))
}

impl Settings {
    #[rustfmt::skip]
    fn fill_from(&mut self, from: &Source) -> Result<()> {
        from.fill(&mut self.host, "host", "DATABRICKS_HOST")?;
        from.fill(&mut self.workspace_id, "workspace_id", "DATABRICKS_WORKSPACE_ID")?;
        from.fill(&mut self.auth_type, "auth_type", "DATABRICKS_AUTH_TYPE")?;
        from.fill(&mut self.profile, None, "DATABRICKS_CONFIG_PROFILE")?;
        from.fill(&mut self.config_file, None, "DATABRICKS_CONFIG_FILE")?;
        from.fill(&mut self.token, "token", "DATABRICKS_TOKEN")?;
        from.fill(&mut self.client_id, "client_id", "DATABRICKS_CLIENT_ID")?;
        from.fill(&mut self.client_secret, "client_secret", "DATABRICKS_CLIENT_SECRET")?;
        from.fill(&mut self.oidc_token_env, "oidc_token_env", "DATABRICKS_OIDC_TOKEN_ENV")?;
        // Databricks' own tools differ in what they call these two.
        let token_file = &mut self.databricks_id_token_filepath;
        from.fill(token_file, "databricks_id_token_filepath", "DATABRICKS_OIDC_TOKEN_FILEPATH")?;
        from.fill(token_file, "oidc_token_filepath", "DATABRICKS_OIDC_TOKEN_FILE")?;
        from.fill(&mut self.audience, "audience", "DATABRICKS_TOKEN_AUDIENCE")?;
        from.fill(&mut self.audience, "token_audience", None)?;
        from.fill(&mut self.databricks_cli_path, "databricks_cli_path", "DATABRICKS_CLI_PATH")?;
        from.fill(&mut self.azure_client_id, "azure_client_id", "ARM_CLIENT_ID")?;
        from.fill(&mut self.azure_client_secret, "azure_client_secret", "ARM_CLIENT_SECRET")?;
        from.fill(&mut self.azure_tenant_id, "azure_tenant_id", "ARM_TENANT_ID")?;
        from.fill(&mut self.azure_use_msi, "azure_use_msi", "ARM_USE_MSI")?;
        from.fill(&mut self.azure_workspace_resource_id, "azure_workspace_resource_id", "DATABRICKS_AZURE_RESOURCE_ID")?;
        from.fill(&mut self.azure_environment, "azure_environment", "ARM_ENVIRONMENT")?;
        from.fill(&mut self.azure_login_app_id, "azure_login_app_id", "DATABRICKS_AZURE_LOGIN_APP_ID")?;
        from.fill(&mut self.google_credentials, "google_credentials", None)?;
        from.fill(&mut self.google_service_account, "google_service_account", "DATABRICKS_GOOGLE_SERVICE_ACCOUNT")?;
        from.fill(&mut self.rate_limit, "rate_limit", "DATABRICKS_RATE_LIMIT")?;
        from.fill(&mut self.http_timeout_seconds, "http_timeout_seconds", None)?;
        from.fill(&mut self.retry_timeout_seconds, "retry_timeout_seconds", None)?;
        from.fill(&mut self.skip_verify, "skip_verify", None)
    }

    /// A profile that nobody named must not lend its token to another host, nor its host to
    /// another token.
    fn fill_from_profile(&mut self) -> Result<String> {
        let names_a_login = self.host.is_some()
            || self.azure_workspace_resource_id.is_some()
            || self.client_id.is_some()
            || self.azure_client_id.is_some()
            || !self.credentials().is_empty();
        if self.profile.is_none() && names_a_login {
            return Ok(
                "No profile was read: with a host or credentials set, one is read only if \
                       it is named, in profile or DATABRICKS_CONFIG_PROFILE."
                    .into(),
            );
        }
        match Profile::find(self.config_file.as_deref(), self.profile.as_deref())? {
            Ok(profile) => {
                self.fill_from(&Source::Profile(&profile))?;
                self.profile = profile.chosen_name();
                Ok(format!("Settings were read from {profile}."))
            }
            Err(absence) => Ok(format!("No profile was read: {absence}.")),
        }
    }

    /// The variable is often set for Dataproc, so it must not clash with a Databricks login.
    fn fill_google_credentials(&mut self) {
        let is_chosen = self.auth_type.as_deref() == Some(Method::GoogleCredentials.name());
        let is_needed = self.credentials().is_empty() && self.host_ends_with(".gcp.databricks.com");
        if self.google_credentials.is_none() && (is_chosen || is_needed) {
            self.google_credentials = variable("GOOGLE_CREDENTIALS").map(Secret::new);
        }
    }

    /// One setting for each kind of credentials that is set.
    pub(super) fn credentials(&self) -> Vec<&'static str> {
        let has_key = self.google_credentials.is_some();
        let kinds = [
            ("token", self.token.is_some()),
            ("client_secret", self.client_secret.is_some()),
            ("oidc_token_env", self.oidc_token_env.is_some()),
            (
                "databricks_id_token_filepath",
                self.databricks_id_token_filepath.is_some(),
            ),
            ("azure_client_secret", self.azure_client_secret.is_some()),
            ("azure_use_msi", self.azure_use_msi == Some(true)),
            ("google_credentials", has_key),
            (
                "google_service_account",
                self.google_service_account.is_some() && !has_key,
            ),
        ];
        let set = kinds.into_iter().filter(|(_, is_set)| *is_set);
        set.map(|(name, _)| name).collect()
    }

    /// `host` with a scheme, and without the path and query of a URL copied from a browser.
    pub(super) fn host_url(&self) -> Option<Result<Url>> {
        let host = self.host.as_deref()?;
        let scheme = if host.contains("://") { "" } else { "https://" };
        let url = base_url("The Databricks host", &format!("{scheme}{host}"));
        Some(url.map(|mut url| {
            url.set_path("");
            url.set_query(None);
            url.set_fragment(None);
            url
        }))
    }

    pub(super) fn host_ends_with(&self, suffix: &str) -> bool {
        let url = self.host_url().and_then(Result::ok);
        url.is_some_and(|url| url.domain().is_some_and(|name| name.ends_with(suffix)))
    }
}

enum Source<'a> {
    Environment,
    Profile(&'a Profile),
}

impl Source<'_> {
    /// Fills an empty slot from this source's `key` or `variable`, if the setting has one.
    fn fill<T: Setting>(
        &self,
        slot: &mut Option<T>,
        key: impl Into<Option<&'static str>>,
        variable_name: impl Into<Option<&'static str>>,
    ) -> Result<()> {
        *slot = slot.take().and_then(T::tidy);
        let found = match self {
            _ if slot.is_some() => None,
            Self::Environment => variable_name
                .into()
                .and_then(|name| Some((variable(name)?, name.to_owned()))),
            Self::Profile(profile) => key
                .into()
                .and_then(|key| Some((profile.get(key)?, format!("{key} in {profile}")))),
        };
        if let Some((text, place)) = found {
            let value = T::parse(&text).map_err(|expected| {
                Error::failed(format!("{place} is {text:?}, but must be {expected}."))
            })?;
            *slot = Some(value);
        }
        Ok(())
    }
}

trait Setting: Sized {
    /// The error says what was expected.
    fn parse(text: &str) -> Result<Self, &'static str>;

    /// Variables that default to `""`, and the line break that `file()` keeps, are not values.
    fn tidy(self) -> Option<Self> {
        Some(self)
    }
}

impl Setting for String {
    fn parse(text: &str) -> Result<Self, &'static str> {
        Ok(text.to_owned())
    }

    fn tidy(self) -> Option<Self> {
        Some(self.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

impl Setting for Secret {
    fn parse(text: &str) -> Result<Self, &'static str> {
        Ok(Secret::new(text))
    }

    fn tidy(self) -> Option<Self> {
        self.expose().to_owned().tidy().map(Secret::new)
    }
}

impl Setting for bool {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text.to_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("true or false"),
        }
    }
}

impl Setting for i64 {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let is_sane = |number: &i64| (1..=1_000_000).contains(number);
        let number = text.parse().ok().filter(is_sane);
        number.ok_or("a whole number from 1 to 1000000")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_own_name_tells_its_cloud() {
        for (host, is_azure) in [
            ("adb-1.2.azuredatabricks.net", true),
            ("https://ADB-1.2.AzureDatabricks.net:443/?o=1", true),
            ("https://example.com/adb-1.azuredatabricks.net", false),
            ("adb-1.azuredatabricks.net.example.com", false),
        ] {
            let settings = Settings {
                host: Some(host.into()),
                ..Settings::default()
            };
            assert_eq!(
                settings.host_ends_with(".azuredatabricks.net"),
                is_azure,
                "{host}"
            );
        }
    }
}
