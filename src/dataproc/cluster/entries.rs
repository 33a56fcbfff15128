//! Which entries of a shared map Dataproc adds by itself. A reply does not say.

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

/// Dataproc attaches a secure tag of its own, and a tag's number does not say whose it is.
pub fn may_be_dataprocs_tag(_key: &str) -> bool {
    true
}

pub fn is_dataprocs_gke_property(key: &str) -> bool {
    key.starts_with("dpgke:dpgke.unstable.outputOnly.")
        || matches!(
            key,
            "spark:spark.eventLog.enabled" | "spark:spark.eventLog.dir"
        )
}

pub fn is_default_property(key: &str) -> bool {
    let (prefix, name) = key.split_once(':').unwrap_or_default();
    let mut defaults = DEFAULT_PROPERTIES.iter();
    defaults.any(|(its_prefix, names)| *its_prefix == prefix && names.contains(&name))
}
