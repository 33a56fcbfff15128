import { App, TerraformOutput, TerraformStack } from "cdktf";
import { Construct } from "constructs";

import { DataDatabricksSparkVersion } from "./.gen/providers/sparkfleet/data-databricks-spark-version";
import { DatabricksCluster } from "./.gen/providers/sparkfleet/databricks-cluster";
import { DatabricksClusterPolicy } from "./.gen/providers/sparkfleet/databricks-cluster-policy";
import { DatabricksInstancePool } from "./.gen/providers/sparkfleet/databricks-instance-pool";
import { DataprocCluster } from "./.gen/providers/sparkfleet/dataproc-cluster";
import { EmrCluster } from "./.gen/providers/sparkfleet/emr-cluster";
import { EmrInstanceFleet } from "./.gen/providers/sparkfleet/emr-instance-fleet";
import { SparkfleetProvider } from "./.gen/providers/sparkfleet/provider";
import { useForWholeStack } from "./use-provider";

interface SparkStackProps {
  /** The id of a pool to take over, in place of making one. */
  readonly existingPoolId?: string;
}

class SparkStack extends TerraformStack {
  constructor(scope: Construct, id: string, props: SparkStackProps) {
    super(scope, id);

    // Each cloud's login, region and project come from its usual variables and files.
    const sparkfleet = new SparkfleetProvider(this, "sparkfleet");
    useForWholeStack(sparkfleet);

    const pool = new DatabricksInstancePool(this, "warm", {
      instancePoolName: "warm",
      nodeTypeId: "i3.xlarge",
      minIdleInstances: 1,
      idleInstanceAutoterminationMinutes: 15,
    });
    if (props.existingPoolId) {
      // An import block names its provider by itself.
      pool.importFrom(props.existingPoolId, sparkfleet);
    }

    const policy = new DatabricksClusterPolicy(this, "small", {
      name: "small",
      definition: JSON.stringify({ "autoscale.max_workers": { type: "range", maxValue: 8 } }),
    });

    const runtime = new DataDatabricksSparkVersion(this, "lts", { longTermSupport: true });
    const cluster = new DatabricksCluster(this, "etl", {
      clusterName: "etl",
      sparkVersion: runtime.id,
      instancePoolId: pool.id,
      policyId: policy.id,
      autoscale: { minWorkers: 1, maxWorkers: 8 },
    });

    const nodes = { instanceTypeConfigs: [{ instanceType: "m5.xlarge" }] };
    const emrCluster = new EmrCluster(this, "batch", {
      name: "batch",
      releaseLabel: "emr-7.5.0",
      applications: ["Spark"],
      serviceRole: "EMR_DefaultRole",
      ec2Attributes: { instanceProfile: "EMR_EC2_DefaultRole" },
      masterInstanceFleet: { ...nodes, targetOnDemandCapacity: 1 },
      coreInstanceFleet: { ...nodes, targetOnDemandCapacity: 2 },
      step: [
        {
          name: "warm-up",
          actionOnFailure: "CONTINUE",
          // A step is an object, so it must have every member.
          hadoopJarStep: [
            { jar: "s3://jobs/warm-up.jar", mainClass: "WarmUp", args: ["--quick"], properties: { retries: "2" } },
          ],
        },
      ],
    });
    new EmrInstanceFleet(this, "spot", {
      clusterId: emrCluster.id,
      name: "spot",
      targetSpotCapacity: 8,
      instanceTypeConfigs: [
        { instanceType: "m5.xlarge", weightedCapacity: 1 },
        { instanceType: "m5.2xlarge", weightedCapacity: 2 },
      ],
    });

    const reports = new DataprocCluster(this, "reports", {
      name: "reports",
      clusterConfig: {
        masterConfig: { numInstances: 1, machineType: "n2-standard-4" },
        workerConfig: { numInstances: 2 },
      },
    });

    new TerraformOutput(this, "cluster_url", { value: cluster.url });
    new TerraformOutput(this, "masters", { value: reports.clusterConfig.masterConfig.instanceNames });
  }
}

const app = new App();
new SparkStack(app, "spark", { existingPoolId: process.env.EXISTING_POOL_ID });
app.synth();
