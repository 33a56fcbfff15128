//! How the CLI finds the providers.

use std::path::{Path, PathBuf};

use super::scratch::Scratch;
use super::tools::{Cli, Official, PROVIDER_BINARY};

/// A provider binary, and the names that a config knows it by.
pub(super) struct Plugin {
    name: &'static str,
    /// The full address, as state spells it.
    source: String,
    version: String,
    binary: PathBuf,
}

impl Plugin {
    pub(super) fn ours() -> Self {
        Plugin {
            name: "sparkfleet",
            source: "terraform.local/local/sparkfleet".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            binary: PROVIDER_BINARY.into(),
        }
    }

    pub(super) fn official(official: Official, cli: Cli) -> Self {
        let name = official.name();
        let binary = official.binary();
        let (_, version) = binary.to_str().unwrap().rsplit_once("_v").unwrap();
        Plugin {
            name,
            source: format!("{}/hashicorp/{name}", cli.default_registry()),
            version: version.to_owned(),
            binary,
        }
    }

    /// Links the binary into an unpacked mirror, and returns the folder that holds it.
    fn link(&self, scratch: &Scratch, mirror: &Path) -> PathBuf {
        let folder = mirror.join(&self.source).join(&self.version);
        let folder = folder.join(platform());
        let file = format!("terraform-provider-{}_v{}", self.name, self.version);
        scratch.link(folder.join(file), &self.binary);
        folder
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Installation {
    /// `dev_overrides`: no `init`, and no checksum of each binary in each run.
    #[default]
    Overrides,
    /// A filesystem mirror, with `init` and a lock file.
    Mirror,
}

impl Installation {
    /// Writes the CLI's settings and `versions.tf`. No registry is ever asked.
    pub(super) fn set_up(self, scratch: &Scratch, plugins: &[Plugin]) {
        let mirror = scratch.root().join("mirror");
        let mut overrides = String::new();
        let mut requirements = String::new();
        for plugin in plugins {
            let Plugin { name, source, .. } = plugin;
            let folder = plugin.link(scratch, &mirror);
            overrides += &format!("{source:?} = {folder:?}\n");
            requirements += &format!("{name} = {{ source = {source:?} }}\n");
        }

        let mut methods = format!("filesystem_mirror {{ path = {mirror:?} }}\n");
        if self == Installation::Overrides {
            methods = format!("dev_overrides {{\n{overrides}}}\n{methods}");
        }
        let settings = scratch.write(
            scratch.root().join("cli.tfrc"),
            format!("provider_installation {{\n{methods}}}\n"),
        );
        scratch.set_env("TF_CLI_CONFIG_FILE", settings);
        scratch.write(
            "versions.tf",
            format!("terraform {{\nrequired_providers {{\n{requirements}}}\n}}\n"),
        );
    }
}

/// This machine, as the CLIs name it: `linux_amd64`, for one.
pub fn platform() -> String {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = std::env::consts::ARCH.replace("x86_64", "amd64");
    format!("{os}_{}", arch.replace("aarch64", "arm64"))
}
