//! Where a cluster lives, and how the service spells the things around it.

use serde::{Deserialize, Serialize};

/// The project and region of the printed provider block. Any other works as well.
pub const PROJECT: &str = "sandbox-project";
pub const REGION: &str = "us-central1";

pub const COMPUTE: &str = "https://www.googleapis.com/compute/v1";

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub project: String,
    pub region: String,
    pub name: String,
}

impl Place {
    pub fn parent(&self) -> String {
        format!("projects/{}/regions/{}", self.project, self.region)
    }

    pub fn id(&self) -> String {
        format!("{}/clusters/{}", self.parent(), self.name)
    }

    /// Makes a Compute Engine URL from a URL, a partial URI, or a short name within `collection`.
    pub fn compute_url(&self, given: &str, collection: &str) -> String {
        let project = &self.project;
        match given.split_once("projects/") {
            Some((_, rest)) => format!("{COMPUTE}/projects/{rest}"),
            None if given.contains('/') => format!("{COMPUTE}/projects/{project}/{given}"),
            None => format!("{COMPUTE}/projects/{project}/{collection}/{given}"),
        }
    }
}

pub fn last_segment(uri: &str) -> &str {
    uri.rsplit('/').next().unwrap_or_default()
}
