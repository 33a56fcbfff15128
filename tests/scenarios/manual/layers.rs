//! Each folder under src/ imports only what docs/guides/architecture.md allows.

use super::files_under;
use super::imports::Modules;
use crate::harness::repository;

const CLOUD_MAY_USE: &[&str] = &["model", "engine", "transport", "google_files"];

const MAY_USE: [(&str, &[&str]); 12] = [
    ("model", &[]),
    ("engine", &["model"]),
    ("plugin", &["model", "engine"]),
    ("transport", &["model", "engine"]),
    ("google_files", &["model", "engine", "transport"]),
    ("databricks", CLOUD_MAY_USE),
    ("emr", CLOUD_MAY_USE),
    ("dataproc", CLOUD_MAY_USE),
    ("sandbox", &[]),
    ("doctor", &["model", "engine"]),
    ("migrate", &["model", "engine", "provider"]),
    (
        "cli",
        &["engine", "doctor", "migrate", "sandbox", "provider"],
    ),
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
fn no_siblings_import_each_other_in_a_circle() {
    let (root, files) = (
        repository("src").display().to_string(),
        sources("").collect::<Vec<_>>(),
    );
    let files = files
        .iter()
        .map(|(path, text)| (&path[root.len() + 1..], text.as_str()));
    assert_eq!(Modules::of(files).circles(), [""; 0]);
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let circles = |b: &str| {
        let modules = Modules::of([
            (
                "top/mod.rs",
                "mod a;\nmod b;\npub use a::Passed;\nstruct Own;",
            ),
            ("top/a.rs", "use super::b::Thing;"),
            ("top/b/mod.rs", "mod inner;"),
            ("top/b/inner.rs", b),
            ("top/c.rs", "use super::a;"),
        ]);
        modules.circles()
    };
    for import in [
        "use crate::top::a::Item;",
        "use super::super::{\n    Own,\n    a::{self, Item as Other},\n};",
        "use crate::top::Passed;",
        "fn call() { super::super::a::run() }",
    ] {
        assert_eq!(
            circles(import),
            ["top::a -> top::b", "top::b -> top::a"],
            "{import}"
        );
    }
    assert_eq!(circles("use crate::top::c::Item;").len(), 3);
    assert_eq!(
        circles("use crate::top::Own;\n// use crate::top::a;"),
        [""; 0]
    );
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
        let text = text
            .to_lowercase()
            .replace("aws_lc_rs", "")
            .replace("aws-lc", "");
        let named = text
            .split(|c: char| !c.is_alphanumeric())
            .find(|word| clouds.contains(word));
        assert_eq!(named, None, "in {path}");
    }
}
