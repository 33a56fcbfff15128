//! The report, for a person.

use super::report::{CloudReport, ObjectReport, Report, TypeReport, Verdict};
use crate::model::redact;

const PROBLEM: &str = "PROBLEM";
const LABEL_WIDTH: usize = 11;

#[derive(Default)]
struct Page(String);

impl Report {
    /// With every secret masked.
    pub fn to_text(&self) -> String {
        let mut page = Page::default();
        for cloud in &self.clouds {
            page.cloud(cloud);
        }
        if let Some(recordings) = &self.recordings {
            page.0 += "recordings\n";
            let (count, folder) = (recordings.files.len(), &recordings.folder);
            page.entry("saved", &format!("{count} in {folder}"));
            page.entry("note", recordings.notice);
            page.entries(PROBLEM, &recordings.error);
            page.0 += "\n";
        }
        page.0 += match self.ok {
            true => "All is well. Nothing was changed.\n",
            false => "Each PROBLEM above needs attention. Nothing was changed.\n",
        };
        page.0
    }
}

impl Page {
    fn cloud(&mut self, cloud: &CloudReport) {
        self.0 += &format!("{}\n", cloud.cloud);
        let identity = &cloud.identity;
        self.entries("login", &identity.login);
        self.entries("caller", &identity.caller);
        self.entries("place", &identity.place);
        for setting in &identity.settings {
            let (name, source) = (&setting.name, &setting.source);
            let value = setting.value.as_deref().unwrap_or("(hidden)");
            self.entry("setting", &format!("{name} = {value}, from {source}"));
        }
        self.entries("note", &identity.notes);
        self.entries(PROBLEM, &cloud.error);
        for missing in &cloud.missing_permissions {
            let (name, reason, remedy) = (&missing.permission, &missing.reason, &missing.remedy);
            let text = format!("Permission is missing for {name}.\n{reason}\n{remedy}");
            self.entry(PROBLEM, &text);
        }
        self.entries(PROBLEM, &cloud.permissions_error);
        for checked in &cloud.types {
            self.resource_type(checked);
        }
        self.0 += "\n";
    }

    fn resource_type(&mut self, checked: &TypeReport) {
        if let Some(error) = &checked.error {
            return self.entry(PROBLEM, error);
        }
        let with = |verdict| checked.objects.iter().filter(move |it| it.plan == verdict);
        let (read, empty) = (checked.objects.len(), with(Verdict::Empty).count());
        let mut counts = format!("{}: {read} read, {empty} with an empty plan", checked.name);
        if checked.has_more {
            counts += ". There are more: raise --limit";
        }
        self.entry("objects", &counts);
        let tidied: Vec<_> = with(Verdict::StateOnly).map(label).collect();
        if !tidied.is_empty() {
            let text = "The import of these shows one update, which changes only state";
            self.entry("note", &format!("{text}:\n{}", tidied.join("\n")));
        }
        for object in &checked.objects {
            self.object(object);
        }
    }

    fn object(&mut self, object: &ObjectReport) {
        let label = label(object);
        if !object.changes.is_empty() {
            let changes = object.changes.iter();
            let changes: Vec<_> = changes
                .map(|it| format!("{} ({})", it.field, it.cost.replace('_', " ")))
                .collect();
            let changes = changes.join(", ");
            self.entry(
                PROBLEM,
                &format!("{label} would not plan empty: {changes}."),
            );
        }
        if !object.unknown_fields.is_empty() {
            let fields = object.unknown_fields.join(", ");
            let text = format!("{label} has fields that this release does not know: {fields}.");
            self.entry(PROBLEM, &text);
        }
        for error in &object.errors {
            self.entry(PROBLEM, &format!("{label} would not import.\n{error}"));
        }
        for warning in &object.warnings {
            self.entry("note", &format!("{label} gets a warning.\n{warning}"));
        }
    }

    fn entries<'a>(&mut self, label: &str, texts: impl IntoIterator<Item = &'a String>) {
        for text in texts {
            self.entry(label, text);
        }
    }

    /// The text may be a cloud's, so it gets no control over the terminal.
    fn entry(&mut self, mut label: &str, text: &str) {
        for line in redact(text).lines().filter(|line| !line.is_empty()) {
            let line = line.replace(char::is_control, " ");
            self.0 += &format!("  {label:LABEL_WIDTH$}{line}\n");
            label = "";
        }
    }
}

fn label(object: &ObjectReport) -> String {
    format!("{:?} ({})", object.name, object.id)
}
