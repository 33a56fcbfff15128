//! The fields of a cluster that the sandbox accepts, by their names in the v1 API.

use super::proto_json::Kind::{
    Double, Duration, Enum, Flag, Int32, Int64, KeepsZero, List, Map, Object, OutputOnly, Text,
    Timestamp,
};
use super::proto_json::Message;

pub const CLUSTER: Message = &[
    ("clusterName", Text),
    ("clusterUuid", OutputOnly),
    ("config", Object(CLUSTER_CONFIG)),
    ("labels", Map),
    ("metrics", OutputOnly),
    ("projectId", Text),
    ("status", OutputOnly),
    ("statusHistory", OutputOnly),
    ("virtualClusterConfig", Object(VIRTUAL_CLUSTER_CONFIG)),
];

pub const RESIZE_NODE_GROUP: Message = &[
    ("gracefulDecommissionTimeout", Duration),
    ("parentOperationId", Text),
    ("requestId", Text),
    ("size", Int32),
];

const CLUSTER_CONFIG: Message = &[
    ("autoscalingConfig", Object(AUTOSCALING_CONFIG)),
    ("auxiliaryNodeGroups", List(&Object(AUXILIARY_NODE_GROUP))),
    ("clusterTier", Enum(CLUSTER_TIER)),
    ("clusterType", Enum(CLUSTER_TYPE)),
    ("configBucket", Text),
    ("dataprocMetricConfig", Object(DATAPROC_METRIC_CONFIG)),
    ("diagnosticBucket", Text),
    ("encryptionConfig", Object(ENCRYPTION_CONFIG)),
    ("endpointConfig", Object(ENDPOINT_CONFIG)),
    ("engine", Enum(ENGINE)),
    ("gceClusterConfig", Object(GCE_CLUSTER_CONFIG)),
    (
        "initializationActions",
        List(&Object(NODE_INITIALIZATION_ACTION)),
    ),
    ("lifecycleConfig", Object(LIFECYCLE_CONFIG)),
    ("masterConfig", Object(INSTANCE_GROUP_CONFIG)),
    ("masterFlexibleConfig", Object(FLEXIBLE_GROUP)),
    ("metastoreConfig", Object(METASTORE_CONFIG)),
    ("schedulingConfig", Object(SCHEDULING_CONFIG)),
    ("secondaryWorkerConfig", Object(INSTANCE_GROUP_CONFIG)),
    ("secondaryWorkerFlexibleConfig", Object(FLEXIBLE_GROUP)),
    ("securityConfig", Object(SECURITY_CONFIG)),
    ("softwareConfig", Object(SOFTWARE_CONFIG)),
    ("tempBucket", Text),
    ("workerConfig", Object(INSTANCE_GROUP_CONFIG)),
    ("workerFlexibleConfig", Object(FLEXIBLE_GROUP)),
];

const FLEXIBLE_GROUP: Message = &[
    ("bootDiskSizeGb", Int32),
    ("coreCount", Int32),
    ("hardwareClass", Enum(HARDWARE_CLASS)),
    ("numInstances", Int32),
];

const SCHEDULING_CONFIG: Message = &[
    ("requestedRunDuration", Duration),
    ("schedulingTimeout", Duration),
];

const MULTI_ZONE_CONFIG: Message = &[("targetShape", Enum(TARGET_SHAPE))];

const VIRTUAL_CLUSTER_CONFIG: Message = &[
    ("auxiliaryServicesConfig", Object(AUXILIARY_SERVICES_CONFIG)),
    ("kubernetesClusterConfig", Object(KUBERNETES_CLUSTER_CONFIG)),
    ("stagingBucket", Text),
];

const AUTOSCALING_CONFIG: Message = &[("policyUri", Text)];

const AUXILIARY_NODE_GROUP: Message = &[("nodeGroup", Object(NODE_GROUP)), ("nodeGroupId", Text)];

const DATAPROC_METRIC_CONFIG: Message = &[("metrics", List(&Object(METRIC)))];

const ENCRYPTION_CONFIG: Message = &[("gcePdKmsKeyName", Text), ("kmsKey", Text)];

const ENDPOINT_CONFIG: Message = &[("enableHttpPortAccess", Flag), ("httpPorts", OutputOnly)];

const GCE_CLUSTER_CONFIG: Message = &[
    ("autoZoneExcludeZoneUris", List(&Text)),
    (
        "confidentialInstanceConfig",
        Object(CONFIDENTIAL_INSTANCE_CONFIG),
    ),
    ("internalIpOnly", KeepsZero(&Flag)),
    ("metadata", Map),
    ("multiZoneConfig", Object(MULTI_ZONE_CONFIG)),
    ("networkUri", Text),
    ("nodeGroupAffinity", Object(NODE_GROUP_AFFINITY)),
    ("privateIpv6GoogleAccess", Enum(PRIVATE_IPV6_GOOGLE_ACCESS)),
    ("reservationAffinity", Object(RESERVATION_AFFINITY)),
    ("resourceManagerTags", Map),
    ("serviceAccount", Text),
    ("serviceAccountScopes", List(&Text)),
    ("shieldedInstanceConfig", Object(SHIELDED_INSTANCE_CONFIG)),
    ("subnetworkUri", Text),
    ("tags", List(&Text)),
    ("zoneUri", Text),
];

const NODE_INITIALIZATION_ACTION: Message =
    &[("executableFile", Text), ("executionTimeout", Duration)];

const LIFECYCLE_CONFIG: Message = &[
    ("autoDeleteTime", Timestamp),
    ("autoDeleteTtl", Duration),
    ("autoStopTime", Timestamp),
    ("autoStopTtl", Duration),
    ("idleDeleteTtl", Duration),
    ("idleStartTime", OutputOnly),
    ("idleStopTtl", Duration),
];

const INSTANCE_GROUP_CONFIG: Message = &[
    ("accelerators", List(&Object(ACCELERATOR_CONFIG))),
    ("diskConfig", Object(DISK_CONFIG)),
    ("imageUri", Text),
    (
        "instanceFlexibilityPolicy",
        Object(INSTANCE_FLEXIBILITY_POLICY),
    ),
    ("instanceNames", OutputOnly),
    ("instanceReferences", OutputOnly),
    ("isPreemptible", OutputOnly),
    ("machineTypeUri", Text),
    ("managedGroupConfig", OutputOnly),
    ("minCpuPlatform", Text),
    ("minNumInstances", Int32),
    ("numInstances", Int32),
    ("preemptibility", Enum(PREEMPTIBILITY)),
    ("startupConfig", Object(STARTUP_CONFIG)),
];

const METASTORE_CONFIG: Message = &[("dataprocMetastoreService", Text)];

const SECURITY_CONFIG: Message = &[
    ("identityConfig", Object(IDENTITY_CONFIG)),
    ("kerberosConfig", Object(KERBEROS_CONFIG)),
];

const SOFTWARE_CONFIG: Message = &[
    ("imageVersion", Text),
    ("optionalComponents", List(&Enum(COMPONENTS))),
    ("properties", Map),
];

const AUXILIARY_SERVICES_CONFIG: Message = &[
    ("metastoreConfig", Object(METASTORE_CONFIG)),
    (
        "sparkHistoryServerConfig",
        Object(SPARK_HISTORY_SERVER_CONFIG),
    ),
];

const KUBERNETES_CLUSTER_CONFIG: Message = &[
    ("gkeClusterConfig", Object(GKE_CLUSTER_CONFIG)),
    ("kubernetesNamespace", Text),
    (
        "kubernetesSoftwareConfig",
        Object(KUBERNETES_SOFTWARE_CONFIG),
    ),
];

const NODE_GROUP: Message = &[
    ("labels", Map),
    ("name", Text),
    ("nodeGroupConfig", Object(INSTANCE_GROUP_CONFIG)),
    ("roles", List(&Enum(NODE_GROUP_ROLES))),
];

const METRIC: Message = &[
    ("metricOverrides", List(&Text)),
    ("metricSource", Enum(METRIC_SOURCE)),
];

const CONFIDENTIAL_INSTANCE_CONFIG: Message = &[
    ("confidentialInstanceType", Enum(CONFIDENTIAL_INSTANCE_TYPE)),
    ("enableConfidentialCompute", Flag),
];

const NODE_GROUP_AFFINITY: Message = &[("nodeGroupUri", Text)];

const RESERVATION_AFFINITY: Message = &[
    ("consumeReservationType", Enum(CONSUME_RESERVATION_TYPE)),
    ("key", Text),
    ("values", List(&Text)),
];

const SHIELDED_INSTANCE_CONFIG: Message = &[
    ("enableIntegrityMonitoring", KeepsZero(&Flag)),
    ("enableSecureBoot", KeepsZero(&Flag)),
    ("enableVtpm", KeepsZero(&Flag)),
];

const ACCELERATOR_CONFIG: Message = &[("acceleratorCount", Int32), ("acceleratorTypeUri", Text)];

const DISK_CONFIG: Message = &[
    ("attachedDiskConfigs", List(&Object(ATTACHED_DISK_CONFIG))),
    ("bootDiskProvisionedIops", KeepsZero(&Int64)),
    ("bootDiskProvisionedThroughput", KeepsZero(&Int64)),
    ("bootDiskSizeGb", Int32),
    ("bootDiskType", Text),
    ("localSsdInterface", Text),
    ("numLocalSsds", Int32),
];

const INSTANCE_FLEXIBILITY_POLICY: Message = &[
    ("instanceMachineTypes", OutputOnly),
    ("instanceSelectionList", List(&Object(INSTANCE_SELECTION))),
    ("instanceSelectionResults", OutputOnly),
    ("provisioningModelMix", Object(PROVISIONING_MODEL_MIX)),
];

const STARTUP_CONFIG: Message = &[("requiredRegistrationFraction", KeepsZero(&Double))];

const IDENTITY_CONFIG: Message = &[
    ("enableSsh", KeepsZero(&Flag)),
    ("userServiceAccountMapping", Map),
];

const KERBEROS_CONFIG: Message = &[
    ("crossRealmTrustAdminServer", Text),
    ("crossRealmTrustKdc", Text),
    ("crossRealmTrustRealm", Text),
    ("crossRealmTrustSharedPasswordUri", Text),
    ("enableKerberos", Flag),
    ("kdcDbKeyUri", Text),
    ("keyPasswordUri", Text),
    ("keystorePasswordUri", Text),
    ("keystoreUri", Text),
    ("kmsKeyUri", Text),
    ("realm", Text),
    ("rootPrincipalPasswordUri", Text),
    ("tgtLifetimeHours", Int32),
    ("truststorePasswordUri", Text),
    ("truststoreUri", Text),
];

const SPARK_HISTORY_SERVER_CONFIG: Message = &[("dataprocCluster", Text)];

const GKE_CLUSTER_CONFIG: Message = &[
    ("gkeClusterTarget", Text),
    ("nodePoolTarget", List(&Object(GKE_NODE_POOL_TARGET))),
];

const KUBERNETES_SOFTWARE_CONFIG: Message = &[("componentVersion", Map), ("properties", Map)];

const ATTACHED_DISK_CONFIG: Message = &[
    ("diskSizeGb", Int32),
    ("diskType", Enum(DISK_TYPE)),
    ("provisionedIops", KeepsZero(&Int64)),
    ("provisionedThroughput", KeepsZero(&Int64)),
    ("type", Text),
];

const INSTANCE_SELECTION: Message = &[
    ("diskConfig", Object(DISK_CONFIG)),
    ("machineTypes", List(&Text)),
    ("rank", Int32),
];

const PROVISIONING_MODEL_MIX: Message = &[
    ("standardCapacityBase", KeepsZero(&Int32)),
    ("standardCapacityPercentAboveBase", KeepsZero(&Int32)),
];

const GKE_NODE_POOL_TARGET: Message = &[
    ("nodePool", Text),
    ("nodePoolConfig", Object(GKE_NODE_POOL_CONFIG)),
    ("roles", List(&Enum(GKE_NODE_POOL_TARGET_ROLES))),
];

const GKE_NODE_POOL_CONFIG: Message = &[
    ("autoscaling", Object(GKE_NODE_POOL_AUTOSCALING_CONFIG)),
    ("config", Object(GKE_NODE_CONFIG)),
    ("locations", List(&Text)),
];

const GKE_NODE_POOL_AUTOSCALING_CONFIG: Message =
    &[("maxNodeCount", Int32), ("minNodeCount", Int32)];

const GKE_NODE_CONFIG: Message = &[
    (
        "accelerators",
        List(&Object(GKE_NODE_POOL_ACCELERATOR_CONFIG)),
    ),
    ("bootDiskKmsKey", Text),
    ("localSsdCount", Int32),
    ("machineType", Text),
    ("minCpuPlatform", Text),
    ("preemptible", Flag),
    ("serviceAccount", Text),
    ("spot", Flag),
];

const GKE_NODE_POOL_ACCELERATOR_CONFIG: Message = &[
    ("acceleratorCount", Int64),
    ("acceleratorType", Text),
    ("gpuPartitionSize", Text),
];

// A name's position is its number, which Google's REST clients send in its place.
const CLUSTER_TIER: &[&str] = &[
    "CLUSTER_TIER_UNSPECIFIED",
    "CLUSTER_TIER_STANDARD",
    "CLUSTER_TIER_PREMIUM",
];
const CLUSTER_TYPE: &[&str] = &[
    "CLUSTER_TYPE_UNSPECIFIED",
    "STANDARD",
    "SINGLE_NODE",
    "ZERO_SCALE",
];
const HARDWARE_CLASS: &[&str] = &["HARDWARE_CLASS_UNSPECIFIED", "STANDARD", "PERFORMANCE"];
const TARGET_SHAPE: &[&str] = &["TARGET_SHAPE_UNSPECIFIED", "ANY"];
const ENGINE: &[&str] = &["ENGINE_UNSPECIFIED", "DEFAULT", "LIGHTNING"];
const PRIVATE_IPV6_GOOGLE_ACCESS: &[&str] = &[
    "PRIVATE_IPV6_GOOGLE_ACCESS_UNSPECIFIED",
    "INHERIT_FROM_SUBNETWORK",
    "OUTBOUND",
    "BIDIRECTIONAL",
];
const PREEMPTIBILITY: &[&str] = &[
    "PREEMPTIBILITY_UNSPECIFIED",
    "NON_PREEMPTIBLE",
    "PREEMPTIBLE",
    "SPOT",
];
const COMPONENTS: &[&str] = &[
    "COMPONENT_UNSPECIFIED",
    "JUPYTER",
    "",
    "HIVE_WEBHCAT",
    "ZEPPELIN",
    "ANACONDA",
    "PRESTO",
    "",
    "ZOOKEEPER",
    "DRUID",
    "SOLR",
    "HBASE",
    "RANGER",
    "DOCKER",
    "FLINK",
    "",
    "",
    "TRINO",
    "HUDI",
    "ICEBERG",
    "DELTA",
    "PIG",
    "JUPYTER_KERNEL_GATEWAY",
    "ALLOYDB_CONNECTOR",
];
const NODE_GROUP_ROLES: &[&str] = &["ROLE_UNSPECIFIED", "DRIVER"];
const METRIC_SOURCE: &[&str] = &[
    "METRIC_SOURCE_UNSPECIFIED",
    "MONITORING_AGENT_DEFAULTS",
    "HDFS",
    "SPARK",
    "YARN",
    "SPARK_HISTORY_SERVER",
    "HIVESERVER2",
    "HIVEMETASTORE",
    "FLINK",
];
const CONFIDENTIAL_INSTANCE_TYPE: &[&str] = &[
    "CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED",
    "SEV",
    "SEV_SNP",
    "TDX",
];
const CONSUME_RESERVATION_TYPE: &[&str] = &[
    "TYPE_UNSPECIFIED",
    "NO_RESERVATION",
    "ANY_RESERVATION",
    "SPECIFIC_RESERVATION",
];
const DISK_TYPE: &[&str] = &[
    "DISK_TYPE_UNSPECIFIED",
    "HYPERDISK_BALANCED",
    "HYPERDISK_EXTREME",
    "HYPERDISK_ML",
    "HYPERDISK_THROUGHPUT",
];
const GKE_NODE_POOL_TARGET_ROLES: &[&str] = &[
    "ROLE_UNSPECIFIED",
    "DEFAULT",
    "CONTROLLER",
    "SPARK_DRIVER",
    "SPARK_EXECUTOR",
];
