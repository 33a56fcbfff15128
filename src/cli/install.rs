//! The `install` command: puts this binary into the CLIs' local plugin mirror.

use std::env::{self, consts};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::provider::SOURCE;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the mirror held before, which decides what existing lock files need.
pub(super) enum Before {
    Nothing,
    ThisBuild,
    AnotherBuild,
    AnotherVersion,
}

pub(super) fn run() -> Result<()> {
    let mirror = user_mirror()?;
    let before = copy_into(&mirror)?;

    let mut out = io::stdout();
    let path = destination(&mirror);
    writeln!(out, "Installed sparkfleet {VERSION} as {}", path.display())?;
    writeln!(out, "\nAdd this to each module that uses it:\n")?;
    writeln!(out, "{}", required_providers())?;
    writeln!(
        out,
        "Then write `provider = sparkfleet` in each of its resources, and run \
         `terraform init` or `tofu init`."
    )?;
    if let Some(advice) = lock_file_advice(before) {
        writeln!(out, "\n{advice}")?;
    }
    Ok(())
}

pub(super) fn required_providers() -> String {
    format!(
        r#"terraform {{
  required_providers {{
    sparkfleet = {{ source = "{SOURCE}" }}
  }}
}}
"#
    )
}

pub(super) fn copy_into(mirror: &Path) -> Result<Before> {
    let binary = env::current_exe().context("cannot find this program's own file")?;
    let contents =
        fs::read(&binary).with_context(|| format!("cannot read {}", binary.display()))?;
    let destination = destination(mirror);

    let before = match fs::read(&destination) {
        Ok(installed) if installed == contents => return Ok(Before::ThisBuild),
        Ok(_) => Before::AnotherBuild,
        Err(_) if holds_another_version(mirror) => Before::AnotherVersion,
        Err(_) => Before::Nothing,
    };
    copy_atomically(&binary, &destination).with_context(|| {
        let path = destination.display();
        format!("cannot write {path}; check that you may write to that folder")
    })?;
    Ok(before)
}

/// The folder that both CLIs search without any settings.
fn user_mirror() -> Result<PathBuf> {
    let (variable, folder) = if cfg!(windows) {
        ("APPDATA", "terraform.d")
    } else {
        ("HOME", ".terraform.d")
    };
    let home = env::var_os(variable)
        .filter(|home| !home.is_empty())
        .with_context(|| format!("{variable} is not set, and plugins are installed under it"))?;
    Ok(PathBuf::from(home).join(folder).join("plugins"))
}

fn destination(mirror: &Path) -> PathBuf {
    let suffix = consts::EXE_SUFFIX;
    let file = format!("terraform-provider-sparkfleet_v{VERSION}{suffix}");
    let folder = mirror.join(SOURCE).join(VERSION).join(platform());
    folder.join(file)
}

/// This platform in Go's spelling, which the CLIs use.
fn platform() -> String {
    let os = match consts::OS {
        "macos" => "darwin",
        other => other,
    };
    let arch = match consts::ARCH {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{os}_{arch}")
}

fn holds_another_version(mirror: &Path) -> bool {
    fs::read_dir(mirror.join(SOURCE))
        .is_ok_and(|versions| versions.flatten().any(|entry| entry.file_name() != VERSION))
}

/// A rename never leaves half a binary, and works while a plan is running the old one.
fn copy_atomically(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &draft)?;
    Ok(draft.persist(to)?)
}

fn lock_file_advice(before: Before) -> Option<String> {
    match before {
        Before::Nothing => None,
        Before::ThisBuild => Some("This very build was already there, so nothing changed.".into()),
        Before::AnotherBuild => Some(format!(
            "This replaced another build of {VERSION}, so existing lock files hold the wrong \
             checksum.\nIn each .terraform.lock.hcl, delete the block `provider \"{SOURCE}\"`, \
             then run `init` again."
        )),
        Before::AnotherVersion => Some(
            "Another version is installed too. A folder whose .terraform.lock.hcl names it keeps \
             it until you run `init -upgrade`."
                .into(),
        ),
    }
}
