//! Tells what someone set on a cluster from what Databricks, a policy or a pool filled in.
//!
//! The top level of a reply holds the effective values, and its `spec` what was last sent. But
//! other tools send back what the service filled in, so `spec` too holds values that nobody chose.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::api::Details;
use super::spec::{Cluster, DEFAULT_AUTOTERMINATION};
use super::{kept, mounts, picks, pooled, unknown};
use crate::databricks::access_modes;
use crate::databricks::policy::Policy;
use crate::engine::{Access, Live, Op, Result};
use crate::model::json::{Case, from_api, to_api};
use crate::model::{Node, from_value, to_value};

pub struct Observation {
    pub configured: Cluster,
    effective: Cluster,
    /// The settings that are not sent. They keep their state, whatever the cluster has.
    unsent: Vec<&'static str>,
    pub unserved: Vec<String>,
}

impl Observation {
    /// `prior` is `None` for an import.
    pub fn of(
        op: &Op,
        details: &Details,
        policy: Option<&Access<Policy>>,
        prior: Option<&Cluster>,
    ) -> Result<Self> {
        mounts::note_read(op, prior.is_none())?;
        let unserved = unknown::names(details);
        if let Some(transcript) = op.transcript() {
            transcript.note_unknown_members(unknown::names_in_effect(details));
        }
        let details = &unknown::readable(details);
        let mut effective: Cluster = from_api(&details.0, Case::Snake)?;
        // The API's name for an engine that was never chosen.
        effective.runtime_engine.take_if(|engine| engine == "NULL");
        if effective.runtime().contains("-photon-") {
            effective
                .runtime_engine
                .get_or_insert_with(|| "PHOTON".into());
        }
        effective.autotermination_minutes.get_or_insert(0);
        effective.enable_local_disk_encryption.get_or_insert(false);
        effective.enable_elastic_disk.get_or_insert(false);
        if effective.autoscale.is_some() {
            // That is the size of the moment.
            effective.num_workers = None;
        }

        let is_policy_unread = matches!(policy, Some(Access::Denied(_)));
        let mut value = to_value(&sent(details, &effective, prior, is_policy_unread)?)?;
        pooled::strip(&mut value);
        let mut configured: Cluster = from_value(&value)?;
        forget_defaults(&mut configured, &effective);
        if !details.has_spec() || !prior.is_some_and(kept::has_delta_preview) {
            // Older workspaces add it by themselves.
            forget_entry(&mut configured.spark_conf, kept::DELTA_PREVIEW, "true");
        }
        take_size(&mut configured, &effective, prior);
        if let Some(Access::Known(policy)) = policy {
            configured = policy.subtract_from(&configured)?;
        }
        configured.id = effective.cluster_id.clone();
        configured.cluster_id = effective.cluster_id.clone();
        configured.state = effective.state.clone();
        configured.default_tags = effective.default_tags.take();

        if prior.is_none() && effective.instance_pool_id.is_some() {
            // Config generated from this state must not name them. The next refresh brings them.
            effective.node_type_id = None;
            effective.driver_node_type_id = None;
            effective.enable_elastic_disk = None;
        }
        let mut unsent = unsent(&configured, &effective, prior);
        let (mut configured, mut effective) = (to_value(&configured)?, to_value(&effective)?);
        if let Some(prior) = prior.map(to_value).transpose()? {
            let prior = Node::of::<Cluster>(&prior);
            unsent.extend(kept::hide(
                op,
                details,
                [&mut configured, &mut effective],
                &prior,
            )?);
            picks::subtract(op, details, &mut configured, &prior)?;
        }
        Ok(Self {
            configured: from_value(&configured)?,
            effective: from_value(&effective)?,
            unsent,
            unserved,
        })
    }

    pub fn into_live(self) -> Live<Cluster> {
        let live = Live::new(self.configured)
            .effective(self.effective)
            .unserved(self.unserved);
        self.unsent.into_iter().fold(live, Live::ignoring_drift)
    }
}

fn unsent(configured: &Cluster, effective: &Cluster, prior: Option<&Cluster>) -> Vec<&'static str> {
    let mut unsent = Vec::new();
    if effective.instance_pool_id.is_some() {
        unsent.extend(pooled::placement());
    }
    // A written range is missing from `configured` if the policy would give the same one.
    let has_range = |cluster: &Cluster| cluster.autoscale.is_some();
    if has_range(configured) || (has_range(effective) && prior.is_some_and(has_range)) {
        unsent.push("num_workers");
    }
    unsent
}

/// What the last create or edit sent, as nearly as the reply tells.
fn sent(
    details: &Details,
    effective: &Cluster,
    prior: Option<&Cluster>,
    is_policy_unread: bool,
) -> Result<Cluster> {
    let shown: Cluster = match details.has_spec() {
        true => from_api(details.sent(), Case::Snake)?,
        false => effective.clone(),
    };
    let Some(prior) = prior.filter(|_| is_policy_unread || !details.has_spec()) else {
        return Ok(shown);
    };
    // A policy's or a pool's additions cannot be told from settings, so only ours are compared.
    let mut sent = to_api(&shown, Case::Snake)?;
    if effective.policy_id.is_some() || effective.instance_pool_id.is_some() {
        keep_only(&mut sent, &to_api(prior, Case::Snake)?);
    }
    let mut sent: Cluster = from_api(&sent, Case::Snake)?;
    if !details.has_spec() {
        sent.apply_policy_default_values = prior.apply_policy_default_values;
        // The top level may show no mode for a cluster without security.
        if prior.data_security_mode.as_deref() == Some(access_modes::NONE) {
            sent.data_security_mode
                .get_or_insert_with(|| access_modes::NONE.into());
        }
    }
    if effective.policy_id.is_some() {
        // State holds these even where the config does not.
        sent.spark_version = None;
        sent.node_type_id = None;
        sent.driver_node_type_id = None;
        sent.driver_instance_pool_id = None;
        sent.autotermination_minutes = None;
        sent.enable_elastic_disk = None;
        sent.enable_local_disk_encryption = None;
    }
    Ok(sent)
}

fn keep_only(object: &mut Json, model: &Json) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|name, value| {
            keep_only(value, &model[name]);
            !model[name].is_null()
        });
    }
}

/// Unsets each value that leaving it out would also give. Fixed defaults are in the fields' rules.
fn forget_defaults(configured: &mut Cluster, effective: &Cluster) {
    let is_azure = effective.azure_attributes.is_some();
    configured.runtime_engine.take_if(|engine| engine == "NULL");
    configured
        .driver_node_type_id
        .take_if(|kind| effective.node_type_id.as_ref() == Some(kind));
    configured
        .driver_instance_pool_id
        .take_if(|pool| effective.instance_pool_id.as_ref() == Some(pool));
    configured
        .enable_elastic_disk
        .take_if(|enabled| *enabled == is_azure);
    configured
        .enable_local_disk_encryption
        .take_if(|enabled| !*enabled);

    if configured.policy_id.is_none() {
        // To the API, unset means never.
        configured.autotermination_minutes = configured
            .autotermination_minutes
            .or(effective.autotermination_minutes);
    }
    configured
        .autotermination_minutes
        .take_if(|minutes| *minutes == DEFAULT_AUTOTERMINATION);

    if configured.is_single_node.or(effective.is_single_node) == Some(true) {
        forget_entry(&mut configured.spark_conf, "spark.master", "local[*");
        forget_entry(
            &mut configured.spark_conf,
            "spark.databricks.cluster.profile",
            "singleNode",
        );
        forget_entry(&mut configured.custom_tags, "ResourceClass", "SingleNode");
    }
}

fn forget_entry(map: &mut Option<BTreeMap<String, String>>, key: &str, value_start: &str) {
    if let Some(entries) = map {
        entries.retain(|name, value| name != key || !value.starts_with(value_start));
    }
    map.take_if(|entries| entries.is_empty());
}

/// A resize may not reach `spec`, so the size comes from the top level, unless it is the policy's.
fn take_size(configured: &mut Cluster, effective: &Cluster, prior: Option<&Cluster>) {
    let policy_added_range = configured.num_workers == Some(0) && effective.autoscale.is_some();
    let is_policys = configured.policy_id.is_some()
        && (!configured.has_size() || (policy_added_range && configured.autoscale.is_none()))
        && !prior.is_some_and(Cluster::has_size);
    (configured.num_workers, configured.autoscale) = match is_policys {
        true => (None, None),
        false => (effective.num_workers, effective.autoscale.clone()),
    };
}
