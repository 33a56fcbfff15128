//! What `doctor` found. docs/guides/doctor.md describes its JSON.

use serde::Serialize;
use serde_json::Value as Json;

use crate::engine::{Change, Checkup, Examination, Found, Heard, Identity, MissingPermission};
use crate::model::{Cost, Diagnostic, Diagnostics, redact};

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    pub(super) clouds: Vec<CloudReport>,
    pub(super) recordings: Option<Recordings>,
}

#[derive(Serialize)]
pub(super) struct CloudReport {
    pub cloud: &'static str,
    #[serde(flatten)]
    pub identity: Identity,
    /// Why the login failed.
    pub error: Option<String>,
    pub missing_permissions: Vec<MissingPermission>,
    /// Why some permission could not be tried.
    pub permissions_error: Option<String>,
    pub types: Vec<TypeReport>,
}

#[derive(Serialize)]
pub(super) struct TypeReport {
    #[serde(rename = "type")]
    pub name: &'static str,
    /// Why they could not be listed.
    pub error: Option<String>,
    /// Whether the limit left some unread.
    pub has_more: bool,
    pub objects: Vec<ObjectReport>,
}

#[derive(Serialize)]
pub(super) struct ObjectReport {
    pub id: String,
    pub name: String,
    pub plan: Verdict,
    pub changes: Vec<FieldChange>,
    pub unknown_fields: Vec<String>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Empty,
    StateOnly,
    Changes,
    Failed,
}

#[derive(PartialEq, Serialize)]
pub(super) struct FieldChange {
    pub field: String,
    pub cost: &'static str,
}

#[derive(Serialize)]
pub(super) struct Recordings {
    pub folder: String,
    pub files: Vec<String>,
    pub error: Option<String>,
    pub notice: &'static str,
}

impl Report {
    pub(super) fn new(clouds: Vec<CloudReport>, recordings: Option<Recordings>) -> Self {
        let is_saved = recordings.as_ref().is_none_or(|it| it.error.is_none());
        Self {
            ok: is_saved && clouds.iter().all(CloudReport::is_well),
            clouds,
            recordings,
        }
    }

    /// With every secret masked.
    pub fn to_json(&self) -> serde_json::Result<String> {
        let mut json = serde_json::to_value(self)?;
        mask(&mut json);
        serde_json::to_string_pretty(&json)
    }
}

fn mask(json: &mut Json) {
    match json {
        Json::String(text) => *text = redact(text),
        Json::Array(items) => items.iter_mut().for_each(mask),
        Json::Object(members) => members.values_mut().for_each(mask),
        _ => {}
    }
}

impl CloudReport {
    pub fn new(cloud: &'static str, identity: Identity) -> Self {
        Self {
            cloud,
            identity,
            error: None,
            missing_permissions: Vec::new(),
            permissions_error: None,
            types: Vec::new(),
        }
    }

    pub fn add_warnings(&mut self, diagnostics: Diagnostics) {
        let warnings = diagnostics.0.iter().map(sentences);
        self.identity.notes.extend(warnings);
    }

    pub fn add_refusals(&mut self, cloud: &dyn Checkup, heard: &[Heard]) {
        let refused = heard.iter().filter(|heard| !heard.status.is_success());
        for missing in refused.filter_map(|heard| cloud.missing_permission(heard)) {
            let mut known = self.missing_permissions.iter();
            if !known.any(|other| other.permission == missing.permission) {
                self.missing_permissions.push(missing);
            }
        }
    }

    pub fn is_well(&self) -> bool {
        let is_sound =
            |it: &TypeReport| it.error.is_none() && it.objects.iter().all(ObjectReport::is_well);
        self.error.is_none()
            && self.permissions_error.is_none()
            && self.missing_permissions.is_empty()
            && self.types.iter().all(is_sound)
    }
}

impl TypeReport {
    pub fn new(name: &'static str, has_more: bool, listing: Diagnostics) -> Self {
        Self {
            name,
            error: listing.0.iter().find(|it| it.is_error()).map(sentences),
            has_more,
            objects: Vec::new(),
        }
    }
}

impl ObjectReport {
    pub fn new(found: Found, examination: Examination) -> Self {
        let all = examination.diagnostics.0.iter();
        let (errors, warnings): (Vec<_>, Vec<_>) = all.partition(|it| it.is_error());
        let change = |change: &Change| FieldChange {
            field: change.path.to_string(),
            cost: match change.cost {
                Cost::StateOnly => "state_only",
                Cost::InPlace => "in_place",
                Cost::Restart => "restart",
                Cost::Replace => "replace",
            },
        };
        let mut changes: Vec<_> = examination.changes.iter().map(change).collect();
        changes.dedup();
        Self {
            id: found.import_id,
            name: found.name,
            plan: match examination.shows_update {
                _ if !changes.is_empty() => Verdict::Changes,
                _ if !errors.is_empty() => Verdict::Failed,
                true => Verdict::StateOnly,
                false => Verdict::Empty,
            },
            changes,
            unknown_fields: examination.unserved,
            errors: errors.into_iter().map(sentences).collect(),
            warnings: warnings.into_iter().map(sentences).collect(),
        }
    }

    pub fn is_well(&self) -> bool {
        matches!(self.plan, Verdict::Empty | Verdict::StateOnly) && self.unknown_fields.is_empty()
    }
}

pub(super) fn sentences(diagnostic: &Diagnostic) -> String {
    format!("{}. {}", diagnostic.summary, diagnostic.detail)
}
