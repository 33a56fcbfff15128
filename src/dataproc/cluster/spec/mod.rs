//! The body of a `dataproc_cluster`.

mod checks;
mod config;
mod flexible;
mod gce;
mod gke;
mod groups;
mod security;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entries::is_googles_label;
use super::spelling::{same_duration, same_resource};
use crate::dataproc::names;
use crate::dataproc::settings::DELETION_POLICIES;
use crate::engine::{Stoppable, Timeouts, run_state};
use crate::model::{Cost, Rule, rule};
use gke::VirtualClusterConfig;

pub use checks::MAX_LABELS;
pub use config::ClusterConfig;
pub use groups::{Accelerator, DiskConfig, Flexibility};

pub type TextMap = BTreeMap<String, String>;

/// A Dataproc cluster, on Compute Engine VMs or on Google Kubernetes Engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    /// Name of the cluster: at most 51 lower-case letters, digits and hyphens.
    #[schemars(transform = rule().api("clusterName").check(names::check_cluster))]
    pub name: String,

    /// Project of the cluster. A new cluster takes the provider's.
    #[schemars(transform = chosen_text().keep_in_generated_config().custom_mapping().check(names::check_project))]
    pub project: Option<String>,

    /// Region of the cluster. A new cluster takes the provider's, or else `global`.
    #[schemars(transform = chosen_text().keep_in_generated_config().custom_mapping().check(names::check_region))]
    pub region: Option<String>,

    /// Labels of the cluster and its VMs. Labels that others set are left alone.
    #[schemars(transform = rule()
        .cost(Cost::InPlace)
        .service_adds(is_googles_label)
        .max_items(MAX_LABELS)
        .check(names::check_labels))]
    pub labels: Option<TextMap>,

    /// The VMs and their software. Excludes `virtual_cluster_config`.
    #[schemars(transform = rule().api("config"))]
    pub cluster_config: Option<ClusterConfig>,

    /// Runs the cluster on GKE. Excludes `cluster_config`.
    pub virtual_cluster_config: Option<VirtualClusterConfig>,

    /// The state in which a create leaves the cluster. Later starts and stops are no diff.
    /// Excludes `desired_state`.
    #[schemars(transform = run_state::initial_rule())]
    pub initial_state: Option<String>,

    /// The state in which every apply leaves the cluster. A stop ends the jobs on it, and a stopped
    /// cluster takes no other change. Excludes `initial_state`.
    #[schemars(transform = run_state::desired_rule())]
    pub desired_state: Option<String>,

    /// How long workers that a resize removes may go on with their jobs: at most one day.
    #[schemars(transform = text()
        .provider_only()
        .default_to("0s")
        .same_text(same_duration)
        .check(checks::decommission_timeout))]
    pub graceful_decommission_timeout: Option<String>,

    /// Whether destroying the resource deletes the cluster, fails (`PREVENT`), or only drops it
    /// from state (`ABANDON`). The default is the provider's `deletion_policy`, or else `DELETE`.
    #[schemars(transform = text().provider_only().cloud_derives().one_of(DELETION_POLICIES))]
    pub deletion_policy: Option<String>,

    /// Time limits, each 45 minutes by default.
    #[schemars(transform = rule().single().provider_only())]
    pub timeouts: Option<Timeouts>,

    /// The cluster, as `projects/P/regions/R/clusters/N`.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub id: Option<String>,

    /// What tells this cluster from an earlier or later one of the same name.
    #[schemars(transform = rule().computed())]
    pub cluster_uuid: Option<String>,

    /// State of the cluster when it was last read, such as `RUNNING`, `STOPPED` or `ERROR`.
    #[schemars(transform = rule()
        .computed()
        .volatile()
        .custom_mapping()
        .instead(run_state::HOW_TO_SET))]
    pub state: Option<String>,

    /// The labels that this resource manages: `labels` on top of the provider's `default_labels`.
    #[schemars(transform = rule().computed().custom_mapping())]
    pub terraform_labels: Option<TextMap>,

    /// All labels on the cluster, whoever set them.
    #[schemars(transform = rule().computed().api("labels"))]
    pub effective_labels: Option<TextMap>,
}

impl Stoppable for Cluster {
    fn written_states(&self) -> [Option<&str>; 2] {
        [self.initial_state.as_deref(), self.desired_state.as_deref()]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MetastoreConfig {
    /// The Dataproc Metastore service, as `projects/P/locations/R/services/N`.
    #[schemars(transform = text().same_text(same_resource))]
    pub dataproc_metastore_service: Option<String>,
}

/// An optional string. To the API an empty one is an absent one, and modules pass `""` for unset.
fn text() -> Rule {
    rule().unset_as("")
}

/// An optional string that Dataproc fills in.
fn chosen_text() -> Rule {
    text().server_chooses()
}
