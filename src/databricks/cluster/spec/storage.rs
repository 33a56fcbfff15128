//! Where logs go, and where scripts and mounts come from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::databricks::cluster::checks;
use crate::model::rule;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LogDelivery {
    /// A folder in DBFS, such as `dbfs:/cluster-logs`.
    pub dbfs: Option<Location>,

    /// A folder in S3. The cluster's instance profile must be allowed to write there.
    #[schemars(transform = rule().check(checks::s3_logs))]
    pub s3: Option<S3Location>,

    /// A folder in a Unity Catalog volume, such as `/Volumes/main/ops/logs`.
    pub volumes: Option<Location>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct InitScript {
    /// A workspace file, such as `/Shared/setup.sh`.
    pub workspace: Option<Location>,

    /// A file in a Unity Catalog volume, such as `/Volumes/main/ops/scripts/setup.sh`.
    pub volumes: Option<Location>,

    /// An object in S3. The cluster's instance profile must be allowed to read it.
    #[schemars(transform = rule().check(checks::s3_script))]
    pub s3: Option<S3Location>,

    /// A file in Azure Data Lake Storage, starting with `abfss://`.
    pub abfss: Option<Location>,

    /// An object in Google Cloud Storage, starting with `gs://`.
    pub gcs: Option<Location>,

    /// A file on the node, such as one in the container image, starting with `file:/`.
    pub file: Option<Location>,

    /// A file in DBFS, starting with `dbfs:/`. Most workspaces no longer allow these.
    pub dbfs: Option<Location>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// The path or URI.
    pub destination: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct S3Location {
    /// The URI, starting with `s3://`.
    pub destination: String,

    /// The bucket's region. Logs need this or `endpoint`, and a script may.
    #[schemars(transform = rule().unset_as(""))]
    pub region: Option<String>,

    /// The URL of the S3 endpoint, which outranks `region`.
    #[schemars(transform = rule().unset_as(""))]
    pub endpoint: Option<String>,

    /// Whether S3 encrypts what the cluster writes.
    #[schemars(transform = rule().cloud_default(false))]
    pub enable_encryption: Option<bool>,

    /// How S3 encrypts: `sse-s3` or `sse-kms`.
    #[schemars(transform = rule().unset_as(""))]
    pub encryption_type: Option<String>,

    /// The KMS key for `sse-kms`.
    #[schemars(transform = rule().unset_as(""))]
    pub kms_key: Option<String>,

    /// Canned ACL of what the cluster writes, such as `bucket-owner-full-control`.
    #[schemars(transform = rule().unset_as(""))]
    pub canned_acl: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Mount {
    /// Where the file system appears on each node.
    pub local_mount_dir_path: String,

    /// The folder on the server to mount.
    #[schemars(transform = rule().unset_as(""))]
    pub remote_mount_dir_path: Option<String>,

    /// The NFS server.
    pub network_filesystem_info: NetworkFilesystem,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NetworkFilesystem {
    /// The server's host name.
    pub server_address: String,

    /// Options for `mount`, separated by commas.
    #[schemars(transform = rule().unset_as(""))]
    pub mount_options: Option<String>,
}
