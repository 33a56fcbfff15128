//! Google's credential files, which Dataproc and Databricks on Google Cloud both log in with.

use std::path::PathBuf;

use google_cloud_auth::credentials::Builder;
use serde_json::Value as Json;

use crate::engine::environment::{expand_home, read_text};
use crate::model::mask_from_now_on;

const SECRET_FIELDS: [&str; 3] = ["private_key", "refresh_token", "client_secret"];
const GCLOUD_FILE: &str = "gcloud/application_default_credentials.json";

/// The error is a clause that starts with "it".
pub fn read(path_or_json: &str) -> Result<Json, String> {
    let text = if path_or_json.starts_with('{') {
        path_or_json.to_owned()
    } else {
        read_text(&expand_home(path_or_json)).map_err(|error| {
            format!("it is neither JSON nor the path of a readable UTF-8 file: {error}")
        })?
    };
    let file = serde_json::from_str(&text);
    let file: Json = file.map_err(|error| format!("it is not valid JSON: {error}"))?;
    for holder in [&file, &file["source_credentials"]] {
        SECRET_FIELDS
            .iter()
            .filter_map(|field| holder[field].as_str())
            .for_each(mask_from_now_on);
    }
    Ok(file)
}

/// The library finds the file itself, and its errors quote the token service. So the file is also
/// read here, for its secrets to be masked. What is wrong with it is the library's to report.
pub fn application_default() -> Builder {
    if let Some(path) = default_path() {
        let _ = read(&path.to_string_lossy());
    }
    Builder::default()
}

fn default_path() -> Option<PathBuf> {
    let path = |name| std::env::var_os(name).map(PathBuf::from);
    path("GOOGLE_APPLICATION_CREDENTIALS").or_else(|| match cfg!(windows) {
        true => Some(path("APPDATA")?.join(GCLOUD_FILE)),
        false => Some(path("HOME")?.join(".config").join(GCLOUD_FILE)),
    })
}
