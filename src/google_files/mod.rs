//! Google's credential files, which Dataproc and Databricks on Google Cloud both log in with.

mod federation;
mod identity;
pub mod impersonation;
mod login;

use std::path::PathBuf;

use serde_json::Value as Json;

use crate::engine::environment::{expand_home, read_text, variable};
use crate::model::mask_from_now_on;
pub use identity::Identity;
pub use login::Login;

pub const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

const SECRET_FIELDS: [&str; 3] = ["private_key", "refresh_token", "client_secret"];
const GCLOUD_FILE: &str = "application_default_credentials.json";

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

impl Identity {
    /// The file in `GOOGLE_APPLICATION_CREDENTIALS`, or else gcloud's, or else the machine.
    pub fn application_default() -> Result<Self, String> {
        let path = variable("GOOGLE_APPLICATION_CREDENTIALS")
            .or_else(|| Some(gcloud_file()?.to_string_lossy().into_owned()));
        match path {
            Some(path) => read(&path).map(Self::File),
            None => Ok(Self::Machine),
        }
    }
}

/// What `gcloud auth application-default login` wrote, if it has been run.
pub fn gcloud_file() -> Option<PathBuf> {
    let usual = || match cfg!(windows) {
        true => Some(PathBuf::from(variable("APPDATA")?).join("gcloud")),
        false => Some(expand_home("~/.config/gcloud")),
    };
    let moved = variable("CLOUDSDK_CONFIG").map(|folder| expand_home(&folder));
    Some(moved.or_else(usual)?.join(GCLOUD_FILE)).filter(|file| file.exists())
}
