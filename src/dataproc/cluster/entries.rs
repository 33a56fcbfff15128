//! Which entries of a shared map Dataproc adds by itself. A reply does not say.

use super::spec::{Cluster, TextMap};
use crate::dataproc::Settings;

/// The properties that Dataproc writes for every cluster, by prefix. Most values follow from the
/// machine type, so an override of one cannot be told from the default.
const DEFAULT_PROPERTIES: &[(&str, &[&str])] = &[
    (
        "capacity-scheduler",
        &[
            "yarn.scheduler.capacity.resource-calculator",
            "yarn.scheduler.capacity.root.default.ordering-policy",
        ],
    ),
    (
        "core",
        &[
            "fs.gs.block.size",
            "fs.gs.metadata.cache.enable",
            "hadoop.ssl.enabled.protocols",
        ],
    ),
    (
        "distcp",
        &[
            "mapreduce.map.java.opts",
            "mapreduce.map.memory.mb",
            "mapreduce.reduce.java.opts",
            "mapreduce.reduce.memory.mb",
        ],
    ),
    ("hadoop-env", &["HADOOP_DATANODE_OPTS"]),
    (
        "hdfs",
        &[
            "dfs.datanode.address",
            "dfs.datanode.http.address",
            "dfs.datanode.https.address",
            "dfs.datanode.ipc.address",
            "dfs.namenode.handler.count",
            "dfs.namenode.http-address",
            "dfs.namenode.https-address",
            "dfs.namenode.lifeline.rpc-address",
            "dfs.namenode.secondary.http-address",
            "dfs.namenode.secondary.https-address",
            "dfs.namenode.service.handler.count",
            "dfs.namenode.servicerpc-address",
        ],
    ),
    ("hive", &["hive.fetch.task.conversion"]),
    ("mapred-env", &["HADOOP_JOB_HISTORYSERVER_HEAPSIZE"]),
    (
        "mapred",
        &[
            "mapreduce.job.maps",
            "mapreduce.job.reduce.slowstart.completedmaps",
            "mapreduce.job.reduces",
            "mapreduce.map.cpu.vcores",
            "mapreduce.map.java.opts",
            "mapreduce.map.memory.mb",
            "mapreduce.reduce.cpu.vcores",
            "mapreduce.reduce.java.opts",
            "mapreduce.reduce.memory.mb",
            "mapreduce.task.io.sort.mb",
            "yarn.app.mapreduce.am.command-opts",
            "yarn.app.mapreduce.am.resource.cpu-vcores",
            "yarn.app.mapreduce.am.resource.mb",
        ],
    ),
    ("spark-env", &["SPARK_DAEMON_MEMORY"]),
    (
        "spark",
        &[
            "spark.driver.maxResultSize",
            "spark.driver.memory",
            "spark.executor.cores",
            "spark.executor.instances",
            "spark.executor.memory",
            "spark.executorEnv.OPENBLAS_NUM_THREADS",
            "spark.scheduler.mode",
            "spark.sql.cbo.enabled",
            "spark.sql.optimizer.runtime.bloomFilter.join.pattern.enabled",
            "spark.ui.port",
            "spark.yarn.am.memory",
        ],
    ),
    (
        "yarn-env",
        &[
            "YARN_NODEMANAGER_HEAPSIZE",
            "YARN_RESOURCEMANAGER_HEAPSIZE",
            "YARN_TIMELINESERVER_HEAPSIZE",
        ],
    ),
    (
        "yarn",
        &[
            "yarn.nodemanager.address",
            "yarn.nodemanager.resource.cpu-vcores",
            "yarn.nodemanager.resource.memory-mb",
            "yarn.resourcemanager.decommissioning-nodes-watcher.decommission-if-no-shuffle-data",
            "yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs",
            "yarn.scheduler.maximum-allocation-mb",
            "yarn.scheduler.minimum-allocation-mb",
        ],
    ),
];

/// Google's services and tools keep this prefix for their own labels.
pub fn is_googles_label(key: &str) -> bool {
    key.starts_with("goog-")
}

pub fn is_dataprocs_label(key: &str) -> bool {
    key.starts_with("goog-dataproc") || key.starts_with("goog-drz-")
}

pub fn is_dataprocs_metadata(key: &str) -> bool {
    key.starts_with("dataproc-")
}

pub fn is_dataprocs_gke_property(key: &str) -> bool {
    key.starts_with("dpgke:dpgke.unstable.outputOnly.")
        || matches!(
            key,
            "spark:spark.eventLog.enabled" | "spark:spark.eventLog.dir"
        )
}

fn is_default_property(key: &str) -> bool {
    let (prefix, name) = key.split_once(':').unwrap_or_default();
    let mut defaults = DEFAULT_PROPERTIES.iter();
    defaults.any(|(its_prefix, names)| *its_prefix == prefix && names.contains(&name))
}

/// Moves the entries that nobody wrote for this cluster from `set` to `added`.
pub fn set_apart(
    set: &mut Cluster,
    added: &mut Cluster,
    prior: Option<&Cluster>,
    settings: &Settings,
) {
    let is_default_label = |key: &str, value: &str| {
        let defaults = settings.default_labels.as_ref();
        defaults
            .and_then(|labels| labels.get(key))
            .is_some_and(|default| default == value)
    };
    added.labels = split(
        &mut set.labels,
        prior.and_then(|prior| prior.labels.as_ref()),
        |key, value| is_googles_label(key) || is_default_label(key, value),
    );
    set_apart_on_vms(set, added, prior);
    set_apart_on_gke(set, added, prior);
}

fn set_apart_on_vms(set: &mut Cluster, added: &mut Cluster, prior: Option<&Cluster>) {
    let Some(config) = &mut set.cluster_config else {
        return;
    };
    let added = added.cluster_config.get_or_insert_default();
    let before = prior.and_then(|prior| prior.cluster_config.as_ref());
    if let Some(gce) = &mut config.gce_cluster_config {
        let added = added.gce_cluster_config.get_or_insert_default();
        let before = before.and_then(|config| config.gce_cluster_config.as_ref());
        let ours = before.and_then(|gce| gce.metadata.as_ref());
        added.metadata = split(&mut gce.metadata, ours, |key, _| is_dataprocs_metadata(key));
        // Dataproc attaches a tag of its own, and a tag's number does not say whose it is.
        let ours = before.and_then(|gce| gce.resource_manager_tags.as_ref());
        added.resource_manager_tags = split(&mut gce.resource_manager_tags, ours, |_, _| true);
    }
    if let Some(software) = &mut config.software_config {
        let before = before.and_then(|config| config.software_config.as_ref());
        let ours = before.and_then(|software| software.override_properties.as_ref());
        added
            .software_config
            .get_or_insert_default()
            .override_properties = split(&mut software.override_properties, ours, |key, _| {
            is_default_property(key)
        });
        // The CLI cannot follow a sensitive value into a computed copy.
        let overrides = if prior.is_some() {
            ours
        } else {
            software.override_properties.as_ref()
        };
        split(&mut software.properties, None, |key, _| has(overrides, key));
    }
    for (index, group) in config.auxiliary_node_groups.iter_mut().enumerate() {
        let before = before.and_then(|config| config.auxiliary_node_groups.get(index));
        let ours = before.and_then(|group| group.node_group.labels.as_ref());
        split(&mut group.node_group.labels, ours, |key, _| {
            is_googles_label(key)
        });
    }
}

fn set_apart_on_gke(set: &mut Cluster, added: &mut Cluster, prior: Option<&Cluster>) {
    let config = set.virtual_cluster_config.as_mut();
    let Some(kubernetes) = config.and_then(|config| config.kubernetes_cluster_config.as_mut())
    else {
        return;
    };
    let ours = prior.and_then(|prior| {
        let kubernetes = prior
            .virtual_cluster_config
            .as_ref()?
            .kubernetes_cluster_config
            .as_ref()?;
        kubernetes.kubernetes_software_config.properties.as_ref()
    });
    let properties = &mut kubernetes.kubernetes_software_config.properties;
    let added = added.virtual_cluster_config.get_or_insert_default();
    added
        .kubernetes_cluster_config
        .get_or_insert_default()
        .kubernetes_software_config
        .properties = split(properties, ours, |key, _| is_dataprocs_gke_property(key));
}

/// Takes the entries that `is_added` picks out of `map`, unless they are `ours`.
fn split(
    map: &mut Option<TextMap>,
    ours: Option<&TextMap>,
    is_added: impl Fn(&str, &str) -> bool,
) -> Option<TextMap> {
    let entries = map.take()?.into_iter();
    let (added, set): (TextMap, TextMap) =
        entries.partition(|(key, value)| is_added(key, value) && !has(ours, key));
    *map = (!set.is_empty()).then_some(set);
    (!added.is_empty()).then_some(added)
}

fn has(map: Option<&TextMap>, key: &str) -> bool {
    map.is_some_and(|map| map.contains_key(key))
}
