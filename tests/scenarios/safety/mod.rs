//! Secrets stay secret, users' text stays data, and what is too large is refused.

mod limits;
mod lost_replies;
mod secrets;
mod state;
mod text;

use crate::trials::Kind;

/// A resource with only what it needs, and `more`.
fn resource(kind: Kind, more: &str) -> String {
    let needed = match kind {
        Kind::Pool => {
            "instance_pool_name = \"warm\"\nnode_type_id = \"m5.large\"\nidle_instance_autotermination_minutes = 5"
        }
        Kind::Cluster => {
            "spark_version = \"16.4.x-scala2.12\"\nnode_type_id = \"m5.large\"\nnum_workers = 1"
        }
        Kind::Fleet => {
            "cluster_id = \"j-SANDBOX\"\ntarget_spot_capacity = 1\ninstance_type_configs { instance_type = \"m5.xlarge\" }"
        }
        Kind::Policy => "name = \"small\"",
        Kind::EmrCluster => {
            "name = \"etl\"\nrelease_label = \"emr-7.5.0\"\nservice_role = \"emr\"\nmaster_instance_group { instance_type = \"m5.xlarge\" }"
        }
        Kind::Dataproc => "name = \"etl\"",
    };
    format!("resource \"{kind}\" \"it\" {{\nprovider = sparkfleet\n{needed}\n{more}\n}}\n")
}

fn all_resources() -> String {
    Kind::ALL.map(|kind| resource(kind, "")).concat()
}

fn address(kind: Kind) -> String {
    format!("{kind}.it")
}

/// An error that each of the three clouds' clients reads as its own.
fn error_saying(message: &str) -> serde_json::Value {
    serde_json::json!({
        "error_code": "BAD_REQUEST",
        "__type": "ValidationException",
        "message": message,
        "error": {"status": "INVALID_ARGUMENT", "message": message},
    })
}
