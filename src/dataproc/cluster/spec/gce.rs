//! The Compute Engine settings that all of a cluster's VMs share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TextMap, chosen_text, text};
use crate::dataproc::cluster::entries::{is_dataprocs_metadata, may_be_dataprocs_tag};
use crate::dataproc::cluster::spelling::{same_name, same_resource, same_scopes};
use crate::model::rule;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GceClusterConfig {
    /// Zone of the VMs, as a name or a URI. Required in the region `global`.
    #[schemars(transform = chosen_text().keep_in_generated_config().api("zoneUri").same_text(same_name))]
    pub zone: Option<String>,

    /// Zones that Dataproc may not pick. Excludes `zone`.
    #[schemars(transform = rule().set().same_text(same_name))]
    pub auto_zone_exclude_zone_uris: Option<Vec<String>>,

    /// Spreads the VMs over the zones of the region. Excludes `zone`.
    pub multi_zone_config: Option<MultiZoneConfig>,

    /// VPC network of the VMs, as a name or a URI. Excludes `subnetwork`.
    #[schemars(transform = chosen_text().keep_in_generated_config().api("networkUri").same_text(same_resource))]
    pub network: Option<String>,

    /// Subnetwork of the VMs, as a name or a URI. Excludes `network`.
    #[schemars(transform = text().api("subnetworkUri").same_text(same_resource))]
    pub subnetwork: Option<String>,

    /// Whether the VMs go without public IP addresses. Dataproc chooses true from image 2.2 on.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub internal_ip_only: Option<bool>,

    /// Which way IPv6 traffic may flow between the VMs and Google's services.
    #[schemars(transform = chosen_text()
        .keep_in_generated_config()
        .known_values(&["INHERIT_FROM_SUBNETWORK", "OUTBOUND", "BIDIRECTIONAL"]))]
    pub private_ipv6_google_access: Option<String>,

    /// Network tags of the VMs, which firewall rules can select.
    #[schemars(transform = rule().set())]
    pub tags: Option<Vec<String>>,

    /// Email of the service account that the VMs act as, in place of Compute Engine's default one.
    #[schemars(transform = text())]
    pub service_account: Option<String>,

    /// OAuth scopes of the VMs, as URLs or aliases such as `cloud-platform`. The three that
    /// Dataproc always adds need not be written.
    #[schemars(transform = rule().set().server_chooses().keep_in_generated_config().same_value(same_scopes))]
    pub service_account_scopes: Option<Vec<String>>,

    /// Metadata entries of the VMs. Entries that Dataproc adds are ignored.
    #[schemars(transform = rule().service_adds(is_dataprocs_metadata).read_once())]
    pub metadata: Option<TextMap>,

    /// Secure tags of the VMs, from `tagKeys/ID` to `tagValues/ID`.
    #[schemars(transform = rule().service_adds(may_be_dataprocs_tag).read_once())]
    pub resource_manager_tags: Option<TextMap>,

    /// Shielded VM protections. Dataproc turns all three on from image 2.2 on.
    pub shielded_instance_config: Option<ShieldedInstanceConfig>,

    /// Encryption of the VMs' memory.
    pub confidential_instance_config: Option<ConfidentialInstanceConfig>,

    /// Which capacity reservations the VMs draw on.
    pub reservation_affinity: Option<ReservationAffinity>,

    /// Placement on sole-tenant hosts.
    pub node_group_affinity: Option<NodeGroupAffinity>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShieldedInstanceConfig {
    /// Whether the VMs boot only signed software.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub enable_secure_boot: Option<bool>,

    /// Whether the VMs have a virtual TPM.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub enable_vtpm: Option<bool>,

    /// Whether each boot is compared with a known good one.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub enable_integrity_monitoring: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConfidentialInstanceConfig {
    /// Whether the VMs are Confidential VMs.
    #[schemars(transform = rule().cloud_default(false))]
    pub enable_confidential_compute: Option<bool>,

    /// Makes the VMs Confidential VMs with this technology. The flag alone means `SEV`.
    #[schemars(transform = text().known_values(&["SEV", "SEV_SNP", "TDX"]))]
    pub confidential_instance_type: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MultiZoneConfig {
    /// How the VMs are spread.
    #[schemars(transform = rule().known_values(&["ANY"]))]
    pub target_shape: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReservationAffinity {
    /// Whether to use no reservation, any that fits, or the ones that `key` and `values` select.
    #[schemars(transform = text().known_values(&["NO_RESERVATION", "ANY_RESERVATION", "SPECIFIC_RESERVATION"]))]
    pub consume_reservation_type: Option<String>,

    /// Label that selects reservations, such as `compute.googleapis.com/reservation-name`.
    #[schemars(transform = text())]
    pub key: Option<String>,

    /// Values of that label to accept.
    #[schemars(transform = rule().set())]
    pub values: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NodeGroupAffinity {
    /// Sole-tenant node group to run on, as a name or a URI.
    #[schemars(transform = rule().same_text(same_resource))]
    pub node_group_uri: String,
}
