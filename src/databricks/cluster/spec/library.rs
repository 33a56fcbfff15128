//! One library of a cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Value, rule};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Library {
    /// Path or URI of a JAR file.
    #[schemars(transform = rule().unset_as(""))]
    pub jar: Option<String>,

    /// Path or URI of a Python wheel.
    #[schemars(transform = rule().unset_as(""))]
    pub whl: Option<String>,

    /// Path or URI of a Python egg. Runtimes from 14.0 on cannot install these.
    #[schemars(transform = rule().unset_as(""))]
    pub egg: Option<String>,

    /// Path of a pip requirements file in the workspace or in a volume.
    #[schemars(transform = rule().unset_as(""))]
    pub requirements: Option<String>,

    /// A Python package, such as `tqdm==4.67.1`.
    pub pypi: Option<Package>,

    /// A Maven artifact, with its dependencies.
    pub maven: Option<MavenArtifact>,

    /// An R package.
    pub cran: Option<Package>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Package {
    /// The package's name, and for PyPI any version constraint.
    pub package: String,

    /// URL of the index to install from. Unset means the public one.
    #[schemars(transform = rule().unset_as(""))]
    pub repo: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MavenArtifact {
    /// The artifact as `group:artifact:version`.
    pub coordinates: String,

    /// URL of the repository to install from. Unset means the public ones.
    #[schemars(transform = rule().unset_as(""))]
    pub repo: Option<String>,

    /// Dependencies to leave out, each as `group:artifact`.
    #[schemars(transform = rule().unset_as(Value::List(Vec::new())))]
    pub exclusions: Option<Vec<String>>,
}

impl Library {
    /// Such as `("pypi", "tqdm==4.67.1")`. `None` for a kind that we do not know.
    pub fn kind_and_name(&self) -> Option<(&'static str, &str)> {
        let kinds = [
            ("jar", self.jar.as_ref()),
            ("whl", self.whl.as_ref()),
            ("egg", self.egg.as_ref()),
            ("requirements", self.requirements.as_ref()),
            ("pypi", self.pypi.as_ref().map(|pypi| &pypi.package)),
            ("maven", self.maven.as_ref().map(|maven| &maven.coordinates)),
            ("cran", self.cran.as_ref().map(|cran| &cran.package)),
        ];
        let mut kinds = kinds.into_iter();
        kinds.find_map(|(kind, name)| Some((kind, name?.as_str())))
    }

    /// The paths and URLs in it, any of which may hold a credential.
    fn addresses(&self) -> impl Iterator<Item = &str> {
        let packages = self.pypi.iter().chain(&self.cran);
        let repos = packages
            .map(|package| &package.repo)
            .chain(self.maven.iter().map(|maven| &maven.repo));
        let name = self.kind_and_name().filter(|(kind, name)| {
            !["pypi", "maven", "cran"].contains(kind) || name.contains(['/', '@'])
        });
        let addresses = repos
            .flatten()
            .map(String::as_str)
            .chain(name.map(|(_, name)| name));
        addresses.filter(|address| !address.is_empty())
    }

    /// `text` without the library's addresses.
    pub fn masked_in(&self, text: String) -> String {
        self.addresses()
            .fold(text, |text, address| text.replace(address, "[address]"))
    }

    /// For messages: `pypi:tqdm==4.67.1`, or `whl:[address]`.
    pub fn label(&self) -> String {
        let (kind, name) = self.kind_and_name().unwrap_or_default();
        format!("{kind}:{}", self.masked_in(name.to_owned()))
    }
}
