//! The flags that stand in for a provider block, and the choice of clouds.

use anyhow::{Result, bail, ensure};
use url::{Host, Url};

use crate::engine::{Configuration, Inspection};
use crate::model::Value;

/// A flag, a cloud that takes it, and the setting that it gives there.
const SETTINGS: [(&str, &str, &str); 8] = [
    ("--profile", "databricks", "profile"),
    ("--profile", "aws", "profile"),
    ("--region", "aws", "region"),
    ("--region", "google", "region"),
    ("--project", "google", "project"),
    ("--endpoint", "databricks", "host"),
    ("--endpoint", "aws", "endpoint"),
    ("--endpoint", "google", "endpoint"),
];

#[derive(Default, clap::Args)]
pub struct Flags {
    /// The profile in ~/.databrickscfg or ~/.aws/config
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,

    /// The AWS or Google Cloud region
    #[arg(long)]
    region: Option<String>,

    /// The Google Cloud project
    #[arg(long, value_name = "ID")]
    project: Option<String>,

    /// The Databricks host, or the base URL of EMR or Dataproc
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
}

impl Flags {
    fn given(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [
            ("--profile", &self.profile),
            ("--region", &self.region),
            ("--project", &self.project),
            ("--endpoint", &self.endpoint),
        ];
        all.into_iter()
            .filter_map(|(flag, value)| Some((flag, value.as_deref()?)))
    }

    /// The provider block that the flags amount to.
    pub fn configuration(&self) -> Configuration {
        let mut value = Value::object();
        for (flag, text) in self.given() {
            for &(_, cloud, setting) in SETTINGS.iter().filter(|(name, ..)| *name == flag) {
                let mut block = value.get(cloud).first().or(&Value::object()).clone();
                block.set(setting, text);
                value.set(cloud, Value::blocks([block]));
            }
        }
        Configuration {
            value,
            cli_version: "doctor".into(),
        }
    }

    /// The clouds to check. `unflagged` are all of them, as they are without the flags.
    pub fn choose(&self, named: &[String], unflagged: &[Inspection]) -> Result<Vec<&'static str>> {
        let is_chosen = |Inspection { cloud, .. }: &&Inspection| match named {
            [] => cloud.has_settings() || (cloud.name() == "google" && self.project.is_some()),
            _ => named.iter().any(|name| name == cloud.name()),
        };
        let chosen = unflagged.iter().filter(is_chosen);
        let chosen: Vec<_> = chosen.map(|it| it.cloud.name()).collect();
        ensure!(
            !chosen.is_empty(),
            "no cloud has settings in the environment or in a profile file. Log in as you would \
             for the official provider, or name the cloud: doctor databricks, doctor aws or \
             doctor google"
        );
        for (flag, _) in self.given() {
            let takers = SETTINGS.iter().filter(|(name, ..)| *name == flag);
            let takers: Vec<_> = takers.map(|(_, cloud, _)| *cloud).collect();
            if !takers.iter().any(|cloud| chosen.contains(cloud)) {
                let (takers, chosen) = (takers.join(" and "), chosen.join(" and "));
                bail!("{flag} is for {takers}, and this run checks {chosen}");
            }
        }
        if named.is_empty() && chosen.len() > 1 {
            ensure!(
                self.endpoint.as_deref().is_none_or(is_loopback),
                "--endpoint would get the credentials of {}. Name the cloud that it is for",
                chosen.join(" and ")
            );
        }
        Ok(chosen)
    }

    /// A setting that a flag gave looks as if it came from a provider block.
    pub(super) fn named_in(&self, cloud: &str, mut text: String) -> String {
        for (flag, _, name) in SETTINGS.iter().filter(|(_, of, _)| *of == cloud) {
            if self.given().any(|(given, _)| given == *flag) {
                text = text.replace(&format!("{cloud}.{name}"), flag);
            }
        }
        text
    }
}

fn is_loopback(endpoint: &str) -> bool {
    Url::parse(endpoint).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
