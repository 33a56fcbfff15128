//! Where the programs under test and the outside tools are.

use std::fs;
use std::path::{Path, PathBuf};

/// The provider binary that cargo built for this test run.
pub const PROVIDER_BINARY: &str = env!("CARGO_BIN_EXE_terraform-provider-sparkfleet");

/// A command-line client that the provider supports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cli {
    #[default]
    Terraform,
    OldestTerraform,
    Tofu,
}

impl Cli {
    pub const ALL: [Cli; 3] = [Cli::Terraform, Cli::OldestTerraform, Cli::Tofu];

    pub fn path(self) -> PathBuf {
        tool(match self {
            Cli::Terraform => "bin/terraform",
            Cli::OldestTerraform => "bin/terraform-oldest",
            Cli::Tofu => "bin/tofu",
        })
    }

    /// The host that this CLI puts before a source such as `hashicorp/aws`.
    pub fn default_registry(self) -> &'static str {
        match self {
            Cli::Terraform | Cli::OldestTerraform => "registry.terraform.io",
            Cli::Tofu => "registry.opentofu.org",
        }
    }
}

/// An official provider that a test can run beside ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Official {
    Aws,
    Google,
}

impl Official {
    pub fn name(self) -> &'static str {
        match self {
            Official::Aws => "aws",
            Official::Google => "google",
        }
    }

    /// The one file under `.tools/providers/NAME/VERSION/PLATFORM`.
    pub fn binary(self) -> PathBuf {
        let provider = tool(&format!("providers/{}", self.name()));
        let version = only_entry(&provider);
        let platform = only_entry(&version);
        only_entry(&platform)
    }
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path under `.tools`. The test fails if it is missing.
pub fn tool(path: &str) -> PathBuf {
    let path = repository(".tools").join(path);
    assert!(
        path.exists(),
        "{} is missing. Run `make test`, which installs it.",
        path.display()
    );
    path
}

fn only_entry(folder: &Path) -> PathBuf {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().collect();
    assert_eq!(entries.len(), 1, "entries in {}", folder.display());
    entries.remove(0).unwrap().path()
}
