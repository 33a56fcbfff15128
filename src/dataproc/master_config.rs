//! The `dataproc_master_config` data source.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::cluster::{Accelerator, DiskConfig, Flexibility, from_reply};
use super::names;
use crate::engine::{DataSource, Error, Op, Result};
use crate::model::rule;

/// The masters of any Dataproc cluster, whoever manages it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Masters {
    /// Name of the cluster.
    #[schemars(transform = rule().check(names::check_cluster))]
    pub cluster: String,

    /// Project of the cluster, if not the provider's.
    #[schemars(transform = rule().cloud_derives().unset_as("").check(names::check_project))]
    pub project: Option<String>,

    /// Region of the cluster, if not the provider's.
    #[schemars(transform = rule().cloud_derives().unset_as("").check(names::check_region))]
    pub region: Option<String>,

    /// The cluster, as `projects/P/regions/R/clusters/N`.
    #[schemars(transform = rule().computed())]
    pub id: Option<String>,

    /// Number of masters: 1, or 3 with high availability.
    #[schemars(transform = rule().computed())]
    pub num_instances: Option<i64>,

    /// Names of the master VMs.
    #[schemars(transform = rule().computed())]
    pub instance_names: Option<Vec<String>>,

    /// Name of the masters' machine type.
    #[schemars(transform = rule().computed())]
    pub machine_type: Option<String>,

    /// Oldest CPU generation that the masters may run on, or `AUTOMATIC`.
    #[schemars(transform = rule().computed())]
    pub min_cpu_platform: Option<String>,

    /// URL of the image that the masters booted from.
    #[schemars(transform = rule().computed())]
    pub image_uri: Option<String>,

    /// GPUs attached to each master.
    #[schemars(transform = rule().computed())]
    pub accelerators: Vec<Accelerator>,

    /// Disks of each master.
    #[schemars(transform = rule().computed())]
    pub disk_config: Option<DiskConfig>,

    /// Machine types that the masters were chosen from, if there was a choice.
    #[schemars(transform = rule().computed())]
    pub instance_flexibility_policy: Option<Flexibility>,
}

pub struct MasterConfigs {
    api: Arc<Api>,
}

impl MasterConfigs {
    pub fn new(api: Arc<Api>) -> Self {
        Self { api }
    }
}

#[async_trait]
impl DataSource for MasterConfigs {
    const NAME: &'static str = "dataproc_master_config";
    type Spec = Masters;

    async fn read(&self, op: &Op, query: Masters) -> Result<Masters> {
        let place = self.api.place(&query.project, &query.region)?;
        let id = place.cluster_id(&query.cluster);
        let refusal = |detail: String| Error::failed(detail).at("cluster");
        let reply = self.api.get(op, &place, &query.cluster).await?;
        let reply = reply.ok_or_else(|| {
            refusal(format!(
                "There is no cluster {id}. Check its name, project and region."
            ))
        })?;
        let masters = from_reply(&place, reply)?
            .cluster
            .cluster_config
            .and_then(|config| config.master_config);
        let masters = masters.ok_or_else(|| {
            refusal(format!(
                "Cluster {id} has no masters to show: it runs on GKE nodes, or in High \
                 Obtainability mode."
            ))
        })?;
        Ok(Masters {
            cluster: query.cluster,
            project: Some(place.project),
            region: Some(place.region),
            id: Some(id),
            num_instances: masters.num_instances,
            instance_names: masters.machines.instance_names,
            machine_type: masters.machines.machine_type,
            min_cpu_platform: masters.machines.min_cpu_platform,
            image_uri: masters.boot.image_uri,
            accelerators: masters.machines.accelerators,
            disk_config: masters.machines.disk_config,
            instance_flexibility_policy: masters.boot.instance_flexibility_policy,
        })
    }
}
