// Prints resources from a release of @cdktf/provider-databricks, each naming our provider.
const { Testing, TerraformStack } = require("cdktf");

const bindings = process.argv[2];
const { Cluster } = require(`${bindings}/lib/cluster`);
const { InstancePool } = require(`${bindings}/lib/instance-pool`);

const stack = new TerraformStack(Testing.app(), "prebuilt");

const pool = new InstancePool(stack, "warm", {
  instancePoolName: "warm",
  nodeTypeId: "i3.xlarge",
  minIdleInstances: 0,
  maxCapacity: 30,
  idleInstanceAutoterminationMinutes: 10,
  customTags: { team: "data" },
  preloadedSparkVersions: ["15.4.x-scala2.12"],
  preloadedDockerImage: [{ url: "example/spark:1", basicAuth: { username: "ci", password: "hunter22" } }],
  awsAttributes: { availability: "ON_DEMAND", zoneId: "us-east-1a" },
  diskSpec: { diskCount: 1, diskSize: 100, diskType: { ebsVolumeType: "GENERAL_PURPOSE_SSD" } },
});

new Cluster(stack, "pooled", {
  clusterName: "pooled",
  sparkVersion: "15.4.x-scala2.12",
  instancePoolId: pool.id,
  autoscale: { minWorkers: 1, maxWorkers: 4 },
  library: [{ pypi: { package: "polars==1.9.0" } }, { maven: { coordinates: "org.example:io:1.0" } }],
  timeouts: { create: "20m" },
});

new Cluster(stack, "plain", {
  clusterName: "plain",
  sparkVersion: "15.4.x-scala2.12",
  nodeTypeId: "m5.large",
  numWorkers: 2,
  isPinned: true,
  autoterminationMinutes: 20,
  sparkConf: { "spark.speculation": "true" },
  sparkEnvVars: { STAGE: "test" },
  awsAttributes: { firstOnDemand: 1, ebsVolumeType: "GENERAL_PURPOSE_SSD", ebsVolumeCount: 1, ebsVolumeSize: 100 },
  clusterLogConf: { s3: { destination: "s3://logs/plain", region: "us-east-1" } },
  initScripts: [{ workspace: { destination: "/Shared/init.sh" } }],
  workloadType: { clients: { jobs: true, notebooks: false } },
});

for (const resource of stack.node.children) {
  resource.addOverride("provider", "sparkfleet");
}
console.log(JSON.stringify(stack.toTerraform().resource));
