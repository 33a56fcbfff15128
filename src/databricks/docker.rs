//! Container images, for pools and clusters.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Secret;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DockerImage {
    /// The image's address, such as `registry.example.com/spark:16.4`.
    pub url: String,

    /// Login for a private registry.
    pub basic_auth: Option<BasicAuth>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BasicAuth {
    /// User name at the registry.
    pub username: String,

    /// Password at the registry. It is stored in state, and other users of the workspace can read
    /// it through the API, so prefer a reference such as `{{secrets/scope/key}}`.
    pub password: Option<Secret>,
}
