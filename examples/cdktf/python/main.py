"""A pool, and a cluster that draws on it."""

from cdktf import App, TerraformStack
from constructs import Construct
from imports.sparkfleet.databricks_cluster import DatabricksCluster
from imports.sparkfleet.databricks_instance_pool import DatabricksInstancePool
from imports.sparkfleet.provider import SparkfleetProvider


class SparkStack(TerraformStack):
    def __init__(self, scope: Construct, name: str) -> None:
        super().__init__(scope, name)

        # Each resource names the provider, or Terraform looks for "hashicorp/databricks".
        sparkfleet = SparkfleetProvider(self, "sparkfleet")

        pool = DatabricksInstancePool(
            self,
            "warm",
            provider=sparkfleet,
            instance_pool_name="warm",
            node_type_id="i3.xlarge",
            idle_instance_autotermination_minutes=15,
        )
        DatabricksCluster(
            self,
            "etl",
            provider=sparkfleet,
            cluster_name="etl",
            spark_version="16.4.x-scala2.12",
            instance_pool_id=pool.id,
            num_workers=2,
        )


app = App()
SparkStack(app, "spark")
app.synth()
