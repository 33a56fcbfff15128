//! The pages under docs/ are current, and their links lead somewhere.

use std::fs;
use std::path::Path;

use sparkfleet::engine::Configuration;
use sparkfleet::model::Block;
use sparkfleet::provider::PROVIDER;

use super::{files_under, reference};
use crate::harness::repository;

#[test]
fn reference_pages_are_current() {
    let (docs, pages) = (repository("docs"), reference::pages());
    if std::env::var_os("SPARKFLEET_WRITE_DOCS").is_some() {
        for (name, text) in &pages {
            fs::create_dir_all(docs.join(name).parent().unwrap()).unwrap();
            fs::write(docs.join(name), text).unwrap();
        }
    }
    for (name, text) in &pages {
        assert!(
            fs::read_to_string(docs.join(name)).is_ok_and(|stored| stored == *text),
            "docs/{name} is stale: run `make docs`"
        );
    }
    for file in files_under(&docs) {
        let name = file.strip_prefix(&docs).unwrap().to_str().unwrap();
        assert!(
            name.starts_with("guides/") || pages.contains_key(name),
            "docs/{name} describes nothing: remove it"
        );
    }
}

fn undescribed(block: &Block, prefix: &str, faults: &mut Vec<String>) {
    for field in &block.fields {
        let path = format!("{prefix}.{}", field.name);
        let twins = block
            .fields
            .iter()
            .filter(|other| other.description == field.description)
            .count();
        // Settings that have no effect may share the reason.
        let is_copy = twins > 1 && field.rule.no_effect.is_none();
        if !field.description.ends_with('.') || is_copy {
            faults.push(path.clone());
        }
        if let Some(nested) = field.nested() {
            undescribed(&nested.block, &path, faults);
        }
    }
}

/// This also builds every schema, which refuses a struct that Terraform cannot express.
#[test]
fn every_field_has_a_description_of_its_own() {
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    let mut faults = Vec::new();
    undescribed((PROVIDER.settings)(), "provider", &mut faults);
    for (name, resource) in &catalog.resources {
        for block in [
            resource.schema(),
            resource.identity_schema(),
            resource.filter_schema(),
        ] {
            undescribed(block, name, &mut faults);
        }
    }
    for (name, source) in &catalog.data_sources {
        undescribed(source.schema(), name, &mut faults);
    }
    for (name, action) in &catalog.actions {
        undescribed(action.schema(), name, &mut faults);
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn links_between_pages_lead_somewhere() {
    let mut checked = 0;
    for page in files_under(&repository("docs"))
        .into_iter()
        .chain(["README.md", "CHANGELOG.md"].map(repository))
    {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            assert!(
                target.exists() && (fragment.is_empty() || has_heading(&target, fragment)),
                "{} links to {link}",
                page.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

fn has_heading(page: &Path, fragment: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|line| reference::anchor(line.trim_start_matches('#')) == fragment)
}
