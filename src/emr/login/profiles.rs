//! `~/.aws/config` and `~/.aws/credentials`, or the files that replace them.

use std::io::ErrorKind;
use std::path::PathBuf;

use aws_config::profile::{Profile, ProfileSet};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};

use crate::emr::Settings;
use crate::engine::environment::{expand_home, non_blank, read_text, variable};
use crate::engine::{Error, Result, Setup, Source};

pub struct Profiles {
    /// The selected profile's.
    pub name: String,
    pub files: EnvConfigFiles,
    /// A damaged file is an error only for a login that comes to need it.
    parsed: Result<ProfileSet>,
    paths: Vec<PathBuf>,
}

impl Profiles {
    /// A profile that is named and missing is an error: going on could reach another account.
    pub async fn load(setup: &Setup<Settings>) -> Result<Self> {
        let settings = &setup.settings;
        let name = settings.profile.clone().unwrap_or("default".into());
        let (mut files, mut paths, mut unreadable) = (EnvConfigFiles::builder(), Vec::new(), None);
        for (kind, path) in files_of(settings) {
            let text = read_text(&path).unwrap_or_else(|cause| {
                if cause.kind() != ErrorKind::NotFound {
                    let detail = format!("{} cannot be read: {cause}.", path.display());
                    unreadable.get_or_insert(Error::failed(detail));
                }
                String::new()
            });
            files = files.with_contents(kind, text);
            paths.push(path);
        }
        let (files, selected) = (files.build(), Some(name.clone().into()));
        let parsed = aws_config::profile::load(&Fs::real(), &Env::real(), &files, selected).await;
        let parsed = parsed.map_err(|cause| {
            let cause = anyhow::Error::from(cause);
            Error::failed(format!(
                "The AWS profiles in {} cannot be read: {cause:#}",
                listed(&paths)
            ))
        });
        let profiles = Self {
            name,
            files,
            parsed: unreadable.map_or(parsed, Err),
            paths,
        };
        if settings.profile.is_some() {
            profiles.require(&profiles.name, &setup.source("profile"))?;
        }
        Ok(profiles)
    }

    pub fn all(&self) -> Result<&ProfileSet> {
        self.parsed.as_ref().map_err(Error::clone)
    }

    pub fn require(&self, name: &str, named_by: &str) -> Result<&Profile> {
        self.all()?.get_profile(name).ok_or_else(|| {
            Error::failed(format!(
                "There is no AWS profile {name:?}, which {named_by} names. Check the name, and {}.",
                listed(&self.paths)
            ))
        })
    }

    /// What the selected profile gives for a setting of the `aws` block.
    pub fn setting(&self, setting: &str) -> Option<(String, Source)> {
        let key = match setting {
            "custom_ca_bundle" => "ca_bundle",
            "region"
            | "use_fips_endpoint"
            | "use_dualstack_endpoint"
            | "ec2_metadata_service_endpoint"
            | "ec2_metadata_service_endpoint_mode" => setting,
            _ => return None,
        };
        let text = get(self.parsed.as_ref().ok()?.get_profile(&self.name)?, key)?;
        let place = format!("{key} in the AWS profile {:?}", self.name);
        Some((text, Source::File(place)))
    }
}

/// The Go SDK takes quotes off a value, and aws-config's parser does not.
pub fn get(profile: &Profile, key: &str) -> Option<String> {
    let text = profile.get(key)?;
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let bare = ['"', '\'']
        .into_iter()
        .find_map(|quote: char| inside(quote).filter(|inner: &&str| !inner.contains(quote)));
    non_blank(bare.unwrap_or(text))
}

/// Each outranks those before it.
fn files_of(settings: &Settings) -> Vec<(EnvConfigFileKind, PathBuf)> {
    let of_kind = |kind, written: &Option<Vec<String>>, name, usual: &str| {
        let written = written.iter().flatten();
        let mut paths: Vec<_> = written.filter_map(|path| non_blank(path)).collect();
        if paths.is_empty() {
            paths.push(variable(name).unwrap_or(usual.into()));
        }
        paths
            .into_iter()
            .map(move |path| (kind, expand_home(&path)))
    };
    let config = of_kind(
        EnvConfigFileKind::Config,
        &settings.shared_config_files,
        "AWS_CONFIG_FILE",
        "~/.aws/config",
    );
    let credentials = of_kind(
        EnvConfigFileKind::Credentials,
        &settings.shared_credentials_files,
        "AWS_SHARED_CREDENTIALS_FILE",
        "~/.aws/credentials",
    );
    config.chain(credentials).collect()
}

fn listed(paths: &[PathBuf]) -> String {
    let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    paths.join(" and ")
}
