//! Each folder under src/ imports only what docs/guides/architecture.md allows.

use super::files_under;
use crate::harness::repository;

const CLOUD_MAY_USE: &[&str] = &["model", "engine", "transport", "google_files"];

const MAY_USE: [(&str, &[&str]); 10] = [
    ("model", &[]),
    ("engine", &["model"]),
    ("plugin", &["model", "engine"]),
    ("transport", &["model", "engine"]),
    ("google_files", &["model", "engine"]),
    ("databricks", CLOUD_MAY_USE),
    ("emr", CLOUD_MAY_USE),
    ("dataproc", CLOUD_MAY_USE),
    ("sandbox", &[]),
    ("cli", &["sandbox", "provider"]),
];

fn sources(folder: &str) -> impl Iterator<Item = (String, String)> {
    let files = files_under(&repository("src").join(folder)).into_iter();
    let rust = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    rust.map(|path| {
        (
            path.display().to_string(),
            std::fs::read_to_string(path).unwrap(),
        )
    })
}

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let folders = std::fs::read_dir(repository("src"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(
        folders.count(),
        MAY_USE.len(),
        "a folder under src/ has no place in the layers"
    );
    for (folder, allowed) in MAY_USE {
        for (path, text) in sources(folder) {
            for rest in text.split("crate::").skip(1) {
                let used: String = rest
                    .chars()
                    .take_while(|c| c.is_alphanumeric() || *c == '_')
                    .collect();
                assert!(
                    used == folder || allowed.contains(&used.as_str()),
                    "{path} uses crate::{used}"
                );
            }
        }
    }
}

#[test]
fn the_shared_layers_name_no_cloud() {
    let clouds = [
        "databricks",
        "emr",
        "dataproc",
        "aws",
        "amazon",
        "azure",
        "google",
        "gcp",
    ];
    for (path, text) in ["model", "engine", "plugin", "transport"]
        .into_iter()
        .flat_map(sources)
    {
        // The TLS library's back end, not the cloud.
        let text = text.to_lowercase().replace("aws_lc_rs", "");
        let named = text
            .split(|c: char| !c.is_alphanumeric())
            .find(|word| clouds.contains(word));
        assert_eq!(named, None, "in {path}");
    }
}
