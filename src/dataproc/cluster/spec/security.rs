//! Kerberos, and the identities of a multi-tenant cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TextMap, text};
use crate::model::{Cost, rule};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SecurityConfig {
    /// Hadoop secure mode. Passwords and keys are given as Cloud Storage files encrypted with KMS.
    pub kerberos_config: Option<KerberosConfig>,

    /// Runs each user's jobs as a service account of their own.
    pub identity_config: Option<IdentityConfig>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct IdentityConfig {
    /// Service account email for each user's email. It changes in place only on a cluster with the
    /// property `dataproc:dataproc.dynamic.multi.tenancy.enabled`; any other cluster is replaced.
    #[schemars(transform = rule().cost(Cost::InPlace))]
    pub user_service_account_mapping: TextMap,

    /// Whether the VMs take SSH logins. Dataproc chooses false from image 3.1 on.
    #[schemars(transform = rule().server_chooses().keep_in_generated_config())]
    pub enable_ssh: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct KerberosConfig {
    /// Whether the cluster's services require Kerberos.
    #[schemars(transform = rule().cloud_default(false))]
    pub enable_kerberos: Option<bool>,

    /// KMS key that decrypts the files named in this block.
    #[schemars(transform = text())]
    pub kms_key_uri: Option<String>,

    /// Encrypted file with the password of the root principal.
    #[schemars(transform = text())]
    pub root_principal_password_uri: Option<String>,

    /// Name of the cluster's realm, in place of its domain in capitals.
    #[schemars(transform = text())]
    pub realm: Option<String>,

    /// Hours for which a ticket-granting ticket is valid.
    #[schemars(transform = rule().cloud_default(10).unset_as(0).at_least(1))]
    pub tgt_lifetime_hours: Option<i64>,

    /// Encrypted file with the master key of the KDC's database.
    #[schemars(transform = text())]
    pub kdc_db_key_uri: Option<String>,

    /// Keystore for TLS, in place of a self-signed certificate.
    #[schemars(transform = text())]
    pub keystore_uri: Option<String>,

    /// Encrypted file with the password of the keystore.
    #[schemars(transform = text())]
    pub keystore_password_uri: Option<String>,

    /// Encrypted file with the password of the key in the keystore.
    #[schemars(transform = text())]
    pub key_password_uri: Option<String>,

    /// Truststore for TLS, in place of a self-signed certificate.
    #[schemars(transform = text())]
    pub truststore_uri: Option<String>,

    /// Encrypted file with the password of the truststore.
    #[schemars(transform = text())]
    pub truststore_password_uri: Option<String>,

    /// Another realm whose users the cluster trusts.
    #[schemars(transform = text())]
    pub cross_realm_trust_realm: Option<String>,

    /// Host of the trusted realm's KDC.
    #[schemars(transform = text())]
    pub cross_realm_trust_kdc: Option<String>,

    /// Host of the trusted realm's admin server.
    #[schemars(transform = text())]
    pub cross_realm_trust_admin_server: Option<String>,

    /// Encrypted file with the password that the two realms share.
    #[schemars(transform = text())]
    pub cross_realm_trust_shared_password_uri: Option<String>,
}
